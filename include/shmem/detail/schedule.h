/* Collective schedules: pure functions of rank, size and step, for host and device alike. */
#ifndef SHMEMI_SCHEDULE_H
#define SHMEMI_SCHEDULE_H

#include "words.h"

/* Dissemination: after its last round every rank has heard, through others, from all. */

SHMEMI_INLINE int shmemi_round_count(int size)
{
    int rounds = 0;
    while ((1u << rounds) < (unsigned)size)
        rounds++;
    return rounds;
}

SHMEMI_INLINE int shmemi_round_target(int rank, int size, int round)
{
    int distance = 1 << round;
    return rank < size - distance ? rank + distance : rank - (size - distance);
}

SHMEMI_INLINE int shmemi_round_source(int rank, int size, int round)
{
    int distance = 1 << round;
    return rank >= distance ? rank - distance : rank + (size - distance);
}

#endif
