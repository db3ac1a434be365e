/* A team as its collectives see it, for host and device alike. */
#ifndef SHMEMI_TEAM_DESC_H
#define SHMEMI_TEAM_DESC_H

#include "members.h"
#include "schedule.h"
#include "tuning.h"

#define SHMEMI_MAX_ROUNDS 32
#define SHMEMI_MAX_FLAT_PES 64
#define SHMEMI_LINE 128  /* of a GPU's cache */
#define SHMEMI_VECTOR 16 /* the widest access of a thread */

/* A team that spans P2P domains, whose PEs map each other, also works within each, and along rails:
 * among the first PEs of each, among the second, and so on. */
enum {
    SHMEMI_WHOLE_TEAM,
    SHMEMI_OWN_DOMAIN,
    SHMEMI_OWN_RAIL,
    SHMEMI_LEVELS
};

/* Steps are numbered, and the flags hold those numbers. */
typedef struct {
    uint64_t steps;
    uint64_t ready[2 * SHMEMI_MAX_ROUNDS]; /* the rank that we send to has room */
    uint64_t landed[2 * SHMEMI_MAX_ROUNDS];
} shmemi_step_flags;

/* Which of them belongs to the rank at that distance, so that each has one writer. In a large level
 * the distance is a power of two. */
SHMEMI_INLINE int shmemi_flag_index(int distance, int size)
{
    return size <= SHMEMI_MAX_FLAT_PES ? (distance < 0 ? distance + size : distance)
           : distance < 0              ? SHMEMI_MAX_ROUNDS + shmemi_round_count(-distance)
                                       : shmemi_round_count(distance);
}

/* Adds a word to a digest. Its upper bits are the best. `digest` is a constant or an earlier
 * result: a plain value could cancel against the word. */
SHMEMI_INLINE uint64_t shmemi_mix(uint64_t digest, uint64_t word)
{
    return (digest ^ digest >> 29 ^ word) * 0x9e3779b97f4a7c15ull + 1;
}

/* A flag also has a digest of its call, so a PE that disagrees stops before it overruns anything.
 */
#define SHMEMI_DIGEST_BITS 16

SHMEMI_INLINE uint64_t shmemi_ready_value(uint64_t number, uint64_t digest)
{
    return number << SHMEMI_DIGEST_BITS | digest >> (64 - SHMEMI_DIGEST_BITS);
}

/* All blocks of a kernel add to a counter, and together they add exactly this. */
#define SHMEMI_PER_KERNEL ((uint64_t)1 << 16)

/* Each team has a symmetric work area in host memory and one in the device heap, zero at first.
 * This is their start. */
typedef struct SHMEMI_ALIGNED(SHMEMI_LINE) {
    uint64_t packet_rounds; /* on the GPU, in units of SHMEMI_PER_KERNEL */
    uint64_t empty_calls;   /* they send nothing, so they show in the digests of later ones */
    uint64_t syncs;
    uint64_t received; /* elements so far, in an alltoallv */
    /* These change by atomics, which would drive the words above out of a multiprocessor's cache.
     */
    SHMEMI_ALIGNED(SHMEMI_LINE)
    uint32_t caller;   /* the warps that have begun a collective; see occupy() */
    uint32_t has_heir; /* these two are lanes.cuh's */
    uint64_t exits;
    bool are_symmetric; /* the buffers of an exchange, as the PEs have found */
    SHMEMI_ALIGNED(SHMEMI_LINE) uint64_t arrivals[SHMEMI_MAX_FLAT_PES];
} shmemi_work_area_head;

/* Where a PE's buffers lie, as far as its peers reach into them. */
typedef struct SHMEMI_ALIGNED(16) {
    uint64_t source, dest;
} shmemi_offer;

/* A lane's own sync, on any path. */
typedef struct {
    uint64_t syncs, arrivals[SHMEMI_MAX_ROUNDS];
} shmemi_lane_sync;

/* A lane of a mapped team has one for each rank. */
typedef struct {
    shmemi_offer offer, seen; /* the first is the rank's to write, and may be of its next call */
    uint64_t meeting;
    uint64_t calls; /* only in the rank's own */
} shmemi_lane_flags;

/* Sends and receives between this PE and another, in one lane. They count pieces. */
typedef struct {
    struct shmemi_piece {
        uint64_t source_at, nbytes;
        uint64_t total; /* the bytes of the whole message */
    } piece;
    uint64_t posted, taken; /* the peer writes up to here */
    uint64_t sent, received;
    uint64_t moved[2]; /* bytes of the current message, by whether this PE sends it */
} shmemi_pair;

/* A sender's block in an alltoallv. The receiver adds at which element it goes. */
typedef struct SHMEMI_ALIGNED(16) {
    uint64_t source_at; /* in bytes, from a point that all PEs share */
    uint64_t count;
    uint64_t dest_first;
    uint64_t fitting; /* the count, or 0 if dest has no room for it */
} shmemi_sent_block;

typedef struct {
    shmemi_members members;
    int rank; /* -1 for none */
} shmemi_level;

/* Lanes work on different parts of a call at once. What short kernels read comes first. */
typedef struct {
    shmemi_work_area_head *head;
    char *packets;
    shmemi_lane_flags *lane_flags;
    uint32_t packet_bytes; /* of the place for each rank and parity; 0 if the team is too large */
    bool flat;             /* all map each other, and they are few */
    bool spans_domains;
    shmemi_level levels[SHMEMI_LEVELS];
    /* On the GPU, by rank: how many SHMEMI_STRIDE_UNIT its heap lies from ours, or SHMEMI_UNMAPPED.
     * Only if the team is not too large. */
    int32_t distances[SHMEMI_MAX_FLAT_PES];
    shmemi_tuning tuning;

    int rails;      /* the fewest PEs in a domain, or 1 if a level is large */
    int widest;     /* the most PEs in a level */
    int per_domain; /* if each domain has that many consecutive ranks, or else 0 */
    /* A lane of steps has its flags, and two buffers of one chunk. Other calls share them out. */
    uint32_t lanes, chunk_bytes;
    uint32_t flat_lanes, pair_lanes; /* the second is 0 if the team is too large */
    uint32_t block_count;
    char *buffers;
    shmemi_step_flags *flags; /* by level, then lane */
    shmemi_lane_sync *lane_syncs;
    shmemi_offer *offers; /* by round, then parity */
    shmemi_pair *pairs;   /* by rank, then lane */
    uint64_t *left_lanes;
    shmemi_sent_block *blocks;
} shmemi_team_desc;

SHMEMI_INLINE int shmemi_size_of(const shmemi_team_desc *desc)
{
    return desc->levels[SHMEMI_WHOLE_TEAM].members.size;
}

SHMEMI_INLINE int shmemi_rank_in(const shmemi_team_desc *desc)
{
    return desc->levels[SHMEMI_WHOLE_TEAM].rank;
}

SHMEMI_INLINE size_t shmemi_buffer_bytes(const shmemi_team_desc *desc)
{
    return (size_t)2 * desc->lanes * desc->chunk_bytes;
}

#endif
