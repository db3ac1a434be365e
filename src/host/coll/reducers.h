/* The standard operators, on each dtype. */
#ifndef SHMEMI_COLL_REDUCERS_H
#define SHMEMI_COLL_REDUCERS_H

#include <shmem/detail/reduction.h>

/* The buffers' items are accumulated in a type of their own, which differs only for 16-bit floats.
 */
typedef struct {
    size_t item_size, accumulator_size;
    void (*combine)(void *left, const void *right, size_t count, void *context);
    void *context;
    /* Without the first, sources hold accumulators, and without the second, results do. */
    void (*widen)(void *accumulators, const void *items, size_t count);
    void (*narrow)(void *items, const void *accumulators, size_t count);
    shmemi_operation operation; /* with a dtype of 0 for a user's */
} shmemi_reducer;

static inline size_t shmemi_source_size(const shmemi_reducer *reducer)
{
    return reducer->widen ? reducer->item_size : reducer->accumulator_size;
}

static inline size_t shmemi_result_size(const shmemi_reducer *reducer)
{
    return reducer->narrow ? reducer->item_size : reducer->accumulator_size;
}

shmemi_reducer shmemi_standard_reducer(shmemi_operation operation);

/* Scales the accumulators in place. Returns the items, which are those or are in `room`. */
const void *shmemi_conclude(const shmemi_reducer *reducer, void *accumulators, void *room,
                            size_t count);

#endif
