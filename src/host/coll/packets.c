#include "host/coll/packets.h"

#include "host/progress/progress.h"
#include "host/rma/control_rma.h"
#include "host/team/matching.h"

/* A rank's bytes at a peer. A few share a cache line with their flag. */
typedef struct {
    uint64_t round, digest;
    char bytes[];
} packet;

static void await_packet(const shmemi_pe_set *set, const packet *theirs, int rank, uint64_t round)
{
    int pe = shmemi_member(&set->level.members, rank);
    shmemi_member_wait wait =
        shmemi_wait_for_member(set->call, set->team, pe, set->team->desc.flat);
    while (shmemi_load_acquire(&theirs->round) != round && shmemi_member_wait_turn(&wait))
        continue;
    shmemi_member_wait_end(&wait);
    if (theirs->digest != set->signature.digest)
        shmemi_report_mismatch(set->team, pe);
}

/* There are two sets of places, as a peer can be one round ahead. It cannot be two, since all hear
 * from all, if only by an empty packet. */
const char *shmemi_trade_packets(const shmemi_pe_set *set, shmemi_collective_kind kind, int root,
                                 shmemi_buffer source, size_t nbytes)
{
    const shmemi_team_desc *desc = &set->team->desc;
    int me = set->level.rank, size = set->level.members.size;
    bool sends = shmemi_sends(kind, root, me), apart = sends && shmemi_source_has_blocks(kind);
    uint64_t round = ++desc->head->packet_rounds;
    char *places = desc->packets + round % 2 * size * desc->packet_bytes;
    packet *own = (packet *)(places + (size_t)me * desc->packet_bytes);
    shmemi_begin_exchange(set->team, &set->signature);
    own->digest = set->signature.digest;
    if (sends)
        shmemi_copy_in(set->call, apart ? desc->buffers : own->bytes, source,
                       apart ? size * nbytes : nbytes);
    for (int step = 1; step <= size; step++) {
        int to = shmemi_rank_at(me, size, step);
        size_t sent = sends && shmemi_receives(kind, root, to) ? nbytes : 0;
        if (apart)
            memcpy(own->bytes, desc->buffers + to * nbytes, nbytes);
        if (to != me)
            shmemi_control_put(set->call, &own->digest, &own->digest, sizeof own->digest + sent,
                               &own->round, round, shmemi_member(&set->level.members, to));
    }
    if (!desc->flat)
        shmemi_progress_drive(NULL);
    for (int rank = 0; rank < size; rank++)
        if (rank != me)
            await_packet(set, (const packet *)(places + (size_t)rank * desc->packet_bytes), rank,
                         round);
    return ((const packet *)places)->bytes;
}
