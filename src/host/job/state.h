/* The host's state, and the one rule that picks a path. */
#ifndef SHMEMI_JOB_STATE_H
#define SHMEMI_JOB_STATE_H

#include "bootstrap/bootstrap.h"
#include "device/device.h"
#include "host/job/handles.h"
#include "host/job/status.h"

#include <stdatomic.h>

/* The invalid context, the default one, and the user's. */
#define SHMEMI_CTX_PLACES (2 + 1024)
#define SHMEMI_FIRST_CREATED_CTX 2
#define SHMEMI_DEFAULT_CTX (&shmemi_state.contexts[1])
/* The first is the server, and the default context's. */
#define SHMEMI_MAX_CHANNELS 33

/* Where other PEs' copies of a segment are mapped. */
typedef struct {
    /* Per PE: how many strides its copy lies from ours, or SHMEMI_UNMAPPED. NULL if none is. */
    int32_t *distances;
    int64_t stride;
} shmemi_mapping;

typedef struct {
    shmemi_job job; /* zero outside init and finalize, so that every PE is out of range */
    shmemi_segment segments[SHMEMI_SEGMENTS];
    shmemi_mapping mappings[SHMEMI_SEGMENTS];
    shmemi_segment_id default_heap;
    shmemi_settings settings;
    _Atomic(const shmemi_gpu *) gpu;    /* NULL until one is bound */
    shmemi_device_control *gpu_control; /* in its memory */
    bool gpu_direct;                    /* UCX is given GPU memory */
    bool crowded;                       /* the node's PEs outnumber its processors */
    uint64_t cgroup_share;              /* of the memory that its limit allows, for this PE */
    bool forked;                        /* this is the child of a PE, and no part of the job */
    uint64_t shadow_bytes;              /* in the control words of each PE of the node */
    int own_threads;                    /* that start-up made, or -1 if that is not known */
    shmemi_process process;
    atomic_bool has_met_for_end;
    atomic_int shared_ctx_end; /* no created context from this place on is shared */
    atomic_int channel_count;
    shmemi_channel *channels[SHMEMI_MAX_CHANNELS];
    shmemi_ctx contexts[SHMEMI_CTX_PLACES];
    shmemi_team teams[SHMEMI_TEAM_SLOTS];
} shmemi_host_state;

extern shmemi_host_state shmemi_state __attribute__((visibility("hidden")));

static inline shmemi_team *shmemi_world(void)
{
    return &shmemi_state.teams[0];
}

static inline bool shmemi_prefers_device_heap(void)
{
    return shmemi_state.default_heap == SHMEMI_DEVICE_HEAP || shmemi_state.settings.for_nvshmem;
}

/* SHMEM_TEAM_INVALID if there is none. */
static inline shmem_team_t shmemi_team_in_slot(unsigned slot)
{
    return slot < SHMEMI_TEAM_SLOTS ? shmemi_state.teams[slot].handle : SHMEM_TEAM_INVALID;
}

static inline uint64_t shmemi_offset_in(shmemi_segment_id segment, const void *address)
{
    return (uintptr_t)address - (uintptr_t)shmemi_state.segments[segment].base;
}

static inline bool shmemi_holds(shmemi_segment_id segment, const void *address, size_t nbytes)
{
    /* The size first: a segment's base is set before its size rises from 0. */
    uint64_t size = shmemi_segment_size(&shmemi_state.segments[segment]);
    return size > 0 && shmemi_fits(shmemi_offset_in(segment, address), nbytes, size);
}

/* The segment that holds the whole range, or SHMEMI_SEGMENTS. */
static inline shmemi_segment_id shmemi_segment_of(const void *address, size_t nbytes)
{
    for (shmemi_segment_id segment = 0; segment < SHMEMI_USER_SEGMENTS; segment++)
        if (shmemi_holds(segment, address, nbytes))
            return segment;
    return SHMEMI_SEGMENTS;
}

/* A symmetric address as one word that is the same on all PEs. 0 for any other. */
#define SHMEMI_LOCATION_BITS 56

static inline uint64_t shmemi_location_of(const void *address)
{
    shmemi_segment_id segment = shmemi_segment_of(address, 1);
    return segment == SHMEMI_SEGMENTS
               ? 0
               : (uint64_t)segment << SHMEMI_LOCATION_BITS | shmemi_offset_in(segment, address);
}

static inline char *shmemi_address_at(uint64_t location)
{
    return shmemi_state.segments[location >> SHMEMI_LOCATION_BITS].base +
           location % ((uint64_t)1 << SHMEMI_LOCATION_BITS);
}

/* That PE's copy of the address if loads and stores reach it, or NULL if only the network does. */
static inline char *shmemi_mapped(shmemi_segment_id segment, const void *address, int pe)
{
    const shmemi_mapping *mapping = &shmemi_state.mappings[segment];
    if (!mapping->distances)
        return pe == shmemi_state.job.my_pe ? (char *)address : NULL;
    int32_t distance = mapping->distances[pe];
    return distance == SHMEMI_UNMAPPED ? NULL : (char *)address + distance * mapping->stride;
}

#endif
