/* Causeway's extensions: the choice of heap and GPU, and the stream, warp and block variants. */
#ifndef SHMEMX_H
#define SHMEMX_H

#include "shmem.h"

/* Hints for shmem_malloc_with_hints that choose the heap, in any program. */
#define SHMEMX_MALLOC_DEVICE (1L << 16)
#define SHMEMX_MALLOC_HOST (1L << 17)

/* The PEs of this node. It can be queried before a GPU is chosen. */
#define SHMEMX_TEAM_NODE SHMEMI_TEAM_NODE

/* Collective. Binds this PE to the current CUDA device or, if there is none, to a nearby GPU, which
 * becomes current. The first device allocation does the same. Streams and kernels can call the
 * library only after that. */
SHMEMI_EXTERN_C void shmemx_device_init(void);

/* On a stream, with a cudaStream_t as the last argument:
 *
 *     shmemx_putmem_on_stream, shmemx_getmem_on_stream, their _nbi, sized and typed forms
 *     shmemx_quiet_on_stream, shmemx_barrier_all_on_stream, shmemx_sync_all_on_stream
 *
 * They return at once, and act like the plain call when the stream gets there. Only then is the
 * local buffer read or written. All can be captured in a CUDA graph.
 */
SHMEMI_BULK_ROWS(SHMEMI_STREAM)
SHMEMI_CPU_RMA_TYPES(SHMEMI_TYPED_BULK_ROWS, SHMEMI_STREAM)
SHMEMI_QUIET_ROWS(SHMEMI_STREAM)
SHMEMI_BARRIER_ROWS(SHMEMI_STREAM)

/* In a kernel, by every thread of a warp or a block, with equal arguments:
 *
 *     shmemx_putmem_warp, shmemx_getmem_warp, their _nbi, sized and typed forms
 *     shmemx_barrier_all_warp, shmemx_sync_all_warp
 *     the same with _block
 *
 * They synchronise those threads on entry and on return, so a fence or quiet by any one of them
 * covers the whole transfer. If the local buffer is in local memory, a put sends the first
 * thread's, and a get fills every thread's.
 */
#ifdef SHMEMI_DEVICE_API
SHMEMI_BULK_ROWS(SHMEMI_WARP)
SHMEMI_BULK_ROWS(SHMEMI_BLOCK)
SHMEMI_BARRIER_ROWS(SHMEMI_WARP)
SHMEMI_BARRIER_ROWS(SHMEMI_BLOCK)

/* Any thread may call this. A kernel that fills the GPU and spins in a loop of its own must, or
 * atomics from hosts and the network may not reach the device heap until it ends. */
static __device__ __forceinline__ void shmemx_progress(void)
{
    shmemi::require_binding("shmemx_progress");
    shmemi::serve_own_inbox();
}
#endif

#endif
