/* The memory behind the segments. Each heap is one address range with a stride per mapped peer. */
#ifndef SHMEMI_HEAP_BACKING_H
#define SHMEMI_HEAP_BACKING_H

#include "common/basics.h"
#include "host/job/state.h"

/* Every heap starts at a multiple of this, which is therefore the largest alignment. */
#define SHMEMI_HEAP_ALIGNMENT SHMEMI_GIB

/* How a heap gets more memory. Sizes are multiples of SHMEMI_GPU_PAGE. */
typedef struct {
    /* The most that this PE can hold. */
    uint64_t (*limit)(void);
    /* Collective: backs the heap from `from` up to `to`, with one chunk. On failure, here or on
     * another PE, `drop` follows. */
    shmemi_status (*grow)(const char *call, uint64_t from, uint64_t to);
    /* This PE lets go of a chunk, and of its peers' copies. Any thread may call. */
    void (*drop)(uint64_t from, uint64_t to);
} shmemi_heap_backing;

#endif
