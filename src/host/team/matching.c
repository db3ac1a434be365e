#include "host/team/matching.h"

#include "common/digest.h"
#include "common/revocation.h"
#include "host/job/threads.h"
#include "host/progress/exit.h"
#include "host/progress/wait.h"
#include "host/rma/control_rma.h"
#include "host/rma/order.h"

#define REMEDY                                                                          \
    "all PEs must make the same collective calls, in the same order and with the same " \
    "arguments"
#define FIRST_LOOK_NS (250 * SHMEMI_MS)
#define LONGEST_PAUSE_NS (2 * SHMEMI_SECOND)
#define THREADS_PATIENCE_NS (5 * SHMEMI_SECOND)
#define MOST_HOPS 64
/* shmemi_control.finalizing has a count in this many bits, and above it the sum of the PEs. */
#define COUNT_BITS 24

static uint64_t digest_of(const shmemi_call_signature *signature)
{
    return shmemi_digest(0, signature, offsetof(shmemi_call_signature, digest));
}

shmemi_call_signature shmemi_signature_with(const char *call, uint64_t size, uint64_t detail,
                                            uint64_t buffers)
{
    shmemi_call_signature signature = {.size = size, .detail = detail, .buffers = buffers};
    memcpy(signature.call, call, strnlen(call, sizeof signature.call - 1));
    signature.digest = digest_of(&signature);
    return signature;
}

static shmemi_call_record *record_of(const shmemi_team *team)
{
    return &shmemi_own_control()->records[team ? team->slot : SHMEMI_TEAM_SLOTS];
}

/* Any thread may use an active set, and any other may be reading the world's record. */
void shmemi_begin_exchange(const shmemi_team *team, const shmemi_call_signature *signature)
{
    shmemi_call_record *own = record_of(team);
    uint64_t number = shmemi_load_relaxed(&own->number) + 1;
    if (team && shmemi_load_relaxed(&team->is_sending))
        shmemi_die(signature->call,
                   "another thread is sending or receiving on this team; give each thread a team");
    shmemi_store_words(
        own, &(shmemi_call_record){*signature, number, shmemi_mix(signature->digest, number)},
        sizeof *own);
}

/* False if it was being written, or never has been. */
static bool read_record(const char *call, const shmemi_team *team, int pe,
                        shmemi_call_record *record)
{
    record->number = 0;
    shmemi_control_get(call, record, record_of(team), sizeof *record, pe);
    return record->number &&
           record->seal == shmemi_mix(digest_of(&record->signature), record->number);
}

/* In a job that is ending or has failed, the PEs are in any calls. */
static void report(const shmemi_call_signature *mine, const shmemi_call_signature *theirs, int pe)
{
    shmemi_exit_park_if_ending();
    if (shmemi_job_status())
        return;
    if (mine->size == SHMEMI_OF_MESSAGES)
        shmemi_die(mine->call,
                   "PE %d is in %s, and makes no matching call; PEs that send to each other use "
                   "shmemx_sendrecv",
                   pe, theirs->call);
    if (strcmp(mine->call, theirs->call) != 0)
        shmemi_die(mine->call, "PE %d is in %s instead; " REMEDY, pe, theirs->call);
    if (mine->size != theirs->size)
        shmemi_die(mine->call, "the size is %lu here and %lu in %s on PE %d; " REMEDY, mine->size,
                   theirs->size, theirs->call, pe);
    if (mine->detail != theirs->detail)
        shmemi_die(
            mine->call,
            "the block, alignment, hints, members, scale, root or stride are %#lx here and %#lx in "
            "%s on PE %d; " REMEDY,
            mine->detail, theirs->detail, theirs->call, pe);
    if (mine->buffers != theirs->buffers)
        shmemi_die(mine->call, "%s on PE %d has other symmetric buffers; " REMEDY, theirs->call,
                   pe);
    shmemi_die(mine->call,
               "PE %d is in %s on another team or active set, or a pSync was not ready; " REMEDY,
               pe, theirs->call);
}

void shmemi_report_mismatch(const shmemi_team *team, int pe)
{
    shmemi_call_signature mine = record_of(team)->signature;
    shmemi_call_record theirs;
    report(&mine, read_record(mine.call, team, pe, &theirs) ? &theirs.signature : &mine, pe);
}

/* The last but one to come tells the PE that is left, which may be waiting for the others. */
static void count_as_finalizing(const char *call)
{
    shmemi_control *own = shmemi_own_control();
    uint64_t n_pes = shmemi_state.job.n_pes, counter = 0;
    uint64_t share = ((uint64_t)shmemi_state.job.my_pe << COUNT_BITS) + 1;
    shmemi_control_add(call, &own->finalizing, share, 0, &counter);
    counter += share;
    if (shmemi_job_status() || counter % (1 << COUNT_BITS) != n_pes - 1)
        return;
    uint64_t left = ((n_pes * (n_pes - 1) / 2 << COUNT_BITS) + n_pes - 1 - counter) >> COUNT_BITS;
    shmemi_control_add(call, &own->deserted, 1, (int)left, &counter);
}

static bool is_final(const shmemi_call_signature *signature)
{
    return strcmp(signature->call, SHMEMI_FINAL_CALL) == 0;
}

static uint64_t seal_of(const shmemi_wait_record *record)
{
    return shmemi_mix(shmemi_digest(0, record, offsetof(shmemi_wait_record, seal)), 1);
}

static void publish(const shmemi_member_wait *waiting, uint64_t cycle, uint64_t stage)
{
    const shmemi_call_record *call = record_of(waiting->wait.team);
    shmemi_wait_record record = {.number = waiting->number,
                                 .record = call - shmemi_own_control()->records,
                                 .awaited = waiting->wait.pe,
                                 .cycle = cycle,
                                 .stage = stage};
    shmemi_load_words(&record.signature, &call->signature, sizeof record.signature);
    record.is_alone = is_final(&record.signature) || shmemi_is_only_thread();
    record.seal = seal_of(&record);
    shmemi_store_words(&shmemi_own_control()->long_wait, &record, sizeof record);
}

static bool read_wait(const char *call, int pe, shmemi_wait_record *record)
{
    record->number = 0;
    shmemi_control_get(call, record, &shmemi_own_control()->long_wait, sizeof *record, pe);
    return record->number && record->seal == seal_of(record);
}

typedef struct {
    uint64_t identity, least_stage;
    bool all_alone;
} wait_cycle;

/* Whether the PEs' waits lead back to this one. Reading a PE's record also delivers all that we
 * have sent to it. */
static bool find_cycle(const shmemi_member_wait *waiting, wait_cycle *found)
{
    shmemi_wait_record record;
    *found = (wait_cycle){0, UINT64_MAX, true};
    for (int pe = waiting->wait.pe, hops = 0; hops < MOST_HOPS; hops++, pe = (int)record.awaited) {
        if (!read_wait(waiting->wait.call, pe, &record))
            return false;
        found->identity += shmemi_mix(shmemi_mix(1, pe), 2 * record.number + record.is_alone);
        found->all_alone &= record.is_alone;
        found->least_stage =
            shmemi_min(found->least_stage, record.cycle == waiting->cycle ? record.stage : 0);
        if (pe == shmemi_state.job.my_pe)
            return record.number == waiting->number;
    }
    return false;
}

/* Records may be old, and flags under way. So the PEs of a cycle go through stages together: at 1
 * a PE's flags have arrived, at 2 it knows that all have, and at 3 it has missed its own since. */
static bool is_deadlocked(shmemi_member_wait *waiting, bool *all_alone)
{
    const uint64_t last_stage = 3;
    wait_cycle found;
    if (!find_cycle(waiting, &found)) {
        waiting->cycle = 0;
        return false;
    }
    uint64_t stage = found.identity == waiting->cycle ? found.least_stage : 0;
    if (stage == 0)
        shmemi_quiet_shared(waiting->wait.call);
    waiting->cycle = found.identity;
    publish(waiting, found.identity, stage + 1);
    *all_alone = found.all_alone;
    return stage >= last_stage;
}

/* For a PE that is in finalize. */
static bool has_skipped(const shmemi_member_wait *waiting, const shmemi_call_record *mine)
{
    uint64_t begun = 0;
    if (!waiting->wait.team || waiting->wait.team == shmemi_world() || shmemi_state.has_met_for_end)
        return false;
    shmemi_control_get(waiting->wait.call, &begun, &mine->number, sizeof begun, waiting->wait.pe);
    return begun < mine->number;
}

/* For calls on different teams or pSyncs, which share no flag. */
static void look_for_deadlock(shmemi_member_wait *waiting, const shmemi_call_record *mine)
{
    const char *call = waiting->wait.call;
    int pe = waiting->wait.pe;
    shmemi_wait_record theirs;
    if (!read_wait(call, pe, &theirs))
        return;
    if (is_final(&theirs.signature) && has_skipped(waiting, mine))
        report(&mine->signature, &theirs.signature, pe);
    bool all_alone,
        differs = &shmemi_own_control()->records[theirs.record] != mine ||
                  theirs.signature.digest != shmemi_load_relaxed(&mine->signature.digest);
    if (!(differs || theirs.stage) || !is_deadlocked(waiting, &all_alone) || !differs)
        return;
    if (all_alone || is_final(&theirs.signature))
        report(&mine->signature, &theirs.signature, pe);
    if (waiting->looked_ns >= THREADS_PATIENCE_NS && !waiting->warned) {
        waiting->warned = true;
        shmemi_warn("%s: PE %d is in %s instead, so the job hangs unless another thread makes the "
                    "missing call",
                    call, pe, theirs.signature.call);
    }
}

static void look(shmemi_member_wait *waiting)
{
    static _Atomic uint64_t long_waits;
    const shmemi_team *team = waiting->wait.team;
    const shmemi_call_record *mine = record_of(team);
    const char *call = waiting->wait.call;
    shmemi_call_record theirs;
    int pe = waiting->wait.pe;
    if (team && read_record(call, team, pe, &theirs) && theirs.number == mine->number &&
        theirs.signature.digest != mine->signature.digest)
        report(&mine->signature, &theirs.signature, pe);
    if (team && is_final(&mine->signature) &&
        !shmemi_swap_relaxed(&shmemi_own_control()->counted, 1))
        count_as_finalizing(call);
    if (!waiting->number) {
        waiting->number = ++long_waits;
        publish(waiting, 0, 0);
    }
    look_for_deadlock(waiting, mine);
}

bool shmemi_member_wait_turn(shmemi_member_wait *waiting)
{
    if (!shmemi_wait_turn(&waiting->wait))
        return false;
    uint64_t pause = shmemi_min(shmemi_max(FIRST_LOOK_NS, waiting->looked_ns), LONGEST_PAUSE_NS);
    if (SHMEMI_UNLIKELY(waiting->wait.waited_ns >=
                        waiting->looked_ns + (waiting->cycle ? FIRST_LOOK_NS : pause))) {
        waiting->looked_ns = waiting->wait.waited_ns;
        shmemi_wait_within(&waiting->wait);
        look(waiting);
        shmemi_wait_within(NULL);
    }
    return true;
}
