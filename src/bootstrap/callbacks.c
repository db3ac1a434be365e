/* Starting from a framework's allgather and barrier. */
#include "bootstrap/bootstrap.h"

#include "common/deadline.h"
#include "common/revocation.h"
#include "common/thread.h"

#include <errno.h>
#include <limits.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Where the framework may be gone, or may not be called from this thread, PEs cannot meet through
 * it. They stay this long instead, for their last messages to leave. */
#define LINGER_NS (500 * SHMEMI_MS)

static struct {
    shmemx_bootstrap_t framework;
    int *node_pes;
    uint64_t *sizes; /* of each PE's blob */
    char *blobs;
    size_t stride;
} boot;

/* A callback cannot be interrupted, so another thread ends the job. */
typedef struct {
    const char *awaited;
    uint64_t deadline; /* without one there is no thread */
    pthread_t thread;
    sem_t has_returned;
} callback_watch;

static void *give_up_if_late(void *argument)
{
    callback_watch *watch = argument;
    while (!shmemi_has_passed(watch->deadline))
        if (shmemi_await_post(&watch->has_returned, SHMEMI_CLOCK_PERIOD_NS))
            return NULL;
    shmemi_require("a bootstrap callback", shmemi_time_out(watch->awaited));
    return NULL;
}

static shmemi_status start_watch(const char *awaited, callback_watch *watch)
{
    *watch = (callback_watch){awaited, .deadline = shmemi_new_deadline()};
    if (!watch->deadline)
        return SHMEMI_OK;
    sem_init(&watch->has_returned, 0, 0);
    return shmemi_start_thread(&watch->thread, give_up_if_late, watch);
}

static void end_watch(callback_watch *watch)
{
    if (!watch->deadline)
        return;
    sem_post(&watch->has_returned);
    pthread_join(watch->thread, NULL);
    sem_destroy(&watch->has_returned);
}

/* The caller frees the result, which is NULL after a failure. */
static void *allgather(const void *mine, size_t nbytes)
{
    callback_watch watch;
    if (start_watch(SHMEMI_AT_START_UP, &watch) != SHMEMI_OK)
        return NULL;
    void *all = shmemi_new(boot.framework.n_pes, nbytes);
    int result = boot.framework.allgather(all, mine, nbytes, boot.framework.context);
    end_watch(&watch);
    if (result == 0)
        return all;
    shmemi_set_failure("the allgather callback returned %d", result);
    free(all);
    return NULL;
}

static shmemi_status exchange(const void *blob, size_t nbytes)
{
    if (!(boot.sizes = allgather(&(uint64_t){nbytes}, sizeof(uint64_t))))
        return SHMEMI_FAILED;
    for (int pe = 0; pe < boot.framework.n_pes; pe++)
        boot.stride = shmemi_max(boot.stride, boot.sizes[pe]);
    void *padded = memcpy(shmemi_new(boot.stride, 1), blob, nbytes);
    boot.blobs = allgather(padded, boot.stride);
    free(padded);
    return boot.blobs ? SHMEMI_OK : SHMEMI_FAILED;
}

static shmemi_status fetch(int pe, void **blob, size_t *nbytes)
{
    *nbytes = boot.sizes[pe];
    *blob = memcpy(shmemi_new(*nbytes, 1), boot.blobs + pe * boot.stride, *nbytes);
    return SHMEMI_OK;
}

static shmemi_status last_barrier(bool exiting)
{
    callback_watch watch;
    /* A failure could not get this PE out of the framework's barrier. */
    if (exiting || shmemi_survives()) {
        shmemi_sleep(shmemi_job_status() ? 0 : LINGER_NS);
        return SHMEMI_OK;
    }
    if (start_watch(SHMEMI_AT_SHUTDOWN, &watch) != SHMEMI_OK)
        return SHMEMI_FAILED;
    int result = boot.framework.barrier(boot.framework.context);
    end_watch(&watch);
    return result == 0 ? SHMEMI_OK
                       : shmemi_fail("the barrier callback returned %d; finalize the library "
                                     "before MPI, or whatever else started it",
                                     result);
}

static void abort_job(int status)
{
    if (boot.framework.abort)
        boot.framework.abort(status, boot.framework.context);
}

/* A framework may take a PE that ends by itself for a failure, so the others await the abort. */
static void leave(int status, bool is_caller)
{
    shmemi_sleep(is_caller || !boot.framework.abort ? LINGER_NS : SHMEMI_JOB_END_NS);
    if (is_caller)
        abort_job(status);
}

static void close_callbacks(void)
{
    if (boot.framework.release)
        boot.framework.release(boot.framework.context);
    free(boot.node_pes);
    free(boot.sizes);
    free(boot.blobs);
    memset(&boot, 0, sizeof boot);
}

typedef struct {
    int32_t pe, n_pes;
    uint64_t ipc_namespace;
    char boot_id[40], host[HOST_NAME_MAX + 1];
} identity;

static shmemi_status identify(const shmemi_job *job, identity *mine)
{
    const char *path = "/proc/sys/kernel/random/boot_id";
    memset(mine, 0, sizeof *mine);
    mine->pe = job->my_pe;
    mine->n_pes = job->n_pes;
    struct stat ipc;
    mine->ipc_namespace = stat("/proc/self/ns/ipc", &ipc) == 0 ? ipc.st_ino : 0;
    gethostname(mine->host, sizeof mine->host - 1);
    FILE *file = fopen(path, "re");
    bool known = file && fgets(mine->boot_id, sizeof mine->boot_id, file);
    if (file)
        fclose(file);
    return known ? SHMEMI_OK : shmemi_fail("cannot read %s: %s", path, strerror(errno));
}

static shmemi_status find_node(shmemi_job *job, const identity *all, const identity *mine)
{
    boot.node_pes = job->node_pes = shmemi_new(job->n_pes, sizeof(int));
    for (int pe = 0; pe < job->n_pes; pe++) {
        if (all[pe].pe != pe || all[pe].n_pes != job->n_pes)
            return shmemi_fail("the allgather put PE %d of %d in the place of PE %d of %d; check "
                               "my_pe and n_pes",
                               all[pe].pe, all[pe].n_pes, pe, job->n_pes);
        if (pe == job->my_pe)
            job->node_pe = job->node_size;
        if (strncmp(all[pe].boot_id, mine->boot_id, sizeof mine->boot_id) == 0 &&
            strncmp(all[pe].host, mine->host, sizeof mine->host) == 0) {
            job->node_pes[job->node_size++] = pe;
            job->in_containers |= all[pe].ipc_namespace != mine->ipc_namespace;
        }
    }
    return SHMEMI_OK;
}

void shmemi_callbacks_adopt(shmemi_job *job, const shmemx_bootstrap_t *callbacks)
{
    static const shmemi_bootstrap bootstrap = {exchange, fetch,     last_barrier,
                                               leave,    abort_job, close_callbacks};
    boot.framework = *callbacks;
    *job = (shmemi_job){callbacks->my_pe, callbacks->n_pes, .bootstrap = &bootstrap};
}

shmemi_status shmemi_callbacks_open(shmemi_job *job)
{
    const shmemx_bootstrap_t *callbacks = &boot.framework;
    if (callbacks->my_pe < 0 || callbacks->my_pe >= callbacks->n_pes)
        return shmemi_fail("my_pe is %d, which is not from 0 to below n_pes, %d", callbacks->my_pe,
                           callbacks->n_pes);
    if (!callbacks->allgather || !callbacks->barrier)
        return shmemi_fail("the %s callback is NULL", callbacks->barrier ? "allgather" : "barrier");

    identity mine, *all;
    if (identify(job, &mine) || !(all = allgather(&mine, sizeof mine)))
        return SHMEMI_FAILED;
    shmemi_status status = find_node(job, all, &mine);
    free(all);
    return status;
}
