// The module that modules.cu loads. Both NVRTC and nvcc compile it.
#include <shmem.h>
#include <shmemx.h>

// `words` has an inbox and then an outbox, each with a word per thread.
extern "C" __global__ void exchange(int *words, uint64_t *signal, shmemx_grid_sync_t *sync,
                                    int *matches, int round)
{
    int me = shmem_my_pe(), pes = shmem_n_pes(), next = (me + 1) % pes;
    int size = gridDim.x * blockDim.x, start = blockIdx.x * blockDim.x, rank = start + threadIdx.x;
    words[size + rank] = (round * pes + me) * size + rank;
    shmemx_int_put_nbi_block(words + start, words + size + start, blockDim.x, next);
    shmemx_grid_sync(sync);
    if (rank == 0) {
        shmem_fence();
        shmem_signal_add(signal, 1, next);
        shmem_signal_wait_until(signal, SHMEM_CMP_EQ, round);
    }
    shmemx_grid_sync(sync);
    atomicAdd(matches, words[rank] == (round * pes + (me + pes - 1) % pes) * size + rank);
}
