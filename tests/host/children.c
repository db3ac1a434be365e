/* A PE's forked child has a heap of its own, and is no part of the job. */
#include "refusal.h"

#include "job.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

static long *word, *peers_word, own_value;

static int status_of(void (*child_does)(void))
{
    int status;
    pid_t child = fork();
    if (child == 0) {
        child_does();
        exit(0);
    }
    CHECK(child > 0 && waitpid(child, &status, 0) == child);
    return status;
}

static void store(void)
{
    int initialized;
    CHECK_EQ(*word, own_value);
    *word = -1;
    CHECK_EQ(*(volatile long *)word, -1);
    shmem_query_initialized(&initialized);
    CHECK(!initialized);
    shmem_finalize();
}

static void store_to_peer(void)
{
    prctl(PR_SET_DUMPABLE, 0);
    signal(SIGSEGV, SIG_DFL);
    *peers_word = -1;
}

static void put(void)
{
    shmem_long_p(word, -1, 0);
}

static void allocate(void)
{
    shmem_malloc(1);
}

/* The parent changes and frees memory before the child looks at it. */
static void check_snapshot(void)
{
    const size_t nbytes = 200 * MIB;
    char *block = symmetric(nbytes, 0), go = 0;
    int channel[2], status;
    block[0] = block[nbytes - 1] = 7;
    CHECK_EQ(pipe(channel), 0);
    pid_t child = fork();
    if (child == 0)
        exit(!(read(channel[0], &go, 1) == 1 && *word == own_value && block[0] == 7 &&
               block[nbytes / 2] == 0 && block[nbytes - 1] == 7));
    *word = -2;
    shmem_free(block);
    CHECK(write(channel[1], &go, 1) == 1 && waitpid(child, &status, 0) == child);
    CHECK_EQ(status, 0);
    *word = own_value;
}

int main(void)
{
    shmem_init();
    word = symmetric(sizeof *word, 0);
    *word = own_value = 100 + shmem_my_pe();
    shmem_barrier_all();

    CHECK_EQ(status_of(store), 0);
    check_snapshot();
    peers_word = shmem_ptr(word, pe_after(1));
    CHECK(!peers_word || status_of(store_to_peer) != 0);
    void (*calls[])(void) = {put, allocate, shmem_barrier_all, shmem_quiet, shmem_init};
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        CHECK_REFUSED(status_of(calls[i]), "this process was forked from a PE");

    shmem_barrier_all();
    CHECK_EQ(*word, own_value);
    CHECK_EQ(shmem_long_g(word, pe_after(1)), 100 + pe_after(1));
    shmem_finalize();
    return 0;
}
