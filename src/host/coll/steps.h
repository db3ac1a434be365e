/* Running the patterns of schedule.h on the host. */
#ifndef SHMEMI_COLL_STEPS_H
#define SHMEMI_COLL_STEPS_H

#include "host/coll/pe_set.h"
#include "host/coll/reducers.h"

/* Runs one pattern on `count` accumulators in a symmetric buffer. Only one that stores everything
 * needs no reducer, and then counts bytes. */
void shmemi_run_pattern(const shmemi_pe_set *set, shmemi_phase phase, int root, char *work,
                        size_t count, const shmemi_reducer *reducer);

#endif
