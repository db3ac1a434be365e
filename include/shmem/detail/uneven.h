/* Exchanges of blocks that differ in size, for host and device alike. */
#ifndef SHMEMI_UNEVEN_H
#define SHMEMI_UNEVEN_H

#include "team_desc.h"

/* An alltoallv. Ranks from `first_sender` on announce their blocks, as many as the work area holds.
 */
typedef struct {
    char *dest;
    const char *source;
    size_t capacity, element;
    size_t *recv_counts;
    const size_t *send_counts; /* NULL in a collect, where every rank gets the same `count` */
    size_t count;
    int *status;
    int only_sender, only_receiver; /* -1 for all */
    int first_sender, senders;
    bool sends_privately;                      /* the source is not in a heap that peers can read */
    bool source_is_pageable, dest_is_pageable; /* on a stream */
} shmemi_alltoallv_args;

/* In a block's `source_at`: its source is not symmetric, so it comes as a message. */
#define SHMEMI_AS_MESSAGE ((uint64_t)1 << 63)

SHMEMI_INLINE bool shmemi_is_sender(const shmemi_alltoallv_args *args, int rank)
{
    return args->only_sender < 0 || args->only_sender == rank;
}

SHMEMI_INLINE bool shmemi_is_receiver(const shmemi_alltoallv_args *args, int rank)
{
    return args->only_receiver < 0 || args->only_receiver == rank;
}

/* Whether each rank gets a block of its own, and not all the same one. */
SHMEMI_INLINE bool shmemi_sends_apart(const shmemi_alltoallv_args *args)
{
    return args->send_counts && args->only_receiver < 0;
}

/* Moves on to the next senders, from none at first. False after the last. */
SHMEMI_INLINE bool shmemi_next_senders(shmemi_alltoallv_args *args, const shmemi_team_desc *desc)
{
    int end = args->only_sender < 0 ? shmemi_size_of(desc) : args->only_sender + 1;
    args->first_sender = args->senders           ? args->first_sender + args->senders
                         : args->only_sender < 0 ? 0
                                                 : args->only_sender;
    args->senders = (unsigned)(end - args->first_sender) < desc->block_count
                        ? end - args->first_sender
                        : (int)desc->block_count;
    return args->senders > 0;
}

/* Counts that no buffer could hold stay so when they are added. */
SHMEMI_INLINE uint64_t shmemi_add_counts(uint64_t a, uint64_t b)
{
    return a + b < a ? UINT64_MAX : a + b;
}

/* Gives the announced blocks their places. Returns the new total. */
SHMEMI_INLINE uint64_t shmemi_place_blocks(const shmemi_alltoallv_args *args,
                                           shmemi_sent_block *blocks, size_t *counts,
                                           uint64_t total)
{
#ifdef __CUDA_ARCH__
#pragma unroll 1
#endif
    for (int i = 0; i < args->senders; i++) {
        uint64_t count = blocks[i].count;
        if (counts)
            counts[args->only_sender < 0 ? args->first_sender + i : 0] = count;
        blocks[i].dest_first = total;
        total = shmemi_add_counts(total, count);
        blocks[i].fitting = total > args->capacity ? 0 : count;
    }
    return total;
}

#endif
