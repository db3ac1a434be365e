/* A PE says that it has come somewhere by releasing a name, so nobody waits for one that is dead.
 */
#include "bootstrap/pmix/neighbours.h"

#include "bootstrap/bootstrap.h"
#include "bootstrap/pmix/name.h"
#include "common/basics.h"
#include "common/deadline.h"
#include "common/revocation.h"
#include "common/thread.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

/* Added to a token, each gives a name. */
typedef enum {
    DEPARTED,
    RETURNED,
    STEPS
} step;

typedef struct {
    shmemi_node_neighbour neighbour;
    unsigned dismissals;
} watch;

static shmemi_name names[STEPS];
static shmemi_node_neighbour *neighbours;
static int neighbour_count;
static atomic_uint dismissals;

static bool await_release(uint64_t number, uint64_t deadline)
{
    struct pollfd line = {.events = POLLIN};
    while ((line.fd = shmemi_name_reach(number)) < 0) {
        if (errno == ECONNREFUSED)
            return true;
        if (shmemi_has_passed(deadline))
            return false;
        shmemi_sleep_awake(SHMEMI_MS);
    }
    bool released = shmemi_poll_until(&line, 1, deadline);
    close(line.fd);
    return released;
}

static bool take_together(step taken)
{
    uint64_t deadline = shmemi_new_deadline();
    shmemi_name_release(&names[taken]);
    for (int i = 0; i < neighbour_count; i++)
        if (!await_release(neighbours[i].token + taken, deadline))
            return false;
    return true;
}

shmemi_status shmemi_neighbours_arrive(uint64_t *token)
{
    if (!take_together(RETURNED))
        return shmemi_time_out(SHMEMI_AT_START_UP);
    int error = getrandom(token, sizeof *token, 0) == sizeof *token ? 0 : errno;
    for (step next = 0; next < STEPS && !error; next++)
        error = shmemi_name_hold(&names[next], *token + next);
    return error ? shmemi_fail("cannot open a socket for this node's PEs: %s", strerror(error))
                 : SHMEMI_OK;
}

static void *watch_neighbour(void *argument)
{
    watch watched = *(watch *)argument;
    free(argument);
    if (!await_release(watched.neighbour.token + DEPARTED, 0) || dismissals != watched.dismissals ||
        shmemi_survives())
        return NULL;
    shmemi_await_job_end(); /* if it has failed or was killed, the launcher knows the status */
    shmemi_die("ending", "PE %d has ended without finalizing", watched.neighbour.pe);
}

shmemi_status shmemi_neighbours_meet(shmemi_node_neighbour *list, int count)
{
    free(neighbours);
    neighbours = list;
    neighbour_count = count;
    /* Once a PE has finalized, Open MPI's launchers take any exit with status 0 for a proper one.
     */
    if (dismissals == 0 || count == 0)
        return SHMEMI_OK;

    pthread_t thread;
    watch *watched = shmemi_new(1, sizeof *watched);
    *watched = (watch){list[0], dismissals};
    if (shmemi_start_thread(&thread, watch_neighbour, watched) != SHMEMI_OK) {
        free(watched);
        return SHMEMI_FAILED;
    }
    pthread_detach(thread);
    return SHMEMI_OK;
}

void shmemi_neighbours_dismiss(void)
{
    dismissals++;
}

void shmemi_neighbours_depart(void)
{
    if (shmemi_job_status())
        shmemi_name_release(&names[DEPARTED]);
    else if (!take_together(DEPARTED) && shmemi_time_out("a PE of this node to leave the launcher"))
        shmemi_warn("%s", shmemi_failure());
}
