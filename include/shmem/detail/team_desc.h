/* A team as its collectives see it, for host and device alike. */
#ifndef SHMEMI_TEAM_DESC_H
#define SHMEMI_TEAM_DESC_H

#include "members.h"
#include "schedule.h"
#include "tuning.h"

#define SHMEMI_MAX_ROUNDS 32
#define SHMEMI_MAX_FLAT_PES 64

/* A team that spans P2P domains, whose PEs map each other, also works within each, and among the
 * first PEs of each. */
enum {
    SHMEMI_WHOLE_TEAM,
    SHMEMI_OWN_DOMAIN,
    SHMEMI_LEADERS,
    SHMEMI_LEVELS
};

/* Steps are numbered, and the flags hold those numbers, by direction and distance. */
typedef struct {
    uint64_t steps;
    uint64_t ready[2][SHMEMI_MAX_ROUNDS]; /* the rank that we send to has room */
    uint64_t landed[2][SHMEMI_MAX_ROUNDS];
} shmemi_step_flags;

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

SHMEMI_INLINE uint64_t *shmemi_flag_at(uint64_t flags[2][SHMEMI_MAX_ROUNDS], int distance)
{
    return &flags[distance < 0][shmemi_round_count(distance < 0 ? -distance : distance)];
}

/* Each team has a symmetric work area in host memory and one in the device heap, zero at first.
 * This is their start. */
typedef struct SHMEMI_ALIGNED(128) {
    uint64_t syncs, packet_rounds;
    uint64_t empty_calls; /* they send nothing, so they show in the digests of later ones */
    uint32_t caller;      /* the warps that have begun a collective; see occupy() */
    uint32_t blocks_done;
    uint64_t received; /* elements so far, in an alltoallv */
    SHMEMI_ALIGNED(128) uint64_t arrivals[SHMEMI_MAX_FLAT_PES];
} shmemi_work_area_head;

/* A sender's block in an alltoallv. The receiver adds at which element it goes. */
typedef struct SHMEMI_ALIGNED(16) {
    uint64_t source_at; /* in bytes, from a point that all PEs share */
    uint64_t count;
    uint64_t dest_first;
} shmemi_sent_block;

typedef struct {
    shmemi_members members;
    int rank; /* -1 for none */
} shmemi_level;

typedef struct {
    shmemi_level levels[SHMEMI_LEVELS];
    bool flat; /* all map each other, and they are few */
    bool spans_domains;
    /* Lanes work on different chunks at once. Each has its flags, and two buffers of one chunk. */
    uint32_t lanes, chunk_bytes;
    uint32_t packet_bytes; /* of the place for each rank and parity; 0 if the team is too large */
    uint32_t block_count;
    shmemi_tuning tuning;
    shmemi_work_area_head *head;
    shmemi_step_flags (*flags)[SHMEMI_LEVELS];
    char *packets, *buffers;
    shmemi_sent_block *blocks;
} shmemi_team_desc;

#endif
