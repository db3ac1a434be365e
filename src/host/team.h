/* Teams as the library sees them. */
#ifndef SHMEMI_TEAM_H
#define SHMEMI_TEAM_H

#include <shmem/constants.h>
#include <stdbool.h>
#include <stdint.h>

#define SHMEMI_PREDEFINED_TEAMS 3
#define SHMEMI_TEAM_SLOTS (SHMEMI_PREDEFINED_TEAMS + 1024)

/* A handle is a place in its table, from 1, below a count that tells it from earlier tenants. */
#define SHMEMI_HANDLE_PLACES 65536

enum {
    SHMEMI_SLOT_FREE,
    SHMEMI_SLOT_WANTED,
    SHMEMI_SLOT_TAKEN
};

typedef struct {
    _Atomic(shmem_team_t) handle; /* SHMEM_TEAM_INVALID while the slot holds no team */
    _Atomic int use;
    int slot; /* the same on all members, which is how they find each other's control words */
    int size, my_pe;
    /* Members are world PEs start, start + stride and so on or, with `pes`, entries of that. */
    int start, stride;
    const int *pes;
    int num_contexts;
    uint64_t epochs;
} shmemi_team;

static inline int shmemi_world_pe(const shmemi_team *team, int rank)
{
    int index = team->start + rank * team->stride;
    return team->pes ? team->pes[index] : index;
}

void shmemi_teams_open(void);
shmemi_team *shmemi_world(void);

/* NULL for SHMEM_TEAM_INVALID. Any other handle must be live. */
shmemi_team *shmemi_team_of(const char *call, shmem_team_t handle);

#endif
