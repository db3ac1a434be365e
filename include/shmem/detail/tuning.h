/* Choosing a collective's algorithm, for host and device alike. The library's tuning table fills in
 * the limits, which are equal on all PEs, and only these functions read them. */
#ifndef SHMEMI_TUNING_H
#define SHMEMI_TUNING_H

#include "reduction.h"
#include "words.h"

/* In the order of SHMEM_REDUCE_ALGORITHM's values. The last is for exchanges only: the PEs pass on
 * what they got, so that no link carries the same bytes twice. */
typedef enum {
    SHMEMI_ALGO_AUTO,
    SHMEMI_ALGO_PACKETS,
    SHMEMI_ALGO_FLAT,
    SHMEMI_ALGO_DOUBLING,
    SHMEMI_ALGO_RABENSEIFNER,
    SHMEMI_ALGO_TREE,
    SHMEMI_ALGO_RELAY
} shmemi_algorithm;

typedef enum {
    SHMEMI_BROADCAST,
    SHMEMI_FCOLLECT,
    SHMEMI_ALLTOALL,
    SHMEMI_SCATTER,
    SHMEMI_GATHER,
    SHMEMI_REDUCE,
    SHMEMI_REDUCE_SCATTER,
    SHMEMI_KINDS
} shmemi_collective_kind;

/* Up to this size of a block, a mapped team's call on the GPU takes one trip, given threads and
 * room enough. */
#define SHMEMI_SHORT_BYTES 4096

/* By the bytes of a block, a collective goes by packets, then by `medium`, and then by `large`. */
typedef struct {
    uint32_t least_medium, least_large;
    uint8_t medium, large; /* each a shmemi_algorithm */
    /* The most words of a block for each thread that a mapped team's kernel sends as packets. */
    uint16_t words_per_thread;
} shmemi_choice;

typedef struct {
    shmemi_choice choices[SHMEMI_KINDS];
} shmemi_tuning;

/* How a stream shapes the kernels of a mapped team. */
typedef struct {
    uint32_t most_lanes;
    uint32_t lane_bytes; /* the least that is worth a lane, of those that a PE takes from a peer */
    uint32_t least_grid; /* of the same bytes times the team's size */
    uint32_t least_synced; /* of a call's bytes times that size, to begin with a sync; 0 for none */
} shmemi_lane_tuning;

SHMEMI_INLINE bool shmemi_chooses_packets(const shmemi_tuning *tuning, shmemi_collective_kind kind,
                                          size_t nbytes)
{
    return nbytes < tuning->choices[kind].least_medium;
}

/* For a call that does not go by packets. */
SHMEMI_INLINE shmemi_algorithm shmemi_choose(const shmemi_tuning *tuning,
                                             shmemi_collective_kind kind, size_t nbytes)
{
    const shmemi_choice *choice = &tuning->choices[kind];
    return (shmemi_algorithm)(nbytes < choice->least_large ? choice->medium : choice->large);
}

#endif
