#include "host/watch/failure.h"

#include "common/deadline.h"
#include "common/revocation.h"
#include "host/node/modex.h"
#include "host/node/peers.h"

#include <shmem/detail/schedule.h>

/* For the notices to get there before the links break, for which peers would blame this PE. */
#define LINGER_NS (500 * SHMEMI_MS)

void shmemi_take_notice(const shmemi_notice *notice)
{
    for (int i = 0; i < notice->lost_count && i < (int)SHMEMI_COUNT_OF(notice->lost); i++)
        shmemi_note_lost(notice->lost[i]);
    shmemi_revoke(notice->status);
}

/* Each PE looks as far as the next one that runs, so all are looked at. */
static bool sees_death(void)
{
    const shmemi_job *job = &shmemi_state.job;
    for (int step = 1; step < job->node_size; step++) {
        shmemi_liveness next = shmemi_liveness_on_node((job->node_pe + step) % job->node_size);
        if (next == SHMEMI_DEAD || next == SHMEMI_RUNNING)
            return next == SHMEMI_DEAD;
    }
    return false;
}

/* PEs that have finalized look dead too, so it counts only before the end and before a failure. */
void shmemi_look_for_deaths(void)
{
    const shmemi_job *job = &shmemi_state.job;
    if (!sees_death() || shmemi_expects_departures() || shmemi_job_status())
        return;
    for (int i = 0; i < job->node_size; i++)
        if (shmemi_liveness_on_node(i) == SHMEMI_DEAD)
            shmemi_note_lost(job->node_pes[i]);
    shmemi_revoke(SHMEMX_JOB_LOST_PE);
}

/* Only a barrier's partners hear from us, and they pass it on. */
static void send_notices(void)
{
    const shmemi_job *job = &shmemi_state.job;
    shmemi_notice notice = {SHMEMI_NOTICE, .status = shmemi_job_status()};
    notice.lost_count = shmemi_list_lost(notice.lost, SHMEMI_COUNT_OF(notice.lost));
    for (int round = 0; round < shmemi_round_count(job->n_pes); round++) {
        int pe = shmemi_round_target(job->my_pe, job->n_pes, round);
        if (!shmemi_mapped(SHMEMI_HOST_CONTROL, shmemi_own_control(), pe) && !shmemi_is_lost(pe))
            shmemi_transport_send_note(pe, &notice, sizeof notice);
    }
    for (uint64_t end = shmemi_awake_ns() + LINGER_NS; shmemi_awake_ns() < end;) {
        shmemi_transport_push_notes();
        shmemi_sleep_awake(SHMEMI_MS);
    }
}

void shmemi_abandon_job(void)
{
    if (!shmemi_is_abandoned()) {
        if (shmemi_peers.size < shmemi_state.job.n_pes)
            send_notices();
        shmemi_transport_cut();
        shmemi_abandon();
    }
    const shmemi_gpu *gpu = shmemi_state.gpu;
    if (!gpu)
        return;
    gpu->abandon_proxy();
    shmemi_store_release(&gpu->mailbox->is_abandoned, 1);
}
