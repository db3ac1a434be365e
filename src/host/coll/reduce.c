/* Choosing how a reduction from the host goes. Its buffers may be any memory, and may differ
 * between the PEs, so the ways that use them where they are begin by finding out. */
#include "host/coll/reduce.h"

#include "host/coll/reduce_flat.h"
#include "host/coll/reduce_gpu.h"
#include "host/job/check.h"
#include "host/job/profile.h"
#include "host/team/barrier.h"
#include "host/team/matching.h"
#include "host/team/work_area.h"

#include <shmem/detail/overlap.h>
#include <shmem/shmemx.h>

shmemi_operation shmemi_operation_for(const shmemi_pe_set *set, int dtype, shmemi_operator op,
                                      shmemi_scaling scaling, double scale)
{
    return (shmemi_operation){dtype, op, scaling,
                              scaling == SHMEMI_OVER ? set->level.members.size : scale};
}

uint64_t shmemi_reduction_detail(const shmemi_operation *operation, int root)
{
    uint64_t bits;
    memcpy(&bits, &operation->scale, sizeof bits);
    return bits + root;
}

size_t shmemi_check_reduction(const shmemi_pe_set *set, const shmemi_reduce_args *args,
                              size_t item_size)
{
    bool scattered = args->mode == SHMEMI_SCATTERED;
    size_t nbytes =
        shmemi_checked_bytes(set->call, scattered ? args->kept.count : args->count, item_size);
    size_t all = shmemi_checked_bytes(set->call, scattered ? set->level.members.size : 1, nbytes);
    shmemi_check_root(set, args->root);
    if (args->kept.count && args->dest &&
        shmemi_reduction_overlaps(&set->level, args->mode, args->dest, args->source, nbytes))
        shmemi_die(set->call, SHMEMI_OVERLAPPING_BUFFERS, (uintptr_t)args->dest);
    return all;
}

/* Where both buffers are in one heap whose copies all map, and are aligned for its processor. */
static shmemi_offer offer_of(const shmemi_reduction *run)
{
    const shmemi_reduce_args *args = &run->args;
    bool scattered = args->mode == SHMEMI_SCATTERED, on_gpu = run->source.on_gpu;
    shmemi_segment_id heap = on_gpu ? SHMEMI_DEVICE_HEAP : SHMEMI_HOST_HEAP;
    size_t nbytes = args->kept.count * run->reducer.item_size;
    uintptr_t bits = (uintptr_t)args->source | (uintptr_t)args->dest | (scattered ? nbytes : 0);
    int dtype = run->reducer.operation.dtype;
    bool fits = dtype && bits % (on_gpu ? 16 : run->reducer.item_size) == 0 &&
                shmemi_holds(heap, args->source, 1) && shmemi_holds(heap, args->dest, 1) &&
                (on_gpu ? run->set.team->gpu.desc.flat && dtype != SHMEMI_DTYPE_longdouble
                        : args->desc->flat);
    return (shmemi_offer){fits ? shmemi_location_of(args->source) : SHMEMI_NO_OFFER,
                          scattered ? 0 : shmemi_location_of(args->dest)};
}

static void reduce_where_they_are(const shmemi_reduction *run)
{
    const shmemi_reduce_args *args = &run->args;
    const shmemi_level *team = &run->set.level;
    size_t size = run->reducer.item_size;
    shmemi_range slice = args->mode == SHMEMI_SCATTERED
                             ? args->kept
                             : shmemi_slice(args->count, 128, team->rank, team->members.size);
    (run->source.on_gpu ? shmemi_reduce_on_gpu
                        : shmemi_reduce_flat)(&run->set, &run->reducer, args->mode, args->root,
                                              args->dest + (slice.first - args->kept.first) * size,
                                              args->source + slice.first * size, slice.count);
    shmemi_pe_set_sync(&run->set);
}

static void reduce_without_packets(const shmemi_reduction *run)
{
    const shmemi_reduce_args *args = &run->args;
    bool may_stage = shmemi_suits_gpu(run), all_on_gpu = false;
    shmemi_offer common = {SHMEMI_NO_OFFER, 0};
    /* A scan by steps syncs too, since there not every PE hears from all. */
    if (may_stage ||
        (args->algorithm == SHMEMI_ALGO_FLAT ? args->desc->flat : args->mode >= SHMEMI_INSCAN)) {
        common = args->algorithm == SHMEMI_ALGO_FLAT ? offer_of(run) : common;
        all_on_gpu = shmemi_team_min_with(run->set.team, &run->set.signature,
                                          shmemi_can_stage_on_gpu(run), &common);
    } else {
        shmemi_begin_exchange(run->set.team, &run->set.signature);
    }
    if (common.source != SHMEMI_NO_OFFER)
        reduce_where_they_are(run);
    else if (may_stage && all_on_gpu)
        shmemi_reduce_staged_on_gpu(run);
    else
        shmemi_reduce_in_chunks(run);
}

/* `run` has its PEs, its signature and its reducer. */
static void reduce(shmemi_reduction *run, void *dest, const void *source, size_t nelems,
                   shmemi_reduce_mode mode, int root, bool commutative)
{
    const char *call = run->set.call;
    size_t size = run->reducer.item_size;
    const shmemi_team_desc *desc = shmemi_team_desc_of(call, run->set.team);
    run->args = shmemi_reduce_args_for(desc, &desc->tuning, dest, source, nelems, size, mode, root,
                                       commutative);
    size_t source_bytes = shmemi_check_reduction(&run->set, &run->args, size);
    if (nelems == 0) {
        shmemi_pe_set_sync(&run->set);
        return;
    }
    run->dest = run->args.kept.count ? shmemi_checked_buffer(call, dest, nelems * size)
                                     : (shmemi_buffer){0};
    run->source = shmemi_checked_buffer(call, source, source_bytes);
    if (shmemi_reduces_by_packets(desc, &desc->tuning, mode, nelems * size, size))
        shmemi_reduce_by_packets(run);
    else
        reduce_without_packets(run);
}

int shmemi_reduce_scaled(const char *call, shmem_team_t team, void *dest, const void *source,
                         size_t nelems, int dtype, shmemi_operator op, shmemi_reduce_mode mode,
                         shmemi_scaling scaling, double scale, int root)
{
    shmemi_reduction run;
    if (!shmemi_pe_set_of_team(call, team, &run.set))
        return -1;
    run.reducer =
        shmemi_standard_reducer(shmemi_operation_for(&run.set, dtype, op, scaling, scale));
    run.set.signature =
        shmemi_signature_of(call, nelems, shmemi_reduction_detail(&run.reducer.operation, root));
    reduce(&run, dest, source, nelems, mode, root, true);
    return shmemi_collective_ends(call);
}

int shmemx_reduce(shmem_team_t team, void *dest, const void *source, size_t nelems,
                  const shmemx_reduction_t *how)
{
    SHMEMI_PROFILE(__func__, false);
    shmemi_reduction run;
    if (!shmemi_pe_set_of_team(__func__, team, &run.set))
        return -1;
    if (!how || !how->combine)
        shmemi_die(__func__, "the reduction or its combine function is NULL");
    if (how->element_size == 0 || how->element_size > SHMEMI_MOST_ELEMENT_BYTES)
        shmemi_die(__func__, "an element of %zu bytes is not valid; it has from 1 to %d",
                   how->element_size, SHMEMI_MOST_ELEMENT_BYTES);
    run.set.signature =
        shmemi_signature_of(__func__, nelems, 2 * how->element_size + (how->commutative != 0));
    run.reducer = (shmemi_reducer){how->element_size, how->element_size, .combine = how->combine,
                                   .context = how->context};
    reduce(&run, dest, source, nelems, SHMEMI_TO_ALL, 0, how->commutative);
    return shmemi_collective_ends(__func__);
}
