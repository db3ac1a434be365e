/* Small exchanges go by packets. In the others each PE gets what it needs between syncs: from its
 * peers' buffers if the first sync finds those symmetric, and otherwise from their work areas. */
#include "host/coll/exchange.h"

#include "common/revocation.h"
#include "host/coll/packets.h"
#include "host/coll/steps.h"
#include "host/job/check.h"
#include "host/rma/order.h"
#include "host/rma/rma.h"
#include "host/rma/strided.h"
#include "host/team/barrier.h"
#include "host/team/matching.h"
#include "host/team/work_area.h"

#include <shmem/detail/overlap.h>
#include <stdlib.h>

#define SWAP_TILE (256 * SHMEMI_KIB)

bool shmemi_describe_exchange(const shmemi_pe_set *set, shmemi_collective_kind kind, void *dest,
                              const void *source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems,
                              size_t element, int root, shmemi_exchange *described)
{
    const char *call = set->call;
    shmemi_check_root(set, root);
    if (nelems == 0)
        return false;
    size_t all = kind == SHMEMI_BROADCAST
                     ? nelems
                     : shmemi_checked_bytes(call, nelems, set->level.members.size);
    shmemi_copy block = {dest,
                         source,
                         element,
                         nelems,
                         shmemi_pitch_of(call, dst, 1, all, element),
                         shmemi_pitch_of(call, sst, 1, all, element)};
    *described = (shmemi_exchange){.is_strided = block.dest_pitch != element ||
                                                 block.source_pitch != element};
    if (shmemi_receives(kind, root, set->level.rank))
        described->dest_bytes = shmemi_extent_of(
            call, block.dest_pitch, shmemi_dest_has_blocks(kind) ? all : nelems, element);
    if (shmemi_sends(kind, root, set->level.rank))
        described->source_bytes = shmemi_extent_of(
            call, block.source_pitch, shmemi_source_has_blocks(kind) ? all : nelems, element);
    if (!described->is_strided)
        block = shmemi_plain_copy(dest, source, nelems * element);
    if (dest && described->source_bytes &&
        (described->is_strided
             ? shmemi_rows_overlap(&block, all)
             : shmemi_blocks_overlap(&set->level, kind, root, dest, source, block.width)))
        shmemi_die(call, SHMEMI_OVERLAPPING_BUFFERS, (uintptr_t)dest);
    described->args = shmemi_exchange_args_for(&set->level, kind, block, root);
    return true;
}

shmemi_offer shmemi_offer_for(const shmemi_exchange_args *args)
{
    const shmemi_copy *block = &args->block;
    uint64_t source =
        shmemi_offered_location(args->form == SHMEMI_FROM_SOURCES ? block->source : block->dest);
    uint64_t other = args->algorithm == SHMEMI_ALGO_FLAT ? args->source_step
                                                         : shmemi_offered_location(block->dest);
    return (shmemi_offer){other == SHMEMI_NO_OFFER ? other : source, 4 * other + args->form};
}

static void run_get(const shmemi_pe_set *set, const shmemi_copy *block, bool to_gpu,
                    shmemi_pull get)
{
    int pe = shmemi_member(&set->level.members, get.rank);
    char *dest = block->dest + get.dest_at;
    const char *source = (get.from_dest ? block->dest : block->source) + get.source_at;
    if (block->rows > 1)
        shmemi_ibget(set->call, SHMEMI_DEFAULT_CTX, dest, source, (ptrdiff_t)block->dest_pitch,
                     (ptrdiff_t)block->source_pitch, block->width, block->rows, 1, pe);
    else if (dest != source || pe != shmemi_state.job.my_pe)
        shmemi_get_from(set->call, (shmemi_buffer){dest, to_gpu}, shmemi_offered_location(source),
                        get.nbytes, pe, false);
}

static void swap_blocks(const shmemi_pe_set *set, const shmemi_exchange_args *args)
{
    const shmemi_level *level = &set->level;
    const shmemi_copy *block = &args->block;
    size_t most = shmemi_min(block->width, SWAP_TILE);
    char *tile = shmemi_new(most, 1);
    for (int step = 1; step < level->members.size; step++) {
        int rank = shmemi_rank_at(level->rank, level->members.size, step);
        int pe = shmemi_member(&level->members, rank);
        shmemi_range half = shmemi_slice(block->width, SHMEMI_LINE, level->rank > rank, 2);
        for (size_t at = half.first; at < half.first + half.count; at += most) {
            size_t nbytes = shmemi_min(most, half.first + half.count - at);
            char *ours = block->dest + rank * args->dest_step + at;
            char *theirs = block->dest + level->rank * args->dest_step + at;
            shmemi_get(set->call, SHMEMI_DEFAULT_CTX, tile, theirs, nbytes, 1, pe);
            shmemi_put(set->call, SHMEMI_DEFAULT_CTX, theirs, ours, nbytes, 1, pe);
            shmemi_put(set->call, SHMEMI_DEFAULT_CTX, ours, tile, nbytes, 1,
                       shmemi_state.job.my_pe);
        }
    }
    free(tile);
}

static void broadcast_by_tree(const shmemi_pe_set *set, const shmemi_team_desc *desc,
                              const shmemi_exchange_args *args, bool to_gpu)
{
    shmemi_chunk chunk = shmemi_tree_from(args->root, args->block.width);
    if (set->level.rank == args->root) {
        run_get(set, &args->block, to_gpu, (shmemi_pull){args->root, .nbytes = chunk.count});
        shmemi_quiet(set->call, SHMEMI_DEFAULT_CTX);
    }
    shmemi_walk(set, desc, &chunk, 1, args->block.dest, NULL);
}

/* After a sync, on buffers that the peers reach. */
static void run(const shmemi_pe_set *set, const shmemi_team_desc *desc,
                const shmemi_exchange_args *args, bool to_gpu)
{
    if (args->algorithm == SHMEMI_ALGO_TREE) {
        broadcast_by_tree(set, desc, args, to_gpu);
        return;
    }
    for (int phase = 0; phase < SHMEMI_EXCHANGE_PHASES; phase++) {
        int count = shmemi_get_count(desc, args, phase);
        if (count == 0)
            continue;
        if (args->form == SHMEMI_BY_SWAPPING)
            swap_blocks(set, args);
        for (int index = 0; index < count && args->form != SHMEMI_BY_SWAPPING; index++) {
            shmemi_pull get = shmemi_get_of(desc, args, phase, index);
            if (get.nbytes)
                run_get(set, &args->block, to_gpu, get);
        }
        shmemi_quiet(set->call, SHMEMI_DEFAULT_CTX);
        shmemi_pe_set_sync(set);
    }
}

static void sign(shmemi_pe_set *set, const shmemi_exchange *described, uint64_t buffers)
{
    const shmemi_exchange_args *args = &described->args;
    set->signature = shmemi_signature_with(set->call, args->block.width * args->block.rows,
                                           args->root + described->is_strided, buffers);
}

void shmemi_exchange_symmetric(shmemi_pe_set *set, const shmemi_exchange *described)
{
    if (!described) {
        shmemi_pe_set_meet(set, 0, 0);
        return;
    }
    const shmemi_copy *block = &described->args.block;
    bool to_gpu =
        shmemi_checked_segment(set->call, block->dest, described->dest_bytes) == SHMEMI_DEVICE_HEAP;
    shmemi_checked_segment(set->call, block->source,
                           shmemi_max(described->source_bytes, block->width));
    shmemi_offer offer = shmemi_offer_for(&described->args);
    sign(set, described, shmemi_mix(shmemi_mix(0, offer.source), offer.dest));
    shmemi_pe_set_sync(set);
    run(set, &(shmemi_team_desc){.levels = {set->level}}, &described->args, to_gpu);
}

typedef struct {
    shmemi_pe_set set;
    shmemi_exchange described;
    shmemi_buffer dest, source;
} team_exchange;

static void by_packets(const team_exchange *call)
{
    const shmemi_team_desc *desc = &call->set.team->desc;
    const shmemi_exchange_args *args = &call->described.args;
    size_t nbytes = args->block.width;
    const char *first =
        shmemi_trade_packets(&call->set, args->kind, args->root, call->source, nbytes);
    for (int rank = 0; args->dest_step && rank < call->set.level.members.size; rank++)
        memcpy(desc->buffers + rank * nbytes, first + (size_t)rank * desc->packet_bytes, nbytes);
    shmemi_copy_out(call->set.call, call->dest,
                    args->dest_step ? desc->buffers
                                    : first + (size_t)args->root * desc->packet_bytes,
                    call->described.dest_bytes);
}

static void stage(const team_exchange *call, const shmemi_exchange_args *staged, size_t first,
                  bool inwards)
{
    const shmemi_exchange_args *args = &call->described.args;
    bool on_gpu = (inwards ? call->source : call->dest).on_gpu;
    for (int block = 0; block < shmemi_staged_blocks(args, &call->set.level, inwards); block++) {
        shmemi_copy copy = shmemi_staging_copy(args, staged, first, block, inwards);
        if (copy.rows > 1)
            shmemi_copy_local(call->set.call, copy,
                              !on_gpu   ? NULL
                              : inwards ? copy.source
                                        : copy.dest);
        else if (inwards)
            shmemi_copy_in(call->set.call, copy.dest, (shmemi_buffer){(char *)copy.source, on_gpu},
                           copy.width);
        else
            shmemi_copy_out(call->set.call, (shmemi_buffer){copy.dest, on_gpu}, copy.source,
                            copy.width);
    }
}

static void in_pieces(const team_exchange *call, bool on_gpu)
{
    const shmemi_team *team = call->set.team;
    const shmemi_exchange_args *args = &call->described.args;
    size_t nbytes = args->block.width * args->block.rows;
    size_t piece = shmemi_staged_piece(
        args, team->size, on_gpu ? team->gpu.staging_bytes : shmemi_buffer_bytes(&team->desc));
    if (piece == 0)
        shmemi_misuse_small_area(call->set.call, team->size);
    for (size_t first = 0; first < nbytes && !shmemi_job_status(); first += piece) {
        shmemi_exchange_args staged =
            shmemi_staged_args(args, team->size, on_gpu ? team->gpu.staging : team->desc.buffers,
                               piece, shmemi_min(piece, nbytes - first));
        stage(call, &staged, first, true);
        shmemi_pe_set_sync(&call->set);
        run(&call->set, &team->desc, &staged, on_gpu);
        stage(call, &staged, first, false);
    }
}

static int exchange(const char *name, shmem_team_t handle, shmemi_collective_kind kind, void *dest,
                    const void *source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems, size_t element,
                    int root)
{
    team_exchange call = {0};
    shmemi_exchange *described = &call.described;
    if (!shmemi_pe_set_of_team(name, handle, &call.set))
        return -1;
    if (!shmemi_describe_exchange(&call.set, kind, dest, source, dst, sst, nelems, element, root,
                                  described)) {
        shmemi_pe_set_meet(&call.set, 0, 0);
        return shmemi_collective_ends(name);
    }
    if (described->dest_bytes)
        call.dest = shmemi_checked_buffer(name, dest, described->dest_bytes);
    if (described->source_bytes)
        call.source = shmemi_checked_buffer(name, source, described->source_bytes);
    shmemi_team *team = call.set.team;
    const shmemi_team_desc *desc = shmemi_team_desc_of(name, team);
    sign(&call.set, described, 0);
    if (!described->is_strided && shmemi_chooses_packets(&desc->tuning, kind, nelems * element)) {
        by_packets(&call);
        return shmemi_collective_ends(name);
    }
    described->args.algorithm = shmemi_choose_exchange(desc, &desc->tuning, kind, nelems * element);
    shmemi_offer common = shmemi_offer_for(&described->args);
    bool on_gpu = (call.dest.on_gpu || !call.dest.start) &&
                  (call.source.on_gpu || !call.source.start) && team->gpu.staging &&
                  !described->is_strided;
    on_gpu = shmemi_team_min_with(team, &call.set.signature, on_gpu, &common);
    if (common.source != SHMEMI_NO_OFFER)
        run(&call.set, desc, &described->args, call.dest.on_gpu);
    else
        in_pieces(&call, on_gpu);
    return shmemi_collective_ends(name);
}

int shmemi_broadcast(const char *call, shmem_team_t team, void *dest, const void *source,
                     size_t nelems, size_t element, int root)
{
    return exchange(call, team, SHMEMI_BROADCAST, dest, source, 1, 1, nelems, element, root);
}

int shmemi_scatter(const char *call, shmem_team_t team, void *dest, const void *source,
                   size_t nelems, size_t element, int root)
{
    return exchange(call, team, SHMEMI_SCATTER, dest, source, 1, 1, nelems, element, root);
}

int shmemi_gather(const char *call, shmem_team_t team, void *dest, const void *source,
                  size_t nelems, size_t element, int root)
{
    return exchange(call, team, SHMEMI_GATHER, dest, source, 1, 1, nelems, element, root);
}

int shmemi_fcollect(const char *call, shmem_team_t team, void *dest, const void *source,
                    size_t nelems, size_t element)
{
    return exchange(call, team, SHMEMI_FCOLLECT, dest, source, 1, 1, nelems, element, 0);
}

int shmemi_alltoall(const char *call, shmem_team_t team, void *dest, const void *source,
                    size_t nelems, size_t element)
{
    return exchange(call, team, SHMEMI_ALLTOALL, dest, source, 1, 1, nelems, element, 0);
}

int shmemi_alltoalls(const char *call, shmem_team_t team, void *dest, const void *source,
                     ptrdiff_t dst, ptrdiff_t sst, size_t nelems, size_t element)
{
    return exchange(call, team, SHMEMI_ALLTOALL, dest, source, dst, sst, nelems, element, 0);
}
