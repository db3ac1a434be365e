/* A tool that replaces some names sees each of the program's calls, and none of the library's. */
#include "job.h"

#include <pshmem.h>

static struct {
    int init, malloc, put, atomic, quiet, barrier, pcontrol;
} calls;

void shmem_init(void)
{
    calls.init++;
    pshmem_init();
}

void *shmem_malloc(size_t size)
{
    calls.malloc++;
    return pshmem_malloc(size);
}

void shmem_long_put(long *dest, const long *source, size_t nelems, int pe)
{
    calls.put++;
    pshmem_long_put(dest, source, nelems, pe);
}

long shmem_ctx_long_atomic_fetch_add(shmem_ctx_t ctx, long *dest, long value, int pe)
{
    calls.atomic++;
    return pshmem_ctx_long_atomic_fetch_add(ctx, dest, value, pe);
}

void shmem_quiet(void)
{
    calls.quiet++;
    pshmem_quiet();
}

void shmem_barrier_all(void)
{
    calls.barrier++;
    pshmem_barrier_all();
}

void shmem_pcontrol(int level, ...)
{
    calls.pcontrol += level;
    pshmem_pcontrol(level);
}

int main(void)
{
    static long lock;
    shmem_init();
    shmem_pcontrol(2);
    long *words = shmem_malloc(2 * sizeof *words), mine = 10 + shmem_my_pe();
    shmem_long_put(words, &mine, 1, pe_after(1));
    shmem_put(words + 1, &mine, 1, pe_after(1));
    shmem_quiet();
    CHECK_EQ(shmem_atomic_fetch_add(SHMEM_CTX_DEFAULT, words, 5, pe_after(1)), mine);

    /* Each of these does the work of a replaced name. */
    CHECK_EQ(shmem_long_atomic_fetch_add(words, 1, pe_after(1)), mine + 5);
    shmem_set_lock(&lock);
    shmem_clear_lock(&lock);
    shfree(shmalloc(8));

    shmem_barrier_all();
    CHECK_EQ(pshmem_long_g(words + 1, pshmem_my_pe()), 10 + pe_before(1));
    shmem_finalize();
    CHECK(calls.init == 1 && calls.malloc == 1 && calls.put == 2 && calls.atomic == 1);
    CHECK(calls.quiet == 1 && calls.barrier == 1 && calls.pcontrol == 2);
    return 0;
}
