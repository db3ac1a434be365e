/* The host's executor of walk.h. */
#ifndef SHMEMI_COLL_STEPS_H
#define SHMEMI_COLL_STEPS_H

#include "host/coll/pe_set.h"
#include "host/coll/reducers.h"

#include <shmem/detail/walk.h>

/* From that phase on. `work` is the descriptor's first buffer. With no reducer nothing is combined,
 * and it may be symmetric memory. */
void shmemi_walk(const shmemi_pe_set *set, const shmemi_team_desc *desc, const shmemi_chunk *chunk,
                 int first_phase, char *work, const shmemi_reducer *reducer);

#endif
