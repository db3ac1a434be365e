#include "common/revocation.h"

#include "common/log.h"

#include <pthread.h>
#include <stdlib.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
/* After a close it has a copy of the lost PEs, and no `wake`. */
static shmemi_revocation job;
static uint64_t last_status;
static atomic_bool survives, expects_departures, is_abandoned, is_requested;

_Atomic(const uint64_t *) shmemi_status_word = &last_status;

static void lock_for_fork(void)
{
    pthread_mutex_lock(&lock);
}

static void unlock(void)
{
    pthread_mutex_unlock(&lock);
}

__attribute__((constructor(101))) static void watch_forks(void)
{
    pthread_atfork(lock_for_fork, unlock, unlock);
}

void shmemi_revocation_reset(void)
{
    pthread_mutex_lock(&lock);
    if (!survives)
        free(job.is_lost);
    job = (shmemi_revocation){0};
    shmemi_store_relaxed(&last_status, 0);
    shmemi_status_word = &last_status;
    survives = expects_departures = is_abandoned = is_requested = false;
    unlock();
}

void shmemi_revocation_open(shmemi_revocation shared)
{
    pthread_mutex_lock(&lock);
    job = shared;
    shmemi_status_word = shared.status;
    survives = true;
    unlock();
}

void shmemi_revocation_close(void)
{
    if (!survives)
        return;
    _Atomic uint8_t *copy = shmemi_new(job.n_pes, sizeof *copy);
    pthread_mutex_lock(&lock);
    shmemi_store_relaxed(&last_status, shmemi_job_status());
    shmemi_status_word = &last_status;
    for (int pe = 0; pe < job.n_pes; pe++)
        copy[pe] = job.is_lost[pe];
    job = (shmemi_revocation){.is_lost = copy, .n_pes = job.n_pes};
    survives = false;
    unlock();
}

bool shmemi_survives(void)
{
    return survives;
}

int shmemi_guarded_job_status(void)
{
    if (!survives)
        return (int)shmemi_load_relaxed(&last_status);
    pthread_mutex_lock(&lock);
    int status = shmemi_job_status();
    unlock();
    return status;
}

static bool set_status(int status)
{
    if (survives && __atomic_compare_exchange_n(job.status, &(uint64_t){0}, status, false,
                                                __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
        job.wake();
    return survives;
}

static void note_lost(int pe)
{
    if (survives && pe >= 0 && pe < job.n_pes)
        job.is_lost[pe] = true;
}

bool shmemi_revoke(int status)
{
    pthread_mutex_lock(&lock);
    bool revoked = set_status(status);
    unlock();
    return revoked;
}

bool shmemi_request_revocation(void)
{
    is_requested = true;
    return shmemi_revoke(SHMEMX_JOB_REVOKED);
}

bool shmemi_revocation_is_requested(void)
{
    return is_requested;
}

bool shmemi_survive_loss(int pe)
{
    pthread_mutex_lock(&lock);
    bool survived = survives;
    if (!expects_departures && !shmemi_job_status()) {
        note_lost(pe);
        set_status(SHMEMX_JOB_LOST_PE);
    }
    unlock();
    return survived;
}

void shmemi_expect_departures(void)
{
    expects_departures = true;
}

bool shmemi_expects_departures(void)
{
    return expects_departures;
}

void shmemi_note_lost(int pe)
{
    pthread_mutex_lock(&lock);
    note_lost(pe);
    unlock();
}

bool shmemi_is_lost(int pe)
{
    return job.is_lost[pe];
}

int shmemi_list_lost(int *pes, int room)
{
    int count = 0;
    pthread_mutex_lock(&lock);
    for (int pe = 0; pe < job.n_pes; pe++)
        if (job.is_lost[pe] && count++ < room)
            pes[count - 1] = pe;
    unlock();
    return count;
}

void shmemi_abandon(void)
{
    is_abandoned = true;
}

bool shmemi_is_abandoned(void)
{
    return is_abandoned;
}
