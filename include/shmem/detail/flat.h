/* The schedule of a mapped team's collective on a stream, for the host that cuts it up and the
 * kernels that run it.
 *
 * Each lane takes a range of every block. A buffer that peers cannot reach is staged: it passes
 * through the lane's share of the work area. If any PE stages, all go through their range in
 * rounds.
 */
#ifndef SHMEMI_FLAT_H
#define SHMEMI_FLAT_H

#include "collective.h"

/* A kernel's part in a collective on a stream, which may take several. */
typedef struct {
    uint64_t *ended; /* counts it, for the next one on another stream; NULL in a graph */
    uint32_t digest;
    bool is_first, is_last;
} shmemi_turn;

#define SHMEMI_LANE_THREADS 512 /* at most */

/* An offer has a buffer's offset in the device heap, or one of these. */
#define SHMEMI_OFFER_BITS 44
#define SHMEMI_STAGED (((uint64_t)1 << SHMEMI_OFFER_BITS) - 1)
#define SHMEMI_NOT_SHARED (SHMEMI_STAGED - 1) /* no peer needs it */

/* How this PE's own kernel gets at a buffer. */
typedef enum {
    SHMEMI_USABLE,
    SHMEMI_MISALIGNED, /* only by copying bytes */
    SHMEMI_HOST_ONLY   /* by the progress thread */
} shmemi_reach;

typedef struct {
    shmemi_reach source, dest;
} shmemi_reaches;

/* A round covers that many bytes of each block. If its bytes are sliced among the ranks, a slice
 * has `slice` of them, and otherwise all. */
typedef struct {
    size_t nbytes, slice;
} shmemi_cut;

typedef struct {
    shmemi_turn turn;
    char *dest;
    const char *source;
    char *heap;    /* offers count from here */
    size_t nbytes; /* of a block */
    shmemi_collective_kind kind;
    shmemi_reduce_mode mode;
    int root;
    int lanes;
    uint32_t patience; /* in ticks; see lanes.cuh */
    bool is_sliced;    /* each rank reduces a slice, or relays one of a broadcast */
    bool is_large;     /* unless some PE stages, a grid follows that does the work */
    bool syncs_first;  /* so that one warp waits for a late peer, and not every lane */
    shmemi_reaches reaches;
    shmemi_offer offer;
    shmemi_cut whole, staged; /* a lane's only round, or one of several */
    uint32_t lane_room;
    uint32_t row_bytes; /* 0 without an epilogue */
    shmemi_team_desc desc;
} shmemi_flat_call;

SHMEMI_INLINE bool shmemi_reduces(const shmemi_flat_call *call)
{
    return call->kind >= SHMEMI_REDUCE;
}

SHMEMI_INLINE bool shmemi_gets_result(const shmemi_flat_call *call, int rank)
{
    return shmemi_reduces(call) ? call->mode != SHMEMI_TO_ROOT || rank == call->root
                                : shmemi_receives(call->kind, call->root, rank);
}

/* How many slices a round has. The root of a relay has none, as its link is the busiest. */
SHMEMI_INLINE int shmemi_slice_count(const shmemi_flat_call *call)
{
    return !call->is_sliced ? 1 : shmemi_size_of(&call->desc) - !shmemi_reduces(call);
}

/* A round of at least `nbytes`, whose slices are multiples of `unit`. */
SHMEMI_INLINE shmemi_cut shmemi_cut_of(const shmemi_flat_call *call, size_t nbytes, size_t unit)
{
    size_t slice = shmemi_part_size(nbytes, unit, shmemi_slice_count(call));
    shmemi_cut cut = {slice * shmemi_slice_count(call), slice};
    return cut;
}

/* A round of one lane, or a grid's whole call. */
typedef struct {
    shmemi_range range;
    size_t slice;
    /* In an fcollect whose dests are all in reach, each PE writes its block everywhere. That reads
     * it once, and a store does not wait for the link. */
    bool pushes;
} shmemi_round;

/* Bytes of a rank's buffer, and where they lie in its lane's room if that is staged. */
typedef struct {
    int rank;
    size_t at, staged_at, nbytes;
} shmemi_access;

/* A part is a rank's slice or block. */
SHMEMI_INLINE shmemi_access shmemi_access_of(const shmemi_flat_call *call,
                                             const shmemi_round *round, bool in_dest, int rank,
                                             int part)
{
    int size = shmemi_size_of(&call->desc);
    shmemi_access access = {rank, round->range.first, 0, round->range.count};
    if (call->is_sliced) {
        int index = shmemi_reduces(call) || part < call->root ? part
                    : part > call->root                       ? part - 1
                                                              : size;
        shmemi_range slice = shmemi_part(round->range.count, round->slice, index);
        access.at += access.staged_at = slice.first;
        access.nbytes = slice.count;
        return access;
    }
    bool has_blocks =
        in_dest ? shmemi_dest_has_blocks(call->kind) : shmemi_source_has_blocks(call->kind);
    access.at += has_blocks ? part * call->nbytes : 0;
    access.staged_at =
        ((has_blocks ? part : rank) + (in_dest && call->kind == SHMEMI_ALLTOALL ? size : 0)) *
        round->slice;
    return access;
}

/* Whether this PE reads one thing and writes it to all. */
SHMEMI_INLINE bool shmemi_spreads(const shmemi_flat_call *call, const shmemi_round *round)
{
    return !shmemi_reduces(call) && (call->is_sliced || round->pushes);
}

/* What this PE reads in a round for that rank, and what it writes. A reduction combines all that it
 * reads, and any other copies each read to its write. */

SHMEMI_INLINE shmemi_access shmemi_read_for(const shmemi_flat_call *call, const shmemi_round *round,
                                            int rank)
{
    int me = shmemi_rank_in(&call->desc);
    int from = !shmemi_spreads(call, round) ? rank : call->is_sliced ? call->root : me;
    return shmemi_access_of(call, round, false, from, me);
}

SHMEMI_INLINE shmemi_access shmemi_write_for(const shmemi_flat_call *call,
                                             const shmemi_round *round, int rank)
{
    int me = shmemi_rank_in(&call->desc);
    bool pulls = !shmemi_reduces(call) && !shmemi_spreads(call, round);
    shmemi_access access =
        shmemi_access_of(call, round, true, pulls ? me : rank, pulls ? rank : me);
    if (shmemi_reduces(call) ? !shmemi_gets_slice(call->mode, call->root, me, rank)
                             : pulls && !(shmemi_sends(call->kind, call->root, rank) &&
                                          shmemi_gets_result(call, me)))
        access.nbytes = 0;
    return access;
}

#endif
