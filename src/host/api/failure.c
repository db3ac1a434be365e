#include "common/revocation.h"
#include "host/job/check.h"

int shmemx_job_status(void)
{
    return shmemi_guarded_job_status();
}

int shmemx_job_lost_pes(int *pes, int room)
{
    if (room < 0 || (room > 0 && !pes))
        shmemi_die(__func__, "the list is %p with room for %d; pass one, or NULL and 0",
                   (void *)pes, room);
    return shmemi_list_lost(pes, room);
}

void shmemx_job_revoke(void)
{
    if (!shmemi_request_revocation() && !shmemi_state.settings.survives && shmemi_state.job.n_pes)
        shmemi_die(__func__, "this ends the job; with SHMEM_ON_FAILURE=return its PEs would go on");
}
