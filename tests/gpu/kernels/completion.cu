// What a kernel may rely on after a flush, and after a quiet for some PEs.
#include "calls.h"
#include "kernels.cuh"

const int THREADS = 1024, WORDS = 1 << 20, ROUNDS = 3;

static __host__ __device__ uint64_t word_of(int round, int pe, int index)
{
    return scramble((uint64_t)(round * 16 + pe) << 32 | index);
}

static __device__ void fill(uint64_t *words, int count, int round)
{
    for (int i = threadIdx.x; i < count; i += THREADS)
        words[i] = word_of(round, shmem_my_pe(), i);
}

// From the end, which is the last to be moved.
static __device__ void check_words(const uint64_t *words, int count, int round, int pe)
{
    for (int i = count - 1 - threadIdx.x; i >= 0; i -= THREADS)
        KERNEL_CHECK(words[i] == word_of(round, pe, i));
}

// The source is in the heap, where the host reads it in place, and slower than it is overwritten.
static __global__ void __launch_bounds__(THREADS)
    put_and_spoil(uint64_t *dest, uint64_t *source, uint64_t *signal, int round)
{
    const int row = WORDS / 32;
    int pe = pe_after(1), warp = threadIdx.x / 32;
    fill(source, WORDS, round);
    __syncthreads();
    if (round == 0)
        shmemx_uint64_put_nbi_block(dest, source, WORDS, pe);
    else if (round == 1)
        shmemx_uint64_put_signal_nbi_block(dest, source, WORDS, signal, 1, SHMEM_SIGNAL_ADD, pe);
    else
        shmemx_uint64_put_nbi_warp(dest + warp * row, source + warp * row, row, pe);
    __syncthreads();
    if (threadIdx.x == THREADS - 1)
        shmemx_flush();
    __syncthreads();
    for (int i = WORDS - 1 - threadIdx.x; i >= 0; i -= THREADS)
        source[i] = 0;
}

void check_flush()
{
    uint64_t *source = zeroed<uint64_t>(WORDS);
    for (long heap : HEAPS) {
        uint64_t *dest = zeroed<uint64_t>(WORDS, heap), *signal = zeroed<uint64_t>(1);
        for (int round = 0; round < ROUNDS; round++) {
            put_and_spoil<<<1, THREADS>>>(dest, source, signal, round);
            finish_everywhere();
            std::vector<uint64_t> seen = download(dest, WORDS);
            for (int i = 0, sender = pe_before(1); i < WORDS; i++)
                CHECK_EQ(seen[i], word_of(round, sender, i));
            shmem_barrier_all();
        }
        CHECK_EQ(download(signal, 1)[0], 1);
    }
}

static __device__ void quiet_for(int pe, int round)
{
    const int pes[] = {shmem_my_pe(), pe};
    if (threadIdx.x == THREADS - 1) {
        shmem_pe_quiet(nullptr, 0);
        shmem_pe_quiet(pes + round % 2, 2 - round % 2);
    }
    __syncthreads();
}

// The sync completes nothing, so only the quiet can have.
static __global__ void __launch_bounds__(THREADS)
    move_and_quiet(uint64_t *dest, uint64_t *source, uint64_t *spare, int count, int round)
{
    size_t nbytes = count * sizeof *dest;
    int pe = pe_after(1);
    fill(source, count, round);
    shmemx_putmem_nbi_block(dest, source, nbytes, pe);
    quiet_for(pe, round);
    shmemx_sync_all_block();
    check_words((const uint64_t *)readable<ByBlock>((byte *)dest, nbytes, (byte *)spare), count,
                round, pe_before(1));
    shmemx_getmem_nbi_block(spare, dest, nbytes, pe);
    quiet_for(pe, round);
    check_words(spare, count, round, shmem_my_pe());
    shmemx_sync_all_block();
}

void check_pe_quiet()
{
    uint64_t *source = zeroed<uint64_t>(WORDS), *spare = zeroed<uint64_t>(WORDS);
    int round = 0;
    for (long heap : HEAPS) {
        uint64_t *dest = zeroed<uint64_t>(WORDS, heap);
        for (int count : {1, 1, 100, 100, WORDS, WORDS})
            move_and_quiet<<<1, THREADS>>>(dest, source, spare, count, round++);
        finish_everywhere();
    }
}
