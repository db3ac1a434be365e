/* Built twice, with its variables in another order, and run as one job. The heap works, and the
 * argument names a use of global variables that must be refused. */
#include "job.h"

#ifdef OTHER
static long precious[SHMEM_SYNC_SIZE] = {1}, inbox[SHMEM_SYNC_SIZE] = {1};
#else
static long inbox[SHMEM_SYNC_SIZE] = {1}, precious[SHMEM_SYNC_SIZE] = {1};
#endif

int main(int argc, char **argv)
{
    CHECK_EQ(argc, 2);
    shmem_init();
    long *word = symmetric(sizeof *word, 0);
    shmem_long_p(word, 5, pe_after(1));
    shmem_barrier_all();
    CHECK_EQ(shmem_long_sum_reduce(SHMEM_TEAM_WORLD, precious, word, 1), 0);
    CHECK_EQ(precious[0], 10);
    CHECK(shmem_addr_accessible(word, pe_after(1)) && shmem_addr_accessible(inbox, shmem_my_pe()));
    CHECK(!shmem_addr_accessible(inbox, pe_after(1)) && !shmem_pe_accessible(pe_after(1)));
    if (strcmp(argv[1], "put") == 0)
        shmem_long_p(inbox, 42, pe_after(1));
    else if (strcmp(argv[1], "fetch") == 0)
        shmem_long_atomic_fetch_inc(inbox, pe_after(1));
    else
        shmem_barrier(0, 0, 2, inbox);
    shmem_finalize();
    return 0;
}
