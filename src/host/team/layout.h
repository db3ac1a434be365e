/* A team's descriptor, as a pure function of how its PEs lie in P2P domains and of its work area.
 */
#ifndef SHMEMI_TEAM_LAYOUT_H
#define SHMEMI_TEAM_LAYOUT_H

#include "host/team/tuning.h"

#include <shmem/detail/team_desc.h>

/* Fills in the levels but the first, which `desc` has, and what follows from them. `domains` has a
 * name for each rank's. The levels' lists go to `lists`, and are left out if they would be longer
 * than `most`. Returns their length. */
size_t shmemi_find_levels(shmemi_team_desc *desc, const uint64_t *domains, int *lists, size_t most);

typedef struct {
    int *lists;
    char *staging; /* on the GPU, for host calls; NULL in a small area */
    size_t staging_bytes;
} shmemi_area_parts;

/* For a descriptor that has its levels, and says whether it is flat. */
shmemi_area_parts shmemi_divide_area(shmemi_team_desc *desc, char *area, size_t nbytes,
                                     size_t listed_pes, bool on_gpu);

/* However an area is divided, what must be zero at first lies within this many bytes of its start.
 */
size_t shmemi_most_zeroed(size_t nbytes);

shmemi_tuning_key shmemi_tuning_key_of(const shmemi_team_desc *desc, shmemi_origin origin,
                                       bool is_on_one_gpu, shmemi_algorithm forced);

#endif
