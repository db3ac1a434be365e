/* Each PE gets what it needs between two syncs, so nobody writes to another's buffer, but in an
 * alltoall in place. */
#include "host/coll/exchange.h"

#include "host/coll/alltoallv.h"
#include "host/coll/steps.h"
#include "host/job/check.h"
#include "host/rma/order.h"
#include "host/rma/rma.h"
#include "host/rma/strided.h"
#include "host/team/matching.h"
#include "host/team/work_area.h"

#include <shmem/detail/overlap.h>
#include <stdlib.h>

#define SWAP_TILE (256 * SHMEMI_KIB)

bool shmemi_describe_exchange(const shmemi_pe_set *set, shmemi_exchange_kind kind, void *dest,
                              const void *source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems,
                              size_t element, int root, shmemi_exchange_args *args)
{
    const char *call = set->call;
    shmemi_check_root(set, root);
    if (nelems == 0)
        return false;
    size_t all = kind == SHMEMI_BROADCAST
                     ? nelems
                     : shmemi_checked_bytes(call, nelems, set->level.members.size);
    size_t gotten = kind == SHMEMI_SCATTER ? nelems : all;
    size_t offered = kind == SHMEMI_FCOLLECT || kind == SHMEMI_GATHER ? nelems : all;
    shmemi_copy block = {dest,
                         source,
                         element,
                         nelems,
                         shmemi_pitch_of(call, dst, 1, all, element),
                         shmemi_pitch_of(call, sst, 1, all, element)};
    if (kind != SHMEMI_GATHER || set->level.rank == root)
        shmemi_checked_segment(call, dest,
                               shmemi_extent_of(call, block.dest_pitch, gotten, element));
    shmemi_checked_segment(call, source,
                           shmemi_extent_of(call, block.source_pitch, offered, element));
    if (block.dest_pitch == element && block.source_pitch == element)
        block = shmemi_plain_copy(dest, source, nelems * element);
    if (block.dest_pitch == block.width && block.source_pitch == block.width
            ? shmemi_blocks_overlap(&set->level, kind, root, dest, source, block.width)
            : shmemi_rows_overlap(&block, all))
        shmemi_die(call, SHMEMI_OVERLAPPING_BUFFERS, (uintptr_t)dest);
    *args = shmemi_exchange_args_for(&set->level, kind, block, root,
                                     shmemi_location_of(source) - (uintptr_t)source);
    return true;
}

/* Each PE starts at another sender. */
static void get_blocks(const shmemi_pe_set *set, const shmemi_exchange_args *args)
{
    const shmemi_copy *block = &args->block;
    for (int i = 0; i < args->senders; i++) {
        int sender = (int)((set->level.rank + (unsigned)i) % args->senders);
        int pe = shmemi_member(&set->level.members, args->first_sender + sender);
        char *dest = block->dest + sender * args->dest_step;
        const char *source = args->form == SHMEMI_FROM_OWN_BLOCKS ? dest : block->source;
        if (block->rows > 1)
            shmemi_ibget(set->call, SHMEMI_DEFAULT_CTX, dest, source, (ptrdiff_t)block->dest_pitch,
                         (ptrdiff_t)block->source_pitch, block->width, block->rows, 1, pe);
        else if (dest != source || pe != shmemi_state.job.my_pe)
            shmemi_get_nbi(set->call, SHMEMI_DEFAULT_CTX, dest, source, block->width, 1, pe);
    }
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
        shmemi_range half = shmemi_half_to_swap(block->width, level->rank, rank);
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

static void begin(shmemi_pe_set *set, const shmemi_exchange_args *args, uint64_t buffers)
{
    set->signature =
        shmemi_signature_with(set->call, args->block.width * args->block.rows, args->root, buffers);
    shmemi_pe_set_sync(set);
}

void shmemi_run_exchange(shmemi_pe_set *set, const shmemi_exchange_args *args)
{
    if (!args) {
        shmemi_pe_set_meet(set, 0, 0);
        return;
    }
    begin(set, args, args->buffers);
    (args->form == SHMEMI_BY_SWAPPING ? swap_blocks : get_blocks)(set, args);
    shmemi_quiet(set->call, SHMEMI_DEFAULT_CTX);
    shmemi_pe_set_sync(set);
}

/* In a tree not every PE hears from all, so a sync comes first. */
static void broadcast_by_tree(shmemi_pe_set *set, const shmemi_exchange_args *args)
{
    const shmemi_copy *block = &args->block;
    begin(set, args, shmemi_location_of(block->dest));
    if (set->level.rank == args->root && block->dest != block->source)
        shmemi_get(set->call, SHMEMI_DEFAULT_CTX, block->dest, block->source, block->width, 1,
                   shmemi_state.job.my_pe);
    shmemi_run_pattern(set, (shmemi_phase){SHMEMI_WHOLE_TEAM, SHMEMI_SPREADING}, args->root,
                       block->dest, block->width, NULL);
}

static int exchange(const char *call, shmem_team_t handle, shmemi_exchange_kind kind, void *dest,
                    const void *source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems, size_t element,
                    int root)
{
    shmemi_pe_set set;
    shmemi_exchange_args args;
    if (!shmemi_pe_set_of_team(call, handle, &set))
        return -1;
    bool moves =
        shmemi_describe_exchange(&set, kind, dest, source, dst, sst, nelems, element, root, &args);
    if (moves && kind == SHMEMI_BROADCAST &&
        shmemi_choose_broadcast(&shmemi_team_desc_of(call, set.team)->tuning) == SHMEMI_ALGO_TREE)
        broadcast_by_tree(&set, &args);
    else
        shmemi_run_exchange(&set, moves ? &args : NULL);
    return 0;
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
