/* Starting and ending the library. */
#include "host/init.h"
#include "host/card.h"
#include "host/context.h"
#include "host/cores.h"
#include "host/exit.h"
#include "host/group.h"
#include "host/heaps.h"
#include "host/introduce.h"
#include "host/misuse.h"
#include "host/observe.h"
#include "host/placement.h"
#include "host/progress.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define LEAST_DESCRIPTORS 32

shmemi_host_state shmemi_state;

/* Libraries on different threads may each start and end their use. */
static pthread_mutex_t count_lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_uint init_count; /* 0 until start-up is over */
static pid_t owner;
static enum {
    NOT_EXITING,
    SUCCEEDING,
    FAILING
} exiting;

static bool claim_report(void)
{
    uint64_t *word = (uint64_t *)shmemi_mapped(
        SHMEMI_HOST_CONTROL, &shmemi_own_control()->reporting, shmemi_peers.pes[0]);
    return shmemi_fetch_add_relaxed(word, 1) == 0;
}

static void configure_log(bool heap_is_mapped)
{
    const shmemi_job *job = &shmemi_state.job;
    shmemi_log_configure(
        (shmemi_log_config){job->n_pes ? job->my_pe : -1, shmemi_state.settings.debug,
                            heap_is_mapped ? claim_report : NULL,
                            job->bootstrap ? job->bootstrap->abort : shmemi_launcher_abort});
}

static void greet(void)
{
    const shmemi_settings *settings = &shmemi_state.settings;
    shmemi_settings_warn_unknown();
    if (settings->version || settings->info)
        printf("%s, OpenSHMEM %d.%d\n", SHMEM_VENDOR_STRING, SHMEM_MAJOR_VERSION,
               SHMEM_MINOR_VERSION);
    if (settings->info)
        shmemi_settings_print(stdout);
    fflush(stdout);
}

/* Without descriptors, PMIx crashes and UCX gives no reason. */
static shmemi_status check_spare_descriptors(void)
{
    int spare[LEAST_DESCRIPTORS], count = 0;
    while (count < LEAST_DESCRIPTORS && (spare[count] = eventfd(0, EFD_CLOEXEC)) >= 0)
        count++;
    for (int i = 0; i < count; i++)
        close(spare[i]);
    if (count < LEAST_DESCRIPTORS)
        return shmemi_fail("only %d more files can be opened, and start-up needs %d or more; raise "
                           "\"ulimit -n\"",
                           count, LEAST_DESCRIPTORS);
    return SHMEMI_OK;
}

/* Every PE usually has the same bad setting. The first speaks and ends the job; another does only
 * if that has not happened in time. */
static void join_job(const char *call, const shmemx_bootstrap_t *callbacks)
{
    const unsigned first_pe_grace_s = 2;
    shmemi_job *job = &shmemi_state.job;
    /* First, so that the framework hears of any failure. */
    if (callbacks) {
        shmemi_callbacks_adopt(job, callbacks);
        configure_log(false);
    }
    shmemi_require(call, check_spare_descriptors());
    shmemi_status settled = shmemi_settings_read(&shmemi_state.settings);
    shmemi_status joined = callbacks ? shmemi_callbacks_open(job, shmemi_state.settings.timeout_ns)
                                     : shmemi_launcher_open(job);
    configure_log(false);
    shmemi_require(call, joined);
    if (settled != SHMEMI_OK && job->my_pe != 0)
        sleep(first_pe_grace_s);
    shmemi_require(call, settled);

    shmemi_heap_choice choice = shmemi_state.settings.default_heap;
    bool device =
        choice == SHMEMI_HEAP_BY_PROGRAM ? shmemi_is_cuda_program() : choice == SHMEMI_HEAP_DEVICE;
    shmemi_state.default_heap = device ? SHMEMI_DEVICE_HEAP : SHMEMI_HOST_HEAP;
}

static void start(const char *call, const shmemx_bootstrap_t *callbacks)
{
    const shmemi_job *job = &shmemi_state.job;
    join_job(call, callbacks);
    if (job->my_pe == 0)
        greet();

    shmemi_state.segments[SHMEMI_STATICS] = shmemi_find_statics();
    shmemi_transport_config transport = {job->my_pe, job->n_pes, shmemi_state.segments,
                                         shmemi_address_on_card};
    shmemi_channel *server;
    shmemi_require(call, shmemi_placement_open());
    shmemi_require(call, shmemi_transport_open(&transport, &server));
    shmemi_contexts_open(server);
    shmemi_require(call, shmemi_exchange_cards());
    shmemi_require(call, shmemi_host_heap_open());
    shmemi_teams_open();
    configure_log(true);
    shmemi_state.crowded = shmemi_placement_crowded();
    shmemi_require(call, shmemi_progress_start());
    shmemi_stats_open();
    if (shmemi_state.default_heap == SHMEMI_HOST_HEAP)
        shmemi_introduce_pe(); /* otherwise once it has its GPU */
    shmemi_reserve_ahead(call, SHMEMI_HOST_HEAP);
}

static void meet_for_the_end(const char *call)
{
    shmemi_purpose purpose = shmemi_purpose_of("shmem_finalize or exit", 0, 0);
    shmemi_require(call, shmemi_gpu_synchronize());
    shmemi_contexts_quiet_all(call);
    shmemi_barrier(&purpose);
    if (shmemi_state.default_heap == SHMEMI_DEVICE_HEAP && !shmemi_state.gpu)
        shmemi_introduce_pe();
    shmemi_stats_close();
}

static void disconnect(const char *call)
{
    /* Exit handlers may have made transfers since the PEs met. */
    shmemi_require(call, shmemi_gpu_synchronize());
    shmemi_contexts_quiet_all(call);
    /* Our last barrier message may still need the progress thread. */
    shmemi_require(call, shmemi_state.job.bootstrap->last_barrier(shmemi_state.settings.timeout_ns,
                                                                  exiting != NOT_EXITING));
    shmemi_progress_stop();
    shmemi_contexts_close();
    shmemi_transport_close();
}

static void stop(const char *call)
{
    if (exiting == NOT_EXITING)
        meet_for_the_end(call);
    disconnect(call);
    configure_log(false);
    shmemi_forget_allocations();
    shmemi_device_heap_close();
    shmemi_host_heap_close();
    shmemi_views_close();
    shmemi_group_leave();
    shmemi_placement_close();
    shmemi_state.job.bootstrap->close();
    memset(&shmemi_state, 0, sizeof shmemi_state);
    configure_log(false);
}

static bool exit_is_ours(void)
{
    return getpid() == owner && !shmemi_exit_is_mine();
}

/* Other PEs may still be using this one's memory, so a successful exit waits for them, while CUDA
 * is still there. The library stays usable for the program's own exit handlers and destructors. */
static void on_process_exit(int status, void *unused)
{
    (void)unused;
    if (init_count == 0 || exiting != NOT_EXITING || !exit_is_ours())
        return;
    exiting = status == 0 ? SUCCEEDING : FAILING;
    if (exiting == SUCCEEDING)
        meet_for_the_end("exit");
}

/* Leaving without a word to the launcher has it end the job. */
__attribute__((destructor)) static void after_exit_handlers(void)
{
    if (!exit_is_ours())
        return;
    shmemi_park_if_dying();
    if (init_count > 0 && exiting != SUCCEEDING) {
        shmemi_progress_stop();
        return;
    }
    if (init_count > 0)
        disconnect("exit");
    shmemi_launcher_disconnect();
}

void shmemi_finalize_at_exit(void)
{
    on_exit(on_process_exit, NULL);
}

static void count_init(const char *call, const shmemx_bootstrap_t *callbacks)
{
    const shmemi_job *job = &shmemi_state.job;
    pthread_mutex_lock(&count_lock);
    if (init_count == 0) {
        owner = getpid();
        start(call, callbacks);
        shmemi_finalize_at_exit();
    } else if (callbacks && (callbacks->my_pe != job->my_pe || callbacks->n_pes != job->n_pes)) {
        shmemi_die(call,
                   "this is to be PE %d of %d, but the library runs already, as PE %d of %d; "
                   "finalize it first",
                   callbacks->my_pe, callbacks->n_pes, job->my_pe, job->n_pes);
    } else if (callbacks && callbacks->release) {
        callbacks->release(callbacks->context);
    }
    init_count++;
    pthread_mutex_unlock(&count_lock);
}

void shmemi_init(const char *call)
{
    count_init(call, NULL);
}

void shmemx_init_with(const shmemx_bootstrap_t *bootstrap)
{
    SHMEMI_OBSERVE(__func__, false);
    if (!bootstrap)
        shmemi_die(__func__, "the bootstrap is NULL; without callbacks, call shmem_init");
    count_init(__func__, bootstrap);
}

int shmemi_init_thread(const char *call, int requested, int *provided)
{
    if (requested < SHMEM_THREAD_SINGLE || requested > SHMEM_THREAD_MULTIPLE)
        return -1;
    shmemi_init(call);
    if (provided)
        *provided = SHMEM_THREAD_MULTIPLE;
    return 0;
}

/* It is not counted, as the programs that use it never finalize. */
void shmemi_start_pes(const char *call, int npes)
{
    (void)npes;
    if (init_count == 0)
        shmemi_init(call);
}

void shmemi_query_initialized(const char *call, int *initialized)
{
    (void)call;
    *initialized = init_count > 0;
}

void shmemi_finalize(const char *call)
{
    if (shmemi_exit_is_mine() || exiting == FAILING)
        return;
    shmemi_check_initialized(call);
    /* Not under the lock, where it would hold up another thread's init. */
    if (init_count > 1)
        shmemi_barrier_all(call);
    pthread_mutex_lock(&count_lock);
    if (--init_count == 0)
        stop(call);
    pthread_mutex_unlock(&count_lock);
}
