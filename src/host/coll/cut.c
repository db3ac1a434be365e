#include "host/coll/cut.h"

#include "common/basics.h"

#include <shmem/detail/packet.h>

/* One block receives a row from all ranks, and keeps its sums in shared memory. */
#define LONGEST_PACKET_ROW (32 * SHMEMI_KIB)
#define MOST_RECEIVED_BY_BLOCK (128 * SHMEMI_KIB)

static size_t parts_of(size_t count, size_t each)
{
    /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): an empty call is never cut */
    return (count + each - 1) / each;
}

static size_t most_lanes(const shmemi_flat_call *call, const shmemi_lane_tuning *tuning)
{
    return shmemi_min(tuning->most_lanes, call->desc.flat_lanes);
}

static size_t part_of_row(const shmemi_flat_call *call, size_t least)
{
    size_t part = call->row_bytes;
    while (part % SHMEMI_VECTOR == 0 && part / 2 >= least)
        part /= 2;
    return part;
}

/* If there are lanes enough, each thread has one packet to send. */
void shmemi_cut_for_packets(shmemi_flat_call *call, const shmemi_lane_tuning *tuning,
                            size_t item_size)
{
    size_t unit = SHMEMI_PACKET_UNIT(item_size) * item_size, units = parts_of(call->nbytes, unit),
           each = 1;
    while (each < units && (2 * each * unit * shmemi_size_of(&call->desc) <=
                                (size_t)SHMEMI_PACKET_DATA * SHMEMI_LANE_THREADS ||
                            each * most_lanes(call, tuning) < units))
        each *= 2;
    call->whole.nbytes = call->row_bytes ? part_of_row(call, each * unit) : each * unit;
    call->lanes = (int)parts_of(call->nbytes, call->whole.nbytes);
}

bool shmemi_packets_take_rows(const shmemi_flat_call *call, const shmemi_lane_tuning *tuning)
{
    return call->desc.flat && call->row_bytes % SHMEMI_VECTOR == 0 &&
           call->row_bytes <= LONGEST_PACKET_ROW &&
           call->row_bytes * shmemi_size_of(&call->desc) <= MOST_RECEIVED_BY_BLOCK &&
           call->nbytes / call->row_bytes <= most_lanes(call, tuning);
}

bool shmemi_lanes_take_rows(const shmemi_flat_call *call)
{
    return call->desc.flat && call->row_bytes % SHMEMI_VECTOR == 0 &&
           call->row_bytes + SHMEMI_LINE <= shmemi_buffer_bytes(&call->desc);
}

static void share_room(shmemi_flat_call *call)
{
    call->lanes = (int)parts_of(call->nbytes, call->whole.nbytes);
    call->lane_room = shmemi_buffer_bytes(&call->desc) / call->lanes / SHMEMI_LINE * SHMEMI_LINE;
}

static shmemi_cut cut_of_rows(const shmemi_flat_call *call, size_t rows)
{
    size_t nbytes = rows * call->row_bytes;
    return (shmemi_cut){nbytes, shmemi_cut_of(call, nbytes, SHMEMI_VECTOR).slice};
}

static void cut_rows(shmemi_flat_call *call, size_t lanes)
{
    lanes = shmemi_min(lanes, shmemi_buffer_bytes(&call->desc) / (call->row_bytes + SHMEMI_LINE));
    size_t rows = parts_of(call->nbytes / call->row_bytes, lanes);
    call->whole = cut_of_rows(call, rows);
    share_room(call);
    call->staged =
        cut_of_rows(call, parts_of(rows, parts_of(rows, call->lane_room / call->row_bytes)));
}

/* A lane's rounds are of one size, so that its last does not load some ranks more than others. */
void shmemi_cut_for_lanes(shmemi_flat_call *call, const shmemi_lane_tuning *tuning,
                          size_t item_size)
{
    call->syncs_first = tuning->least_synced != 0 &&
                        call->nbytes * shmemi_size_of(&call->desc) >= tuning->least_synced;
    if (call->row_bytes) {
        cut_rows(call, most_lanes(call, tuning));
        return;
    }
    size_t room = shmemi_buffer_bytes(&call->desc);
    size_t slots = (size_t)shmemi_size_of(&call->desc) * (call->kind == SHMEMI_ALLTOALL ? 2 : 1);
    size_t unit = SHMEMI_LINE % item_size      ? item_size
                  : slots * SHMEMI_LINE > room ? shmemi_max(SHMEMI_VECTOR, item_size)
                                               : SHMEMI_LINE;
    size_t per_peer = parts_of(call->nbytes, shmemi_slice_count(call));
    size_t lanes =
        shmemi_min(shmemi_min(parts_of(per_peer, tuning->lane_bytes), most_lanes(call, tuning)),
                   shmemi_max(room / (slots * unit + SHMEMI_LINE), 1));
    call->whole = shmemi_cut_of(call, parts_of(call->nbytes, lanes), unit);
    share_room(call);
    size_t rounds = parts_of(call->whole.slice, call->lane_room / slots / unit * unit);
    call->staged = shmemi_cut_of(call, parts_of(call->whole.nbytes, rounds), unit);
    call->is_large = per_peer * shmemi_size_of(&call->desc) >= tuning->least_grid;
}

/* A copy takes any alignment, but one that is spread or reduced takes vectors. */
static shmemi_reach reach_of(const shmemi_flat_call *call, shmemi_reach reach, const char *buffer,
                             bool has_blocks)
{
    bool is_aligned = ((uintptr_t)buffer | (has_blocks ? call->nbytes : 0)) % SHMEMI_VECTOR == 0;
    return reach == SHMEMI_USABLE && !is_aligned && (shmemi_reduces(call) || call->is_sliced)
               ? SHMEMI_MISALIGNED
               : reach;
}

void shmemi_make_offer(shmemi_flat_call *call, shmemi_offer offsets)
{
    int me = shmemi_rank_in(&call->desc);
    shmemi_reaches *reaches = &call->reaches;
    bool has_peers = shmemi_size_of(&call->desc) > 1,
         swaps = call->kind == SHMEMI_ALLTOALL && call->dest == call->source;
    call->offer = (shmemi_offer){SHMEMI_NOT_SHARED, SHMEMI_NOT_SHARED};
    if (shmemi_sends(call->kind, call->root, me)) {
        reaches->source =
            reach_of(call, reaches->source, call->source, shmemi_source_has_blocks(call->kind));
        bool stages = reaches->source != SHMEMI_USABLE ||
                      (has_peers && (swaps || offsets.source == SHMEMI_NOT_SHARED));
        call->offer.source = stages ? SHMEMI_STAGED : offsets.source;
    }
    if (shmemi_gets_result(call, me)) {
        reaches->dest = reach_of(call, reaches->dest, call->dest, false);
        bool stages = reaches->dest != SHMEMI_USABLE ||
                      (has_peers && call->is_sliced && offsets.dest == SHMEMI_NOT_SHARED);
        call->offer.dest = stages ? SHMEMI_STAGED : offsets.dest;
        /* An epilogue takes whole rows, so this PE's own slice joins the others. */
        if (stages && call->row_bytes)
            reaches->dest = SHMEMI_MISALIGNED;
    }
}
