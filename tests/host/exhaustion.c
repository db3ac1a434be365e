/* When only one PE cannot grow its heap, all get NULL, and the job goes on. */
#include "job.h"

#include <sys/resource.h>

static void check_usable(size_t nbytes)
{
    char *block = symmetric(nbytes, 0);
    shmem_char_p(block + nbytes - 1, (char)shmem_my_pe(), pe_after(1));
    shmem_barrier_all();
    CHECK_EQ(shmem_char_g(block + nbytes - 1, shmem_my_pe()), pe_before(1));
    shmem_free(block);
}

/* The system refuses the last PE, after the others have grown. */
static void check_refusal(void)
{
    /* The memory file begins with control words and the teams' areas. */
    const size_t control = 5 * MIB + 48 * MIB;
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    if (shmem_my_pe() == shmem_n_pes() - 1)
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){control + 20 * MIB, before.rlim_max});
    CHECK(!shmem_malloc_with_hints(30 * MIB, SHMEMX_MALLOC_HOST));
    shmem_free(symmetric(18 * MIB, SHMEMX_MALLOC_HOST));
    setrlimit(RLIMIT_FSIZE, &before);
    shmem_free(symmetric(30 * MIB, SHMEMX_MALLOC_HOST));
}

int main(void)
{
    const char *rank = getenv("PMIX_RANK");
    if (rank && strcmp(rank, "1") == 0)
        setenv("SHMEM_HEAP_LIMIT", "65m", 1);
    shmem_init();
    check_refusal();
    CHECK(!shmem_malloc(65 * MIB + 1));
    check_usable(MIB);
    /* The limit is all the user's. */
    check_usable(65 * MIB);
    shmem_finalize();
    return 0;
}
