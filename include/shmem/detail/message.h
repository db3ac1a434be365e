/* Matched sends and receives, for host and device alike.
 *
 * A long message is shared out among lanes. In each, the sender posts where its next piece lies,
 * in its heap or its work area. The receiver gets that piece, and says that it has taken it. So
 * nobody writes to a PE that has not asked, and a send returns when its bytes have arrived.
 */
#ifndef SHMEMI_MESSAGE_H
#define SHMEMI_MESSAGE_H

#include "uneven.h"

#define SHMEMI_MOST_MESSAGES 64 /* at once */
#define SHMEMI_LEAST_LANE_BYTES ((size_t)64 << 10)

typedef struct {
    char *buffer; /* a receive without one drops the bytes */
    size_t nbytes;
    int rank;
    bool sends;
    bool is_pageable; /* on a stream */
} shmemi_message;

SHMEMI_INLINE int shmemi_message_lanes(const shmemi_team_desc *desc, size_t nbytes)
{
    size_t lanes = nbytes / SHMEMI_LEAST_LANE_BYTES + 1;
    return (int)(lanes < desc->pair_lanes ? lanes : desc->pair_lanes);
}

SHMEMI_INLINE shmemi_pair *shmemi_pair_with(const shmemi_team_desc *desc, int rank, int lane)
{
    return &desc->pairs[rank * desc->pair_lanes + lane];
}

/* What is left for that lane. */
SHMEMI_INLINE shmemi_range shmemi_rest_of(const shmemi_team_desc *desc,
                                          const shmemi_message *message, int lane)
{
    shmemi_range rest = shmemi_slice(message->nbytes, SHMEMI_LINE, lane,
                                     shmemi_message_lanes(desc, message->nbytes));
    uint64_t moved = shmemi_pair_with(desc, message->rank, lane)->moved[message->sends];
    rest.first += moved;
    rest.count -= moved < rest.count ? moved : rest.count;
    return rest;
}

typedef enum {
    SHMEMI_FINISHED,
    SHMEMI_WAITING,
    SHMEMI_READY /* for its next piece */
} shmemi_message_state;

/* Acquire: pairs with the peer's release of either flag, which follows its use of the piece. */
SHMEMI_INLINE shmemi_message_state shmemi_state_of(const shmemi_team_desc *desc,
                                                   const shmemi_message *message, int lane)
{
    if (lane >= shmemi_message_lanes(desc, message->nbytes))
        return SHMEMI_FINISHED;
    const shmemi_pair *pair = shmemi_pair_with(desc, message->rank, lane);
    if (message->sends && shmemi_load_acquire(&pair->taken) != pair->sent)
        return SHMEMI_WAITING;
    if (pair->moved[message->sends] && shmemi_rest_of(desc, message, lane).count == 0)
        return SHMEMI_FINISHED;
    return message->sends || shmemi_load_acquire(&pair->posted) != pair->received ? SHMEMI_READY
                                                                                  : SHMEMI_WAITING;
}

/* Returns the value for the peer's flag. An empty message has one piece too. */
SHMEMI_INLINE uint64_t shmemi_count_piece(shmemi_pair *pair, bool sends, size_t nbytes)
{
    pair->moved[sends] += nbytes ? nbytes : 1;
    return sends ? ++pair->sent : ++pair->received;
}

/* The bytes of a work area that each lane of each of `count` messages may stage in. */
SHMEMI_INLINE size_t shmemi_message_room(const shmemi_team_desc *desc, size_t room, int count)
{
    return room / desc->pair_lanes / count / 16 * 16;
}

/* The messages of an alltoallv whose blocks have their places, to and from the ranks at one
 * distance: a receive at an even `index`, and a send at an odd one. Where there is none, the rank
 * is -1. */
SHMEMI_INLINE shmemi_message shmemi_block_message(const shmemi_team_desc *desc,
                                                  const shmemi_alltoallv_args *args,
                                                  const size_t *send_counts, int index)
{
    const shmemi_level *team = &desc->levels[SHMEMI_WHOLE_TEAM];
    bool sends = index % 2;
    int distance = index / 2 % team->members.size;
    int rank = shmemi_rank_at(team->rank, team->members.size, sends ? distance : -distance);
    int sender = (sends ? team->rank : rank) - args->first_sender;
    shmemi_message message = {NULL, 0, -1, sends, !sends && args->dest_is_pageable};
    if (distance != index / 2 || sender < 0 || sender >= args->senders ||
        (args->only_receiver >= 0 && args->only_receiver != (sends ? rank : team->rank)))
        return message;
    const shmemi_sent_block *block = &desc->blocks[sender];
    if (!sends && block->source_at & SHMEMI_AS_MESSAGE) {
        message.buffer = block->fitting ? args->dest + block->dest_first * args->element : NULL;
        message.nbytes = block->count * args->element;
    }
    if (sends && args->sends_privately) {
        bool apart = shmemi_sends_apart(args);
        message.buffer = (char *)args->source;
        for (int before = 0; apart && before < rank; before++)
            message.buffer += send_counts[before] * args->element;
        message.nbytes =
            (send_counts ? send_counts[apart ? rank : 0] : args->count) * args->element;
        message.is_pageable = args->source_is_pageable;
    }
    message.rank = message.nbytes ? rank : -1;
    return message;
}

#endif
