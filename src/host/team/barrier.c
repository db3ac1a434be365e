#include "host/team/barrier.h"

#include "common/revocation.h"
#include "host/job/check.h"
#include "host/progress/progress.h"
#include "host/progress/wait.h"
#include "host/rma/control_rma.h"
#include "host/rma/order.h"
#include "host/team/matching.h"

#include <shmem/detail/schedule.h>

void shmemi_barrier_forget(const shmemi_team *team)
{
    for (int round = 0; round < shmemi_round_count(team->size); round++)
        for (int parity = 0; parity < 2; parity++)
            shmemi_store_relaxed(&shmemi_own_control()->arrivals[team->slot][round][parity].epoch,
                                 0);
    shmemi_store_relaxed(&shmemi_own_control()->records[team->slot].number, 0);
}

/* Where one round's arrivals go, and the epochs that they have. */
typedef struct {
    shmemi_arrival *there, *here;
    uint64_t sent, awaited;
} round_places;

static round_places places_for(const shmemi_team *team, int round, int source, int target)
{
    shmemi_control *own = shmemi_own_control();
    if (team->slot != SHMEMI_FORMING) {
        shmemi_arrival *place = &own->arrivals[team->slot][round][team->epochs % 2];
        return (round_places){place, place, team->epochs, team->epochs};
    }
    uint64_t sent = ++own->acquaintances[target].sent,
             awaited = ++own->acquaintances[source].received;
    return (round_places){&own->acquaintances[shmemi_state.job.my_pe].arrivals[sent % 2],
                          &own->acquaintances[source].arrivals[awaited % 2], sent, awaited};
}

uint64_t shmemi_team_min_with(shmemi_team *team, const shmemi_call_signature *signature,
                              uint64_t value, shmemi_offer *offer)
{
    shmemi_arrival mine = {signature->digest, value, *offer, 0};
    const shmemi_team *recorded = team->slot == SHMEMI_FORMING ? NULL : team;
    team->epochs++;
    shmemi_begin_exchange(recorded, signature);
    int rounds = shmemi_round_count(team->size);
    for (int round = 0; round < rounds; round++) {
        int source = shmemi_world_pe(team, shmemi_round_source(team->my_pe, team->size, round));
        int target = shmemi_world_pe(team, shmemi_round_target(team->my_pe, team->size, round));
        round_places places = places_for(team, round, source, target);
        const shmemi_arrival *theirs = places.here;
        if (shmemi_control_put(signature->call, places.there, &mine,
                               offsetof(shmemi_arrival, epoch), &places.there->epoch, places.sent,
                               target))
            shmemi_progress_drive(NULL);

        shmemi_member_wait wait = shmemi_wait_for_member(
            signature->call, recorded, source, shmemi_mapped(SHMEMI_HOST_CONTROL, theirs, source));
        while (shmemi_load_acquire(&theirs->epoch) != places.awaited &&
               shmemi_member_wait_turn(&wait))
            continue;
        shmemi_member_wait_end(&wait);
        if (theirs->digest != mine.digest)
            shmemi_report_mismatch(recorded, source);
        mine.least = shmemi_min(mine.least, theirs->least);
        mine.common = shmemi_common_offer(mine.common, theirs->common);
    }
    if (shmemi_collective_ends(signature->call))
        return value;
    *offer = mine.common;
    return mine.least;
}

uint64_t shmemi_team_min(shmemi_team *team, const shmemi_call_signature *signature, uint64_t value)
{
    return shmemi_team_min_with(team, signature, value, &(shmemi_offer){0});
}

bool shmemi_agree(const shmemi_call_signature *signature, bool consent)
{
    return shmemi_team_min(shmemi_world(), signature, consent);
}

void shmemi_barrier(const shmemi_call_signature *signature)
{
    shmemi_quiet_shared(signature->call);
    shmemi_agree(signature, true);
}

void shmemi_barrier_all(const char *call)
{
    shmemi_call_signature signature = shmemi_signature_of(call, 0, 0);
    shmemi_barrier(&signature);
}

void shmemi_sync_all(const char *call)
{
    shmemi_check_initialized(call);
    shmemi_call_signature signature = shmemi_signature_of(call, 0, 0);
    shmemi_agree(&signature, true);
}

int shmemi_team_sync(const char *call, shmem_team_t handle)
{
    shmemi_team *team = shmemi_team_of(call, handle);
    if (!team)
        return -1;
    /* For the world these are one call under two names. */
    shmemi_call_signature signature =
        shmemi_signature_of(team == shmemi_world() ? "shmem_sync_all" : call, 0, 0);
    shmemi_team_min(team, &signature, 0);
    return shmemi_collective_ends(call);
}

int shmemi_team_barrier(const char *call, shmem_team_t handle)
{
    shmemi_team *team = shmemi_team_of(call, handle);
    if (!team)
        return -1;
    shmemi_quiet_shared(call);
    return shmemi_team_sync(call, handle);
}
