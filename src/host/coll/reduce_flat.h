/* The flat reduction, on the CPU. */
#ifndef SHMEMI_COLL_REDUCE_FLAT_H
#define SHMEMI_COLL_REDUCE_FLAT_H

#include "host/coll/pe_set.h"
#include "host/coll/reducers.h"

/* Reduces `count` items at these symmetric places for the whole PE set. Syncs must come
 * before and after. */
void shmemi_reduce_flat(const shmemi_pe_set *set, const shmemi_reducer *reducer,
                        shmemi_reduce_mode mode, int root, char *dest, const char *source,
                        size_t count);

#endif
