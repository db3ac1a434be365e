/* The deprecated collectives over an active set. They have no area, so they only get and put. */
#include "host/collective.h"
#include "host/cores.h"
#include "host/misuse.h"

/* Beyond the words of the sync. */
#define COUNT_WORD (SHMEM_COLLECT_SYNC_SIZE - 1)

void shmemi_active_set_sync(const char *call, int start, int log_stride, int size, long *sync)
{
    shmemi_party party = shmemi_party_of_active_set(call, start, log_stride, size, sync);
    shmemi_party_sync(&party, 0, 0);
}

void shmemi_active_set_barrier(const char *call, int start, int log_stride, int size, long *sync)
{
    shmemi_quiet(call, SHMEMI_DEFAULT_CTX);
    shmemi_active_set_sync(call, start, log_stride, size, sync);
}

void shmemi_active_set_broadcast(const char *call, void *dest, const void *source, size_t nelems,
                                 size_t element, int root, int start, int log_stride, int size,
                                 long *sync)
{
    shmemi_party party = shmemi_party_of_active_set(call, start, log_stride, size, sync);
    shmemi_even_job job;
    if (!shmemi_describe_even(&party, SHMEMI_BROADCAST, dest, source, 1, 1, nelems, element, root,
                              &job))
        return;
    /* Unlike a team's, it leaves the root's dest alone. */
    job.senders = party.level.rank != root;
    shmemi_exchange_evenly(&party, &job);
}

void shmemi_active_set_fcollect(const char *call, void *dest, const void *source, size_t nelems,
                                size_t element, int start, int log_stride, int size, long *sync)
{
    shmemi_party party = shmemi_party_of_active_set(call, start, log_stride, size, sync);
    shmemi_even_job job;
    if (shmemi_describe_even(&party, SHMEMI_FCOLLECT, dest, source, 1, 1, nelems, element, 0, &job))
        shmemi_exchange_evenly(&party, &job);
}

void shmemi_active_set_alltoalls(const char *call, void *dest, const void *source, ptrdiff_t dst,
                                 ptrdiff_t sst, size_t nelems, size_t element, int start,
                                 int log_stride, int size, long *sync)
{
    shmemi_party party = shmemi_party_of_active_set(call, start, log_stride, size, sync);
    shmemi_even_job job;
    if (shmemi_describe_even(&party, SHMEMI_ALLTOALL, dest, source, dst, sst, nelems, element, 0,
                             &job))
        shmemi_exchange_evenly(&party, &job);
}

void shmemi_active_set_collect(const char *call, void *dest, const void *source, size_t nelems,
                               size_t element, int start, int log_stride, int size, long *sync)
{
    shmemi_party party = shmemi_party_of_active_set(call, start, log_stride, size, sync);
    shmemi_ctx *ctx = SHMEMI_DEFAULT_CTX;
    int me = shmemi_state.job.my_pe;
    shmemi_p(call, ctx, &sync[COUNT_WORD], &nelems, sizeof nelems, me);
    shmemi_party_sync(&party, 0, 0);
    char *next = dest;
    for (int rank = 0; rank < size; rank++) {
        size_t count;
        int pe = shmemi_member(&party.level.members, rank);
        shmemi_g(call, ctx, &sync[COUNT_WORD], sizeof count, pe, &count);
        shmemi_get_nbi(call, ctx, next, source, count, element, pe);
        if (count)
            next += count * element;
    }
    shmemi_quiet(call, ctx);
    shmemi_party_sync(&party, 0, 0);
    shmemi_p(call, ctx, &sync[COUNT_WORD], &(long){SHMEM_SYNC_VALUE}, sizeof(long), me);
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
    if (nreduce == 0)
        return;
    shmemi_check_reduction(&party, dest, source, nreduce, reducer.item_size, SHMEMI_TO_ALL);
    shmemi_range slice = shmemi_slice(nreduce, 128, party.level.rank, size);
    size_t at = slice.first * reducer.item_size;
    shmemi_party_sync(&party, 0, 0);
    shmemi_reduce_slice(&party, &reducer, SHMEMI_TO_ALL, (char *)dest + at,
                        (const char *)source + at, slice.count);
    shmemi_party_sync(&party, 0, 0);
}
