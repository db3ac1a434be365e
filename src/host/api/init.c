#include "host/api/init.h"

#include "common/deadline.h"
#include "common/descriptors.h"
#include "common/revocation.h"
#include "host/api/global_exit.h"
#include "host/heap/bind.h"
#include "host/heap/host_heap.h"
#include "host/heap/malloc.h"
#include "host/heap/reclaim.h"
#include "host/heap/statics.h"
#include "host/heap/symmetric_buffers.h"
#include "host/job/check.h"
#include "host/job/profile.h"
#include "host/job/threads.h"
#include "host/node/debug.h"
#include "host/node/modex.h"
#include "host/node/network.h"
#include "host/node/peers.h"
#include "host/node/placement.h"
#include "host/node/topology.h"
#include "host/progress/exit.h"
#include "host/progress/progress.h"
#include "host/rma/channel.h"
#include "host/rma/copy.h"
#include "host/rma/registration.h"
#include "host/team/barrier.h"
#include "host/team/context.h"
#include "host/team/domains.h"
#include "host/team/matching.h"
#include "host/team/team.h"
#include "host/team/warnings.h"
#include "host/watch/watch.h"

#include <pthread.h>
#include <shmem/compat/nvshmem/constants.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define LEAST_DESCRIPTORS 32

/* Libraries on different threads may each start and end their use. */
static pthread_mutex_t count_lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_uint init_count; /* 0 until start-up is over */
static pid_t owner;
static enum {
    NOT_EXITING,
    SUCCEEDING,
    FAILING
} exiting;

/* Where the PEs survive, one that has to end does so alone. */
static void configure_log(bool heap_is_mapped)
{
    const shmemi_job *job = &shmemi_state.job;
    shmemi_log_config config = {job->n_pes ? job->my_pe : -1, .debug = shmemi_state.settings.debug};
    if (!shmemi_survives()) {
        config.reported_at = heap_is_mapped ? &shmemi_first_control()->reported_at : NULL;
        config.abort_job = job->bootstrap ? job->bootstrap->abort : shmemi_launcher_abort;
    }
    shmemi_log_configure(config);
}

static void greet(void)
{
    const shmemi_settings *settings = &shmemi_state.settings;
    shmemi_settings_warn_unknown();
    if ((settings->version || settings->info) && settings->for_nvshmem)
        puts(NVSHMEM_VENDOR_STRING);
    if (settings->version || settings->info)
        printf("%s, OpenSHMEM %d.%d\n", SHMEM_VENDOR_STRING, SHMEM_MAJOR_VERSION,
               SHMEM_MINOR_VERSION);
    if (settings->info)
        shmemi_settings_print(stdout);
    if (settings->info && settings->for_nvshmem)
        shmemi_settings_print_nvshmem(stdout);
    fflush(stdout);
}

/* Without descriptors, PMIx crashes and UCX gives no reason. */
static shmemi_status check_spare_descriptors(void)
{
    uint64_t count = shmemi_spare_descriptors();
    if (count < LEAST_DESCRIPTORS)
        return shmemi_fail(
            "only %lu more files can be opened, and start-up needs %d or more; raise "
            "\"ulimit -n\"",
            count, LEAST_DESCRIPTORS);
    return SHMEMI_OK;
}

static shmemi_status open_bootstrap(const shmemi_start_request *request)
{
    shmemi_job *job = &shmemi_state.job;
    const shmemi_settings *settings = &shmemi_state.settings;
    if (request->id || request->callbacks)
        shmemi_launcher_claim();
    if (request->id)
        return shmemi_uniqueid_open(job, request->id);
    if (request->callbacks)
        return shmemi_callbacks_open(job);
    if (!settings->on_mpi || shmemi_launcher_is_present() || !shmemi_mpi_is_running())
        return shmemi_launcher_open(job);

    shmemx_bootstrap_t world;
    if (shmemi_mpi_callbacks(NULL, &world) != SHMEMI_OK)
        return SHMEMI_FAILED;
    shmemi_callbacks_adopt(job, &world);
    configure_log(false);
    return shmemi_callbacks_open(job);
}

/* Every PE usually has the same bad setting. The first speaks and ends the job; another does only
 * if that has not happened in time. */
static void require_of_all(const char *call, shmemi_status status)
{
    if (status != SHMEMI_OK && shmemi_state.job.my_pe != 0)
        shmemi_await_job_end();
    shmemi_require(call, status);
}

static void join_job(const char *call, const shmemi_start_request *request)
{
    shmemi_job *job = &shmemi_state.job;
    /* First, so that the framework hears of any failure. */
    if (request->callbacks)
        shmemi_callbacks_adopt(job, request->callbacks);
    else if (request->id)
        shmemi_uniqueid_adopt(job, request->my_pe, request->n_pes);
    configure_log(false);
    shmemi_require(call, check_spare_descriptors());
    shmemi_status settled = request->for_nvshmem
                                ? shmemi_settings_read_with_nvshmem(&shmemi_state.settings)
                                : shmemi_settings_read(&shmemi_state.settings);
    shmemi_set_timeout(shmemi_state.settings.timeout_ns);
    if (job->n_pes)
        shmemi_require(call, shmemi_watch_start(call));
    shmemi_status joined = open_bootstrap(request);
    configure_log(false);
    shmemi_require(call, joined);
    require_of_all(call, settled);
    shmemi_require(call, shmemi_watch_start(call));

    uint64_t *choice = &shmemi_state.settings.default_heap;
    if (*choice == SHMEMI_HEAP_BY_PROGRAM)
        *choice = shmemi_is_cuda_program() ? SHMEMI_HEAP_DEVICE : SHMEMI_HEAP_HOST;
    shmemi_state.default_heap =
        *choice == SHMEMI_HEAP_DEVICE ? SHMEMI_DEVICE_HEAP : SHMEMI_HOST_HEAP;
}

static void start(const char *call, const shmemi_start_request *request)
{
    const shmemi_job *job = &shmemi_state.job;
    int threads_before = shmemi_thread_count();
    shmemi_revocation_reset();
    join_job(call, request);
    if (job->my_pe == 0)
        greet();

    shmemi_state.segments[SHMEMI_STATICS] = shmemi_find_statics();
    shmemi_transport_config transport = {
        job->my_pe,
        job->n_pes,
        shmemi_state.segments,
        shmemi_modex_address,
        shmemi_choose_card,
        shmemi_state.settings.rdma_threshold,
        .within_node = job->node_size == job->n_pes && !job->in_containers,
        .forces_rma = shmemi_state.settings.gpu_direct == SHMEMI_ON,
        .survives = shmemi_state.settings.survives,
        .take_note = shmemi_watch_take_note};
    shmemi_channel *server;
    shmemi_require(call, shmemi_placement_open());
    shmemi_require(call, shmemi_hcas_select(&shmemi_state.settings, SHMEMI_HCA_FOLDER));
    require_of_all(call, shmemi_transport_open(&transport, &server));
    shmemi_check_network();
    shmemi_transport_register_host(SHMEMI_STATICS, shmemi_state.segments[SHMEMI_STATICS].base,
                                   shmemi_state.segments[SHMEMI_STATICS].size);
    shmemi_channels_open(server);
    shmemi_require(call, shmemi_modex_exchange());
    shmemi_require(call, shmemi_host_heap_open());
    shmemi_require(call, shmemi_bounce_open());
    shmemi_teams_open();
    shmemi_state.crowded = shmemi_placement_crowded();
    shmemi_require(call, shmemi_progress_start(shmemi_exit_for_kernel, shmemi_exit_for_peer));
    shmemi_state.own_threads = threads_before == 1 ? shmemi_thread_count() - 1 : -1;
    shmemi_watch_open();
    configure_log(true);
    /* The PEs may start by different calls. */
    shmemi_call_signature signature = shmemi_signature_of("shmem_init", 0, 0);
    if (shmemi_peers.size < job->n_pes) {
        shmemi_agree_on_domains(&signature);
        shmemi_warn_of_slow_paths(&signature);
    } else if (shmemi_survives()) {
        shmemi_agree(&signature, true); /* from here on, all do */
    }
    shmemi_stats_open();
    if (shmemi_state.default_heap == SHMEMI_HOST_HEAP)
        shmemi_debug_pe(); /* otherwise once it has its GPU */
    shmemi_reserve_ahead(call, SHMEMI_HOST_HEAP);
    if (shmemi_revocation_is_requested())
        shmemx_job_revoke();
}

static void meet_for_the_end(const char *call)
{
    shmemi_call_signature signature = shmemi_signature_of(SHMEMI_FINAL_CALL, 0, 0);
    shmemi_require(call, shmemi_gpu_synchronize());
    shmemi_contexts_quiet_all(call);
    shmemi_barrier(&signature);
    shmemi_state.has_met_for_end = true;
    if (shmemi_state.default_heap == SHMEMI_DEVICE_HEAP && !shmemi_state.gpu)
        shmemi_debug_pe();
    shmemi_stats_close();
}

/* Other PEs may still be using this one's memory, so a successful exit waits for them, while CUDA
 * is still there. The library stays usable for the program's own exit handlers and destructors. */
static void on_process_exit(int status, void *unused)
{
    (void)unused;
    if (init_count == 0 || exiting != NOT_EXITING || getpid() != owner || shmemi_exit_is_mine())
        return;
    exiting = status == 0 ? SUCCEEDING : FAILING;
    if (exiting == SUCCEEDING)
        meet_for_the_end("exit");
}

/* Exit handlers run newest first. So this is repeated after starting CUDA, which must still be
 * there when we finalize. */
static void finalize_at_exit(void)
{
    on_exit(on_process_exit, NULL);
}

static void disconnect(const char *call)
{
    /* Exit handlers may have made transfers since the PEs met. */
    shmemi_require(call, shmemi_gpu_synchronize());
    shmemi_contexts_quiet_all(call);
    shmemi_expect_departures();
    /* Our last barrier message may still need the progress thread. */
    shmemi_require(call, shmemi_state.job.bootstrap->last_barrier(exiting != NOT_EXITING));
    shmemi_reclaim_stop();
    shmemi_watch_stop();
    shmemi_progress_stop();
    shmemi_channels_close();
    shmemi_transport_close();
    shmemi_restore_ucx_variables();
}

static void stop(const char *call)
{
    if (exiting == NOT_EXITING)
        meet_for_the_end(call);
    disconnect(call);
    configure_log(false);
    shmemi_forget_allocations();
    shmemi_modules_remove_all();
    shmemi_buffers_close();
    shmemi_forget_symmetric_buffers();
    shmemi_bounce_close();
    shmemi_unbind_gpu();
    shmemi_revocation_close();
    shmemi_host_heap_close();
    shmemi_teams_close();
    shmemi_domains_close();
    shmemi_network_close();
    shmemi_warnings_close();
    shmemi_topology_close();
    shmemi_modex_close();
    shmemi_group_leave();
    shmemi_placement_close();
    shmemi_state.job.bootstrap->close();
    memset(&shmemi_state, 0, sizeof shmemi_state);
    configure_log(false);
}

/* Leaving without a word to the launcher has it end the job. */
__attribute__((destructor)) static void after_exit_handlers(void)
{
    if (getpid() != owner)
        return;
    if (shmemi_exit_is_mine()) {
        shmemi_exit_finish();
        return;
    }
    shmemi_park_if_dying();
    if (init_count > 0 && exiting != SUCCEEDING) {
        shmemi_watch_stop();
        shmemi_progress_stop();
        return;
    }
    if (init_count > 0)
        disconnect("exit");
    shmemi_launcher_disconnect();
}

static _Thread_local shmemi_segment heap_for_child;

static void prepare_fork(void)
{
    heap_for_child = init_count > 0 ? shmemi_host_heap_copy() : (shmemi_segment){NULL, 0};
}

static void go_on_in_parent(void)
{
    if (heap_for_child.base)
        munmap(heap_for_child.base, heap_for_child.size);
}

/* With no PEs in reach, every call finds the library not initialized, and then says why. */
static void leave_job_in_child(void)
{
    if (init_count == 0)
        return;
    init_count = 0;
    shmemi_revocation_reset();
    shmemi_host_heap_adopt_copy(heap_for_child);
    shmemi_group_leave(); /* its sockets would hide the parent's death */
    shmemi_log_configure((shmemi_log_config){.pe = shmemi_state.job.my_pe, .forked = true});
    memset(&shmemi_state, 0, sizeof shmemi_state);
    shmemi_state.forked = true;
    shmemi_profiling = false;
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(prepare_fork, go_on_in_parent, leave_job_in_child);
}

void shmemi_init_as(const char *call, shmemi_start_request request)
{
    const shmemi_job *job = &shmemi_state.job;
    const shmemx_bootstrap_t *callbacks = request.callbacks;
    if (shmemi_state.forked)
        shmemi_misuse_uninitialized(call);
    pthread_mutex_lock(&count_lock);
    if (init_count == 0) {
        owner = getpid();
        start(call, &request);
        finalize_at_exit();
        shmemi_bind_prepare(finalize_at_exit);
    } else if ((callbacks || request.id) &&
               (request.my_pe != job->my_pe || request.n_pes != job->n_pes)) {
        shmemi_die(call,
                   "this is to be PE %d of %d, but the library runs already, as PE %d of %d; "
                   "finalize it first",
                   request.my_pe, request.n_pes, job->my_pe, job->n_pes);
    } else if (callbacks && callbacks->release) {
        callbacks->release(callbacks->context);
    }
    init_count++;
    pthread_mutex_unlock(&count_lock);
}

void shmemi_init(const char *call)
{
    shmemi_init_as(call, (shmemi_start_request){0});
}

bool shmemi_is_thread_level(int level)
{
    return level >= SHMEM_THREAD_SINGLE && level <= SHMEM_THREAD_MULTIPLE;
}

int shmemi_init_thread(const char *call, int requested, int *provided)
{
    if (!shmemi_is_thread_level(requested))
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
    if (init_count == 0 || shmemi_exit_is_mine() || exiting == FAILING)
        return;
    /* Not under the lock, where it would hold up another thread's init. */
    if (init_count > 1)
        shmemi_barrier_all(call);
    pthread_mutex_lock(&count_lock);
    if (init_count > 0 && --init_count == 0)
        stop(call);
    pthread_mutex_unlock(&count_lock);
}
