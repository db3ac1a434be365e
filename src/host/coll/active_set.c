/* Active sets have no work area, so they only get and put.
 */
#include "host/coll/active_set.h"

#include "common/revocation.h"
#include "host/coll/alltoallv.h"
#include "host/coll/exchange.h"
#include "host/coll/reduce.h"
#include "host/coll/reduce_flat.h"
#include "host/job/check.h"
#include "host/rma/order.h"
#include "host/rma/rma.h"
#include "host/team/matching.h"
#include "host/team/tuning.h"

#include <shmem/detail/overlap.h>

typedef struct SHMEMI_ALIGNED(16) {
    char bytes[SHMEMI_SYNC_DATA_BYTES];
} sync_data;

static const sync_data no_data;

void shmemi_active_set_sync(const char *call, int start, int log_stride, int size, long *sync)
{
    shmemi_pe_set set = shmemi_pe_set_of_active_set(call, start, log_stride, size, sync);
    shmemi_pe_set_meet(&set, 0, 0);
}

void shmemi_active_set_barrier(const char *call, int start, int log_stride, int size, long *sync)
{
    shmemi_quiet_shared(call);
    shmemi_active_set_sync(call, start, log_stride, size, sync);
}

void shmemi_active_set_broadcast(const char *call, void *dest, const void *source, size_t nelems,
                                 size_t element, int root, int start, int log_stride, int size,
                                 long *sync)
{
    shmemi_pe_set set = shmemi_pe_set_of_active_set(call, start, log_stride, size, sync);
    shmemi_exchange described;
    bool moves = shmemi_describe_exchange(&set, SHMEMI_BROADCAST, dest, source, 1, 1, nelems,
                                          element, root, &described);
    /* Unlike a team's, it leaves the root's dest alone. */
    if (set.level.rank == root)
        described.args.block.dest = (char *)source;
    shmemi_exchange_symmetric(&set, moves ? &described : NULL);
}

void shmemi_active_set_fcollect(const char *call, void *dest, const void *source, size_t nelems,
                                size_t element, int start, int log_stride, int size, long *sync)
{
    shmemi_pe_set set = shmemi_pe_set_of_active_set(call, start, log_stride, size, sync);
    shmemi_exchange described;
    bool moves = shmemi_describe_exchange(&set, SHMEMI_FCOLLECT, dest, source, 1, 1, nelems,
                                          element, 0, &described);
    shmemi_exchange_symmetric(&set, moves ? &described : NULL);
}

void shmemi_active_set_alltoalls(const char *call, void *dest, const void *source, ptrdiff_t dst,
                                 ptrdiff_t sst, size_t nelems, size_t element, int start,
                                 int log_stride, int size, long *sync)
{
    shmemi_pe_set set = shmemi_pe_set_of_active_set(call, start, log_stride, size, sync);
    shmemi_exchange described;
    bool moves = shmemi_describe_exchange(&set, SHMEMI_ALLTOALL, dest, source, dst, sst, nelems,
                                          element, 0, &described);
    shmemi_exchange_symmetric(&set, moves ? &described : NULL);
}

void shmemi_active_set_collect(const char *call, void *dest, const void *source, size_t nelems,
                               size_t element, int start, int log_stride, int size, long *sync)
{
    shmemi_pe_set set = shmemi_pe_set_of_active_set(call, start, log_stride, size, sync);
    shmemi_alltoallv_args args = shmemi_describe_collect(&set, dest, source, nelems, element);
    if (nelems)
        shmemi_checked_segment(call, source, 1);
    const size_t announced = offsetof(shmemi_sent_block, dest_first);
    shmemi_sent_block own = {shmemi_location_of(source), nelems, 0, 0}, block;
    shmemi_pe_set_write_data(&set, &own, announced);
    shmemi_pe_set_meet(&set, element, 0);
    uint64_t total = 0;
    for (args.senders = 1; args.first_sender < size; args.first_sender++) {
        int pe = shmemi_member(&set.level.members, args.first_sender);
        shmemi_pe_set_read_data(&set, &block, announced, pe);
        if (shmemi_job_status())
            break;
        total = shmemi_place_blocks(&args, &block, NULL, total);
        if (total > args.capacity)
            shmemi_die(call, SHMEMI_TOO_SMALL_A_DEST, total, args.capacity);
        if (shmemi_sent_block_overlaps(&args, &block, 0, set.level.rank, own.source_at,
                                       nelems * element))
            shmemi_die(call, SHMEMI_OVERLAPPING_BUFFERS, (uintptr_t)dest);
        if (block.count)
            shmemi_get_nbi(call, SHMEMI_DEFAULT_CTX, args.dest + block.dest_first * element,
                           shmemi_address_at(block.source_at), block.count, element, pe);
    }
    shmemi_quiet(call, SHMEMI_DEFAULT_CTX);
    shmemi_pe_set_sync(&set);
    shmemi_pe_set_write_data(&set, &no_data, announced);
}

static bool all_are_mapped(const shmemi_level *level)
{
    for (int rank = 0; rank < level->members.size; rank++)
        if (!shmemi_mapped(SHMEMI_HOST_CONTROL, shmemi_own_control(),
                           shmemi_member(&level->members, rank)))
            return false;
    return true;
}

static bool goes_by_packets(const shmemi_level *level, size_t nbytes)
{
    int size = level->members.size;
    bool mapped = size <= SHMEMI_MAX_FLAT_PES && all_are_mapped(level);
    shmemi_tuning_key key = {SHMEMI_FROM_ACTIVE_SET,
                             mapped ? SHMEMI_TEAM_LINKED : SHMEMI_TEAM_NETWORKED, size,
                             SHMEMI_SYNC_DATA_BYTES, SHMEMI_ALGO_AUTO};
    return nbytes < shmemi_choice_for(SHMEMI_REDUCE, key).least_medium;
}

/* Every PE reads all others' elements from their pSync, as it cannot map buffers that are global
 * variables. */
static void reduce_through_sync(const shmemi_pe_set *set, const shmemi_reducer *reducer, void *dest,
                                const void *source, size_t count)
{
    size_t nbytes = count * reducer->item_size;
    sync_data accumulators, theirs;
    shmemi_pe_set_write_data(set, source, nbytes);
    shmemi_pe_set_sync(set);
    for (int rank = 0; rank < set->level.members.size; rank++) {
        shmemi_pe_set_read_data(set, rank == 0 ? &accumulators : &theirs, nbytes,
                                shmemi_member(&set->level.members, rank));
        if (rank > 0)
            reducer->combine(&accumulators, &theirs, count, reducer->context);
    }
    shmemi_pe_set_sync(set);
    shmemi_pe_set_write_data(set, &no_data, nbytes);
    memcpy(dest, &accumulators, nbytes);
}

void shmemi_active_set_reduce(const char *call, void *dest, const void *source, int nreduce,
                              int dtype, shmemi_operator op, int start, int log_stride, int size,
                              void *work, long *sync)
{
    (void)work;
    shmemi_pe_set set = shmemi_pe_set_of_active_set(call, start, log_stride, size, sync);
    shmemi_reducer reducer = shmemi_standard_reducer((shmemi_operation){dtype, .op = op});
    if (nreduce < 0)
        shmemi_die(call, "the element count is %d; pass one from 0", nreduce);
    if (nreduce == 0) {
        shmemi_pe_set_meet(&set, 0, 0);
        return;
    }
    size_t nbytes = shmemi_check_reduction(
        &set,
        &(shmemi_reduce_args){
            .dest = dest, .source = source, .count = nreduce, .kept.count = nreduce},
        reducer.item_size);
    shmemi_checked_segment(call, dest, nbytes);
    shmemi_checked_segment(call, source, nbytes);
    set.signature = shmemi_signature_with(
        call, nreduce, 0,
        shmemi_mix(shmemi_mix(0, shmemi_location_of(source)), shmemi_location_of(dest)));
    bool on_host =
        !shmemi_holds(SHMEMI_DEVICE_HEAP, dest, 1) && !shmemi_holds(SHMEMI_DEVICE_HEAP, source, 1);
    if (on_host && goes_by_packets(&set.level, nbytes)) {
        reduce_through_sync(&set, &reducer, dest, source, nreduce);
        return;
    }
    shmemi_range slice = shmemi_slice(nreduce, 128, set.level.rank, size);
    size_t at = slice.first * reducer.item_size;
    shmemi_pe_set_sync(&set);
    shmemi_reduce_flat(&set, &reducer, SHMEMI_TO_ALL, 0, (char *)dest + at,
                       (const char *)source + at, slice.count);
    shmemi_pe_set_sync(&set);
}
