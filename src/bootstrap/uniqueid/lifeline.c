#include "bootstrap/uniqueid/lifeline.h"

#include "bootstrap/uniqueid/socket.h"
#include "common/basics.h"
#include "common/flush.h"
#include "common/revocation.h"
#include "common/thread.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

/* A framework may kill all PEs once one has ended, so in a global exit they first get this long to
 * flush their output. */
#define FLUSH_NS (500 * SHMEMI_MS)

typedef enum {
    FINALIZED,
    EXITED,
    FAILED,
    LOST,
    REVOKED /* with the job's status, and a lost PE or -1 */
} ending;

typedef struct {
    int32_t how; /* an ending */
    int32_t pe, status;
} notice;

static struct {
    _Atomic pid_t owner; /* 0 while there are none; a forked child has none either */
    int my_pe, count;
    const shmemi_neighbour *neighbours;
    pthread_t watcher;
    atomic_bool ends_itself, needs_no_notices;
} lines;

static pthread_mutex_t telling = PTHREAD_MUTEX_INITIALIZER;
static bool told;

/* Only the first notice goes out, and it has when this returns. */
static void tell_neighbours(notice news)
{
    if (lines.owner != getpid())
        return;
    pthread_mutex_lock(&telling);
    for (int i = 0; i < lines.count && !told; i++)
        shmemi_socket_send(lines.neighbours[i].lifeline, &news, sizeof news, 0);
    told = true;
    pthread_mutex_unlock(&telling);
}

/* Each PE says why, since each may have a log of its own. */
static _Noreturn void end_with_job(notice news)
{
    if (news.how == FAILED)
        shmemi_inform("ending", "PE %d has ended the job, after an error", news.pe);
    else if (news.how == LOST)
        shmemi_inform("ending", "PE %d has ended without finalizing, or is cut off", news.pe);
    shmemi_flush_and_exit(news.status);
}

static notice own_notice(void)
{
    notice news = {REVOKED, -1, shmemi_job_status()};
    shmemi_list_lost(&news.pe, 1);
    return news.status ? news : (notice){FINALIZED, lines.my_pe, 0};
}

static bool survives(notice news)
{
    if (news.how == EXITED || !shmemi_survives())
        return false;
    if (news.how == REVOKED || !shmemi_job_status())
        shmemi_note_lost(news.pe);
    return shmemi_revoke(news.how == REVOKED ? news.status : SHMEMX_JOB_LOST_PE);
}

static void hear(const shmemi_neighbour *neighbour)
{
    notice news;
    if (!shmemi_socket_receive(neighbour->lifeline, &news, sizeof news, 0))
        news = (notice){LOST, neighbour->pe, EXIT_FAILURE};
    if (news.how == FINALIZED || survives(news))
        return;
    tell_neighbours(news);
    if (!lines.ends_itself)
        end_with_job(news);
}

static void *watch(void *unused)
{
    struct pollfd sockets[SHMEMI_MOST_NEIGHBOURS];
    for (int i = 0; i < lines.count; i++)
        sockets[i] = (struct pollfd){.fd = lines.neighbours[i].lifeline, .events = POLLIN};
    for (int unheard = lines.count;
         unheard > 0 && !shmemi_job_status() && !lines.needs_no_notices;) {
        if (poll(sockets, lines.count, SHMEMI_CLOCK_PERIOD_NS / SHMEMI_MS) < 0 && errno != EINTR)
            shmemi_die("watching the other PEs", "poll failed: %m");
        for (int i = 0; i < lines.count; i++) {
            if (sockets[i].revents) {
                hear(&lines.neighbours[i]);
                sockets[i] = (struct pollfd){.fd = -1};
                unheard--;
            }
        }
    }
    if (!shmemi_job_status())
        return unused;
    tell_neighbours(own_notice());
    /* That ends a last barrier which has begun. */
    for (int i = 0; i < lines.count; i++)
        shutdown(lines.neighbours[i].data, SHUT_RD);
    return unused;
}

shmemi_status shmemi_lifelines_watch(int my_pe, const shmemi_neighbour *neighbours, int count)
{
    lines.my_pe = my_pe;
    lines.neighbours = neighbours;
    lines.count = count;
    lines.ends_itself = lines.needs_no_notices = told = false;
    lines.owner = getpid();
    return shmemi_start_thread(&lines.watcher, watch, NULL);
}

void shmemi_lifelines_release(void)
{
    tell_neighbours(own_notice());
    lines.needs_no_notices = shmemi_survives();
    pthread_join(lines.watcher, NULL);
    lines.owner = 0;
}

void shmemi_lifelines_abort(int status)
{
    lines.ends_itself = true;
    tell_neighbours((notice){FAILED, lines.my_pe, status});
}

void shmemi_lifelines_leave(int status, bool is_caller)
{
    lines.ends_itself = is_caller;
    shmemi_sleep_awake(is_caller ? FLUSH_NS : SHMEMI_JOB_END_NS);
    tell_neighbours((notice){EXITED, lines.my_pe, status});
}

void shmemi_lifelines_await_notice(void)
{
    shmemi_sleep_awake(SHMEMI_JOB_END_NS);
}
