/* Buffers that peers cannot read where they are pass through the team's work area in chunks, so
 * they may be any memory. */
#include "host/coll/reduce.h"

#include "host/coll/reduce_flat.h"
#include "host/coll/steps.h"
#include "host/job/check.h"
#include "host/job/profile.h"
#include "host/progress/progress.h"
#include "host/progress/wait.h"
#include "host/rma/control_rma.h"
#include "host/rma/copy.h"
#include "host/team/matching.h"
#include "host/team/work_area.h"

#include <shmem/detail/overlap.h>
#include <shmem/shmemx.h>

/* A rank's elements at a peer. A few share a cache line with their flag. */
typedef struct {
    uint64_t round, digest;
    char items[];
} packet;

typedef struct {
    shmemi_pe_set set;
    shmemi_reducer reducer;
    shmemi_reduce_args args;
    const void *gpu_dest, *gpu_source; /* NULL for host memory */
    char *work, *scratch;
} reduction;

static void load_items(const reduction *run, char *items, size_t first, size_t count)
{
    size_t size = run->reducer.item_size;
    shmemi_copy_local(run->set.call,
                      shmemi_plain_copy(items, run->args.source + first * size, count * size),
                      run->gpu_source);
}

/* The working buffer has the accumulators of `count` elements from `first` on. */
static void store_accumulators(const reduction *run, size_t first, size_t count)
{
    const shmemi_reducer *reducer = &run->reducer;
    shmemi_range kept = shmemi_kept_of(&run->args, first, count);
    if (kept.count == 0)
        return;
    char *result = run->work + (kept.first - first) * reducer->accumulator_size;
    if (run->args.mode == SHMEMI_EXSCAN && run->set.level.rank == 0)
        memset(result, 0, kept.count * reducer->accumulator_size);
    if (reducer->narrow) {
        reducer->narrow(run->scratch, result, kept.count);
        result = run->scratch;
    }
    char *dest = run->args.dest + (kept.first - run->args.kept.first) * reducer->item_size;
    shmemi_copy_local(run->set.call,
                      shmemi_plain_copy(dest, result, kept.count * reducer->item_size),
                      run->gpu_dest);
}

static void send_packet(const reduction *run, packet *own, size_t nbytes, uint64_t round)
{
    const shmemi_level *team = &run->set.level;
    nbytes += sizeof own->digest;
    for (int step = 1; step < team->members.size; step++) {
        int pe =
            shmemi_member(&team->members, shmemi_rank_at(team->rank, team->members.size, step));
        shmemi_control_put(run->set.call, &own->digest, &own->digest, nbytes, &own->round, round,
                           pe);
    }
    if (!run->args.desc->flat)
        shmemi_progress_drive(NULL);
}

static void await_packet(const reduction *run, const packet *theirs, int rank, uint64_t round)
{
    const shmemi_pe_set *set = &run->set;
    int pe = shmemi_member(&set->level.members, rank);
    shmemi_member_wait wait =
        shmemi_wait_for_member(set->call, set->team, pe, run->args.desc->flat);
    while (shmemi_load_acquire(&theirs->round) != round)
        shmemi_member_wait_turn(&wait);
    shmemi_member_wait_end(&wait);
    if (theirs->digest != set->signature.digest)
        shmemi_report_mismatch(set->team, pe);
}

/* A peer can be one round ahead, so there are two sets of places. A scan also awaits the ranks that
 * it does not need, as that keeps them within one round. */
static void by_packets(const reduction *run, size_t first, size_t count)
{
    const shmemi_team_desc *desc = run->args.desc;
    const shmemi_reducer *reducer = &run->reducer;
    int me = run->set.level.rank, size = run->set.level.members.size;
    int end = run->args.mode < SHMEMI_INSCAN ? size : me + (run->args.mode == SHMEMI_INSCAN);
    uint64_t round = ++desc->head->packet_rounds;
    char *places = desc->packets + round % 2 * size * desc->packet_bytes;
    packet *own = (packet *)(places + (size_t)me * desc->packet_bytes);
    shmemi_begin_exchange(run->set.team, &run->set.signature);
    own->digest = run->set.signature.digest;
    load_items(run, own->items, first, count);
    send_packet(run, own, count * reducer->item_size, round);

    for (int rank = 0; rank < size; rank++) {
        const packet *theirs = (const packet *)(places + (size_t)rank * desc->packet_bytes);
        const char *accumulators = theirs->items;
        if (rank != me)
            await_packet(run, theirs, rank, round);
        if (reducer->widen) {
            reducer->widen(run->scratch, accumulators, count);
            accumulators = run->scratch;
        }
        if (rank == 0)
            memcpy(run->work, accumulators, count * reducer->accumulator_size);
        else if (rank < end)
            reducer->combine(run->work, accumulators, count, reducer->context);
    }
}

static void in_work_area(const reduction *run, size_t first, size_t count)
{
    const shmemi_reduce_args *args = &run->args;
    shmemi_reducer on_accumulators = {run->reducer.accumulator_size, run->reducer.accumulator_size,
                                      .combine = run->reducer.combine,
                                      .context = run->reducer.context};
    load_items(run, run->reducer.widen ? run->scratch : run->work, first, count);
    if (run->reducer.widen)
        run->reducer.widen(run->work, run->scratch, count);

    if (args->algorithm == SHMEMI_ALGO_FLAT) {
        shmemi_range slice =
            shmemi_slice(count, 16, run->set.level.rank, run->set.level.members.size);
        char *part = run->work + slice.first * on_accumulators.accumulator_size;
        shmemi_pe_set_sync(&run->set);
        shmemi_reduce_flat(&run->set, &on_accumulators,
                           args->mode == SHMEMI_SCATTERED ? SHMEMI_TO_ALL : args->mode, part, part,
                           slice.count);
        shmemi_pe_set_sync(&run->set);
        return;
    }
    /* In a scan, not every PE hears from all. */
    if (args->mode >= SHMEMI_INSCAN && first == 0)
        shmemi_pe_set_sync(&run->set);
    shmemi_begin_exchange(run->set.team, &run->set.signature);
    shmemi_phase phase;
    for (int i = 0;
         (phase = shmemi_phase_of(args->algorithm, args->mode, args->by_domains, i)).level >= 0;
         i++)
        shmemi_run_pattern(&run->set, phase, 0, run->work, count, &on_accumulators);
}

static void run_in_chunks(reduction *run)
{
    const shmemi_reduce_args *args = &run->args;
    const char *call = run->set.call;
    size_t item_size = run->reducer.item_size,
           most = args->desc->chunk_bytes / run->reducer.accumulator_size;
    if (shmemi_local_kind(call, args->dest, args->kept.count * item_size) >= SHMEMI_ON_GPU)
        run->gpu_dest = args->dest;
    if (shmemi_local_kind(call, args->source, args->count * item_size) >= SHMEMI_ON_GPU)
        run->gpu_source = args->source;
    run->work = args->desc->buffers;
    run->scratch = run->work + args->desc->chunk_bytes;
    if (args->algorithm == SHMEMI_ALGO_PACKETS)
        most = shmemi_min(most, (args->desc->packet_bytes - sizeof(packet)) / item_size);
    for (size_t first = 0; first < args->count; first += most) {
        size_t count = shmemi_min(most, args->count - first);
        (args->algorithm == SHMEMI_ALGO_PACKETS ? by_packets : in_work_area)(run, first, count);
        store_accumulators(run, first, count);
    }
}

/* False if the GPU is too full. */
static bool reduce_by_kernel(const reduction *run, int dtype, shmemi_operator op)
{
    bool refused = false;
    shmemi_flat_args args = {
        run->args, run->reducer.item_size, run->set.level.members.size, dtype, op, &refused};
    args.reduction.desc = &shmemi_state.gpu_control->teams[run->set.team->slot].desc;
    shmemi_wait wait = {run->set.call, SHMEMI_AWAITING_COPY, .pe = -1, .by_store = true};
    uint64_t ticket;
    while (!shmemi_state.gpu->start_reduction(&args, &ticket))
        shmemi_wait_turn(&wait);
    shmemi_await_copy(run->set.call, ticket);
    return !refused;
}

static void run_in_place(const reduction *run, bool on_gpu, int dtype, shmemi_operator op)
{
    const shmemi_reduce_args *args = &run->args;
    shmemi_range slice = shmemi_own_slice(args);
    size_t size = run->reducer.item_size;
    shmemi_pe_set_sync(&run->set);
    if (slice.count > 0 && (!on_gpu || !reduce_by_kernel(run, dtype, op)))
        shmemi_reduce_flat(&run->set, &run->reducer, args->mode,
                           args->dest + (slice.first - args->kept.first) * size,
                           args->source + slice.first * size, slice.count);
    shmemi_pe_set_sync(&run->set);
}

static void describe(reduction *run, void *dest, const void *source, size_t nelems,
                     shmemi_reduce_mode mode, bool commutative)
{
    const shmemi_team_desc *desc = shmemi_team_desc_of(run->set.call, run->set.team);
    size_t size = run->reducer.item_size;
    run->gpu_dest = run->gpu_source = NULL;
    run->args = shmemi_reduce_args_for(desc, dest, source, nelems, size, mode, commutative,
                                       shmemi_fits_packets(desc, size));
}

bool shmemi_check_reduction(const shmemi_pe_set *set, const void *dest, const void *source,
                            size_t nelems, size_t item_size, shmemi_reduce_mode mode)
{
    size_t nbytes = shmemi_checked_bytes(set->call, nelems, item_size);
    size_t blocks = mode == SHMEMI_SCATTERED ? set->level.members.size : 1;
    shmemi_segment_id to = shmemi_checked_segment(set->call, dest, nbytes);
    shmemi_segment_id from =
        shmemi_checked_segment(set->call, source, shmemi_checked_bytes(set->call, blocks, nbytes));
    if (shmemi_reduction_overlaps(&set->level, mode, dest, source, nbytes))
        shmemi_die(set->call, SHMEMI_OVERLAPPING_BUFFERS, (uintptr_t)dest);
    return to == SHMEMI_DEVICE_HEAP && from == SHMEMI_DEVICE_HEAP;
}

uint64_t shmemi_reduction_buffers(const void *dest, const void *source, shmemi_reduce_mode mode)
{
    return shmemi_mix(shmemi_mix(0, shmemi_location_of(source)),
                      mode == SHMEMI_SCATTERED ? 0 : shmemi_location_of(dest));
}

int shmemi_reduce(const char *call, shmem_team_t team, void *dest, const void *source,
                  size_t nelems, int dtype, shmemi_operator op, shmemi_reduce_mode mode)
{
    reduction run;
    if (!shmemi_pe_set_of_team(call, team, &run.set))
        return -1;
    if (nelems == 0) {
        shmemi_pe_set_meet(&run.set, 0, 0);
        return 0;
    }
    run.reducer = shmemi_standard_reducer(dtype, op);
    bool on_gpu =
        shmemi_check_reduction(&run.set, dest, source, nelems, run.reducer.item_size, mode);
    describe(&run, dest, source, nelems, mode, true);
    bool readable = on_gpu ? run.set.team->gpu_desc.flat && dtype != SHMEMI_DTYPE_longdouble
                           : shmemi_holds(SHMEMI_HOST_HEAP, dest, 1) &&
                                 shmemi_holds(SHMEMI_HOST_HEAP, source, 1);
    if (on_gpu && readable) {
        shmemi_tuning tuning = shmemi_tuning_of(run.args.desc, SHMEMI_FROM_HOST_ON_GPU);
        size_t size = run.reducer.item_size;
        run.args.algorithm = shmemi_choose(&tuning, run.args.count * size, mode, true,
                                           shmemi_fits_packets(run.args.desc, size));
    }
    bool in_place = run.args.algorithm == SHMEMI_ALGO_FLAT && readable;
    run.set.signature = shmemi_signature_with(
        call, nelems, 0, in_place ? shmemi_reduction_buffers(dest, source, mode) : 0);
    if (in_place)
        run_in_place(&run, on_gpu, dtype, op);
    else
        run_in_chunks(&run);
    return 0;
}

int shmemx_reduce(shmem_team_t team, void *dest, const void *source, size_t nelems,
                  const shmemx_reduction_t *how)
{
    SHMEMI_PROFILE(__func__, false);
    reduction run;
    if (!shmemi_pe_set_of_team(__func__, team, &run.set))
        return -1;
    if (!how || !how->combine)
        shmemi_die(__func__, "the reduction or its combine function is NULL");
    if (how->element_size == 0 || how->element_size > SHMEMI_MOST_ELEMENT_BYTES)
        shmemi_die(__func__, "an element of %zu bytes is not valid; it has from 1 to %d",
                   how->element_size, SHMEMI_MOST_ELEMENT_BYTES);
    size_t nbytes = shmemi_checked_bytes(__func__, nelems, how->element_size);
    run.set.signature =
        shmemi_signature_of(__func__, nelems, 2 * how->element_size + (how->commutative != 0));
    if (nbytes == 0) {
        shmemi_pe_set_sync(&run.set);
        return 0;
    }
    if (!dest || !source)
        shmemi_misuse_null_buffer(__func__, nbytes);
    if (shmemi_reduction_overlaps(&run.set.level, SHMEMI_TO_ALL, dest, source, nbytes))
        shmemi_die(__func__, SHMEMI_OVERLAPPING_BUFFERS, (uintptr_t)dest);
    run.reducer = (shmemi_reducer){how->element_size, how->element_size, .combine = how->combine,
                                   .context = how->context};
    describe(&run, dest, source, nelems, SHMEMI_TO_ALL, how->commutative);
    run_in_chunks(&run);
    return 0;
}
