/* Queue locks. One half of the long, on the lock's home PE, names the last PE in line. The other
 * half, on each PE, holds its successor and whether the lock has been handed to it, so waiting only
 * reads local memory. A PE has one place in line, and its threads take turns at that.
 */
#include "host/rma/lock.h"

#include "common/revocation.h"
#include "host/job/check.h"
#include "host/progress/exit.h"
#include "host/progress/progress.h"
#include "host/progress/wait.h"
#include "host/rma/atomic.h"
#include "host/rma/order.h"
#include "host/rma/wait_until.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>

/* PEs are stored plus one, so that 0 is nobody. */
#define HANDED_OVER INT32_MIN

typedef struct {
    int32_t last, own;
} lock_words;

/* The threads of this PE that hold or want a lock. */
typedef struct {
    const long *lock;
    unsigned taken;
    atomic_uint served;
} turns;

typedef struct {
    uintptr_t start;
    size_t nbytes;
} range;

static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static void *table; /* a tree of turns */

static int by_address(const void *a, const void *b)
{
    uintptr_t left = (uintptr_t)((const turns *)a)->lock,
              right = (uintptr_t)((const turns *)b)->lock;
    return (left > right) - (left < right);
}

static int against_range(const void *key, const void *entry)
{
    const range *wanted = key;
    uintptr_t address = (uintptr_t)((const turns *)entry)->lock;
    return address < wanted->start ? 1 : address - wanted->start < wanted->nbytes ? 0 : -1;
}

static turns *find_within(const void *start, size_t nbytes)
{
    turns **found = tfind(&(range){(uintptr_t)start, nbytes}, &table, against_range);
    return found ? *found : NULL;
}

static void forget(turns *entry)
{
    tdelete(entry, &table, by_address);
    free(entry);
}

static bool take_turn(const char *call, const long *lock, bool blocking)
{
    pthread_mutex_lock(&table_lock);
    turns *entry = find_within(lock, 1);
    bool refused = entry && !blocking;
    if (!entry) {
        entry = shmemi_new(1, sizeof *entry);
        entry->lock = lock;
        if (!tsearch(entry, &table, by_address))
            shmemi_die(call, "out of host memory for the table of locks");
    }
    unsigned mine = refused ? 0 : entry->taken++;
    pthread_mutex_unlock(&table_lock);

    shmemi_wait wait = {call, SHMEMI_AWAITING_THREAD, .pe = shmemi_state.job.my_pe};
    while (!refused && entry->served != mine && shmemi_wait_turn(&wait))
        continue;
    return !refused;
}

static void end_turn(const long *lock)
{
    pthread_mutex_lock(&table_lock);
    turns *entry = find_within(lock, 1);
    if (entry && ++entry->served == entry->taken)
        forget(entry);
    pthread_mutex_unlock(&table_lock);
}

void shmemi_forget_locks(const void *start, size_t nbytes)
{
    pthread_mutex_lock(&table_lock);
    for (turns *entry; (entry = find_within(start, nbytes));)
        forget(entry);
    pthread_mutex_unlock(&table_lock);
}

/* Neighbouring locks have different homes. */
static int home_of(const char *call, const long *lock)
{
    shmemi_check_initialized(call);
    shmemi_segment_id segment = shmemi_checked_word(call, lock, sizeof *lock, 1);
    return (int)(shmemi_offset_in(segment, lock) / sizeof *lock % shmemi_state.job.n_pes);
}

static int32_t fetch(const char *call, shmemi_atomic_op op, int32_t *word, int32_t value,
                     int32_t cond, int pe)
{
    int32_t old = 0; /* nobody, if the job has failed */
    shmemi_fetch(call, SHMEMI_DEFAULT_CTX, op, word, &value, &cond, sizeof old, pe, &old);
    return old;
}

static void tell(const char *call, lock_words *words, int32_t news, int pe)
{
    shmemi_atomic(call, SHMEMI_DEFAULT_CTX, SHMEMI_ATOMIC_OR, &words->own, &news, sizeof news, pe);
    if (shmemi_channel_unsettled(SHMEMI_DEFAULT_CTX->channel))
        shmemi_progress_drive(NULL);
}

void shmemi_set_lock(const char *call, long *lock)
{
    lock_words *words = (lock_words *)lock;
    int home = home_of(call, lock), me = shmemi_state.job.my_pe + 1;
    take_turn(call, lock, true);
    int32_t ahead = fetch(call, SHMEMI_ATOMIC_SWAP, &words->last, me, 0, home);
    if (shmemi_job_status()) {
        shmemi_await_abandonment(call);
        return;
    }
    if (ahead < 0 || ahead > shmemi_state.job.n_pes || ahead == me)
        shmemi_die(call, "the lock at %p is corrupt; set it to 0 on all PEs before its first use",
                   (void *)lock);
    if (ahead == 0)
        return;
    tell(call, words, me, ahead - 1);
    shmemi_await_lock(call, lock, ahead - 1, &words->own, SHMEM_CMP_LT, 0);
}

int shmemi_test_lock(const char *call, long *lock)
{
    lock_words *words = (lock_words *)lock;
    int home = home_of(call, lock), me = shmemi_state.job.my_pe + 1;
    if (take_turn(call, lock, false)) {
        if (fetch(call, SHMEMI_ATOMIC_COMPARE_SWAP, &words->last, me, 0, home) == 0 &&
            !shmemi_job_status())
            return 0;
        end_turn(lock);
    }
    shmemi_exit_end_if_in_handler();
    return 1;
}

void shmemi_clear_lock(const char *call, long *lock)
{
    lock_words *words = (lock_words *)lock;
    int home = home_of(call, lock), my_pe = shmemi_state.job.my_pe;
    pthread_mutex_lock(&table_lock);
    bool held = find_within(lock, 1);
    pthread_mutex_unlock(&table_lock);
    if (!held)
        shmemi_die(call, "this PE does not hold the lock at %p; set it first", (void *)lock);

    shmemi_quiet(call, SHMEMI_DEFAULT_CTX);
    int32_t own = fetch(call, SHMEMI_ATOMIC_LOAD, &words->own, 0, 0, my_pe);
    /* If we are no longer last, our successor is about to name itself. */
    if ((own & ~HANDED_OVER) == 0 &&
        fetch(call, SHMEMI_ATOMIC_COMPARE_SWAP, &words->last, 0, my_pe + 1, home) != my_pe + 1)
        shmemi_wait_until(call, true, -(int)sizeof own, &words->own, SHMEM_CMP_NE, &own);
    int32_t successor = fetch(call, SHMEMI_ATOMIC_SWAP, &words->own, 0, 0, my_pe) & ~HANDED_OVER;
    if (successor && !shmemi_job_status())
        tell(call, words, HANDED_OVER, successor - 1);
    end_turn(lock);
}
