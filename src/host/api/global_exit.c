#include "host/api/global_exit.h"

#include "common/deadline.h"
#include "common/flush.h"
#include "common/thread.h"
#include "host/job/check.h"
#include "host/job/control.h"
#include "host/node/peers.h"
#include "host/progress/exit.h"
#include "host/progress/progress.h"
#include "host/rma/control_rma.h"
#include "host/watch/watch.h"

#include <dlfcn.h>
#include <pthread.h>
#include <shmem/detail/schedule.h>
#include <stdlib.h>
#include <unistd.h>

#define GLOBAL_EXIT "shmem_global_exit"
#define PATIENCE_NS (60 * SHMEMI_SECOND)
#define IDLE_PERCENT 1 /* of a CPU: libraries' threads wake now and then */

/* How C++ registers a thread_local's destructor. exit() runs those before all else, newest first.
 */
int __cxa_thread_atexit_impl(void (*destructor)(void *), void *argument, void *in_module);

static atomic_bool exit_runs;
static clockid_t handlers_clock;
/* Among the global symbols only: in exit(), dlopen constructs again what has been destroyed. */
static int (*mpi_finalized)(int *flag);

/* Over the network only a barrier's partners hear from us, and they pass it on. */
static void tell_others(const char *call, uint64_t request)
{
    const shmemi_job *job = &shmemi_state.job;
    uint64_t *word = &shmemi_own_control()->exit_request;
    for (int rank = 0; rank < shmemi_peers.size; rank++)
        shmemi_control_put(call, NULL, NULL, 0, word, request, shmemi_peers.pes[rank]);
    for (int round = 0; round < shmemi_round_count(job->n_pes); round++)
        shmemi_control_put(call, NULL, NULL, 0, word, request,
                           shmemi_round_target(job->my_pe, job->n_pes, round));
}

static void *await_kernels(void *unused)
{
    shmemi_gpu_synchronize();
    return unused;
}

/* A kernel may wait for a PE that has ended, and a handler's cudaFree waits for that kernel. */
static bool kernels_hang(uint64_t patience)
{
    pthread_t waiter;
    shmemi_require(GLOBAL_EXIT, shmemi_start_thread(&waiter, await_kernels, NULL));
    shmemi_sleep_awake(patience);
    return pthread_tryjoin_np(waiter, NULL) != 0;
}

static uint64_t cpu_ns(clockid_t clock)
{
    struct timespec used = {0};
    clock_gettime(clock, &used);
    return used.tv_sec * SHMEMI_SECOND + used.tv_nsec;
}

/* A handler may join a parked thread, need its lock, or be in MPI_Finalize. */
static bool may_block(void)
{
    int is_ending_mpi = shmemi_launcher_has_disconnected_mpi();
    if (is_ending_mpi && mpi_finalized)
        mpi_finalized(&is_ending_mpi);
    return is_ending_mpi || shmemi_exit_has_parked_thread();
}

/* A handler that is blocked may also await a thread that is at work. */
static const char *await_standstill(uint64_t patience)
{
    for (;;) {
        uint64_t handlers = cpu_ns(handlers_clock), all = cpu_ns(CLOCK_PROCESS_CPUTIME_ID);
        if (!shmemi_state.gpu)
            shmemi_sleep_awake(patience);
        else if (kernels_hang(patience))
            return "calls such as cudaFree wait for a kernel, which has not ended";
        if (may_block() && cpu_ns(handlers_clock) == handlers &&
            cpu_ns(CLOCK_PROCESS_CPUTIME_ID) - all < patience * IDLE_PERCENT / 100)
            return "they wait, most likely for a thread that the exit has stopped or for MPI, "
                   "and nothing has moved";
    }
}

static void note_that_exit_runs(void *unused)
{
    (void)unused;
    exit_runs = true;
}

static void *end_if_exit_hangs(void *argument)
{
    int status = (int)(intptr_t)argument;
    uint64_t patience = shmemi_timeout() ? shmemi_timeout() : PATIENCE_NS;
    /* Most exits are over by then, and so no call meets CUDA's own teardown. */
    shmemi_sleep(SHMEMI_JOB_END_NS);
    if ((uint8_t)status != 0 && shmemi_state.job.n_pes > 1)
        shmemi_flush_streams(); /* a launcher may be about to kill this PE */
    /* From glibc 2.41 on, exit() never runs if another thread, which is parked by now, is in it. */
    if (exit_runs)
        shmemi_inform(GLOBAL_EXIT,
                      "the exit handlers are cut short: %s in %g s (SHMEM_TIMEOUT changes that)",
                      await_standstill(patience), (double)patience / SHMEMI_SECOND);
    shmemi_flush_and_exit(status);
}

void shmemi_global_exit(const char *call, int status)
{
    pthread_t guard;
    shmemi_check_initialized(call);
    tell_others(call, shmemi_exit_begin(status));
    shmemi_exit_leave();
    shmemi_watch_stop();
    shmemi_progress_stop();
    pthread_getcpuclockid(pthread_self(), &handlers_clock);
    shmemi_require(call, shmemi_start_thread(&guard, end_if_exit_hangs, (void *)(intptr_t)status));
    pthread_detach(guard);
    mpi_finalized = dlsym(RTLD_DEFAULT, "MPI_Finalized");
    __cxa_thread_atexit_impl(note_that_exit_runs, NULL, &exit_runs);
    exit(status);
}

static void yield_to_global_exit(void *unused)
{
    (void)unused;
    if (!shmemi_state.forked)
        shmemi_exit_is_mine();
}

static void yield_after_handlers(int status, void *unused)
{
    (void)status;
    yield_to_global_exit(unused);
}

/* Before glibc 2.41, two threads in exit() share out the handlers, and the first to finish ends
 * the process with its own status. The main thread is parked at once, and one other at the end. */
__attribute__((constructor)) static void watch_other_exits(void)
{
    on_exit(yield_after_handlers, NULL);
    if (gettid() == getpid())
        __cxa_thread_atexit_impl(yield_to_global_exit, NULL, &exit_runs);
}

/* The streams are flushed by now, and a handler that calls CUDA would wait for the kernel. */
static void skip_other_handlers(int status, void *unused)
{
    (void)unused;
    if (shmemi_exit_is_mine())
        shmemi_exit_finish();
    _exit(status);
}

static void *end_job(void *status)
{
    on_exit(skip_other_handlers, NULL);
    shmemi_global_exit("nvshmem_global_exit", (int)(intptr_t)status);
}

void shmemi_exit_for_kernel(int status)
{
    static atomic_bool started;
    pthread_t thread;
    if (!atomic_exchange(&started, true) &&
        pthread_create(&thread, NULL, end_job, (void *)(intptr_t)status) != 0)
        shmemi_die("nvshmem_global_exit", "cannot start the thread that exits with %d", status);
}

static void *pass_on(void *unused)
{
    tell_others(GLOBAL_EXIT, shmemi_exit_take_over());
    (void)unused;
    shmemi_exit_follow();
}

/* The progress thread must stay free to send. */
void shmemi_exit_for_peer(void)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, pass_on, NULL) != 0)
        shmemi_exit_follow();
}
