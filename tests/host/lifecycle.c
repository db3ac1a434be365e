/* Ways to start and end. The argument names one; CMakeLists.txt says what must come of it. */
#include "job.h"

#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static long inbox;

static void pass_token(long token)
{
    shmem_long_p(&inbox, token + shmem_my_pe(), pe_after(1));
    shmem_barrier_all();
    CHECK_EQ(inbox, token + pe_before(1));
    shmem_barrier_all();
}

static void check_identity(int pes)
{
    char name[SHMEM_MAX_NAME_LEN];
    int major, minor;
    shmem_info_get_name(name);
    shmem_info_get_version(&major, &minor);
    CHECK(strcmp(name, SHMEM_VENDOR_STRING) == 0 && major == 1 && minor == 6);
    CHECK_EQ(shmem_n_pes(), pes);
    CHECK_EQ(shmem_team_n_pes(SHMEMX_TEAM_NODE), pes);
    CHECK_EQ(shmem_team_my_pe(SHMEMX_TEAM_NODE), shmem_my_pe());
    CHECK_EQ(shmem_team_my_pe(SHMEM_TEAM_WORLD), shmem_my_pe());
    CHECK_EQ(shmem_team_my_pe(SHMEM_TEAM_INVALID), -1);
    pass_token(1);
}

static void start_again(void)
{
    bool first = shmem_my_pe() == 0;
    for (long round = 0; round < 3; round++) {
        shmem_init();
        shmem_finalize();
        pass_token(round);
        CHECK(shmem_malloc(100));
        shmem_finalize();
        usleep(50000 * first);
        shmem_init();
    }
}

/* PE 0 has returned from main by the time that the others use its memory. */
static void return_early(void)
{
    inbox = 42;
    shmem_barrier_all();
    if (shmem_my_pe() == 0)
        return;
    usleep(200000);
    CHECK_EQ(shmem_long_g(&inbox, 0), 42);
}

static void finalize_late(void)
{
    pass_token(7);
    shmem_finalize();
    puts("finalized late");
}

/* The first half of the PEs have long been through their own exit handlers. */
static void get_late(void)
{
    if (shmem_my_pe() < shmem_n_pes() / 2)
        return;
    usleep(500000);
    CHECK_EQ(shmem_long_g(&inbox, 0), 42);
    puts("got it late");
}

static bool finalized;

static void finalize_once(void)
{
    if (!finalized)
        shmem_finalize();
    finalized = true;
}

static void fork_a_child(void)
{
    int status;
    pid_t child = fork();
    if (child == 0)
        exit(0);
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    pass_token(1);
}

static pthread_t main_thread;

/* The signal would end the process if a thread of the library's took it. */
static void *outlast_main(void *unused)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    CHECK_EQ(pthread_join(main_thread, NULL), 0);
    usleep(500000);
    kill(getpid(), SIGUSR1);
    usleep(100000);
    CHECK_EQ(sigwaitinfo(&signals, NULL), SIGUSR1);
    puts("the last thread has finished");
    return unused;
}

/* The launcher and a unique id each leave a thread of the library's behind. */
static void end_main_thread(void)
{
    shmemx_uniqueid_t id;
    main_thread = pthread_self();
    CHECK_EQ(shmemx_get_uniqueid(&id), 0);
    shmem_finalize();
    CHECK_EQ(pthread_create(&(pthread_t){0}, NULL, outlast_main, NULL), 0);
    pthread_exit(NULL);
}

int main(int argc, char **argv)
{
    CHECK(argc >= 2);
    int number = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0;
    if (strcmp(argv[1], "late") == 0)
        atexit(finalize_late);
    if (strcmp(argv[1], "late-get") == 0)
        atexit(get_late);
    if (strcmp(argv[1], "uneven") == 0)
        atexit(finalize_once);
    shmem_init();
    if (strcmp(argv[1], "uneven") == 0) {
        if (shmem_my_pe() == 1)
            finalize_once();
        return 0;
    }
    if (strcmp(argv[1], "identity") == 0) {
        check_identity(number);
    } else if (strcmp(argv[1], "again") == 0) {
        start_again();
    } else if (strcmp(argv[1], "fork") == 0) {
        fork_a_child();
    } else if (strcmp(argv[1], "pthread-exit") == 0) {
        end_main_thread();
    } else if (strcmp(argv[1], "fail") == 0) {
        if (shmem_my_pe() == 1)
            return number;
        shmem_barrier_all();
    } else {
        CHECK(strcmp(argv[1], "return") == 0 || strcmp(argv[1], "late") == 0 ||
              strcmp(argv[1], "late-get") == 0);
        return_early();
        return 0;
    }
    shmem_finalize();
    shmem_finalize(); /* a spare one does nothing */
    return 0;
}
