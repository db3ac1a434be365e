/* Atomics, on the host. Each has a shmem_ctx_ form, and each that fetches has an _nbi form, which
 * takes `TYPE *fetch` first and fills it by the next quiet.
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
 */
#ifndef SHMEM_ATOMICS_H
#define SHMEM_ATOMICS_H

#include "detail/emit.h"

SHMEMI_ATOMIC_ROWS(SHMEMI_HOST)
SHMEMI_ATOMIC_ROWS(SHMEMI_ON_CTX)

#endif
