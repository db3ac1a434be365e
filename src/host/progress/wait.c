#include "host/progress/wait.h"

#include "common/deadline.h"
#include "common/revocation.h"
#include "host/job/control.h"
#include "host/job/long_waits.h"
#include "host/job/threads.h"
#include "host/progress/exit.h"
#include "host/progress/progress.h"

#include <sched.h>

/* Some tens of microseconds. */
#define TURNS_BEFORE_POLLING 1024
/* Reading it takes as long as a poll of shared memory. */
#define POLLS_PER_CLOCK 32
#define YIELD_AFTER_NS (200 * SHMEMI_US)
#define REVIEW_NS (10 * SHMEMI_MS)
#define DESERTED_PATIENCE_NS SHMEMI_SECOND
#define REPORTED UINT64_MAX

static _Thread_local shmemi_wait *enclosing;

/* A long transfer is progress for as long as every endpoint that it may be on moves. */
static void show(const shmemi_wait *wait, uint64_t now)
{
    shmemi_wait_status status = shmemi_status_of_wait(wait);
    if (wait->what == SHMEMI_AWAITING_NETWORK || wait->what == SHMEMI_AWAITING_KERNELS) {
        uint64_t moved_at = shmemi_channel_last_progress(
            wait->channel ? wait->channel : SHMEMI_DEFAULT_CTX->channel, &status.pe);
        if (!moved_at)
            return;
        status.waited_ns = shmemi_min(status.waited_ns, now - shmemi_min(moved_at, now));
    }
    shmemi_show_wait(&status);
}

/* Only this process can still change the value, by another thread or a kernel. */
static void check_deserted(shmemi_wait *wait, uint64_t now)
{
    const char *words = "all other PEs are in shmem_finalize or have left main, while this one "
                        "waits for";
    if (wait->what != SHMEMI_AWAITING_VALUE || wait->deserted_since == REPORTED ||
        !shmemi_is_deserted() || shmemi_job_status())
        return;
    if (!wait->deserted_since)
        wait->deserted_since = now;
    if (now - wait->deserted_since < DESERTED_PATIENCE_NS)
        return;
    shmemi_wait_status status = shmemi_status_of_wait(wait);
    if (shmemi_is_only_thread())
        shmemi_die(wait->call, "%s %s", words, shmemi_describe_wait(&status).text);
    shmemi_warn("%s: %s %s", wait->call, words, shmemi_describe_wait(&status).text);
    wait->deserted_since = REPORTED;
}

static void review(shmemi_wait *wait)
{
    uint64_t now = shmemi_awake_ns();
    if (!wait->since)
        wait->since = now;
    wait->waited_ns = now - wait->since;
    show(wait, now);
    check_deserted(wait, now);
}

void shmemi_wait_within(shmemi_wait *wait)
{
    enclosing = wait;
}

void shmemi_wait_knock(int pe)
{
    uint64_t *knocked =
        (uint64_t *)shmemi_mapped(SHMEMI_HOST_CONTROL, &shmemi_own_control()->knocked, pe);
    if (!shmemi_load_relaxed(knocked))
        shmemi_store_relaxed(knocked, 1);
}

/* A knock holds for many polls that find nothing. If one is lost, polling only starts later. */
static void age_knock(bool moved)
{
    static uint64_t idle_polls;
    uint64_t count = moved ? 0 : shmemi_load_relaxed(&idle_polls) + 1;
    shmemi_store_relaxed(&idle_polls, count % TURNS_BEFORE_POLLING);
    if (count == TURNS_BEFORE_POLLING)
        shmemi_store_relaxed(&shmemi_own_control()->knocked, 0);
}

static void look_at_clock(shmemi_wait *wait)
{
    uint64_t now = shmemi_now_ns();
    shmemi_progress_note_wait(now);
    if (wait->idle_since == 0)
        wait->idle_since = now;
    wait->yields = now - wait->idle_since > YIELD_AFTER_NS;
    if (now < wait->review_at)
        return;
    if (wait->review_at)
        review(enclosing ? enclosing : wait);
    wait->review_at = now + REVIEW_NS;
}

bool shmemi_wait_turn(shmemi_wait *wait)
{
    bool crowded = shmemi_state.crowded;
    bool early = wait->by_store && wait->turns < TURNS_BEFORE_POLLING && !crowded;
    wait->turns += early;
    if (early && !shmemi_load_relaxed(&shmemi_own_control()->knocked)) {
        shmemi_relax();
        return true;
    }
    /* A copy needs no other PE, so an exit handler may save what the GPU holds. */
    bool outlasts_job = wait->what == SHMEMI_AWAITING_COPY && shmemi_exit_is_in_handler();
    bool moved = !outlasts_job && shmemi_progress_drive(wait->channel);
    if (early)
        age_knock(moved);
    if (moved)
        wait->idle_since = 0;
    if (wait->polls++ % POLLS_PER_CLOCK == 0 || wait->yields || crowded)
        look_at_clock(wait);
    if (!moved && (wait->yields || crowded))
        sched_yield();
    return !shmemi_is_abandoned();
}

int shmemi_await_abandonment(const char *call)
{
    shmemi_wait wait = {call, SHMEMI_AWAITING_NETWORK, .pe = -1};
    while (shmemi_wait_turn(&wait))
        continue;
    return -1;
}
