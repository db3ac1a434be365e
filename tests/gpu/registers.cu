// Kernels that make each family of calls, alone and together. The script beside this file checks
// that each takes no more registers than its name says.
#include <shmem.h>
#include <shmemx.h>

// Without -rdc each kernel is compiled with all that its file uses, so the families take turns.
#define HAS(family) (FAMILY == 0 || FAMILY == family)

const int taps = 6, kept = 2;

static __device__ __forceinline__ void relax(float *cell, float *sums, int step)
{
    float around[taps];
#pragma unroll
    for (int k = 0; k < taps; k++)
        around[k] = cell[k + 1];
    *cell = sums[0];
#pragma unroll
    for (int k = 0; k < taps; k++)
        sums[k % kept] += around[k] * step;
}

// A stencil in a loop. It has values to keep across each call, whose arguments vary with the step,
// as a real caller's do.
#define KERNEL(limit, name, ...)                                                                   \
    extern "C" __global__ void most_##limit##_##name(float *cells, long *to, long *from, size_t n, \
                                                     int how, uint64_t *word, int pes)             \
    {                                                                                              \
        float sums[kept] = {};                                                                     \
        float *cell = cells + blockIdx.x * blockDim.x + threadIdx.x;                               \
        _Pragma("unroll 1") for (int pe = 0; pe < pes; pe++)                                       \
        {                                                                                          \
            relax(cell, sums, pe);                                                                 \
            __VA_ARGS__;                                                                           \
        }                                                                                          \
        *cell = sums[0] * sums[1];                                                                 \
    }

#define CALL(limit, call, ...) KERNEL(limit, call, call(__VA_ARGS__))

#define IN_EACH_SCOPE(limit, prefix, name, ...)    \
    CALL(limit, prefix##_##name, __VA_ARGS__)      \
    CALL(limit, shmemx_##name##_warp, __VA_ARGS__) \
    CALL(limit, shmemx_##name##_block, __VA_ARGS__)

#define BUFFERS to + pe, from
#define PACKETS (shmemx_packet_t *)to
#define TEAM (shmem_team_t) * word

extern __shared__ char ring[];

KERNEL(24, by_itself, )

#if HAS(1)
IN_EACH_SCOPE(32, shmem, putmem, BUFFERS, n, pe)
IN_EACH_SCOPE(32, shmem, getmem, BUFFERS, n, pe)
IN_EACH_SCOPE(32, shmem, long_put_nbi, BUFFERS, n, pe)
IN_EACH_SCOPE(32, shmem, long_get_nbi, BUFFERS, n, pe)
#endif

#if HAS(2)
IN_EACH_SCOPE(32, shmem, putmem_signal, BUFFERS, n, word + pe, n, how, pe)
IN_EACH_SCOPE(32, shmem, long_put_signal_nbi, BUFFERS, n, word + pe, pe, SHMEM_SIGNAL_ADD, pe)
#endif

#if HAS(3)
IN_EACH_SCOPE(32, shmem, long_ibput, to + pe, from, n, n, 2, n, pe)
IN_EACH_SCOPE(32, shmem, long_iget, to + pe, from, 1, n, n, pe)
#endif

#if HAS(4)
IN_EACH_SCOPE(32, shmemx, packet_pack, PACKETS, from + pe, n, how)
CALL(32, shmemx_packet_put, PACKETS, from + pe, sizeof *from, how, pe)
CALL(32, shmemx_packet_put_warp, PACKETS, from + pe, n, how, pe)
CALL(32, shmemx_packet_put_block, PACKETS, from + pe, n, how, pe)
IN_EACH_SCOPE(32, shmemx, packet_recv, from + pe, PACKETS, n, how)
CALL(32, shmemx_packet_put_threads, PACKETS, from + pe, n, how, pe, threadIdx.x, pes)
CALL(32, shmemx_packet_recv_threads, from + pe, PACKETS, n, how, threadIdx.x, pes)
#endif

#if HAS(5)
CALL(32, shmemx_putmem_bulk, BUFFERS, n, pe, ring, how)
CALL(32, shmemx_getmem_bulk_warp, BUFFERS, n, pe, ring, how)
#endif

#if HAS(6)
CALL(32, shmem_float_p, cell, shmem_float_g(cell + 1, pe) + sums[1], pe)
CALL(32, shmem_long_p, to + pe, shmem_long_g(from, pe) + 1, pe)
CALL(32, shmemx_half_p, (__half *)to + pe, shmemx_half_g((__half *)from, pe), pe)
CALL(32, shmem_long_atomic_add, to, shmem_long_atomic_compare_swap(from, n, how, pe), pe)
CALL(32, shmem_long_atomic_fetch_add_nbi, BUFFERS, n, pe)
CALL(32, shmemx_float_atomic_add, cell, sums[1], pe)
CALL(32, shmemx_signal_op, word, shmem_signal_fetch(word + pe), how, pe)
#endif

#if HAS(7)
CALL(32, shmem_signal_wait_until, word + pe, how, n)
CALL(32, shmem_long_wait_until, to + pe, how, shmem_long_test(from, how, n))
CALL(32, shmem_int_wait_until_all, (int *)to, n, nullptr, SHMEM_CMP_GE, pe)
CALL(32, shmem_long_wait_until_all_vector, to, n, (int *)word, how, from + pe)
CALL(32, shmem_long_wait_until_any_vector, to, n, (int *)word, how, from + pe)
CALL(32, shmem_long_wait_until_some_vector, to, n, word + n, (int *)word, how, from + pe)
CALL(32, shmem_long_test_some, to, n, word + n, (int *)word, how, pe)
KERNEL(32, shmem_ptr, *(float *)shmem_ptr(cell, pe) = sums[1])
KERNEL(32, shmem_team_ptr, *(float *)shmem_team_ptr(TEAM, cell, pe) = sums[1])
KERNEL(32, shmem_team_translate_pe, *to = shmem_team_translate_pe(TEAM, pe, SHMEMX_TEAM_NODE))
#endif

#if HAS(8)
CALL(32, shmem_fence, )
CALL(32, shmem_quiet, )
CALL(32, shmem_pe_quiet, (int *)from, n)
CALL(32, shmemx_flush, )
CALL(32, shmemx_progress, )
CALL(32, shmemx_grid_sync, (shmemx_grid_sync_t *)word)
IN_EACH_SCOPE(32, shmem, barrier_all, )
IN_EACH_SCOPE(32, shmem, sync_all, )
IN_EACH_SCOPE(32, shmem, team_sync, TEAM)
#endif

// The deep calls and the collectives must launch with 1,024 threads. They cost the other kernels of
// their file nothing.
#if FAMILY >= 9
CALL(32, shmem_int_p, (int *)to, how, pe)
#endif

#if HAS(9)
IN_EACH_SCOPE(64, shmemx, putmem_deep, BUFFERS, n, pe)
CALL(64, shmemx_getmem_nbi_deep_block, BUFFERS, n, pe)
CALL(64, shmemx_putmem_signal_deep_block, BUFFERS, n, word + pe, n, how, pe)
#endif

#if HAS(10)
IN_EACH_SCOPE(64, shmem, broadcastmem, TEAM, BUFFERS, n, pe)
IN_EACH_SCOPE(64, shmem, collectmem, TEAM, BUFFERS, n)
CALL(64, shmem_fcollectmem, TEAM, BUFFERS, n)
IN_EACH_SCOPE(64, shmem, alltoallmem, TEAM, BUFFERS, n)
IN_EACH_SCOPE(64, shmem, long_alltoalls, TEAM, BUFFERS, how, pes, n)
#endif

#if HAS(11)
IN_EACH_SCOPE(64, shmem, long_sum_reduce, TEAM, BUFFERS, n)
CALL(64, shmemx_uchar_max_reduce_block, TEAM, (unsigned char *)to, (unsigned char *)from, n)
CALL(64, shmemx_half_sum_exscan_block, TEAM, (__half *)to, (__half *)from, n)
KERNEL(64, reductions_together, shmemx_float_sum_reduce_block(TEAM, cells, cells + n, n);
       shmemx_long_max_reduce_warp(TEAM, BUFFERS, n); shmem_long_sum_inscan(TEAM, BUFFERS, n))
#endif

#if HAS(12)
KERNEL(64, collectives_together, shmemx_float_sum_reduce_block(TEAM, cells, cells + n, n);
       shmemx_fcollectmem_block(TEAM, BUFFERS, n); shmemx_putmem_block(BUFFERS, n, pe);
       shmemx_broadcastmem_warp(SHMEM_TEAM_WORLD, BUFFERS, n, pe); shmemx_barrier_all_block())
#endif

#if HAS(13)
KERNEL(32, words_together, shmem_float_p(cell, sums[1], pe); shmem_fence();
       shmem_signal_add(word, 1, pe); shmem_signal_wait_until(word, SHMEM_CMP_GE, pe);
       sums[1] += shmem_float_g(cell, pe) + shmem_long_atomic_fetch_inc(to, pe); shmem_quiet();
       shmem_barrier_all())
KERNEL(32, halos_together,
       shmemx_long_put_signal_nbi_block(BUFFERS, n, word, pe, SHMEM_SIGNAL_SET, shmem_my_pe() - 1);
       shmemx_long_put_signal_nbi_block(to + n, from, n, word + 1, pe, SHMEM_SIGNAL_SET, how);
       if (threadIdx.x < 2) shmem_signal_wait_until(word + threadIdx.x, SHMEM_CMP_GE, pe);
       shmemx_grid_sync((shmemx_grid_sync_t *)word + 2))
KERNEL(32, scopes_together, shmem_putmem(BUFFERS, n, pe); shmemx_getmem_nbi_warp(BUFFERS, n, pe);
       shmemx_putmem_block(from, to, n, pe); shmemx_barrier_all_block())
KERNEL(32, shapes_together, shmemx_long_iput_block(to, from, 2, 1, n, pe);
       shmemx_packet_put_warp(PACKETS, from, n, pe, how); shmem_long_wait_until(to, how, pe))
#endif
