#include "host/progress/exit.h"

#include "common/flush.h"
#include "common/revocation.h"
#include "host/job/control.h"

#include <stdlib.h>
#include <unistd.h>

#define REQUESTED ((uint64_t)1 << 32)

static atomic_bool underway, handlers_run, has_parked_thread;
static int exit_status;
static _Thread_local enum {
    BYSTANDER,
    TELLING,
    RUNNING_HANDLERS
} role;

static _Noreturn void park(void)
{
    has_parked_thread = true;
    /* A framework's abort may end the process before its last flush. */
    if (!handlers_run)
        shmemi_flush_streams();
    for (;;)
        pause();
}

bool shmemi_exit_is_underway(void)
{
    return underway;
}

bool shmemi_exit_has_parked_thread(void)
{
    return has_parked_thread;
}

bool shmemi_exit_is_in_handler(void)
{
    return role == RUNNING_HANDLERS;
}

bool shmemi_exit_is_mine(void)
{
    if (underway && role == BYSTANDER)
        park();
    return underway;
}

/* Launchers kill the rest of a job when one PE fails, so none may end before all have flushed. */
static void leave_together(bool is_caller)
{
    shmemi_park_if_dying();
    shmemi_flush_streams();
    shmemi_expect_departures();
    shmemi_state.job.bootstrap->leave(exit_status, is_caller);
}

bool shmemi_exit_accept_request(void)
{
    uint64_t request = shmemi_load_acquire(&shmemi_own_control()->exit_request);
    if (!request || atomic_exchange(&underway, true))
        return false;
    exit_status = (int)(uint32_t)request;
    return true;
}

uint64_t shmemi_exit_take_over(void)
{
    role = TELLING;
    return REQUESTED | (uint32_t)exit_status;
}

void shmemi_exit_follow(void)
{
    leave_together(false);
    shmemi_flush_and_exit(exit_status);
}

void shmemi_exit_end_if_in_handler(void)
{
    if (SHMEMI_LIKELY(!underway) || role != RUNNING_HANDLERS)
        return;
    /* Later handlers would find this one's work half done, and its locks held. */
    shmemi_inform("shmem_global_exit", "the exit handlers are cut short: one has made a call that "
                                       "needs the other PEs, which have left");
    shmemi_exit_finish();
    shmemi_flush_and_exit(exit_status);
}

void shmemi_exit_park_if_ending(void)
{
    if (shmemi_exit_is_mine())
        shmemi_exit_end_if_in_handler();
}

uint64_t shmemi_exit_begin(int status)
{
    if (atomic_exchange(&underway, true))
        shmemi_exit_park_if_ending();
    exit_status = status;
    return shmemi_exit_take_over();
}

void shmemi_exit_leave(void)
{
    leave_together(true);
    role = RUNNING_HANDLERS;
    handlers_run = true;
}

/* Another thread's exit() may get to this first, with a status of its own. */
static void end_after_destructors(int status, void *unused)
{
    (void)status, (void)unused;
    shmemi_flush_and_exit(exit_status);
}

void shmemi_exit_finish(void)
{
    shmemi_flush_streams(); /* exit() would flush the handlers' output too late */
    shmemi_launcher_disconnect();
    on_exit(end_after_destructors, NULL);
}
