/* Puts and gets, on the host and from one thread of a kernel.
 *
 *     void shmem_putmem(void *dest, const void *source, size_t nelems, int pe);
 *     void shmem_getmem(void *dest, const void *source, size_t nelems, int pe);
 *     void shmem_putSIZE, shmem_getSIZE                  the same for 8, 16, 32, 64 and 128 bits
 *     void shmem_TYPENAME_put, shmem_TYPENAME_get        the same for TYPE
 *     void shmem_TYPENAME_p(TYPE *dest, TYPE value, int pe);
 *     TYPE shmem_TYPENAME_g(const TYPE *source, int pe);
 *
 * On the host only: a shmem_ctx_ form of each, and the strided calls, also as gets and sized.
 * Strides count elements, and are at least a block.
 *
 *     void shmem_TYPENAME_iput(TYPE *dest, const TYPE *source, ptrdiff_t dst, ptrdiff_t sst,
 *                              size_t nelems, int pe);
 *     void shmem_TYPENAME_ibput(TYPE *dest, const TYPE *source, ptrdiff_t dst, ptrdiff_t sst,
 *                               size_t bsize, size_t nblocks, int pe);
 *
 * A put returns when its source may be reused, and a get when its data has arrived. Their _nbi
 * forms promise neither until the next quiet. Nothing is ordered without a fence or a quiet.
 *
 * The local buffer may be any memory on the host, and global, shared or local memory in a kernel.
 */
#ifndef SHMEM_RMA_H
#define SHMEM_RMA_H

#include "detail/emit.h"

SHMEMI_BULK_ROWS(SHMEMI_HOST_AND_THREAD)
SHMEMI_GPU_RMA_TYPES(SHMEMI_ELEMENT_ROWS, SHMEMI_HOST_AND_THREAD)
SHMEMI_CPU_RMA_TYPES(SHMEMI_TYPED_BULK_ROWS, SHMEMI_HOST)
SHMEMI_CPU_RMA_TYPES(SHMEMI_ELEMENT_ROWS, SHMEMI_HOST)
SHMEMI_STRIDED_ROWS(SHMEMI_HOST)
SHMEMI_RMA_ROWS(SHMEMI_ON_CTX)

#endif
