/* One PE reduces a slice for all: it reads every source, in rank order, and writes every dest. It
 * goes tile by tile, so the buffers may be the same. */
#include "host/coll/reduce_flat.h"

#include "common/revocation.h"
#include "host/rma/order.h"
#include "host/rma/rma.h"

#include <stdlib.h>

/* One fits in a first-level cache. The other is worth a round trip. */
#define MAPPED_TILE (8 * SHMEMI_KIB)
#define FAR_TILE (512 * SHMEMI_KIB)

typedef struct {
    const shmemi_pe_set *set;
    const shmemi_reducer *reducer;
    shmemi_segment_id dest_segment, source_segment;
    char *accumulators, *wide, *items;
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

/* That rank's tile as accumulators, which stay valid if its dest is written only if `copy`. */
static const char *read_tile(const tiles *args, const char *source, int rank, bool copy)
{
    int pe = shmemi_member(&args->set->level.members, rank);
    size_t nbytes = args->count * shmemi_source_size(args->reducer);
    const char *items = in_reach(args->source_segment, source, pe);
    if (!items) {
        shmemi_get(args->set->call, SHMEMI_DEFAULT_CTX, args->items, source, nbytes, 1, pe);
        items = args->items;
    }
    if (args->reducer->widen)
        args->reducer->widen(args->wide, items, args->count);
    else if (copy)
        memcpy(args->wide, items, nbytes);
    return args->reducer->widen || copy ? args->wide : items;
}

static void write_tile(const tiles *args, char *dest, int first_rank, int ranks)
{
    size_t nbytes = args->count * shmemi_result_size(args->reducer);
    const char *items =
        shmemi_conclude(args->reducer, args->accumulators, args->items, args->count);
    for (int rank = first_rank; rank < first_rank + ranks; rank++) {
        int pe = shmemi_member(&args->set->level.members, rank);
        char *mapped = in_reach(args->dest_segment, dest, pe);
        if (mapped)
            memcpy(mapped, items, nbytes);
        else
            shmemi_put(args->set->call, SHMEMI_DEFAULT_CTX, dest, items, nbytes, 1, pe);
    }
}

static void reduce_tile(const tiles *args, shmemi_reduce_mode mode, int root, char *dest,
                        const char *source)
{
    const shmemi_level *level = &args->set->level;
    size_t nbytes = args->count * args->reducer->accumulator_size;
    if (mode == SHMEMI_EXSCAN)
        memset(args->accumulators, 0, nbytes);
    for (int rank = 0; rank < level->members.size; rank++) {
        const char *theirs = read_tile(args, source, rank, mode == SHMEMI_EXSCAN);
        if (mode == SHMEMI_EXSCAN)
            write_tile(args, dest, rank, 1);
        if (rank == 0)
            memcpy(args->accumulators, theirs, nbytes);
        else
            args->reducer->combine(args->accumulators, theirs, args->count, args->reducer->context);
        if (mode == SHMEMI_INSCAN)
            write_tile(args, dest, rank, 1);
    }
    if (mode == SHMEMI_TO_ALL)
        write_tile(args, dest, 0, level->members.size);
    if (mode == SHMEMI_SCATTERED || mode == SHMEMI_TO_ROOT)
        write_tile(args, dest, mode == SHMEMI_TO_ROOT ? root : level->rank, 1);
}

void shmemi_reduce_flat(const shmemi_pe_set *set, const shmemi_reducer *reducer,
                        shmemi_reduce_mode mode, int root, char *dest, const char *source,
                        size_t count)
{
    if (count == 0)
        return;
    tiles args = {set, reducer, .dest_segment = segment_of(dest),
                  .source_segment = segment_of(source)};
    int last = shmemi_member(&set->level.members, set->level.members.size - 1);
    bool mapped = set->team && in_reach(args.source_segment, source, last);
    size_t most = shmemi_min((mapped ? MAPPED_TILE : FAR_TILE) / reducer->accumulator_size, count);
    size_t nbytes = shmemi_round_up(most * reducer->accumulator_size, 64);
    if (!(args.accumulators = aligned_alloc(64, 3 * nbytes)))
        shmemi_die(set->call, "out of host memory");
    args.wide = args.accumulators + nbytes;
    args.items = args.wide + nbytes;
    for (size_t first = 0; first < count && !shmemi_job_status(); first += most) {
        args.count = shmemi_min(most, count - first);
        reduce_tile(&args, mode, root, dest + first * shmemi_result_size(reducer),
                    source + first * shmemi_source_size(reducer));
    }
    free(args.accumulators);
    shmemi_quiet(set->call, SHMEMI_DEFAULT_CTX);
}
