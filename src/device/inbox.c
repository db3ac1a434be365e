/* Hands atomics and stores on the device heap to the GPU, and sees to it that they are applied.
 *
 * Under MPS the helper kernel runs in the staging context, which the program cannot hold up.
 * Without MPS that context would wait for a time slice, so a thread that can afford to block first
 * tries the program's context. If no thread comes, the host takes the stores back.
 *
 * Under MPS, the first launch in the staging context can stop its copies, and every launch on the
 * GPU, for as long as running kernels wait for those copies. So it is made at the end of binding.
 */
#include "device/bound.h"

#include "common/basics.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

#define WORK "an atomic on GPU memory"
#define PATIENCE_NS SHMEMI_MS
/* CUDA does not say what makes a launch a first one, and the context may have been made later. So
 * after a pause, waiting kernels get time to serve the inbox without a helper. */
#define PAUSE_NS (100 * SHMEMI_MS)
#define GRACE_NS (250 * SHMEMI_US)

typedef enum {
    IN_STAGING,
    IN_PROGRAM
} helper_place;

typedef struct {
    CUstream stream;
    CUfunction kernel;
    atomic_uint_fast64_t launches;
    atomic_uint_fast64_t goal; /* of the last */
} helper;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    uint64_t copied;    /* entries on their way to the GPU */
    uint64_t announced; /* and counted there */
    atomic_uint_fast64_t collected;
    atomic_uint_fast64_t last_atomic;
    atomic_uint_fast64_t blocked_launch; /* of a helper that could not start in time */
    shmemi_inbox_entry entries[SHMEMI_INBOX_ENTRIES];
    uint64_t *results[SHMEMI_INBOX_ENTRIES];
    uint64_t write_ticket, waiting_since, launched_at;
    helper helpers[2];
    pthread_t launcher;
    sem_t launches;
    bool has_launcher;
    atomic_bool closing;
} inbox;

static void launch(helper_place place)
{
    helper *chosen = &inbox.helpers[place];
    shmemi_mailbox *mailbox = shmemi_bound.mailbox;
    gpu_visit visit = place == IN_STAGING ? shmemi_enter_staging() : shmemi_enter_gpu();
    if (!chosen->stream) {
        shmemi_kernels kernels;
        const char *error = shmemi_kernels_load(&kernels);
        if (error)
            shmemi_die(WORK, "cannot load the helper kernel: %s", error);
        chosen->kernel = kernels.inbox_helper;
        shmemi_require(WORK, shmemi_new_stream(&chosen->stream));
    }
    shmemi_inbox_job job = {&shmemi_bound.control->inbox, &mailbox->replies, chosen->goal,
                            chosen->launches, &mailbox->helpers_ended[place]};
    shmemi_require(WORK, shmemi_launch_inbox_helper(chosen->kernel, job, chosen->stream));
    shmemi_leave_context(visit);
}

static void *run_launcher(void *unused)
{
    while (!inbox.closing)
        if (sem_wait(&inbox.launches) == 0 && !inbox.closing)
            launch(IN_PROGRAM);
    return unused;
}

static void wake_launcher(void)
{
    if (!inbox.has_launcher && (sem_init(&inbox.launches, 0, 0) != 0 ||
                                pthread_create(&inbox.launcher, NULL, run_launcher, NULL) != 0))
        shmemi_die(WORK, "cannot start a thread to launch the helper kernel");
    inbox.has_launcher = true;
    sem_post(&inbox.launches);
}

/* One at a time, so that helpers do not pile up behind a full GPU. Entries that are overdue get
 * another, since the last may have found the inbox barred. */
static bool is_due(helper_place place, bool overdue)
{
    helper *chosen = &inbox.helpers[place];
    if ((chosen->goal == inbox.announced && !overdue) ||
        shmemi_load_acquire(&shmemi_bound.mailbox->helpers_ended[place]) != chosen->launches)
        return false;
    chosen->goal = inbox.announced;
    chosen->launches++;
    return true;
}

static void collect(void)
{
    const shmemi_inbox_replies *replies = &shmemi_bound.mailbox->replies;
    uint64_t applied = shmemi_load_acquire(&replies->applied);
    for (uint64_t next = inbox.collected; next < applied; next++) {
        if (inbox.results[next % SHMEMI_INBOX_ENTRIES])
            *inbox.results[next % SHMEMI_INBOX_ENTRIES] =
                replies->values[next % SHMEMI_INBOX_ENTRIES];
        inbox.waiting_since = 0;
    }
    inbox.collected = applied;
}

/* Room in the stager frees itself. */
static void write_now(void *dest, const void *bytes, size_t nbytes)
{
    while (!shmemi_staging.write(dest, (shmemi_rows){0}, bytes, nbytes, false, &inbox.write_ticket))
        shmemi_relax();
}

/* A put must not need a multiprocessor, so these become stream writes after all. */
static void rescue_stores(void)
{
    shmemi_inbox *on_gpu = &shmemi_bound.control->inbox;
    write_now(&on_gpu->barred, &(uint32_t){true}, sizeof(uint32_t));
    if (!shmemi_staging_peek(&on_gpu->claimed)) {
        collect();
        uint64_t next = inbox.collected;
        for (const shmemi_inbox_entry *entry;
             next < inbox.announced &&
             (entry = &inbox.entries[next % SHMEMI_INBOX_ENTRIES])->stores;
             next++)
            write_now(entry->word, &entry->operand, entry->width);
        inbox.blocked_launch = inbox.helpers[IN_STAGING].launches;
        write_now(&on_gpu->applied, &next, sizeof next);
        write_now(&shmemi_bound.mailbox->replies.applied, &next, sizeof next);
    }
    write_now(&on_gpu->barred, &(uint32_t){false}, sizeof(uint32_t));
    shmemi_staging.finished(inbox.write_ticket); /* which starts the write */
    inbox.waiting_since = 0;
}

static void summon_help(void)
{
    uint64_t now = shmemi_now_ns();
    if (inbox.waiting_since == 0)
        inbox.waiting_since = now;
    bool overdue = now - inbox.waiting_since > PATIENCE_NS;
    if (!shmemi_bound.under_mps && is_due(IN_PROGRAM, overdue))
        wake_launcher();
    bool ripe = now - inbox.launched_at < PAUSE_NS || now - inbox.waiting_since > GRACE_NS;
    if ((shmemi_bound.under_mps ? ripe : overdue) && is_due(IN_STAGING, overdue)) {
        launch(IN_STAGING);
        inbox.launched_at = now;
    }
    if (overdue && inbox.entries[inbox.collected % SHMEMI_INBOX_ENTRIES].stores)
        rescue_stores();
}

static void advance(void)
{
    collect();
    if (inbox.announced < inbox.copied &&
        shmemi_staging.write(&shmemi_bound.control->inbox.posted, (shmemi_rows){0}, &inbox.copied,
                             sizeof inbox.copied, false, &inbox.write_ticket))
        inbox.announced = inbox.copied;
    if (inbox.collected < inbox.announced) {
        shmemi_staging.finished(inbox.write_ticket); /* which starts the copy */
        summon_help();
    }
}

shmemi_status shmemi_inbox_warm_up(void)
{
    pthread_mutex_lock(&lock);
    if (is_due(IN_STAGING, true))
        launch(IN_STAGING);
    pthread_mutex_unlock(&lock);
    gpu_visit visit = shmemi_enter_staging();
    bool failed = CU_FAILS(cuStreamSynchronize, inbox.helpers[IN_STAGING].stream);
    shmemi_leave_context(visit);
    return failed ? SHMEMI_FAILED : SHMEMI_OK;
}

bool shmemi_inbox_takes_stores(void)
{
    return inbox.last_atomic <= inbox.collected &&
           shmemi_load_relaxed(&shmemi_bound.mailbox->helpers_ended[IN_STAGING]) >=
               inbox.blocked_launch;
}

bool shmemi_inbox_post(const shmemi_inbox_entry *entry, uint64_t *result, uint64_t *ticket)
{
    pthread_mutex_lock(&lock);
    size_t slot = inbox.copied % SHMEMI_INBOX_ENTRIES;
    bool taken = inbox.copied - inbox.collected < SHMEMI_INBOX_ENTRIES &&
                 shmemi_staging.write(&shmemi_bound.control->inbox.entries[slot], (shmemi_rows){0},
                                      entry, sizeof *entry, true, &(uint64_t){0});
    if (taken) {
        inbox.results[slot] = result;
        inbox.entries[slot] = *entry;
        *ticket = ++inbox.copied;
        if (!entry->stores)
            inbox.last_atomic = inbox.copied;
    } else {
        advance();
    }
    pthread_mutex_unlock(&lock);
    return taken;
}

bool shmemi_inbox_applied(uint64_t ticket)
{
    if (inbox.collected < ticket) {
        pthread_mutex_lock(&lock);
        advance();
        pthread_mutex_unlock(&lock);
    }
    return inbox.collected >= ticket;
}

void shmemi_inbox_close(bool context_lives)
{
    inbox.closing = true;
    if (inbox.has_launcher) {
        sem_post(&inbox.launches);
        pthread_join(inbox.launcher, NULL);
    }
    for (size_t place = 0; place < SHMEMI_COUNT_OF(inbox.helpers); place++) {
        if (inbox.helpers[place].stream && context_lives) {
            shmemi_driver.cuStreamSynchronize(inbox.helpers[place].stream);
            shmemi_driver.cuStreamDestroy(inbox.helpers[place].stream);
        }
    }
    memset(&inbox, 0, sizeof inbox);
}
