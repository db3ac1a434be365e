/* What must not grow with the job. It is linked with the library's objects, to count their calls.
 * The argument names the case. */
#include "job.h"

#include "host/node/modex.h"

#include <malloc.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

static atomic_int cards_fetched, connections;

/* NOLINTBEGIN: the linker's names. */
__typeof__(shmemi_modex_domain) __real_shmemi_modex_domain, __wrap_shmemi_modex_domain;
__typeof__(shmemi_modex_address) __real_shmemi_modex_address, __wrap_shmemi_modex_address;

shmemi_status __wrap_shmemi_modex_domain(int pe, uint64_t *domain)
{
    cards_fetched++;
    return __real_shmemi_modex_domain(pe, domain);
}

shmemi_status __wrap_shmemi_modex_address(int pe, void **address)
{
    connections++;
    return __real_shmemi_modex_address(pe, address);
}
/* NOLINTEND */

static void sum(void)
{
    int count = 0;
    CHECK_EQ(shmem_int_sum_reduce(SHMEM_TEAM_WORLD, &count, &(int){1}, 1), 0);
    CHECK_EQ(count, shmem_n_pes());
    CHECK_EQ(cards_fetched, 0);
}

static void count_connections(void)
{
    const int rounds_of_16 = 4;
    if (connections > rounds_of_16)
        _exit(EXIT_FAILURE);
}

/* The others are outside the library. */
static void end(void)
{
    if (shmem_my_pe() != 5)
        pause();
    CHECK_EQ(atexit(count_connections), 0);
    shmem_global_exit(7);
}

/* None may be stopped while it sends: in UCX's shared memory that blocks the receiver's queue. */
static void stop_all_but_one(int *pids)
{
    shmem_int_wait_until_all(pids + 1, shmem_n_pes() - 1, NULL, SHMEM_CMP_NE, 0);
    for (int pe = 1; pe < shmem_n_pes(); pe++)
        CHECK_EQ(shmem_int_g(pids, pe), 0);
    for (int pe = 2; pe < shmem_n_pes(); pe++)
        CHECK_EQ(kill(pids[pe], SIGSTOP), 0);
}

/* PEs that take nothing hold a bounded part of our memory, and hold up no other. */
static void unsent(void)
{
    static int is_over;
    const size_t nbytes = 3 * MIB;
    char *data = symmetric(nbytes, 0);
    int *pids = shmem_calloc(shmem_n_pes(), sizeof *pids), running = 1;
    fill_pattern(data, nbytes, shmem_my_pe());
    shmem_barrier_all();
    if (shmem_my_pe() == 0) {
        stop_all_but_one(pids);
        size_t before = mallinfo2().uordblks;
        for (int pe = shmem_n_pes() - 1; pe > 0; pe--)
            shmem_putmem_nbi(data, data, nbytes, pe);
        shmem_pe_quiet(&running, 1);
        size_t held = mallinfo2().uordblks - before;
        for (int pe = 2; pe < shmem_n_pes(); pe++)
            CHECK_EQ(kill(pids[pe], SIGCONT), 0);
        CHECK(held < 14 * MIB);
        for (int pe = 1; pe < shmem_n_pes(); pe++)
            shmem_int_atomic_set(&is_over, 1, pe);
    } else {
        shmem_int_atomic_set(&pids[shmem_my_pe()], getpid(), 0);
        shmem_int_wait_until(&is_over, SHMEM_CMP_NE, 0);
    }
    shmem_barrier_all();
    CHECK(has_pattern(data, nbytes, 0));
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    shmem_init();
    (strcmp(argv[1], "sum") == 0 ? sum : strcmp(argv[1], "end") == 0 ? end : unsent)();
    shmem_finalize();
    return 0;
}
