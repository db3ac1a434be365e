/* One PE reduces a slice for all: it reads every source, in rank order, and writes every dest. It
 * goes tile by tile, so the buffers may be the same. */
#include "host/collective.h"
#include "host/cores.h"
#include "host/transfer.h"

#include <stdlib.h>

/* One fits in a first-level cache. The other is worth a round trip. */
#define MAPPED_TILE (8 * SHMEMI_KIB)
#define FAR_TILE (512 * SHMEMI_KIB)

typedef struct {
    const shmemi_party *party;
    const shmemi_reducer *reducer;
    shmemi_segment_id dest_segment, source_segment;
    char *sums, *wide, *items;
    size_t count; /* in the current tile */
} tiles;

static shmemi_segment_id segment_of(const void *address)
{
    return shmemi_holds(SHMEMI_HOST_CONTROL, address, 1) ? SHMEMI_HOST_CONTROL
                                                         : shmemi_segment_of(address, 1);
}

static char *in_reach(shmemi_segment_id segment, const char *address, int pe)
{
    return segment == SHMEMI_DEVICE_HEAP ? NULL : shmemi_mapped(segment, address, pe);
}

/* That rank's tile as sums, which stay valid if its dest is written only if `copy`. */
static const char *read_tile(const tiles *job, const char *source, int rank, bool copy)
{
    int pe = shmemi_member(&job->party->level.members, rank);
    size_t nbytes = job->count * job->reducer->item_size;
    const char *items = in_reach(job->source_segment, source, pe);
    if (!items) {
        shmemi_get(job->party->call, SHMEMI_DEFAULT_CTX, job->items, source, nbytes, 1, pe);
        items = job->items;
    }
    if (job->reducer->widen)
        job->reducer->widen(job->wide, items, job->count);
    else if (copy)
        memcpy(job->wide, items, nbytes);
    return job->reducer->widen || copy ? job->wide : items;
}

static void write_tile(const tiles *job, char *dest, int first_rank, int ranks)
{
    size_t nbytes = job->count * job->reducer->item_size;
    const char *items = job->reducer->narrow ? job->items : job->sums;
    if (job->reducer->narrow)
        job->reducer->narrow(job->items, job->sums, job->count);
    for (int rank = first_rank; rank < first_rank + ranks; rank++) {
        int pe = shmemi_member(&job->party->level.members, rank);
        char *mapped = in_reach(job->dest_segment, dest, pe);
        if (mapped)
            memcpy(mapped, items, nbytes);
        else
            shmemi_put(job->party->call, SHMEMI_DEFAULT_CTX, dest, items, nbytes, 1, pe);
    }
}

static void reduce_tile(const tiles *job, shmemi_reduce_mode mode, char *dest, const char *source)
{
    const shmemi_level *level = &job->party->level;
    size_t nbytes = job->count * job->reducer->sum_size;
    if (mode == SHMEMI_EXSCAN)
        memset(job->sums, 0, nbytes);
    for (int rank = 0; rank < level->members.size; rank++) {
        const char *theirs = read_tile(job, source, rank, mode == SHMEMI_EXSCAN);
        if (mode == SHMEMI_EXSCAN)
            write_tile(job, dest, rank, 1);
        if (rank == 0)
            memcpy(job->sums, theirs, nbytes);
        else
            job->reducer->combine(job->sums, theirs, job->count, job->reducer->context);
        if (mode == SHMEMI_INSCAN)
            write_tile(job, dest, rank, 1);
    }
    if (mode == SHMEMI_TO_ALL)
        write_tile(job, dest, 0, level->members.size);
    if (mode == SHMEMI_SCATTERED)
        write_tile(job, dest, level->rank, 1);
}

void shmemi_reduce_slice(const shmemi_party *party, const shmemi_reducer *reducer,
                         shmemi_reduce_mode mode, char *dest, const char *source, size_t count)
{
    if (count == 0)
        return;
    tiles job = {party, reducer, .dest_segment = segment_of(dest),
                 .source_segment = segment_of(source)};
    int last = shmemi_member(&party->level.members, party->level.members.size - 1);
    bool mapped = party->team && in_reach(job.source_segment, source, last);
    size_t most = shmemi_min((mapped ? MAPPED_TILE : FAR_TILE) / reducer->sum_size, count);
    size_t nbytes = shmemi_round_up(most * reducer->sum_size, 64);
    if (!(job.sums = aligned_alloc(64, 3 * nbytes)))
        shmemi_die(party->call, "out of host memory");
    job.wide = job.sums + nbytes;
    job.items = job.wide + nbytes;
    for (size_t first = 0; first < count; first += most) {
        job.count = shmemi_min(most, count - first);
        reduce_tile(&job, mode, dest + first * reducer->item_size,
                    source + first * reducer->item_size);
    }
    free(job.sums);
    shmemi_quiet(party->call, SHMEMI_DEFAULT_CTX);
}
