/* The symmetric heaps. All PEs make each allocation call, from the host, with equal arguments.
 *
 * The default heap is GPU memory in a program that nvcc compiled, and host code cannot dereference
 * it. When any PE lacks the memory, every PE gets NULL.
 */
#ifndef SHMEM_HEAP_H
#define SHMEM_HEAP_H

#include "detail/emit.h"

SHMEMI_EXTERN_C void *shmem_malloc(size_t size);
SHMEMI_EXTERN_C void *shmem_calloc(size_t count, size_t size);
SHMEMI_EXTERN_C void *shmem_align(size_t alignment, size_t size);
SHMEMI_EXTERN_C void *shmem_malloc_with_hints(size_t size, long hints);

/* The block stays in the heap that it came from. */
SHMEMI_EXTERN_C void *shmem_realloc(void *ptr, size_t size);
SHMEMI_EXTERN_C void shmem_free(void *ptr);

/* Host and kernel:
 *     void *shmem_ptr(const void *dest, int pe);
 *
 * NULL unless that PE's memory is mapped here. A pointer into the device heap is for the GPU only,
 * wherever it was obtained. A kernel gets NULL for host memory.
 */
SHMEMI_POINTER_ROWS(SHMEMI_HOST_AND_THREAD)

#endif
