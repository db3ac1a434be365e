#include "host/coll/reduce_chunks.h"

#include "common/revocation.h"
#include "host/coll/packets.h"
#include "host/coll/reduce_flat.h"
#include "host/coll/steps.h"

static char *scratch_of(const shmemi_reduction *run)
{
    return run->args.desc->buffers + run->args.desc->chunk_bytes;
}

/* `count` elements of the source from `first` on become accumulators. */
static void load(const shmemi_reduction *run, char *accumulators, size_t first, size_t count)
{
    const shmemi_reducer *reducer = &run->reducer;
    size_t size = shmemi_source_size(reducer);
    shmemi_copy_in(run->set.call, reducer->widen ? scratch_of(run) : accumulators,
                   shmemi_buffer_at(run->source, first * size), count * size);
    if (reducer->widen)
        reducer->widen(accumulators, scratch_of(run), count);
}

/* And back, to dest from `first` on. */
static void store(const shmemi_reduction *run, char *accumulators, size_t first, size_t count)
{
    const shmemi_reducer *reducer = &run->reducer;
    size_t size = shmemi_result_size(reducer);
    if (count == 0)
        return;
    if (run->args.mode == SHMEMI_EXSCAN && run->set.level.rank == 0)
        memset(accumulators, 0, count * reducer->accumulator_size);
    shmemi_copy_out(run->set.call, shmemi_buffer_at(run->dest, first * size),
                    shmemi_conclude(reducer, accumulators, scratch_of(run), count), count * size);
}

void shmemi_reduce_by_packets(const shmemi_reduction *run)
{
    const shmemi_reduce_args *args = &run->args;
    const shmemi_reducer *reducer = &run->reducer;
    const shmemi_level *team = &run->set.level;
    size_t count = args->mode == SHMEMI_SCATTERED ? args->kept.count : args->count;
    int end = args->mode < SHMEMI_INSCAN ? team->members.size
                                         : team->rank + (args->mode == SHMEMI_INSCAN);
    char *work = args->desc->buffers;
    const char *theirs = shmemi_trade_packets(&run->set, shmemi_kind_of(args->mode), 0, run->source,
                                              count * reducer->item_size);
    for (int rank = 0; rank < end; rank++, theirs += args->desc->packet_bytes) {
        const char *accumulators = reducer->widen ? scratch_of(run) : theirs;
        if (reducer->widen)
            reducer->widen(scratch_of(run), theirs, count);
        if (rank == 0)
            memcpy(work, accumulators, count * reducer->accumulator_size);
        else
            reducer->combine(work, accumulators, count, reducer->context);
    }
    store(run, work, 0, args->kept.count);
}

/* A mapped team reads and writes its peers' chunks where they are. */
static void reduce_mapped(const shmemi_reduction *run, const shmemi_chunk *chunk,
                          const shmemi_reducer *on_accumulators)
{
    shmemi_range slice =
        shmemi_slice_in(run->args.desc, chunk, SHMEMI_WHOLE_TEAM, run->set.level.rank);
    char *part = run->args.desc->buffers + slice.first * chunk->element;
    bool to_all = chunk->mode == SHMEMI_SCATTERED && !chunk->has_blocks;
    shmemi_pe_set_sync(&run->set);
    shmemi_reduce_flat(&run->set, on_accumulators, to_all ? SHMEMI_TO_ALL : chunk->mode,
                       run->args.root, part, part, slice.count);
    shmemi_pe_set_sync(&run->set);
}

void shmemi_reduce_in_chunks(const shmemi_reduction *run)
{
    const shmemi_reduce_args *args = &run->args;
    const shmemi_team_desc *desc = args->desc;
    size_t element = run->reducer.accumulator_size;
    shmemi_reducer on_accumulators = {element, element, .combine = run->reducer.combine,
                                      .context = run->reducer.context};
    shmemi_chunk chunk = shmemi_chunk_for(args, element);
    shmemi_chunking cut = shmemi_chunking_of(desc, &chunk);
    size_t total = chunk.has_blocks ? args->kept.count : args->count;
    for (size_t first = 0; first < total && !shmemi_job_status(); first += cut.most) {
        size_t count = shmemi_min(cut.most, total - first);
        shmemi_size_chunk(&chunk, &cut, count);
        for (int piece = 0; piece < (chunk.has_blocks ? run->set.level.members.size : 1); piece++)
            load(run, desc->buffers + (piece ? shmemi_piece_at(desc, &chunk, piece) : 0) * element,
                 piece * total + first, count);
        if (args->algorithm == SHMEMI_ALGO_FLAT && desc->flat)
            reduce_mapped(run, &chunk, &on_accumulators);
        else
            shmemi_walk(&run->set, desc, &chunk, 0, desc->buffers, &on_accumulators);
        shmemi_outcome kept = shmemi_outcome_of(args, &chunk, first, count);
        store(run, desc->buffers + kept.in_chunk * element, kept.in_dest, kept.count);
    }
}
