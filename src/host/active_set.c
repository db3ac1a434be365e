/* The deprecated collectives over an active set. They have no area, so they only get and put. */
#include "host/collective.h"
#include "host/cores.h"
#include "host/misuse.h"
#include "host/order.h"

typedef struct SHMEMI_ALIGNED(16) {
    char bytes[SHMEMI_SYNC_DATA_BYTES];
} sync_data;

static const sync_data no_data;

void shmemi_active_set_sync(const char *call, int start, int log_stride, int size, long *sync)
{
    shmemi_party party = shmemi_party_of_active_set(call, start, log_stride, size, sync);
    shmemi_party_meet(&party, 0, 0);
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
    shmemi_party party = shmemi_party_of_active_set(call, start, log_stride, size, sync);
    shmemi_even_job job;
    bool moves = shmemi_describe_even(&party, SHMEMI_BROADCAST, dest, source, 1, 1, nelems, element,
                                      root, &job);
    /* Unlike a team's, it leaves the root's dest alone. */
    job.senders = party.level.rank != root;
    shmemi_exchange_evenly(&party, moves ? &job : NULL);
}

void shmemi_active_set_fcollect(const char *call, void *dest, const void *source, size_t nelems,
                                size_t element, int start, int log_stride, int size, long *sync)
{
    shmemi_party party = shmemi_party_of_active_set(call, start, log_stride, size, sync);
    shmemi_even_job job;
    bool moves =
        shmemi_describe_even(&party, SHMEMI_FCOLLECT, dest, source, 1, 1, nelems, element, 0, &job);
    shmemi_exchange_evenly(&party, moves ? &job : NULL);
}

void shmemi_active_set_alltoalls(const char *call, void *dest, const void *source, ptrdiff_t dst,
                                 ptrdiff_t sst, size_t nelems, size_t element, int start,
                                 int log_stride, int size, long *sync)
{
    shmemi_party party = shmemi_party_of_active_set(call, start, log_stride, size, sync);
    shmemi_even_job job;
    bool moves = shmemi_describe_even(&party, SHMEMI_ALLTOALL, dest, source, dst, sst, nelems,
                                      element, 0, &job);
    shmemi_exchange_evenly(&party, moves ? &job : NULL);
}

void shmemi_active_set_collect(const char *call, void *dest, const void *source, size_t nelems,
                               size_t element, int start, int log_stride, int size, long *sync)
{
    shmemi_party party = shmemi_party_of_active_set(call, start, log_stride, size, sync);
    shmemi_uneven_job job = shmemi_describe_collect(&party, dest, source, nelems, element);
    const size_t announced = offsetof(shmemi_run, dest_first);
    shmemi_run own = {shmemi_location_of(source), nelems, 0}, run;
    shmemi_party_set_data(&party, &own, announced);
    shmemi_party_meet(&party, element, 0);
    uint64_t total = 0;
    for (job.senders = 1; job.first_sender < size; job.first_sender++) {
        int pe = shmemi_member(&party.level.members, job.first_sender);
        shmemi_party_get_data(&party, &run, announced, pe);
        total = shmemi_place_runs(&job, &run, NULL, total);
        if (total > job.capacity)
            shmemi_die(call, SHMEMI_TOO_SMALL_A_DEST, total, job.capacity);
        if (shmemi_run_overlaps(&job, &run, 0, party.level.rank, own.source_at, nelems * element))
            shmemi_die(call, SHMEMI_OVERLAPPING_BUFFERS, (uintptr_t)dest);
        if (run.count)
            shmemi_get_nbi(call, SHMEMI_DEFAULT_CTX, job.dest + run.dest_first * element,
                           shmemi_address_at(run.source_at), run.count, element, pe);
    }
    shmemi_quiet(call, SHMEMI_DEFAULT_CTX);
    shmemi_party_sync(&party);
    shmemi_party_set_data(&party, &no_data, announced);
}

static bool all_are_mapped(const shmemi_level *set)
{
    for (int rank = 0; rank < set->members.size; rank++)
        if (!shmemi_mapped(SHMEMI_HOST_CONTROL, shmemi_own_control(),
                           shmemi_member(&set->members, rank)))
            return false;
    return true;
}

/* Every PE reads all others' elements from their pSync, as it cannot map buffers that are global
 * variables. */
static void reduce_through_sync(const shmemi_party *party, const shmemi_reducer *reducer,
                                void *dest, const void *source, size_t count)
{
    size_t nbytes = count * reducer->item_size;
    sync_data sums, theirs;
    shmemi_party_set_data(party, source, nbytes);
    shmemi_party_sync(party);
    for (int rank = 0; rank < party->level.members.size; rank++) {
        shmemi_party_get_data(party, rank == 0 ? &sums : &theirs, nbytes,
                              shmemi_member(&party->level.members, rank));
        if (rank > 0)
            reducer->combine(&sums, &theirs, count, reducer->context);
    }
    shmemi_party_sync(party);
    shmemi_party_set_data(party, &no_data, nbytes);
    memcpy(dest, &sums, nbytes);
}

void shmemi_active_set_reduce(const char *call, void *dest, const void *source, int nreduce,
                              int kind, shmemi_operator op, int start, int log_stride, int size,
                              void *work, long *sync)
{
    (void)work;
    shmemi_party party = shmemi_party_of_active_set(call, start, log_stride, size, sync);
    shmemi_reducer reducer = shmemi_standard_reducer(kind, op);
    if (nreduce < 0)
        shmemi_die(call, "the element count is %d; pass one from 0", nreduce);
    if (nreduce == 0) {
        shmemi_party_meet(&party, 0, 0);
        return;
    }
    shmemi_check_reduction(&party, dest, source, nreduce, reducer.item_size, SHMEMI_TO_ALL);
    party.purpose = shmemi_purpose_with(call, nreduce, 0,
                                        shmemi_reduction_buffers(dest, source, SHMEMI_TO_ALL));
    if (nreduce * reducer.item_size <= SHMEMI_SYNC_DATA_BYTES && size <= SHMEMI_MAX_FLAT_PES &&
        !shmemi_holds(SHMEMI_DEVICE_HEAP, dest, 1) &&
        !shmemi_holds(SHMEMI_DEVICE_HEAP, source, 1) && all_are_mapped(&party.level)) {
        reduce_through_sync(&party, &reducer, dest, source, nreduce);
        return;
    }
    shmemi_range slice = shmemi_slice(nreduce, 128, party.level.rank, size);
    size_t at = slice.first * reducer.item_size;
    shmemi_party_sync(&party);
    shmemi_reduce_slice(&party, &reducer, SHMEMI_TO_ALL, (char *)dest + at,
                        (const char *)source + at, slice.count);
    shmemi_party_sync(&party);
}
