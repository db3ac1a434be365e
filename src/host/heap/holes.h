/* The parts of a heap's address range that have no memory. All but the last, which has no end, were
 * left by users' buffers. */
#ifndef SHMEMI_HEAP_HOLES_H
#define SHMEMI_HEAP_HOLES_H

#include <stdint.h>

#define SHMEMI_ENDLESS UINT64_MAX

typedef struct {
    uint64_t start, end;
} shmemi_hole;

/* All zero for an empty heap. */
typedef struct {
    struct shmemi_inner_hole *inner; /* ascending, and no two touch */
    uint64_t top;                    /* where the last starts */
} shmemi_holes;

/* The lowest that has that many bytes. */
shmemi_hole shmemi_holes_find(const shmemi_holes *holes, uint64_t nbytes);
/* The range begins where a hole does, and lies within it. */
void shmemi_holes_fill(shmemi_holes *holes, uint64_t start, uint64_t end);
/* No part of the range is a hole yet. */
void shmemi_holes_open(shmemi_holes *holes, uint64_t start, uint64_t end);
void shmemi_holes_clear(shmemi_holes *holes);

#endif
