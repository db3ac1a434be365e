/* The two kinds of party. An active set syncs by dissemination on the user's pSync. */
#include "host/barrier.h"
#include "host/collective.h"
#include "host/cores.h"
#include "host/misuse.h"

bool shmemi_party_of_team(const char *call, shmem_team_t handle, shmemi_party *party)
{
    shmemi_team *team = shmemi_team_of(call, handle);
    if (team)
        *party = (shmemi_party){call, {shmemi_members_of(team), team->my_pe}, team, NULL};
    return team;
}

shmemi_party shmemi_party_of_active_set(const char *call, int start, int log_stride, int size,
                                        long *sync)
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
    return (shmemi_party){
        call, {{start, (int)stride, size, NULL}, (int)(distance / stride)}, NULL, sync};
}

/* Counting lets a peer's next call arrive early, and leaves pSync as it was. */
static void sync_active_set(const shmemi_party *party)
{
    const shmemi_level *set = &party->level;
    const long none = SHMEM_SYNC_VALUE, minus_one = -1;
    for (int round = 0; round < shmemi_round_count(set->members.size); round++) {
        long before, *word = &party->sync[round];
        shmemi_atomic(
            party->call, SHMEMI_DEFAULT_CTX, SHMEMI_ATOMIC_INC, word, NULL, sizeof *word,
            shmemi_member(&set->members, shmemi_round_target(set->rank, set->members.size, round)));
        shmemi_watch_one(party->call, true, -(int)sizeof *word, word, SHMEM_CMP_GT, &none);
        shmemi_fetch(party->call, SHMEMI_DEFAULT_CTX, SHMEMI_ATOMIC_ADD, word, &minus_one, NULL,
                     sizeof *word, shmemi_state.job.my_pe, &before);
    }
}

void shmemi_party_sync(const shmemi_party *party, uint64_t size, uint64_t detail)
{
    if (!party->team) {
        sync_active_set(party);
        return;
    }
    shmemi_purpose purpose = shmemi_purpose_of(party->call, size, detail);
    shmemi_team_least(party->team, &purpose, 0);
}

void shmemi_check_root(const shmemi_party *party, int root)
{
    if ((unsigned)root >= (unsigned)party->level.members.size)
        shmemi_misuse_team_pe(party->call, root, party->level.members.size);
}
