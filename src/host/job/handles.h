/* What the handles of teams and contexts stand for. */
#ifndef SHMEMI_JOB_HANDLES_H
#define SHMEMI_JOB_HANDLES_H

#include "transport/transport.h"

#include <shmem/constants.h>
#include <shmem/detail/team_desc.h>
#include <stdatomic.h>

enum {
    SHMEMI_SLOT_FREE,
    SHMEMI_SLOT_WANTED,
    SHMEMI_SLOT_TAKEN
};

/* What a team has once a GPU is bound. */
typedef struct {
    shmemi_team_desc desc; /* its tuning is that of kernels */
    shmemi_tuning stream_tuning;
    shmemi_lane_tuning lane_tuning;
    /* In the device heap, for host calls; NULL in a small work area. It is set last, as another
     * thread may be in a host collective while this one binds the GPU. */
    _Atomic(char *) staging;
    size_t staging_bytes;
} shmemi_team_on_gpu;

/* In place of a slot, while the members of a new team look for one. */
#define SHMEMI_FORMING SHMEMI_TEAM_SLOTS

typedef struct {
    _Atomic(shmem_team_t) handle; /* SHMEM_TEAM_INVALID while the slot holds no team */
    _Atomic int use;
    int slot; /* the same on all members, which is how they find each other's control words */
    int size, my_pe;
    /* Members are world PEs start, start + stride and so on or, with `pes`, entries of that. */
    int start, stride;
    const int *pes;
    bool owns_pes; /* which then has just the members, in order */
    int num_contexts;
    uint64_t epochs;
    uint64_t is_sending; /* or receiving, on the host */
    /* Zero until work_area.c lays them out. */
    shmemi_team_desc desc;
    shmemi_team_on_gpu gpu;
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

/* On a cache line of its own, as each may belong to another thread. */
typedef struct SHMEMI_ALIGNED(64) {
    _Atomic(shmem_ctx_t) handle;
    int size;                          /* how many PEs it reaches */
    atomic_bool shared;                /* created, and not private, so barriers complete it */
    const shmemi_team *team;           /* NULL for the world */
    _Atomic(shmemi_channel *) channel; /* NULL until it has used the network */
    uint64_t last_copy;                /* the ticket of its latest non-blocking copy on the GPU */
    /* Transfers over the network to PEs that stores also reach, and how many a fence completed. */
    atomic_uint_fast64_t mixed_sent, mixed_completed;
    /* Its transfers over the network since the last quiet, up to 2, and whether that had just one.
     */
    _Atomic uint8_t sent_since_quiet;
    atomic_bool sends_singly;
    atomic_uint unawaited_atomics; /* on mapped device heaps, since it last waited for the GPU */
} shmemi_ctx;

static inline void shmemi_ctx_has_waited(shmemi_ctx *ctx)
{
    atomic_store_explicit(&ctx->unawaited_atomics, 0, memory_order_relaxed);
}

#endif
