#include "host/progress/progress.h"

#include "common/revocation.h"
#include "common/thread.h"
#include "host/job/control.h"
#include "host/node/modex.h"
#include "host/node/placement.h"
#include "host/progress/exit.h"
#include "host/progress/report.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <unistd.h>

#define SPIN_NS SHMEMI_MS
/* With the time to wake up, this sends a batch within 100 us. */
#define NAP_NS (60 * SHMEMI_US)
/* While the program waits it needs no help, and on a shared processor each look delays it by tens
 * of microseconds. So looks get rarer for as long as they find it in a wait. */
#define LEAST_DOZE_NS (500 * SHMEMI_US)
#define MOST_DOZE_NS (2 * SHMEMI_MS)
#define JUST_NOW_NS (100 * SHMEMI_US)
/* Stores by a GPU wake nobody, and each look costs up to 20 us of processor time. Looks get rarer
 * after a whole sleep in which nothing came. */
#define GPU_SLEEP_NS SHMEMI_MS
#define IDLE_GPU_SLEEP_NS (2 * SHMEMI_MS)
/* Programs compute for up to this long between their kernels' calls. */
#define KERNELS_SPIN_NS (2 * SHMEMI_SECOND)
/* Some transports, such as EFA's, wake nobody. One message that is found only by looking may have
 * come just then, but not several in a row. */
#define MISSES_OF_DEAF 2
#define DEAF_SLEEP_NS (200 * SHMEMI_US)
/* UCX does not signal everything that it has queued on behalf of a peer, and a mapped peer's
 * request to exit wakes nobody. A global exit leaves the PEs ten times as long. */
#define LONGEST_SLEEP_NS (50 * SHMEMI_MS)

static struct {
    pthread_t thread;
    bool running;
    int alarm;
    void (*exit_for_kernel)(int status);
    void (*exit_for_peer)(void);
    atomic_bool stop, asleep, must_settle;
    atomic_uint_fast64_t kernels_used_at;
    unsigned misses;
    atomic_uint_fast64_t last_wait;
    uint64_t doze_ns;
    /* The program has used a channel since we last looked. Staying away meanwhile keeps its lock
     * uncontended and its batches full. */
    atomic_bool program_active;
    /* It has also left a batch behind, which is what ends a doze. */
    atomic_bool batch_left, dozing;
} progress;

static bool submit_for_gpu(const shmemi_transfer *transfer, shmemi_request *request)
{
    if (transfer->segment == SHMEMI_STATICS)
        shmemi_check_same_program("a call in a kernel or on a stream", transfer->pe);
    return shmemi_channel_submit(SHMEMI_DEFAULT_CTX->channel, transfer, SHMEMI_TRACKED, request);
}

static void fence_for_gpu(void)
{
    shmemi_channel_fence(SHMEMI_DEFAULT_CTX->channel);
}

/* A request that was dropped holds up its kernel until the job is abandoned. */
static bool released_for_gpu(shmemi_request request)
{
    return shmemi_channel_released(SHMEMI_DEFAULT_CTX->channel, request) && !shmemi_job_status();
}

static bool complete_for_gpu(shmemi_request request)
{
    return shmemi_channel_complete(SHMEMI_DEFAULT_CTX->channel, request) && !shmemi_job_status();
}

static bool poll_gpu(void)
{
    static const shmemi_proxy_sink sink = {submit_for_gpu, fence_for_gpu, released_for_gpu,
                                           complete_for_gpu};
    const shmemi_gpu *gpu = shmemi_state.gpu;
    if (!gpu)
        return false;
    uint64_t fault = shmemi_load_acquire(&gpu->mailbox->fault.kind);
    if (fault == SHMEMI_FAULT_GLOBAL_EXIT)
        progress.exit_for_kernel((int)gpu->mailbox->fault.values[0]);
    else if (fault)
        shmemi_report_fault(&gpu->mailbox->fault);
    bool moved = gpu->poll_proxy(&sink);
    if (moved)
        atomic_store_explicit(&progress.kernels_used_at, shmemi_now_ns(), memory_order_relaxed);
    return moved;
}

static bool poll_shared(void)
{
    bool moved = poll_gpu();
    moved |= shmemi_channel_poll(SHMEMI_DEFAULT_CTX->channel);
    return moved;
}

/* Taking a message from under a thread that is polling for it would only delay it. */
static bool poll_all(bool program_active)
{
    bool moved = poll_gpu();
    for (int i = 0; i < shmemi_state.channel_count; i++) {
        shmemi_channel *channel = shmemi_state.channels[i];
        if (program_active && shmemi_channel_attended(channel))
            continue;
        moved |= shmemi_channel_poll(channel);
        shmemi_channel_attended(channel); /* our own poll does not count */
    }
    return moved;
}

static void raise_flag(atomic_bool *flag, atomic_bool *sleeper)
{
    if (!atomic_load_explicit(flag, memory_order_relaxed))
        *flag = true;
    if (*sleeper && atomic_exchange(sleeper, false))
        eventfd_write(progress.alarm, 1);
}

static bool lower_flag(atomic_bool *flag)
{
    return *flag && atomic_exchange(flag, false);
}

void shmemi_progress_notify(bool left_unattended)
{
    raise_flag(&progress.program_active, &progress.asleep);
    if (left_unattended)
        raise_flag(&progress.batch_left, &progress.dozing);
}

bool shmemi_progress_drive(shmemi_channel *own)
{
    shmemi_exit_park_if_ending();
    bool moved = own && own != shmemi_state.channels[0] && shmemi_channel_poll(own);
    moved = moved || poll_shared();
    shmemi_progress_notify(false);
    return moved;
}

void shmemi_progress_note_wait(uint64_t now)
{
    atomic_store_explicit(&progress.last_wait, now, memory_order_relaxed);
}

static void nap(void)
{
    struct timespec duration = shmemi_timespec(NAP_NS);
    nanosleep(&duration, NULL);
}

static void doze(uint64_t now)
{
    bool in_a_wait = now < progress.last_wait + JUST_NOW_NS;
    uint64_t longer = shmemi_min(progress.doze_ns + LEAST_DOZE_NS, MOST_DOZE_NS);
    progress.doze_ns = in_a_wait && !shmemi_state.gpu ? longer : LEAST_DOZE_NS;
    struct timespec duration = shmemi_timespec(progress.doze_ns);
    progress.dozing = true;
    if (!progress.batch_left &&
        ppoll(&(struct pollfd){progress.alarm, POLLIN, 0}, 1, &duration, NULL) > 0)
        eventfd_read(progress.alarm, &(eventfd_t){0});
    progress.dozing = false;
}

/* Fills in a descriptor per channel, and returns the most active state. */
static shmemi_channel_state arm_all(struct pollfd *sources, int count)
{
    shmemi_channel_state state = SHMEMI_CHANNEL_IDLE;
    for (int i = 0; i < count; i++) {
        sources[i].events = POLLIN;
        state = shmemi_min(state, shmemi_channel_arm(shmemi_state.channels[i], &sources[i].fd));
    }
    return state;
}

static bool is_deaf(void)
{
    return progress.misses >= MISSES_OF_DEAF || shmemi_transport_network()->is_silent;
}

/* The time between two looks. */
static uint64_t slice_after(uint64_t idle_ns)
{
    if (is_deaf() && idle_ns < LONGEST_SLEEP_NS)
        return DEAF_SLEEP_NS;
    if (!is_deaf() && !shmemi_state.gpu)
        return LONGEST_SLEEP_NS;
    return idle_ns < LONGEST_SLEEP_NS ? GPU_SLEEP_NS : IDLE_GPU_SLEEP_NS;
}

/* After a sleep that nothing has ended. */
static bool finds_unannounced(void)
{
    uint64_t heard = shmemi_channel_heard(shmemi_state.channels[0]);
    bool moved = poll_all(false);
    progress.misses += !is_deaf() && heard != shmemi_channel_heard(shmemi_state.channels[0]);
    return moved;
}

/* Returns whether it found work by looking. */
static bool sleep_until_needed(uint64_t idle_ns)
{
    struct pollfd sources[1 + SHMEMI_MAX_CHANNELS] = {{.fd = progress.alarm, .events = POLLIN}};
    const shmemi_gpu *gpu = shmemi_state.gpu;
    bool found = false;

    /* Set before arming: whoever takes the channel's lock after that will see it. */
    progress.asleep = true;
    int count = shmemi_state.channel_count;
    shmemi_channel_state state = arm_all(sources + 1, count);
    bool brief = state == SHMEMI_CHANNEL_WAITING || (gpu && gpu->proxy_busy());
    uint64_t slice = brief ? NAP_NS : slice_after(idle_ns);
    uint64_t whole = brief || is_deaf() ? slice : LONGEST_SLEEP_NS, slept = 0;
    struct timespec timeout = shmemi_timespec(slice);
    for (; slept < whole && !found; slept += slice) {
        if (state == SHMEMI_CHANNEL_ACTIVE || progress.program_active ||
            ppoll(sources, 1 + count, &timeout, NULL) != 0)
            break;
        found = poll_gpu();
    }
    progress.asleep = false;
    eventfd_t rings;
    if (sources[0].revents)
        eventfd_read(progress.alarm, &rings);
    if (sources[1].revents)
        progress.misses = 0;
    return found || (slept >= whole && !brief && finds_unannounced());
}

/* On a shared processor, being woken beats waiting for a turn, but a GPU wakes nobody. */
static bool should_spin(uint64_t now, uint64_t last_activity, bool own_processor)
{
    shmemi_switch wish = shmemi_state.settings.progress_spin;
    uint64_t used_at = progress.kernels_used_at;
    if (shmemi_state.gpu && wish != SHMEMI_OFF &&
        (wish == SHMEMI_ON || (own_processor && used_at && now < used_at + KERNELS_SPIN_NS)))
        return true;
    return now - last_activity < SPIN_NS && (own_processor || shmemi_state.gpu);
}

static void *run(void *unused)
{
    bool own_processor = shmemi_placement_settle_thread();
    prctl(PR_SET_TIMERSLACK, SHMEMI_US);
    prctl(PR_SET_NAME, "shmem-progress");

    uint64_t last_activity = 0;
    while (!progress.stop) {
        bool program_active = lower_flag(&progress.program_active);
        bool batch_left = lower_flag(&progress.batch_left);
        bool moved = poll_all(program_active);
        if (shmemi_exit_accept_request())
            progress.exit_for_peer();
        if (lower_flag(&progress.must_settle))
            own_processor = shmemi_placement_settle_thread();
        uint64_t now = shmemi_now_ns();
        if (moved || program_active)
            last_activity = now;

        bool spin = should_spin(now, last_activity, own_processor);
        if (!program_active)
            progress.doze_ns = 0;
        if (program_active && (batch_left || own_processor))
            nap();
        else if (program_active)
            doze(now);
        else if (!moved && !spin && sleep_until_needed(now - last_activity))
            last_activity = shmemi_now_ns();
        else if (!moved && !own_processor)
            sched_yield();
    }
    return unused;
}

void shmemi_progress_settle(void)
{
    progress.must_settle = true;
    shmemi_progress_notify(false);
}

shmemi_status shmemi_progress_start(void (*exit_for_kernel)(int status),
                                    void (*exit_for_peer)(void))
{
    progress.exit_for_peer = exit_for_peer;
    progress.kernels_used_at = progress.misses = 0;
    progress.exit_for_kernel = exit_for_kernel;
    progress.stop = false;
    progress.alarm = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (progress.alarm < 0)
        return shmemi_fail("cannot create an event descriptor: %s", strerror(errno));
    progress.running = shmemi_start_thread(&progress.thread, run, NULL) == SHMEMI_OK;
    return progress.running ? SHMEMI_OK : SHMEMI_FAILED;
}

void shmemi_progress_stop(void)
{
    if (!progress.running)
        return;
    progress.stop = true;
    eventfd_write(progress.alarm, 1);
    pthread_join(progress.thread, NULL);
    close(progress.alarm);
    progress.running = false;
}
