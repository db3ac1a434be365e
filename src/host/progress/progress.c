#include "host/progress/progress.h"

#include "common/deadline.h"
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
/* UCX does not signal everything that it has queued on behalf of a peer, and a mapped peer's
 * request to exit wakes nobody. A global exit leaves the PEs ten times as long. */
#define LONGEST_SLEEP_NS (50 * SHMEMI_MS)

static struct {
    pthread_t thread;
    bool running;
    int alarm;
    void (*exit_for_kernel)(int status);
    atomic_bool stop, asleep;
    atomic_uint_fast64_t last_wait;
    atomic_uint deserted_waits;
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

static bool released_for_gpu(shmemi_request request)
{
    return shmemi_channel_released(SHMEMI_DEFAULT_CTX->channel, request);
}

static bool complete_for_gpu(shmemi_request request)
{
    return shmemi_channel_complete(SHMEMI_DEFAULT_CTX->channel, request);
}

/* Kernels go on while the process is suspended, so they time their waits by its clock. */
static void tell_kernels_the_time(shmemi_mailbox *mailbox)
{
    uint64_t now = shmemi_awake_ns(), ticks = now / SHMEMI_TICK_NS + 1;
    if (shmemi_load_relaxed(&mailbox->awake_ticks) == ticks)
        return;
    uint64_t last = shmemi_channel_last_progress(SHMEMI_DEFAULT_CTX->channel, &(int){-1});
    shmemi_store_relaxed(&mailbox->network_moving, last + shmemi_timeout() / 2 >= now);
    shmemi_store_relaxed(&mailbox->awake_ticks, ticks);
}

/* The first report may be from before the others had finished. */
static void warn_if_deserted(shmemi_mailbox *mailbox)
{
    if (shmemi_is_deserted() && shmemi_load_relaxed(&mailbox->still_waiting) &&
        shmemi_swap_relaxed(&mailbox->still_waiting, 0) && ++progress.deserted_waits == 3)
        shmemi_warn("all other PEs are in shmem_finalize or have left main, while a kernel or "
                    "stream call of this one waits");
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
    if (shmemi_timeout())
        tell_kernels_the_time(gpu->mailbox);
    warn_if_deserted(gpu->mailbox);
    return gpu->poll_proxy(&sink);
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

/* Returns whether it was the GPU that ended the sleep. */
static bool sleep_until_needed(uint64_t idle_ns)
{
    struct pollfd sources[1 + SHMEMI_MAX_CHANNELS] = {{.fd = progress.alarm, .events = POLLIN}};
    const shmemi_gpu *gpu = shmemi_state.gpu;
    bool gpu_moved = false;

    /* Set before arming: whoever takes the channel's lock after that will see it. */
    progress.asleep = true;
    int count = shmemi_state.channel_count;
    shmemi_channel_state state = arm_all(sources + 1, count);
    bool brief = state == SHMEMI_CHANNEL_WAITING || (gpu && gpu->proxy_busy());
    uint64_t gpu_slice = idle_ns < LONGEST_SLEEP_NS ? GPU_SLEEP_NS : IDLE_GPU_SLEEP_NS;
    uint64_t slice = brief ? NAP_NS : gpu ? gpu_slice : LONGEST_SLEEP_NS;
    struct timespec timeout = shmemi_timespec(slice);
    for (uint64_t slept = 0; slept < (brief ? NAP_NS : LONGEST_SLEEP_NS); slept += slice) {
        if (state == SHMEMI_CHANNEL_ACTIVE || progress.program_active ||
            ppoll(sources, 1 + count, &timeout, NULL) != 0)
            break;
        gpu_moved = poll_gpu();
        if (gpu_moved)
            break;
    }
    progress.asleep = false;
    eventfd_t rings;
    if (sources[0].revents)
        eventfd_read(progress.alarm, &rings);
    return gpu_moved;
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
        shmemi_exit_if_requested();
        uint64_t now = shmemi_now_ns();
        if (moved || program_active)
            last_activity = now;

        /* On a shared processor, being woken beats waiting for a turn, but a GPU wakes nobody. */
        bool spin = now - last_activity < SPIN_NS && (own_processor || shmemi_state.gpu);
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

shmemi_status shmemi_progress_start(void (*exit_for_kernel)(int status))
{
    progress.exit_for_kernel = exit_for_kernel;
    progress.stop = false;
    progress.deserted_waits = 0;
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
