/* Host barriers and syncs. Each one checks that all its PEs are in the same call. */
#ifndef SHMEMI_TEAM_BARRIER_H
#define SHMEMI_TEAM_BARRIER_H

#include "common/revocation.h"
#include "host/job/control.h"
#include "host/progress/wait.h"

/* What a collective returns: 0, or in a job that has failed -1, once the network is done with this
 * PE's memory. */
static inline int shmemi_collective_ends(const char *call)
{
    return SHMEMI_UNLIKELY(shmemi_job_status()) ? shmemi_await_abandonment(call) : 0;
}

/* A sync of the team. Returns the least of its PEs' values or, if the job has failed, the own. */
uint64_t shmemi_team_min(shmemi_team *team, const shmemi_call_signature *signature, uint64_t value);

/* The same. `offer` becomes one with no source unless all have made the same. */
uint64_t shmemi_team_min_with(shmemi_team *team, const shmemi_call_signature *signature,
                              uint64_t value, shmemi_offer *offer);

/* A sync of all PEs. Returns whether every PE consents. */
bool shmemi_agree(const shmemi_call_signature *signature, bool consent);

/* A quiet on the default and the shared contexts, then a sync. */
void shmemi_barrier(const shmemi_call_signature *signature);

/* Readies the team's control words for the next team in its slot. */
void shmemi_barrier_forget(const shmemi_team *team);
int shmemi_team_sync(const char *call, shmem_team_t handle);
void shmemi_barrier_all(const char *call);
void shmemi_sync_all(const char *call);
int shmemi_team_barrier(const char *call, shmem_team_t handle);

#endif
