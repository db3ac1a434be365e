/* Hands out offsets in a heap. The same calls give the same offsets on every PE, each in O(log n),
 * and the heap's own memory is never touched. */
#ifndef SHMEMI_HEAP_ALLOCATOR_H
#define SHMEMI_HEAP_ALLOCATOR_H

#include <stdbool.h>
#include <stdint.h>

/* Sizes and alignments must stay below this, so that their sums cannot overflow. */
#define SHMEMI_ALLOCATOR_MAX ((uint64_t)1 << 60)

typedef struct {
    uint64_t granule;  /* a power of two; every block is a multiple of it */
    uint64_t capacity; /* where the highest block ends */
    uint64_t used;     /* by live blocks; any thread may load it */
    void *free_by_size, *used_by_offset;
    struct shmemi_block *last;
} shmemi_allocator;

/* An allocator with no capacity is all zero but for its granule. This makes it so again. */
void shmemi_allocator_clear(shmemi_allocator *allocator);
/* Gives it a range that it does not have. The first starts at 0, and others may leave gaps. */
void shmemi_allocator_add(shmemi_allocator *allocator, uint64_t start, uint64_t end);

/* The best fit. `alignment` is a power of two. */
bool shmemi_allocator_take(shmemi_allocator *allocator, uint64_t size, uint64_t alignment,
                           uint64_t *offset);
/* Where a new range from `start` must end for the request to be sure to fit. */
uint64_t shmemi_allocator_end_for(const shmemi_allocator *allocator, uint64_t start, uint64_t size,
                                  uint64_t alignment);

/* Whether no live block has a byte in that range. */
bool shmemi_allocator_is_unused(const shmemi_allocator *allocator, uint64_t start, uint64_t end);

/* 0 if no live block starts there. The next two need one that does. */
uint64_t shmemi_allocator_size_at(const shmemi_allocator *allocator, uint64_t offset);
void shmemi_allocator_release(shmemi_allocator *allocator, uint64_t offset);
/* False, with nothing changed, if the block would have to move. */
bool shmemi_allocator_resize(shmemi_allocator *allocator, uint64_t offset, uint64_t size);

#endif
