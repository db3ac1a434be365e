/* Atomics, on the host and in a kernel. Each that fetches has an _nbi form, which takes
 * `TYPE *fetch` first and fills it by the next quiet.
 *
 *     TYPE shmem_TYPENAME_atomic_fetch(const TYPE *source, int pe);
 *     void shmem_TYPENAME_atomic_set(TYPE *dest, TYPE value, int pe);
 *     TYPE shmem_TYPENAME_atomic_swap(TYPE *dest, TYPE value, int pe);
 *     TYPE shmem_TYPENAME_atomic_compare_swap(TYPE *dest, TYPE cond, TYPE value, int pe);
 *     void shmem_TYPENAME_atomic_inc(TYPE *dest, int pe);               and fetch_inc
 *     void shmem_TYPENAME_atomic_add(TYPE *dest, TYPE value, int pe);   and fetch_add
 *     the same as add for and, or and xor
 *
 * The word must be aligned to its size. Atomics of one size on one word are mutually atomic,
 * whichever PE, context and path they come from.
 *
 * Caller: any one thread. On the host, each also has a shmem_ctx_ form.
 * Order: one that fetches is complete on return, and the caller then sees what the value's writer
 *     fenced before it. The others are complete after a quiet. Earlier puts need a fence.
 */
#ifndef SHMEM_ATOMICS_H
#define SHMEM_ATOMICS_H

#include "detail/emit.h"

SHMEMI_ATOMIC_ROWS(SHMEMI_HOST_AND_THREAD)
SHMEMI_ATOMIC_ROWS(SHMEMI_ON_CTX)

#endif
