/* Allocating from the heaps. */
#ifndef SHMEMI_HEAP_MALLOC_H
#define SHMEMI_HEAP_MALLOC_H

#include "host/job/state.h"

void *shmemi_malloc_with_hints(const char *call, size_t size, long hints);
void *shmemi_calloc(const char *call, size_t count, size_t size);
void *shmemi_align(const char *call, size_t alignment, size_t size);
void *shmemi_realloc(const char *call, void *ptr, size_t size);
void shmemi_free(const char *call, void *ptr);
void shmemi_device_init(const char *call);

/* Collective: applies SHMEM_SYMMETRIC_SIZE if this is the default heap, or in a program
 * written for NVSHMEM the device heap. */
void shmemi_reserve_ahead(const char *call, shmemi_segment_id id);
void shmemi_forget_allocations(void);

/* Whole pages of the device heap's range, for memory that is not the allocator's. The heap's size
 * follows them. A hole is filled from the offset that was found. */
uint64_t shmemi_find_device_hole(uint64_t nbytes);
void shmemi_fill_device_hole(const char *call, uint64_t offset, uint64_t nbytes);
void shmemi_open_device_hole(const char *call, uint64_t offset, uint64_t nbytes);

/* shmem_calloc and shmem_align, in that heap. */
void *shmemi_calloc_in(const char *call, shmemi_segment_id id, size_t count, size_t size);
void *shmemi_align_in(const char *call, shmemi_segment_id id, size_t alignment, size_t size);

/* Any thread may ask. It leaves out the library's work areas. */
shmemi_heap_use shmemi_heap_use_of(shmemi_segment_id id);

#endif
