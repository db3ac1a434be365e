/* A framework of forked processes starts the library, with no launcher. The argument is a case. */
#include "embedding/work.h"

#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define PES 3

static struct {
    pthread_barrier_t barrier;
    char table[PES * 64 * KIB];
} * shared;

static const char *chosen;
static int me, releases;
static pthread_t main_thread;

static bool is(const char *name)
{
    return strcmp(chosen, name) == 0;
}

static int barrier(void *context)
{
    CHECK(context == &releases && pthread_equal(pthread_self(), main_thread));
    pthread_barrier_wait(&shared->barrier);
    return 0;
}

static int allgather(void *all, const void *mine, size_t nbytes, void *context)
{
    CHECK(PES * nbytes <= sizeof shared->table);
    memcpy(shared->table + me * nbytes, mine, nbytes);
    barrier(context);
    memcpy(all, shared->table, PES * nbytes);
    barrier(context);
    return is("failing") ? 42 : 0;
}

static void release(void *context)
{
    ++*(int *)context;
}

static int run_pe(void)
{
    shmemx_bootstrap_t bootstrap = {me, PES, allgather, barrier, NULL, release, &releases};
    main_thread = pthread_self();
    bootstrap.my_pe = is("same-number") ? 0 : is("out-of-range") ? PES : me;
    bootstrap.barrier = is("no-barrier") ? NULL : barrier;
    if (is("absent") && me == 1)
        pause();
    if (is("running"))
        shmem_init();
    for (int life = 0; life < 2; life++) {
        shmemx_init_with(&bootstrap);
        check_job(me, PES);
        if (is("return"))
            return 0;
        if (is("global-exit")) {
            printf("%s", me == 0 ? "unflushed output" : "");
            shmem_barrier_all();
            if (me == 1)
                shmem_global_exit(9);
            pause();
        }
        shmem_init();
        shmemx_init_with(&bootstrap);
        shmem_finalize();
        shmem_finalize();
        check_job(me, PES);
        shmem_finalize();
        CHECK_EQ(releases, 2 * (life + 1));
    }
    if (is("pthread-exit"))
        pthread_exit(NULL);
    return 0;
}

/* As a framework would, it ends the others once one has failed. */
static int await_pes(pid_t *pids)
{
    int result = 0, status;
    for (pid_t ended; (ended = wait(&status)) > 0;) {
        result = result ? result : WIFEXITED(status) ? WEXITSTATUS(status) : 128;
        for (int pe = 0; pe < PES; pe++) {
            pids[pe] = pids[pe] == ended ? 0 : pids[pe];
            if (result && pids[pe])
                kill(pids[pe], SIGKILL);
        }
    }
    return result;
}

int main(int argc, char **argv)
{
    pid_t pids[PES];
    pthread_barrierattr_t between_processes;
    CHECK_EQ(argc, 2);
    chosen = argv[1];
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(shared != MAP_FAILED);
    pthread_barrierattr_init(&between_processes);
    pthread_barrierattr_setpshared(&between_processes, PTHREAD_PROCESS_SHARED);
    pthread_barrier_init(&shared->barrier, &between_processes, PES);
    for (me = 0; me < PES; me++) {
        CHECK((pids[me] = fork()) >= 0);
        if (pids[me] == 0)
            return run_pe();
    }
    return await_pes(pids);
}
