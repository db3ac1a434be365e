#include "host/watch/hangs.h"

#include "common/deadline.h"
#include "common/revocation.h"
#include "host/job/long_waits.h"
#include "host/node/peers.h"
#include "host/progress/exit.h"
#include "host/progress/report.h"
#include "host/watch/diagnosis.h"
#include "host/watch/survey.h"

#include <shmem/detail/schedule.h>
#include <stdlib.h>

/* Higher PEs claim later, so that few domains ask all others at once. */
#define STAGGER_NS (100 * SHMEMI_MS)
#define DESERTED_PATIENCE_NS (2 * SHMEMI_SECOND)
/* It may load or compile many modules, which shows no progress. */
#define SET_UP_PATIENCE_NS (60 * SHMEMI_SECOND)
#define REPORTED UINT64_MAX

static struct {
    /* The latest of each kind, and when this PE first saw it. */
    uint64_t claims[SHMEMI_FOR_TOOL], claimed_at[SHMEMI_FOR_TOOL];
    uint64_t deserted_since;
    /* Of the survey that is under way. */
    shmemi_pe_status *pes; /* NULL if none is */
    shmemi_purpose purpose;
    uint64_t asked;
    shmemi_wait_status late;
} hangs;

void shmemi_hangs_open(void)
{
    memset(&hangs, 0, sizeof hangs);
}

static uint64_t limit_for(shmemi_purpose purpose)
{
    uint64_t timeout = shmemi_timeout(), report = shmemi_state.settings.hang_report_ns;
    return purpose == SHMEMI_FOR_TIMEOUT ? timeout : timeout && timeout <= report ? 0 : report;
}

static void begin(shmemi_purpose purpose)
{
    hangs.purpose = purpose;
    hangs.pes = purpose == SHMEMI_FOR_TOOL ? shmemi_own_answers()
                                           : shmemi_new(shmemi_state.job.n_pes, sizeof *hangs.pes);
    shmemi_survey_begin(purpose, hangs.pes);
}

static void forget_survey(void)
{
    if (hangs.purpose != SHMEMI_FOR_TOOL)
        free(hangs.pes);
    hangs.pes = NULL;
}

void shmemi_hangs_close(void)
{
    if (hangs.pes)
        shmemi_survey_end();
    forget_survey();
}

/* One write, so that no other PE's output comes between its lines. */
static void print_report(void)
{
    char *text = NULL;
    FILE *out = open_memstream(&text, &(size_t){0});
    if (!out)
        return;
    shmemi_diagnose(out, "shmem: ", hangs.pes, shmemi_state.job.n_pes,
                    shmemi_min(limit_for(hangs.purpose) / 2, SHMEMI_SECOND));
    if (fclose(out) == 0)
        fputs(text, stderr);
    fflush(stderr);
    free(text);
}

static void time_out(const shmemi_wait_status *wait)
{
    if (shmemi_revoke(SHMEMX_JOB_TIMED_OUT))
        return;
    if (wait->what == SHMEMI_AWAITING_SET_UP && shmemi_timeout() < SET_UP_PATIENCE_NS)
        shmemi_die(wait->call,
                   "no progress for %g s (the least that SHMEM_TIMEOUT allows here) while waiting "
                   "for %s",
                   (double)SET_UP_PATIENCE_NS / SHMEMI_SECOND, shmemi_describe_wait(wait).text);
    shmemi_time_out(shmemi_describe_wait(wait).text);
    shmemi_die(shmemi_name_call(wait).text, "%s", shmemi_failure());
}

static void finish(void)
{
    bool is_ours = shmemi_survey_end();
    if (hangs.purpose == SHMEMI_FOR_TOOL)
        shmemi_store_release(&shmemi_own_control()->board.answered, hangs.asked);
    else if (is_ours)
        print_report();
    if (is_ours && hangs.purpose == SHMEMI_FOR_TIMEOUT) {
        for (int pe = 0; pe < shmemi_state.job.n_pes; pe++)
            if (hangs.pes[pe].liveness != SHMEMI_RUNNING)
                shmemi_note_lost(pe);
        time_out(&hangs.late);
    }
    forget_survey();
}

/* A report covers all waits that had begun by then. */
static bool claims(shmemi_purpose purpose, const shmemi_pe_status *own, uint64_t now)
{
    uint64_t latest = shmemi_latest_claim(purpose), limit = limit_for(purpose);
    if (latest != hangs.claims[purpose])
        hangs.claimed_at[purpose] = now;
    hangs.claims[purpose] = latest;
    if (limit == 0 || hangs.pes)
        return false;
    if (shmemi_peers.size < shmemi_state.job.n_pes)
        limit += STAGGER_NS * shmemi_round_count(own->pe + 1);
    for (const shmemi_wait_status *wait = own->waits; wait < own->waits + own->wait_count; wait++) {
        if (wait->waited_ns < limit)
            return false;
        /* A global exit parks the host's other threads, but kernels go on waiting. */
        if (wait->in_kernel && shmemi_exit_is_underway())
            continue;
        if (purpose == SHMEMI_FOR_TIMEOUT && wait->what == SHMEMI_AWAITING_SET_UP &&
            wait->waited_ns < SET_UP_PATIENCE_NS)
            continue;
        hangs.late = *wait;
        /* At a timeout, the reporter fails the job. If it has not in good time, any PE does. */
        if (purpose == SHMEMI_FOR_TIMEOUT && latest &&
            now > hangs.claimed_at[purpose] + SHMEMI_JOB_END_NS)
            time_out(wait);
        if (!latest || (purpose == SHMEMI_FOR_REPORT &&
                        hangs.claimed_at[purpose] + wait->waited_ns + SHMEMI_STALE_NS < now))
            return shmemi_claim_report(purpose, latest);
    }
    return false;
}

/* The host's waits see to this themselves. */
static void warn_if_deserted(const shmemi_pe_status *own, uint64_t now)
{
    bool kernel_waits = false;
    for (size_t i = 0; i < own->wait_count; i++)
        kernel_waits |= own->waits[i].in_kernel && own->waits[i].waited_ns > DESERTED_PATIENCE_NS;
    if (!kernel_waits || !shmemi_is_deserted() || hangs.deserted_since == REPORTED)
        return;
    if (!hangs.deserted_since)
        hangs.deserted_since = now;
    if (now - hangs.deserted_since < 2 * SHMEMI_STALE_NS)
        return;
    shmemi_warn("all other PEs are in shmem_finalize or have left main, while a kernel or "
                "stream call of this one waits");
    hangs.deserted_since = REPORTED;
}

bool shmemi_attend_to_hangs(const shmemi_pe_status *own)
{
    shmemi_board *board = &shmemi_own_control()->board;
    uint64_t now = shmemi_awake_ns();
    warn_if_deserted(own, now);
    for (shmemi_purpose purpose = 0; purpose < SHMEMI_FOR_TOOL; purpose++)
        if (claims(purpose, own, now))
            begin(purpose);
    if (!hangs.pes && shmemi_load_relaxed(&board->asked) != hangs.asked) {
        hangs.asked = shmemi_load_relaxed(&board->asked);
        shmemi_store_relaxed(&board->answered, 0);
        atomic_thread_fence(memory_order_release);
        begin(SHMEMI_FOR_TOOL);
    }
    if (hangs.pes && shmemi_survey_advance())
        finish();
    return hangs.pes;
}
