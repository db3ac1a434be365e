/* Which algorithm a collective takes. */
#ifndef SHMEMI_TEAM_TUNING_H
#define SHMEMI_TEAM_TUNING_H

#include <shmem/detail/tuning.h>

typedef enum {
    SHMEMI_FROM_HOST = 1 << 0,
    SHMEMI_FROM_ACTIVE_SET = 1 << 1,
    SHMEMI_FROM_STREAM = 1 << 2,
    SHMEMI_FROM_KERNEL = 1 << 3
} shmemi_origin;

typedef enum {
    SHMEMI_TEAM_ON_ONE_GPU = 1 << 0,
    SHMEMI_TEAM_LINKED = 1 << 1,     /* all map each other otherwise */
    SHMEMI_TEAM_IN_DOMAINS = 1 << 2, /* it works within P2P domains, and along rails */
    SHMEMI_TEAM_NETWORKED = 1 << 3,
    SHMEMI_TEAM_LARGE = 1 << 4 /* a level has more than SHMEMI_MAX_FLAT_PES */
} shmemi_team_path;

typedef struct {
    shmemi_origin origin;
    shmemi_team_path path;
    int size;
    size_t packet_room;      /* the most bytes that one round of packets takes from a PE */
    shmemi_algorithm forced; /* for every reduction that it can do */
} shmemi_tuning_key;

/* By the table alone. */
shmemi_choice shmemi_choice_for(shmemi_collective_kind kind, shmemi_tuning_key key);
shmemi_tuning shmemi_tune(shmemi_tuning_key key);
shmemi_lane_tuning shmemi_tune_lanes(shmemi_tuning_key key);

#endif
