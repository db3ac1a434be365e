/* The symmetric heaps. All PEs make each of these calls, from the host, with equal arguments:
 *
 *     void *shmem_malloc(size_t size);
 *     void *shmem_calloc(size_t count, size_t size);
 *     void *shmem_align(size_t alignment, size_t size);
 *     void *shmem_malloc_with_hints(size_t size, long hints);
 *     void *shmem_realloc(void *ptr, size_t size);            the block stays in its heap
 *     void shmem_free(void *ptr);
 *
 * The default heap is GPU memory in a program that nvcc compiled, and host code cannot dereference
 * it. When any PE lacks the memory, every PE gets NULL.
 *
 *     void *shmem_ptr(const void *dest, int pe);              also in a kernel
 *
 * NULL unless that PE's memory is mapped here. A pointer into the device heap is for the GPU only,
 * wherever it was obtained. A kernel gets NULL for host memory.
 */
#ifndef SHMEM_HEAP_H
#define SHMEM_HEAP_H

#include "detail/emit.h"

SHMEMI_HEAP_ROWS(SHMEMI_HOST)
SHMEMI_POINTER_ROWS(SHMEMI_HOST_AND_THREAD)

#endif
