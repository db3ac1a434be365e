#include "host/progress/exit.h"

#include "host/job/control.h"

#include <stdlib.h>
#include <unistd.h>

#define REQUESTED ((uint64_t)1 << 32)

static atomic_bool underway;
static int exit_status;
static _Thread_local enum {
    BYSTANDER,
    TELLING,
    RUNNING_HANDLERS
} role;

static _Noreturn void park(void)
{
    for (;;)
        pause();
}

bool shmemi_exit_is_mine(void)
{
    if (underway && role == BYSTANDER)
        park();
    return underway;
}

/* Launchers kill the rest of a job when one PE fails, so none may end before all have flushed. */
static void leave_together(int status)
{
    shmemi_park_if_dying();
    /* This flushes as exit() does. fflush(NULL) would wait for a thread that is reading. */
    fcloseall();
    shmemi_state.job.bootstrap->leave(status, role == TELLING);
}

void shmemi_exit_if_requested(void)
{
    uint64_t request = shmemi_load_acquire(&shmemi_own_control()->exit_request);
    if (!request || atomic_exchange(&underway, true))
        return;
    leave_together((int)(uint32_t)request);
    _exit((int)(uint32_t)request);
}

void shmemi_exit_park_if_ending(void)
{
    if (SHMEMI_LIKELY(!underway) || role == TELLING)
        return;
    if (role == BYSTANDER)
        park();
    fflush(NULL);
    _exit(exit_status);
}

uint64_t shmemi_exit_begin(int status)
{
    if (atomic_exchange(&underway, true))
        shmemi_exit_park_if_ending();
    role = TELLING;
    exit_status = status;
    return REQUESTED | (uint32_t)status;
}

void shmemi_exit_leave(void)
{
    leave_together(exit_status);
    role = RUNNING_HANDLERS;
}
