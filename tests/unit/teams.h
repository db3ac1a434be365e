/* The descriptors that a team of any shape would have, with no job. */
#ifndef TEST_UNIT_TEAMS_H
#define TEST_UNIT_TEAMS_H

#include "check.h"

#include "host/team/layout.h"

#define MOST_RANKS 130
#define WORLD_AREA (12 * MIB)

typedef struct {
    int size, per_node; /* the last node may have fewer */
    shmemi_team_desc descs[MOST_RANKS];
    int lists[MOST_RANKS][2 * MOST_RANKS];
    shmemi_lane_tuning lane_tuning;
} model_team;

/* Its PEs have a GPU each. Nothing may be read or written through the descriptors. */
static inline void model_team_of(model_team *team, int size, int per_node, size_t area_bytes,
                                 shmemi_origin origin, shmemi_algorithm forced)
{
    static char area[WORLD_AREA] __attribute__((aligned(128)));
    uint64_t nodes[MOST_RANKS];
    team->size = size;
    team->per_node = per_node;
    for (int rank = 0; rank < size; rank++)
        nodes[rank] = rank / per_node;
    for (int rank = 0; rank < size; rank++) {
        shmemi_team_desc *desc = &team->descs[rank];
        *desc = (shmemi_team_desc){.levels = {{{0, 1, size, NULL}, rank}},
                                   .flat = per_node >= size && size <= SHMEMI_MAX_FLAT_PES};
        size_t listed =
            shmemi_find_levels(desc, nodes, team->lists[rank], COUNT_OF(team->lists[rank]));
        shmemi_divide_area(desc, area, area_bytes, listed, origin != SHMEMI_FROM_HOST);
        shmemi_tuning_key key = shmemi_tuning_key_of(desc, origin, false, forced);
        desc->tuning = shmemi_tune(key);
        team->lane_tuning = shmemi_tune_lanes(key);
    }
}

/* The rank at that distance in a level. */
static inline int model_neighbour(const shmemi_team_desc *desc, int level, int distance)
{
    const shmemi_level *ranks = &desc->levels[level];
    return shmemi_member(&ranks->members,
                         shmemi_rank_at(ranks->rank, ranks->members.size, distance));
}

#endif
