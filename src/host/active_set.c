/* The deprecated barrier and sync over an active set, by dissemination on the user's pSync. */
#include "host/cores.h"
#include "host/misuse.h"

#include <shmem/detail/schedule.h>

void shmemi_active_set_sync(const char *call, int start, int log_stride, int size, long *sync)
{
    const shmemi_job *job = &shmemi_state.job;
    shmemi_check_initialized(call);
    int64_t stride = log_stride >= 0 && log_stride < 31 ? 1 << log_stride : 0;
    int64_t distance = (int64_t)job->my_pe - start;
    if (stride == 0 || start < 0 || size < 1 || start + (size - 1) * stride >= job->n_pes ||
        distance < 0 || distance % stride != 0 || distance / stride >= size)
        shmemi_die(call,
                   "the active set with start %d, log stride %d and size %d must lie within the "
                   "job's %d PEs and include the caller",
                   start, log_stride, size, job->n_pes);

    /* Counting lets a peer's next call arrive early, and leaves pSync as it was. */
    const long none = SHMEM_SYNC_VALUE, minus_one = -1;
    for (int round = 0; round < shmemi_round_count(size); round++) {
        long before;
        int target = shmemi_round_target((int)(distance / stride), size, round);
        shmemi_atomic(call, SHMEMI_DEFAULT_CTX, SHMEMI_ATOMIC_INC, &sync[round], NULL, sizeof *sync,
                      (int)(start + target * stride));
        shmemi_watch_one(call, true, -(int)sizeof *sync, &sync[round], SHMEM_CMP_GT, &none);
        shmemi_fetch(call, SHMEMI_DEFAULT_CTX, SHMEMI_ATOMIC_ADD, &sync[round], &minus_one, NULL,
                     sizeof *sync, job->my_pe, &before);
    }
}

void shmemi_active_set_barrier(const char *call, int start, int log_stride, int size, long *sync)
{
    shmemi_quiet(call, SHMEMI_DEFAULT_CTX);
    shmemi_active_set_sync(call, start, log_stride, size, sync);
}
