#include "host/watch/watch.h"

#include "common/deadline.h"
#include "common/revocation.h"
#include "common/thread.h"
#include "host/node/peers.h"
#include "host/node/process.h"
#include "host/rma/transfer.h"
#include "host/watch/failure.h"
#include "host/watch/hangs.h"
#include "host/watch/own_status.h"
#include "host/watch/survey.h"

#include <sched.h>
#include <semaphore.h>
#include <sys/prctl.h>

/* Notes move only while this thread pushes them, so it hurries for a while after sending any. */
#define HURRIED_TICK_NS (2 * SHMEMI_MS)
#define HURRY_NS SHMEMI_SECOND

static struct {
    pthread_t thread;
    bool running;
    sem_t alarm, has_begun;
    atomic_bool is_open, stop;
    const char *call;
    bool reports_start;
    uint64_t report_ns;
} watch;

static void wake(void)
{
    sem_post(&watch.alarm);
}

static void sleep_for(uint64_t ns)
{
    shmemi_await_post(&watch.alarm, ns);
}

/* Nothing says yet who is missing. */
static void watch_start_up(void)
{
    uint64_t due = watch.reports_start && watch.report_ns ? shmemi_awake_ns() + watch.report_ns : 0;
    for (; !watch.is_open && !watch.stop; sleep_for(SHMEMI_CLOCK_PERIOD_NS)) {
        if (!shmemi_has_passed(due))
            continue;
        shmemi_inform(watch.call, "has waited %g s for " SHMEMI_AT_START_UP,
                      (double)watch.report_ns / SHMEMI_SECOND);
        due = 0;
    }
}

static void watch_job(void)
{
    const shmemi_pe_status *own = NULL;
    for (uint64_t next_look = 0, hurried_until = 0; !watch.stop;) {
        uint64_t now = shmemi_now_ns();
        if (now >= next_look) {
            next_look = now + SHMEMI_CLOCK_PERIOD_NS;
            own = shmemi_update_own_status();
            if (shmemi_survives())
                shmemi_look_for_deaths();
        }
        if (shmemi_job_status()) {
            shmemi_hangs_close();
            shmemi_abandon_job();
        } else {
            bool has_answered = shmemi_answer_questions();
            if (shmemi_attend_to_hangs(own) || has_answered)
                hurried_until = now + HURRY_NS;
            shmemi_transport_push_notes();
        }
        sleep_for(now < hurried_until ? HURRIED_TICK_NS : next_look - now);
    }
    shmemi_hangs_close();
    if (shmemi_job_status())
        shmemi_abandon_job();
}

static void *run(void *unused)
{
    prctl(PR_SET_NAME, "shmem-watch");
    shmemi_state.process = shmemi_own_process();
    sem_post(&watch.has_begun);
    watch_start_up();
    if (watch.is_open)
        watch_job();
    return unused;
}

shmemi_status shmemi_watch_start(const char *call)
{
    const shmemi_job *job = &shmemi_state.job;
    if (watch.running)
        return SHMEMI_OK;
    sem_init(&watch.alarm, 0, 0);
    sem_init(&watch.has_begun, 0, 0);
    watch.is_open = watch.stop = false;
    watch.call = call;
    /* One of them may be the PE that is missing. */
    watch.reports_start = job->my_pe == 0 || job->my_pe == job->n_pes - 1;
    watch.report_ns = shmemi_state.settings.hang_report_ns;
    if (shmemi_start_thread(&watch.thread, run, NULL) != SHMEMI_OK)
        return SHMEMI_FAILED;
    while (sem_wait(&watch.has_begun) != 0)
        continue;
    watch.running = true;
    return SHMEMI_OK;
}

static void connect_for_notes(const char *call)
{
    for (int pe = 0; pe < shmemi_state.job.n_pes; pe++)
        if (!shmemi_mapped(SHMEMI_HOST_CONTROL, shmemi_own_control(), pe))
            shmemi_transport_send_note(pe, "", 0);
    for (uint64_t deadline = shmemi_new_deadline(); !shmemi_transport_push_notes(); sched_yield())
        if (shmemi_has_passed(deadline))
            shmemi_require(call, shmemi_time_out(SHMEMI_AT_START_UP));
}

static void connect_for_transfers(const char *call)
{
    const shmemi_job *job = &shmemi_state.job;
    for (int step = 1; step < job->n_pes; step++) {
        uint64_t word;
        shmemi_transfer get = {SHMEMI_GET, (job->my_pe + step) % job->n_pes, SHMEMI_HOST_CONTROL,
                               .local = &word, .nbytes = sizeof word};
        shmemi_send(call, SHMEMI_DEFAULT_CTX, &get, 0, true);
    }
}

void shmemi_watch_open(void)
{
    bool connects = shmemi_transport_needs_early_connections();
    if (connects)
        connect_for_notes(watch.call);
    if (shmemi_state.settings.survives) {
        void *lost = shmemi_mapped(SHMEMI_HOST_CONTROL, shmemi_own_lost(), shmemi_peers.pes[0]);
        shmemi_revocation_open((shmemi_revocation){&shmemi_first_control()->job_status, lost,
                                                   shmemi_state.job.n_pes, wake});
    }
    shmemi_forget_questions();
    shmemi_hangs_open();
    shmemi_own_status_open();
    watch.is_open = true;
    if (connects)
        connect_for_transfers(watch.call);
}

void shmemi_watch_stop(void)
{
    if (!watch.running)
        return;
    watch.stop = true;
    wake();
    pthread_join(watch.thread, NULL);
    watch.running = false;
}

void shmemi_watch_take_note(const void *bytes, size_t nbytes)
{
    shmemi_note note = {0};
    memcpy(&note, bytes, shmemi_min(nbytes, sizeof note));
    if (note.kind == SHMEMI_NOTICE)
        shmemi_take_notice(&note.notice);
    else
        shmemi_survey_take(&note);
    wake();
}
