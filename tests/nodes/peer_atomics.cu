// On a pretended node, which of a kernel's atomics and signals go through the host.
#include "gpu/kernels/kernels.cuh"
#include "pretend.h"

static __device__ uint64_t posted()
{
    return *(volatile uint64_t *)&shmemi::state().control->producers.posted;
}

// `words` are this PE's four at the target.
static __global__ void visit(uint64_t *words, int pe, bool is_mapped, bool has_atomics)
{
    uint64_t before = posted(), data = 7;
    shmem_signal_set(words, 5, pe);
    shmem_fence();
    KERNEL_CHECK(shmem_uint64_atomic_fetch(words, pe) == 5);
    shmem_uint64_put_signal(words + 1, &data, 1, words + 2, 9, SHMEM_SIGNAL_SET, pe);
    KERNEL_CHECK((posted() == before) == is_mapped);

    // Neither a fetch nor a set may pass the adds.
    for (int round = 0; round < 20; round++) {
        shmem_signal_add(words + 3, 1, pe);
        KERNEL_CHECK(!is_mapped || shmem_uint64_atomic_fetch(words + 3, pe) == 10 * round + 1);
        shmem_signal_add(words + 3, 1, pe);
        shmem_signal_set(words + 3, 10 * (round + 1), pe);
    }
    KERNEL_CHECK((posted() == before) == has_atomics);
}

int main()
{
    shmem_init();
    const int me = shmem_my_pe(), pes = shmem_n_pes();
    uint64_t *words = zeroed<uint64_t>(4 * pes);
    for (int pe = 0; pe < pes; pe++)
        visit<<<1, 1>>>(words + 4 * me, pe, should_map(me, pe), should_have_atomics(me, pe));
    finish_everywhere();
    for (int pe = 0; pe < pes; pe++)
        CHECK(download(words + 4 * pe, 4) == (std::vector<uint64_t>{5, 7, 9, 200}));
    shmem_finalize();
    return 0;
}
