/* Which algorithm a collective takes. */
#ifndef SHMEMI_TEAM_TUNING_H
#define SHMEMI_TEAM_TUNING_H

#include <shmem/detail/tuning.h>

typedef enum {
    SHMEMI_FROM_HOST = 1 << 0,
    SHMEMI_FROM_HOST_ON_GPU = 1 << 1, /* with both buffers in device heaps that all map */
    SHMEMI_FROM_ACTIVE_SET = 1 << 2,
    SHMEMI_FROM_GPU = 1 << 3 /* on a stream or in a kernel */
} shmemi_origin;

typedef enum {
    SHMEMI_TEAM_MAPPED = 1 << 0,     /* all map each other, and they are few */
    SHMEMI_TEAM_IN_DOMAINS = 1 << 1, /* it works within P2P domains, and among their leaders */
    SHMEMI_TEAM_NETWORKED = 1 << 2
} shmemi_team_path;

typedef struct {
    shmemi_origin origin;
    shmemi_team_path path;
    int size;
    size_t packet_room;      /* the most bytes that one round of packets takes from a PE */
    shmemi_algorithm forced; /* for every reduction that it can do */
} shmemi_tuning_key;

shmemi_tuning shmemi_tune(shmemi_tuning_key key);

#endif
