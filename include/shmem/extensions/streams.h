/* Calls in stream order. shmem_NAME or shmemx_NAME becomes shmemx_NAME_on_stream, with a
 * cudaStream_t as the last argument:
 *
 *     every put, get, p, strided call and put with a signal, in all types and sizes
 *     signal_set, signal_add, signal_op, signal_wait_until
 *     TYPENAME_atomic_set, _add, _and, _or and _xor, and their fetching kin that end in _nbi
 *     TYPENAME_atomic_fetch_nbi, TYPENAME_atomic_compare_swap_nbi
 *     TYPENAME_wait_until, TYPENAME_wait_until_all, TYPENAME_wait_until_all_vector
 *     the collectives, which return their status
 *     flush, quiet, barrier_all, sync_all
 *
 * They return at once, and act like the plain call when the stream gets there. Only
 * then are their buffers and arrays read or written. All can be captured in a CUDA graph, which
 * replays them with the same arguments.
 *
 * There is no fence on a stream: a p, an atomic or a signal comes after one. What an atomic fetches
 * is there for the stream's next work, with no quiet, and goes to memory that the GPU reaches.
 */
#ifndef SHMEMX_STREAMS_H
#define SHMEMX_STREAMS_H

#include "typed.h"

SHMEMI_STREAM_ROWS(SHMEMI_STREAM)

#endif
