/* The two kinds of PE set. An active set syncs by dissemination on the user's pSync. */
#include "host/coll/pe_set.h"

#include "common/revocation.h"
#include "host/job/check.h"
#include "host/node/modex.h"
#include "host/progress/progress.h"
#include "host/rma/atomic.h"
#include "host/rma/control_rma.h"
#include "host/rma/rma.h"
#include "host/team/barrier.h"
#include "host/team/matching.h"

#include <limits.h>

bool shmemi_pe_set_of_team(const char *call, shmem_team_t handle, shmemi_pe_set *set)
{
    shmemi_team *team = shmemi_team_of(call, handle);
    if (team)
        *set = (shmemi_pe_set){call, {shmemi_members_of(team), team->my_pe}, .team = team};
    return team && !shmemi_job_status();
}

static uint64_t *words_for(const char *call, long *sync, const shmemi_level *level)
{
    uint64_t offset = shmemi_offset_in(SHMEMI_STATICS, sync);
    if (shmemi_checked_word(call, sync, sizeof *sync, 1) != SHMEMI_STATICS ||
        !shmemi_fits(offset, SHMEMI_SYNC_BYTES, SHMEMI_MOST_SHADOWED_BYTES))
        return (uint64_t *)sync;
    int next = shmemi_rank_at(level->rank, level->members.size, 1);
    shmemi_check_same_program(call, shmemi_member(&level->members, next));
    return (uint64_t *)(shmemi_own_shadow() + offset / sizeof *sync * sizeof *sync);
}

shmemi_pe_set shmemi_pe_set_of_active_set(const char *call, int start, int log_stride, int size,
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
    shmemi_level level = {{start, (int)stride, size, NULL}, (int)(distance / stride)};
    return (shmemi_pe_set){call, level, .sync = words_for(call, sync, &level)};
}

static bool is_shadow(const shmemi_pe_set *set)
{
    return shmemi_holds(SHMEMI_HOST_CONTROL, set->sync, 1);
}

static void add(const shmemi_pe_set *set, uint64_t *word, uint64_t value, int pe, uint64_t *old)
{
    if (is_shadow(set))
        shmemi_control_add(set->call, word, value, pe, old);
    else if (old)
        shmemi_fetch(set->call, SHMEMI_DEFAULT_CTX, SHMEMI_ATOMIC_ADD, word, &value, NULL,
                     sizeof value, pe, old);
    else
        shmemi_atomic(set->call, SHMEMI_DEFAULT_CTX, SHMEMI_ATOMIC_ADD, word, &value, sizeof value,
                      pe);
}

static uint64_t load(const shmemi_pe_set *set, const uint64_t *word)
{
    return shmemi_holds(SHMEMI_DEVICE_HEAP, word, 1) ? shmemi_signal_fetch(set->call, word)
                                                     : shmemi_load_acquire(word);
}

/* Each PE adds a token, which is the digest above a count of 1, and its target takes that away. So
 * a peer's next call can arrive early, and pSync is left as it was. A peer that has got so far has
 * seen that all agree. */
static void sync_active_set(const shmemi_pe_set *set)
{
    const shmemi_level *level = &set->level;
    uint64_t token = set->signature.digest << CHAR_BIT | 1, seen;
    shmemi_begin_exchange(NULL, &set->signature);
    for (int round = 0; round < shmemi_round_count(level->members.size); round++) {
        uint64_t *word = &set->sync[round];
        int size = level->members.size;
        int to = shmemi_member(&level->members, shmemi_round_target(level->rank, size, round));
        int from = shmemi_member(&level->members, shmemi_round_source(level->rank, size, round));
        add(set, word, token, to, NULL);
        if (shmemi_channel_unsettled(SHMEMI_DEFAULT_CTX->channel))
            shmemi_progress_drive(NULL);

        shmemi_member_wait wait = shmemi_wait_for_member(
            set->call, NULL, from, shmemi_mapped(SHMEMI_HOST_CONTROL, word, from));
        while ((seen = load(set, word)) == SHMEM_SYNC_VALUE && shmemi_member_wait_turn(&wait))
            continue;
        shmemi_member_wait_end(&wait);
        if (seen == SHMEM_SYNC_VALUE)
            return;
        if (seen != token && (uint8_t)seen != 2)
            shmemi_report_mismatch(NULL, from);
        add(set, word, -token, shmemi_state.job.my_pe, &seen);
    }
}

void shmemi_pe_set_sync(const shmemi_pe_set *set)
{
    if (set->team)
        shmemi_team_min(set->team, &set->signature, 0);
    else
        sync_active_set(set);
}

void shmemi_pe_set_meet(shmemi_pe_set *set, uint64_t size, uint64_t detail)
{
    set->signature = shmemi_signature_of(set->call, size, detail);
    shmemi_pe_set_sync(set);
}

void shmemi_pe_set_read_data(const shmemi_pe_set *set, void *dest, size_t nbytes, int pe)
{
    const uint64_t *data = set->sync + SHMEMI_SYNC_DATA;
    if (is_shadow(set))
        shmemi_control_get(set->call, dest, data, nbytes, pe);
    else
        shmemi_get(set->call, SHMEMI_DEFAULT_CTX, dest, data, nbytes, 1, pe);
}

void shmemi_pe_set_write_data(const shmemi_pe_set *set, const void *source, size_t nbytes)
{
    uint64_t *data = set->sync + SHMEMI_SYNC_DATA;
    if (is_shadow(set))
        memcpy(data, source, nbytes);
    else
        shmemi_put(set->call, SHMEMI_DEFAULT_CTX, data, source, nbytes, 1, shmemi_state.job.my_pe);
}

void shmemi_check_root(const shmemi_pe_set *set, int root)
{
    if ((unsigned)root >= (unsigned)set->level.members.size)
        shmemi_misuse_team_pe(set->call, root, set->level.members.size);
}
