#include "bootstrap/bootstrap.h"

#include "bootstrap/pmix/connection.h"
#include "bootstrap/pmix/identity.h"
#include "bootstrap/pmix/linger.h"
#include "bootstrap/pmix/neighbours.h"
#include "common/deadline.h"
#include "common/revocation.h"
#include "common/thread.h"

#include <pmix.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PATIENCE_NS (10 * SHMEMI_SECOND)

static struct {
    pmix_proc_t self;
    shmemi_job job;
    /* Clients and servers cache what they have fetched, so each init publishes under a new key. */
    unsigned generation;
    pmix_key_t key;
    void *own_blob;
    size_t own_bytes;
    bool is_awaited; /* by the other PEs, after a global exit of its own */
} boot;

/* It outlives a timeout, after which the callback may still come. */
static struct {
    sem_t done;
    _Atomic pmix_status_t result;
} fence;

static const char *launcher_with_several_tasks(void)
{
    /* Slurm sets SLURM_NTASKS for a whole allocation, also in shells that are no task of it. */
    bool slurm_task = !getenv("SLURM_STEP_NUM_TASKS") && getenv("SLURM_PROCID");
    const char *names[] = {slurm_task ? "SLURM_NTASKS" : "SLURM_STEP_NUM_TASKS",
                           "OMPI_COMM_WORLD_SIZE", "PMI_SIZE"};
    for (size_t i = 0; i < SHMEMI_COUNT_OF(names); i++) {
        const char *tasks = getenv(names[i]);
        if (tasks && strtol(tasks, NULL, 10) > 1)
            return names[i];
    }
    return NULL;
}

static shmemi_status start_alone(shmemi_job *job)
{
    *job = (shmemi_job){.n_pes = 1, .node_size = 1, .node_pes = shmemi_new(1, sizeof(int))};
    return SHMEMI_OK;
}

static shmemi_status get(pmix_rank_t rank, const char *key, pmix_data_type_t type,
                         pmix_value_t **value)
{
    pmix_proc_t proc = boot.self;
    proc.rank = rank;
    pmix_status_t result = PMIx_Get(&proc, key, NULL, 0, value);
    if (result != PMIX_SUCCESS)
        return shmemi_fail("PMIx cannot provide %s: %s", key, PMIx_Error_string(result));
    if ((*value)->type != type)
        return shmemi_fail("PMIx gave %s an unexpected type", key);
    return SHMEMI_OK;
}

static void release(pmix_value_t *value)
{
    PMIX_VALUE_RELEASE(value);
}

static int compare_ints(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

/* PMIX_LOCAL_PEERS, a list such as "0,2,4", is the one node key that every launcher gets right. */
static shmemi_status read_node(shmemi_job *job, const char *list)
{
    job->node_pes = shmemi_new(strlen(list) / 2 + 1, sizeof(int));
    for (const char *next = list; *next;) {
        char *end;
        long pe = strtol(next, &end, 10);
        if (end == next || pe < 0 || pe >= job->n_pes)
            return shmemi_fail("PMIx lists this node's PEs as \"%.200s\"", list);
        job->node_pes[job->node_size++] = (int)pe;
        next = end + (*end == ',');
    }
    qsort(job->node_pes, job->node_size, sizeof(int), compare_ints);
    const int *mine =
        bsearch(&job->my_pe, job->node_pes, job->node_size, sizeof(int), compare_ints);
    if (!mine)
        return shmemi_fail("PMIx omits this PE from its node's PEs, \"%.200s\"", list);
    job->node_pe = (int)(mine - job->node_pes);
    return SHMEMI_OK;
}

static void fence_done(pmix_status_t result, void *unused)
{
    (void)unused;
    shmemi_linger_arrange();
    fence.result = result;
    sem_post(&fence.done);
}

static bool await_fence(uint64_t deadline)
{
    while (!shmemi_has_passed(deadline) && !shmemi_job_status())
        if (shmemi_await_post(&fence.done, SHMEMI_CLOCK_PERIOD_NS))
            return true;
    return false;
}

/* Even a barrier collects the data: Slurm 22.05 lets any other fence pass without the other nodes.
 */
static shmemi_status run_fence(uint64_t deadline, const char *awaited)
{
    static pmix_info_t info;
    PMIx_Info_load(&info, PMIX_COLLECT_DATA, &(bool){true}, PMIX_BOOL);
    sem_init(&fence.done, 0, 0);
    pmix_status_t result = PMIx_Fence_nb(NULL, 0, &info, 1, fence_done, NULL);
    if (result == PMIX_SUCCESS) {
        if (!await_fence(deadline))
            return shmemi_time_out(awaited);
        result = fence.result;
    }
    if (result == PMIX_SUCCESS || result == PMIX_OPERATION_SUCCEEDED)
        return SHMEMI_OK;
    if (!shmemi_survives())
        shmemi_await_job_end(); /* most likely a PE has failed */
    return shmemi_fail("while waiting for %s, PMIx reports %s", awaited, PMIx_Error_string(result));
}

static void *duplicate(const void *bytes, size_t nbytes)
{
    return memcpy(shmemi_new(nbytes, 1), bytes, nbytes);
}

/* A PE publishes its token for its neighbours, and then its blob. */
static shmemi_status publish(uint64_t token, const void *blob, size_t nbytes)
{
    char *record = shmemi_new(sizeof token + nbytes, 1);
    memcpy(mempcpy(record, &token, sizeof token), blob, nbytes);
    pmix_value_t value = {.type = PMIX_BYTE_OBJECT, .data.bo = {record, sizeof token + nbytes}};
    pmix_status_t result = PMIx_Put(PMIX_GLOBAL, boot.key, &value);
    free(record);
    if (result == PMIX_SUCCESS)
        result = PMIx_Commit();
    if (result != PMIX_SUCCESS)
        return shmemi_fail("PMIx cannot publish this PE's address: %s", PMIx_Error_string(result));
    return SHMEMI_OK;
}

static shmemi_status get_record(int pe, pmix_value_t **record)
{
    if (get(pe, boot.key, PMIX_BYTE_OBJECT, record) != SHMEMI_OK)
        return SHMEMI_FAILED;
    if ((*record)->data.bo.size < sizeof(uint64_t))
        return shmemi_fail("PMIx gave a truncated address for PE %d", pe);
    return SHMEMI_OK;
}

/* Each PE's list begins with the next one, so that every PE is watched. */
static shmemi_status meet_neighbours(const shmemi_job *job)
{
    int count = job->node_size - 1;
    shmemi_node_neighbour *list = shmemi_new(count, sizeof *list);
    for (int i = 0; i < count; i++) {
        pmix_value_t *record;
        list[i].pe = job->node_pes[(job->node_pe + 1 + i) % job->node_size];
        if (get_record(list[i].pe, &record) != SHMEMI_OK) {
            free(list);
            return SHMEMI_FAILED;
        }
        memcpy(&list[i].token, record->data.bo.bytes, sizeof list[i].token);
        release(record);
    }
    return shmemi_neighbours_meet(list, count);
}

static shmemi_status exchange(const void *blob, size_t nbytes)
{
    boot.own_blob = duplicate(blob, nbytes);
    boot.own_bytes = nbytes;
    if (!shmemi_connection_is_open())
        return SHMEMI_OK;

    uint64_t token;
    if (shmemi_neighbours_arrive(&token) != SHMEMI_OK ||
        publish(token, blob, nbytes) != SHMEMI_OK ||
        run_fence(shmemi_new_deadline(), SHMEMI_AT_START_UP) != SHMEMI_OK)
        return SHMEMI_FAILED;
    return meet_neighbours(&boot.job);
}

static shmemi_status fetch(int pe, void **blob, size_t *nbytes)
{
    if (pe == boot.job.my_pe) {
        *blob = duplicate(boot.own_blob, *nbytes = boot.own_bytes);
        return SHMEMI_OK;
    }
    pmix_value_t *record;
    if (!shmemi_connection_is_open())
        return shmemi_fail("PE %d's address is needed, but this process has left the launcher", pe);
    if (get_record(pe, &record) != SHMEMI_OK)
        return SHMEMI_FAILED;
    *nbytes = record->data.bo.size - sizeof(uint64_t);
    *blob = duplicate(record->data.bo.bytes + sizeof(uint64_t), *nbytes);
    release(record);
    return SHMEMI_OK;
}

static shmemi_status last_fence(uint64_t deadline)
{
    if (!shmemi_connection_is_open())
        return SHMEMI_OK;
    shmemi_neighbours_dismiss();
    if (shmemi_job_status() || run_fence(deadline, SHMEMI_AT_SHUTDOWN) == SHMEMI_OK)
        return SHMEMI_OK;
    return shmemi_revoke(SHMEMX_JOB_LOST_PE) ? SHMEMI_OK : SHMEMI_FAILED;
}

static shmemi_status last_barrier(bool exiting)
{
    (void)exiting;
    return last_fence(shmemi_new_deadline());
}

void shmemi_launcher_abort(int status)
{
    if (shmemi_connection_is_open())
        PMIx_Abort(status, "", NULL, 0);
}

/* Exit handlers can hang. MPI may be connected too, and would never say goodbye. */
static void close_after_handlers(void)
{
    boot.is_awaited = false;
    if (shmemi_connection_is_open() &&
        run_fence(shmemi_awake_ns() + SHMEMI_JOB_END_NS, SHMEMI_AT_SHUTDOWN) == SHMEMI_OK)
        shmemi_connection_close(true);
}

void shmemi_launcher_disconnect(void)
{
    if (boot.is_awaited)
        close_after_handlers();
    else
        shmemi_connection_close(false);
    shmemi_linger_end();
}

/* A launcher kills the rest once one PE has ended with a failure, so then they await the caller's
 * exit handlers. */
static void leave(int status, bool is_caller)
{
    if (last_fence(shmemi_awake_ns() + PATIENCE_NS) != SHMEMI_OK || shmemi_job_status())
        shmemi_abort(shmemi_launcher_abort, status);
    if ((uint8_t)status == 0) /* the launcher sees no more of it */
        shmemi_connection_close(true);
    else if (is_caller)
        boot.is_awaited = true;
    else
        close_after_handlers();
}

/* Not left to the exit, which may be an _exit: the launcher would take that for a failure. */
static void close_launcher(void)
{
    if (shmemi_connection_is_open()) {
        shmemi_connection_release();
        shmemi_neighbours_depart();
    }
    free(boot.job.node_pes);
    free(boot.own_blob);
    boot.job.node_pes = boot.own_blob = NULL;
}

bool shmemi_launcher_is_present(void)
{
    return getenv("PMIX_NAMESPACE");
}

void shmemi_launcher_claim(void)
{
    if (shmemi_launcher_is_present())
        shmemi_identity_claim();
}

static shmemi_status join_launcher(shmemi_job *job)
{
    if (shmemi_connection_open(&boot.self) != SHMEMI_OK)
        return SHMEMI_FAILED;
    snprintf(boot.key, sizeof boot.key, "causeway.%u", boot.generation++);

    pmix_value_t *value;
    if (get(PMIX_RANK_WILDCARD, PMIX_JOB_SIZE, PMIX_UINT32, &value) != SHMEMI_OK)
        return SHMEMI_FAILED;
    *job = (shmemi_job){.my_pe = (int)boot.self.rank, .n_pes = (int)value->data.uint32};
    release(value);

    if (get(PMIX_RANK_WILDCARD, PMIX_LOCAL_PEERS, PMIX_STRING, &value) != SHMEMI_OK)
        return SHMEMI_FAILED;
    shmemi_status status = read_node(job, value->data.string);
    release(value);
    return status;
}

static bool is_one_of_torchruns_ranks(void)
{
    const char *ranks = getenv("WORLD_SIZE");
    return getenv("RANK") && ranks && strtol(ranks, NULL, 10) > 1;
}

static shmemi_status find_job(shmemi_job *job)
{
    /* A process that has run alone stays so, also when the PE has ended since. */
    static bool is_stray;
    if (!shmemi_launcher_is_present()) {
        if (is_one_of_torchruns_ranks())
            return shmemi_fail("RANK and WORLD_SIZE show a launcher such as torchrun, which has no "
                               "PMIx server; start by causeway_shmem.init() or a unique id, or "
                               "unset them to run alone");
        const char *name = launcher_with_several_tasks();
        if (!name)
            return start_alone(job);
        return shmemi_fail("%s=%s shows a launcher, but no PMIx server answers; start the program "
                           "with \"srun --mpi=pmix\" or with oshrun",
                           name, getenv(name));
    }
    if (!is_stray && shmemi_identity_claim())
        return join_launcher(job);
    if (!is_stray)
        shmemi_warn("this program has inherited the launcher's variables from a process that is a "
                    "PE, so it runs alone, as a job of one PE");
    is_stray = true;
    return start_alone(job);
}

shmemi_status shmemi_launcher_open(shmemi_job *job)
{
    static const shmemi_bootstrap bootstrap = {
        exchange, fetch, last_barrier, leave, shmemi_launcher_abort, close_launcher};
    shmemi_status status = find_job(job);
    job->bootstrap = &bootstrap;
    boot.job = *job;
    return status;
}
