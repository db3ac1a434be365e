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

/* The rest pass ranges of a working buffer between ranks. Up to SHMEMI_SHIFTING those are a power
 * of two apart, modulo the size, so a team of any size needs few flags. The others have one step,
 * in which each rank deals with all. */
typedef enum {
    SHMEMI_DOUBLING,   /* allreduce: all exchange everything */
    SHMEMI_HALVING,    /* allreduce: Rabenseifner's reduce-scatter, then an allgather */
    SHMEMI_GATHERING,  /* reduce to the root, in rank order from there */
    SHMEMI_SPREADING,  /* broadcast from the root */
    SHMEMI_PREFIXES,   /* inclusive scan, in rank order */
    SHMEMI_SHIFTING,   /* which makes that exclusive */
    SHMEMI_SCATTERING, /* each rank gets its slice from all, and combines them in rank order */
    SHMEMI_SHARING,    /* it sends its slice to all */
    SHMEMI_RETURNING   /* or, in a scan, each its own prefix */
} shmemi_pattern;

/* All but the first land in a scratch buffer, at the same place. */
typedef enum {
    SHMEMI_STORE,
    SHMEMI_REPLACE,
    SHMEMI_PREPEND, /* own = incoming OP own */
    SHMEMI_APPEND
} shmemi_action;

typedef struct {
    size_t first, count;
} shmemi_range;

/* A rank sends first, then receives. Sender and receiver have the same range, and agree on whether
 * it is stored. */
typedef struct {
    int to, from; /* distances; 0 for none */
    shmemi_range sent, received;
    shmemi_action action;
} shmemi_step;

/* Part `index` of parts that have `each`, as far as `count` goes. */
SHMEMI_INLINE shmemi_range shmemi_part(size_t count, size_t each, size_t index)
{
    size_t first = index * each < count ? index * each : count;
    shmemi_range range = {first, count - first < each ? count - first : each};
    return range;
}

/* The size of `parts` parts that cover `count`, and are multiples of `unit`. */
SHMEMI_INLINE size_t shmemi_part_size(size_t count, size_t unit, size_t parts)
{
    return ((count + parts - 1) / parts + unit - 1) / unit * unit;
}

SHMEMI_INLINE shmemi_range shmemi_slice(size_t count, size_t unit, size_t index, size_t parts)
{
    return shmemi_part(count, shmemi_part_size(count, unit, parts), index);
}

SHMEMI_INLINE int shmemi_rank_at(int rank, int size, int distance)
{
    int64_t other = (int64_t)rank + distance;
    return (int)(other < 0 ? other + size : other >= size ? other - size : other);
}

SHMEMI_INLINE int shmemi_whole_rounds(int size)
{
    return shmemi_round_count(size) - ((size & (size - 1)) != 0);
}

SHMEMI_INLINE int shmemi_step_count(shmemi_pattern pattern, int size)
{
    int folds = size & (size - 1) ? 2 : 0;
    return pattern >= SHMEMI_SCATTERING ? 1
           : pattern == SHMEMI_DOUBLING ? folds + shmemi_whole_rounds(size)
           : pattern == SHMEMI_HALVING  ? folds + 2 * shmemi_whole_rounds(size)
           : pattern == SHMEMI_SHIFTING ? size > 1
                                        : shmemi_round_count(size);
}

/* The part that a rank has after halving `rounds` times. There are few enough elements that this
 * cannot overflow. */
SHMEMI_INLINE shmemi_range shmemi_part_after(size_t count, int rounds, int rank)
{
    int index = 0;
    for (int round = 0; round < rounds; round++)
        index = 2 * index + (rank >> round & 1);
    size_t start = count * index >> rounds;
    shmemi_range range = {start, (count * (index + 1) >> rounds) - start};
    return range;
}

/* Ranks beyond the last power of two hand in their elements first, and get the result last. Both
 * patterns join neighbours first, so they give the same bits. */
SHMEMI_INLINE shmemi_step shmemi_allreduce_step(shmemi_pattern pattern, int rank, int size,
                                                int index, size_t count)
{
    shmemi_step step = {0, 0, {0, count}, {0, count}, SHMEMI_APPEND};
    int rounds = shmemi_whole_rounds(size), fn = 1 << rounds;
    int round = index - (size > fn), outer = rank >= fn ? -fn : rank < size - fn ? fn : 0;
    if (round < 0 || round == (pattern == SHMEMI_HALVING ? 2 * rounds : rounds)) {
        if ((round < 0) == (rank >= fn))
            step.to = outer;
        else
            step.from = outer;
        step.action = round < 0 ? SHMEMI_APPEND : SHMEMI_STORE;
        return step;
    }
    if (rank >= fn)
        return step;
    bool halves = pattern == SHMEMI_HALVING && round < rounds;
    int place = round < rounds ? round : 2 * rounds - 1 - round, bit = 1 << place;
    step.to = step.from = rank & bit ? -bit : bit;
    step.action = round >= rounds ? SHMEMI_STORE : rank & bit ? SHMEMI_PREPEND : SHMEMI_APPEND;
    if (pattern == SHMEMI_HALVING) {
        step.sent = shmemi_part_after(count, place + 1, halves ? rank ^ bit : rank);
        step.received = shmemi_part_after(count, place + 1, halves ? rank : rank ^ bit);
    }
    return step;
}

SHMEMI_INLINE shmemi_step shmemi_step_of(shmemi_pattern pattern, int rank, int size, int root,
                                         int index, size_t count)
{
    if (pattern == SHMEMI_DOUBLING || pattern == SHMEMI_HALVING)
        return shmemi_allreduce_step(pattern, rank, size, index, count);
    shmemi_step step = {0, 0, {0, count}, {0, count}, SHMEMI_APPEND};
    int bit = 1 << (pattern == SHMEMI_SPREADING ? shmemi_round_count(size) - 1 - index : index);
    if (pattern == SHMEMI_PREFIXES || pattern == SHMEMI_SHIFTING) {
        step.to = rank < size - bit ? bit : 0;
        step.from = rank >= bit ? -bit : 0;
        step.action = pattern == SHMEMI_PREFIXES ? SHMEMI_PREPEND : SHMEMI_REPLACE;
        return step;
    }
    int place = shmemi_rank_at(rank, size, -root), low_bits = place & (bit - 1 + bit);
    int parent = low_bits == bit ? -bit : 0, child = low_bits == 0 && place < size - bit ? bit : 0;
    step.to = pattern == SHMEMI_GATHERING ? parent : child;
    step.from = pattern == SHMEMI_GATHERING ? child : parent;
    step.action = pattern == SHMEMI_GATHERING ? SHMEMI_APPEND : SHMEMI_STORE;
    return step;
}

#endif
