#include "host/barrier.h"

#include "host/cores.h"
#include "host/misuse.h"
#include "host/progress.h"
#include "host/wait.h"

#include <shmem/detail/schedule.h>

void shmemi_barrier_forget(const shmemi_team *team)
{
    for (int round = 0; round < shmemi_round_count(team->size); round++)
        for (int parity = 0; parity < 2; parity++)
            shmemi_store_relaxed(&shmemi_own_control()->arrivals[team->slot][round][parity].epoch,
                                 0);
}

shmemi_purpose shmemi_purpose_of(const char *call, uint64_t size, uint64_t detail)
{
    shmemi_purpose purpose = {.size = size, .detail = detail};
    memcpy(purpose.call, call, strnlen(call, sizeof purpose.call - 1));
    return purpose;
}

static _Noreturn void report_mismatch(const shmemi_purpose *mine, shmemi_purpose theirs, int pe)
{
    const char *remedy = "all PEs must make the same collective calls, in the same order and with "
                         "the same arguments";
    theirs.call[sizeof theirs.call - 1] = '\0';
    if (strcmp(mine->call, theirs.call) != 0)
        shmemi_die(mine->call, "PE %d is in %s instead; %s", pe, theirs.call, remedy);
    if (mine->size != theirs.size)
        shmemi_die(mine->call, "the size is %lu here and %lu on PE %d; %s", mine->size, theirs.size,
                   pe, remedy);
    shmemi_die(mine->call,
               "the block, alignment, hints, root or stride are %#lx here and %#lx on PE %d; %s",
               mine->detail, theirs.detail, pe, remedy);
}

static void announce(shmemi_arrival *place, const shmemi_arrival *arrival, int pe)
{
    shmemi_arrival *mapped = (shmemi_arrival *)shmemi_mapped(SHMEMI_HOST_CONTROL, place, pe);
    if (mapped) {
        memcpy(mapped, arrival, offsetof(shmemi_arrival, epoch));
        /* Release: pairs with the acquire in shmemi_team_least(). */
        shmemi_store_release(&mapped->epoch, arrival->epoch);
        return;
    }
    const char *call = arrival->purpose.call;
    shmemi_control_send(call, place, arrival, offsetof(shmemi_arrival, epoch), pe);
    shmemi_control_send(call, &place->epoch, &arrival->epoch, sizeof arrival->epoch, pe);
    shmemi_progress_drive(NULL);
}

uint64_t shmemi_team_least(shmemi_team *team, const shmemi_purpose *purpose, uint64_t value)
{
    shmemi_arrival mine = {*purpose, value, ++team->epochs};
    int rounds = shmemi_round_count(team->size);
    for (int round = 0; round < rounds; round++) {
        shmemi_arrival *place = &shmemi_own_control()->arrivals[team->slot][round][mine.epoch % 2];
        int source = shmemi_world_pe(team, shmemi_round_source(team->my_pe, team->size, round));
        announce(place, &mine,
                 shmemi_world_pe(team, shmemi_round_target(team->my_pe, team->size, round)));

        shmemi_wait wait = {purpose->call, SHMEMI_AWAITING_ARRIVAL, .pe = source,
                            .by_store = shmemi_mapped(SHMEMI_HOST_CONTROL, place, source)};
        while (shmemi_load_acquire(&place->epoch) != mine.epoch)
            shmemi_wait_turn(&wait);
        if (memcmp(&place->purpose, purpose, sizeof *purpose) != 0)
            report_mismatch(purpose, place->purpose, source);
        mine.least = shmemi_min(mine.least, place->least);
    }
    return mine.least;
}

bool shmemi_agree(const shmemi_purpose *purpose, bool consent)
{
    return shmemi_team_least(shmemi_world(), purpose, consent);
}

void shmemi_barrier(const shmemi_purpose *purpose)
{
    shmemi_quiet(purpose->call, SHMEMI_DEFAULT_CTX);
    shmemi_agree(purpose, true);
}

void shmemi_barrier_all(const char *call)
{
    shmemi_purpose purpose = shmemi_purpose_of(call, 0, 0);
    shmemi_barrier(&purpose);
}

void shmemi_sync_all(const char *call)
{
    shmemi_check_initialized(call);
    shmemi_purpose purpose = shmemi_purpose_of(call, 0, 0);
    shmemi_agree(&purpose, true);
}

int shmemi_team_sync(const char *call, shmem_team_t handle)
{
    shmemi_team *team = shmemi_team_of(call, handle);
    if (!team)
        return -1;
    /* For the world these are one call under two names. */
    shmemi_purpose purpose =
        shmemi_purpose_of(team == shmemi_world() ? "shmem_sync_all" : call, 0, 0);
    shmemi_team_least(team, &purpose, 0);
    return 0;
}

int shmemi_team_barrier(const char *call, shmem_team_t handle)
{
    shmemi_team *team = shmemi_team_of(call, handle);
    if (!team)
        return -1;
    shmemi_quiet(call, SHMEMI_DEFAULT_CTX);
    return shmemi_team_sync(call, handle);
}
