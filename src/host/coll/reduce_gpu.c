#include "host/coll/reduce_gpu.h"

#include "common/revocation.h"
#include "host/coll/reduce_flat.h"
#include "host/node/topology.h"
#include "host/rma/copy.h"
#include "host/rma/order.h"
#include "host/team/work_area.h"

/* With less in a round, a team that spans domains is faster without the syncs around its kernel. */
#define LEAST_BY_DOMAINS (256 * SHMEMI_KIB)

void shmemi_reduce_on_gpu(const shmemi_pe_set *set, const shmemi_reducer *reducer,
                          shmemi_reduce_mode mode, int root, char *dest, const char *source,
                          size_t count)
{
    bool refused = false;
    shmemi_flat_args args = {{.dest = dest,
                              .source = source,
                              .heap = shmemi_state.segments[SHMEMI_DEVICE_HEAP].base,
                              .nbytes = count * reducer->item_size,
                              .kind = SHMEMI_REDUCE,
                              .mode = mode,
                              .root = root,
                              .offer = {shmemi_offset_in(SHMEMI_DEVICE_HEAP, source),
                                        shmemi_offset_in(SHMEMI_DEVICE_HEAP, dest)},
                              .desc.levels = {set->level}},
                             reducer->operation,
                             reducer->widen && !reducer->narrow,
                             &refused};
    if (count == 0)
        return;
    shmemi_find_distances(set->level.members, args.call.desc.distances);
    shmemi_gpu_task task = {SHMEMI_TASK_REDUCTION, .reduction = &args};
    shmemi_await_copy(set->call, shmemi_start_task(set->call, task));
    if (refused)
        shmemi_reduce_flat(set, reducer, mode, root, dest, source, count);
}

bool shmemi_suits_gpu(const shmemi_reduction *run)
{
    const shmemi_reducer *reducer = &run->reducer;
    int dtype = reducer->operation.dtype;
    return dtype && dtype != SHMEMI_DTYPE_longdouble && run->args.algorithm == SHMEMI_ALGO_FLAT &&
           (run->args.desc->flat ||
            (run->args.by_domains && run->args.count * reducer->item_size >= LEAST_BY_DOMAINS));
}

/* The elements of a round. Sums that are wider lie after those, and a PE has only its slice's. */
static size_t most_staged(const shmemi_reduction *run)
{
    const shmemi_team_on_gpu *gpu = &run->set.team->gpu;
    size_t item = run->reducer.item_size, sum = run->reducer.accumulator_size;
    if (item == sum || gpu->desc.flat)
        return gpu->staging_bytes / item;
    size_t rails = run->args.desc->rails, rounding = SHMEMI_LINE / item * sum;
    size_t most = (gpu->staging_bytes - rounding) * rails / (rails * item + sum);
    return most / SHMEMI_VECTOR * SHMEMI_VECTOR;
}

bool shmemi_can_stage_on_gpu(const shmemi_reduction *run)
{
    const shmemi_team_on_gpu *gpu = &run->set.team->gpu;
    return run->source.on_gpu && (run->dest.on_gpu || !run->args.kept.count) && gpu->staging &&
           (gpu->desc.flat || (!run->args.desc->flat &&
                               most_staged(run) * run->reducer.item_size >= LEAST_BY_DOMAINS));
}

static shmemi_range slice_of(const shmemi_reduction *run, size_t count, int index, int owners)
{
    return shmemi_slice(count, SHMEMI_LINE / run->reducer.item_size, index, owners);
}

static void keep_from(const shmemi_reduction *run, size_t first, shmemi_range staged, int pe)
{
    size_t size = run->reducer.item_size;
    shmemi_range kept = shmemi_kept_of(&run->args, first + staged.first, staged.count);
    if (kept.count)
        shmemi_get_from(
            run->set.call, shmemi_buffer_at(run->dest, (kept.first - run->args.kept.first) * size),
            shmemi_location_of(run->set.team->gpu.staging + (kept.first - first) * size),
            kept.count * size, pe, false);
}

/* These two reduce the staged elements, which are `count` from `first` on. */

static void reduce_mapped(const shmemi_reduction *run, size_t first, size_t count)
{
    const shmemi_level *team = &run->set.level;
    shmemi_range slice = slice_of(run, count, team->rank, team->members.size);
    char *part = run->set.team->gpu.staging + slice.first * run->reducer.item_size;
    shmemi_reduce_on_gpu(&run->set, &run->reducer,
                         run->args.mode == SHMEMI_SCATTERED ? SHMEMI_TO_ALL : run->args.mode,
                         run->args.root, part, part, slice.count);
    shmemi_pe_set_sync(&run->set);
    keep_from(run, first, (shmemi_range){0, count}, shmemi_state.job.my_pe);
    shmemi_quiet(run->set.call, SHMEMI_DEFAULT_CTX);
}

/* The rail stands for the whole team there, with its own flags. */
static void reduce_along_rail(const shmemi_reduction *run, char *part, char *sums, size_t count)
{
    shmemi_team_desc rail = *run->args.desc;
    rail.levels[SHMEMI_WHOLE_TEAM] = rail.levels[SHMEMI_OWN_RAIL];
    rail.flags += SHMEMI_OWN_RAIL;
    shmemi_reduction across = {run->set,
                               run->reducer,
                               {&rail, .count = count, .kept = {0, count}, .mode = SHMEMI_TO_ALL,
                                .algorithm = SHMEMI_ALGO_FLAT},
                               {part, true},
                               {sums, true}};
    across.reducer.widen = NULL;
    across.set.level = rail.levels[SHMEMI_WHOLE_TEAM];
    shmemi_reduce_in_chunks(&across);
}

/* Only a slice of each domain's sum comes to the host, for the network. */
static void reduce_by_domains(const shmemi_reduction *run, size_t first, size_t count)
{
    const shmemi_team_desc *desc = run->args.desc;
    shmemi_pe_set domain = run->set;
    shmemi_reducer partial = run->reducer;
    domain.level = desc->levels[SHMEMI_OWN_DOMAIN];
    partial.operation.scaling = SHMEMI_UNSCALED;
    partial.narrow = NULL;
    shmemi_range slice = slice_of(run, count, domain.level.rank, desc->rails);
    char *staging = run->set.team->gpu.staging, *part = staging + slice.first * partial.item_size;
    char *sums = partial.widen ? staging + most_staged(run) * partial.item_size : part;
    (shmemi_gpus_map_each_other(domain.level.members) ? shmemi_reduce_on_gpu : shmemi_reduce_flat)(
        &domain, &partial, SHMEMI_SCATTERED, 0, sums, part, slice.count);
    reduce_along_rail(run, part, sums, slice.count);
    shmemi_pe_set_sync(&run->set);
    for (int owner = 0; owner < desc->rails; owner++)
        keep_from(run, first, slice_of(run, count, owner, desc->rails),
                  shmemi_member(&domain.level.members, owner));
    shmemi_quiet(run->set.call, SHMEMI_DEFAULT_CTX);
    shmemi_pe_set_sync(&run->set);
}

void shmemi_reduce_staged_on_gpu(const shmemi_reduction *run)
{
    const shmemi_team_on_gpu *gpu = &run->set.team->gpu;
    size_t size = run->reducer.item_size, most = most_staged(run);
    for (size_t first = 0; first < run->args.count && !shmemi_job_status(); first += most) {
        size_t count = shmemi_min(most, run->args.count - first);
        shmemi_copy_in(run->set.call, gpu->staging, shmemi_buffer_at(run->source, first * size),
                       count * size);
        shmemi_pe_set_sync(&run->set);
        (gpu->desc.flat ? reduce_mapped : reduce_by_domains)(run, first, count);
    }
}
