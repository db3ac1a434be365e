/* Each argument is a step of a PE's life, so that the steps can come in any order. */
#include "steps.h"
#include "job.h"

#include <dlfcn.h>
#include <netinet/in.h>
#include <pthread.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

static char *program;
static char **first_environment;
static int rank;

static void use(void)
{
    long *counter = shmem_calloc(1, sizeof *counter);
    shmem_long_atomic_inc(counter, 0);
    shmem_barrier_all();
    CHECK_EQ(shmem_long_atomic_fetch(counter, 0), shmem_n_pes());
    shmem_free(counter);
}

static void be_in_job(void)
{
    shmem_init();
    CHECK(shmem_n_pes() > 1 && shmem_my_pe() == rank);
    use();
}

static void be_alone(void)
{
    shmem_init();
    CHECK_EQ(shmem_n_pes(), 1);
    use();
}

/* The library and MPI call this one, so that PE 1 disconnects long after the others could return.
 */
int PMIx_Finalize(const void *info, size_t count)
{
    int (*real)(const void *, size_t) = dlsym(RTLD_NEXT, "PMIx_Finalize");
    if (rank == 1 && getenv("TEST_SLOW_GOODBYE"))
        usleep(300000);
    return real(info, count);
}

static pthread_key_t next_thread_key(void)
{
    pthread_key_t key;
    CHECK_EQ(pthread_key_create(&key, NULL), 0);
    CHECK_EQ(pthread_key_delete(key), 0);
    return key;
}

/* PMIx leaks thread keys, which must stop long before they run out. */
static void cycle(void)
{
    pthread_key_t before = 0;
    for (int round = 0; round < 70; round++) {
        before = next_thread_key();
        be_in_job();
        shmem_finalize();
    }
    CHECK_EQ(next_thread_key(), before);
}

static void first_vanishes(void)
{
    if (rank == 0)
        _exit(0);
}

/* A launcher that takes the first PE's end for a failure needs up to a second to end the others. */
static void save(void)
{
    sleep(2);
    puts("results saved");
}

static void stay(void)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/pe.%d", getenv("TEST_FOLDER"), getpid());
    FILE *file = fopen(path, "w");
    CHECK(file);
    fclose(file);
    for (;;)
        pause();
}

static void await(pid_t child, int wanted)
{
    int status;
    CHECK_EQ(waitpid(child, &status, 0), child);
    CHECK(WIFEXITED(status));
    CHECK_EQ(WEXITSTATUS(status), wanted);
}

/* With the environment from before shmem_init, as Python's os.environ has it. */
static void run_helper(char *last_step, int status)
{
    pid_t child;
    char *words[] = {program, "alone", last_step, NULL};
    if (rank != 0)
        return;
    CHECK_EQ(posix_spawn(&child, program, NULL, NULL, words, first_environment), 0);
    await(child, status);
}

static void helper(void)
{
    run_helper("end", 0);
}

static void failing_helper(void)
{
    run_helper("misuse", 1);
}

static void misuse(void)
{
    shmem_long_p(NULL, 0, shmem_n_pes());
}

static void forked_helper(void)
{
    pid_t child = fork();
    if (child == 0) {
        be_alone();
        shmem_finalize();
        exit(0);
    }
    await(child, 0);
}

/* The child starts once this PE has ended. */
static void late_helper(void)
{
    int ends[2];
    CHECK_EQ(pipe(ends), 0);
    if (rank != 0 || fork() != 0)
        return;
    close(ends[1]);
    CHECK_EQ(read(ends[0], &(char){0}, 1), 0);
    _exit(execl(program, program, "alone", "end", "done", (char *)NULL));
}

/* The child outlives this program, but is none of the next one's concern. */
static void leave_child(void)
{
    if (fork() == 0)
        _exit((int)sleep(1));
}

/* The server loses count of a PE whose socket closes at once, but too seldom for a test. */
static void check_lingering(void)
{
    const char *uri = getenv("PMIX_SERVER_URI2");
    CHECK(uri);
    long port = strtol(strrchr(uri, ':') + 1, NULL, 10);
    int count = 0;
    for (int descriptor = 0; descriptor < 1024; descriptor++) {
        struct sockaddr_in peer = {0};
        socklen_t length = sizeof peer;
        count += getpeername(descriptor, (struct sockaddr *)&peer, &length) == 0 &&
                 peer.sin_family == AF_INET && ntohs(peer.sin_port) == port;
    }
    CHECK_EQ(count, 1);
}

static void say_done(void)
{
    puts("done");
}

#ifdef WITH_MPI
static void start_mpi(void)
{
    CHECK_EQ(MPI_Init(NULL, NULL), MPI_SUCCESS);
}

static void end_mpi(void)
{
    CHECK_EQ(MPI_Finalize(), MPI_SUCCESS);
}
#endif

static char **copy_environment(void)
{
    size_t count = 1;
    while (environ[count - 1])
        count++;
    return memcpy(checked_malloc(count * sizeof *environ), environ, count * sizeof *environ);
}

int main(int argc, char **argv)
{
    const test_step steps[] = {{"job", be_in_job},
                               {"alone", be_alone},
                               {"end", shmem_finalize},
                               {"cycles", cycle},
                               {"first-vanishes", first_vanishes},
                               {"barrier", shmem_barrier_all},
                               {"save", save},
                               {"stay", stay},
                               {"helper", helper},
                               {"failing-helper", failing_helper},
                               {"forked-helper", forked_helper},
                               {"late-helper", late_helper},
                               {"leave-child", leave_child},
                               {"lingers", check_lingering},
                               {"done", say_done},
#ifdef WITH_MPI
                               {"mpi", start_mpi},
                               {"end-mpi", end_mpi},
#endif
                               {"misuse", misuse}};
    const char *text = getenv("PMIX_RANK");
    CHECK(text);
    rank = (int)strtol(text, NULL, 10);
    program = argv[0];
    first_environment = copy_environment();
    run_steps(steps, COUNT_OF(steps), argc, argv);
    return 0;
}
