/* Choosing a collective's algorithm, for host and device alike. The library's tuning table fills in
 * the limits, which are equal on all PEs, and only these functions read them. */
#ifndef SHMEMI_TUNING_H
#define SHMEMI_TUNING_H

#include "reduction.h"
#include "words.h"

/* In the order of SHMEM_REDUCE_ALGORITHM's values. */
typedef enum {
    SHMEMI_ALGO_AUTO,
    SHMEMI_ALGO_PACKETS,
    SHMEMI_ALGO_FLAT,
    SHMEMI_ALGO_DOUBLING,
    SHMEMI_ALGO_RABENSEIFNER,
    SHMEMI_ALGO_TREE
} shmemi_algorithm;

/* A reduction goes by packets, then by `medium`, and then by `large`. */
typedef struct {
    uint32_t least_medium, least_large; /* in bytes */
    uint8_t medium, large, broadcast;   /* each a shmemi_algorithm */
} shmemi_tuning;

SHMEMI_INLINE bool shmemi_chooses_packets(const shmemi_tuning *tuning, size_t nbytes)
{
    return nbytes < tuning->least_medium;
}

/* `fits` says whether an element fits into a packet place. */
SHMEMI_INLINE shmemi_algorithm shmemi_choose(const shmemi_tuning *tuning, size_t nbytes,
                                             shmemi_reduce_mode mode, bool commutative, bool fits)
{
    if (fits && shmemi_chooses_packets(tuning, nbytes))
        return SHMEMI_ALGO_PACKETS;
    shmemi_algorithm chosen =
        (shmemi_algorithm)(nbytes < tuning->least_large ? tuning->medium : tuning->large);
    /* Doubling and Rabenseifner's do not take the ranks in order. */
    return chosen == SHMEMI_ALGO_FLAT || (commutative && mode < SHMEMI_INSCAN) ? chosen
                                                                               : SHMEMI_ALGO_TREE;
}

SHMEMI_INLINE shmemi_algorithm shmemi_choose_broadcast(const shmemi_tuning *tuning)
{
    return (shmemi_algorithm)tuning->broadcast;
}

#endif
