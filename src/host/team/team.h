/* Teams as the library sees them. */
#ifndef SHMEMI_TEAM_H
#define SHMEMI_TEAM_H

#include <shmem/constants.h>
#include <shmem/detail/collective.h>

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
    shmemi_team_desc desc, gpu_desc; /* zero until view.c lays them out */
} shmemi_team;

static inline shmemi_members shmemi_members_of(const shmemi_team *team)
{
    return (shmemi_members){team->start, team->stride, team->size, team->pes};
}

static inline int shmemi_world_pe(const shmemi_team *team, int rank)
{
    shmemi_members members = shmemi_members_of(team);
    return shmemi_member(&members, rank);
}

void shmemi_teams_open(void);
/* Once a GPU is bound. Later changes follow by themselves. */
void shmemi_teams_show_to_kernels(const char *call);
shmemi_team *shmemi_world(void);
/* SHMEM_TEAM_INVALID if there is none. */
shmem_team_t shmemi_team_in_slot(unsigned slot);

/* NULL for SHMEM_TEAM_INVALID. Any other handle must be live. */
shmemi_team *shmemi_team_of(const char *call, shmem_team_t handle);

#endif
