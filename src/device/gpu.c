/* Binding a GPU, and giving kernels their state. */
#include "device/copy/amo_queue.h"
#include "device/copy/branches.h"
#include "device/copy/host_copy.h"
#include "device/copy/persistent.h"
#include "device/copy/proxy.h"
#include "device/copy/staging.h"
#include "device/cuda/discover.h"
#include "device/cuda/pin.h"
#include "device/cuda/resident.h"
#include "device/cuda/units.h"
#include "device/cuda/vmm.h"
#include "device/kernels/launch.h"
#include "device/kernels/launch_coll.h"
#include "device/kernels/turns.h"

static shmemi_device_state published;
static CUdeviceptr peer_table, counters;
static size_t counter_bytes;

static shmemi_status zero(void *memory, size_t nbytes)
{
    shmemi_context_guard guard = shmemi_enter_gpu();
    shmemi_status status =
        CU_CALL(cuMemsetD8Async, CU_ADDRESS(memory), 0, nbytes, shmemi_cuda.setup) ||
        CU_CALL(cuStreamSynchronize, shmemi_cuda.setup);
    shmemi_leave_context(guard);
    return status;
}

static shmemi_status copy_word(uint64_t *dest, const uint64_t *source)
{
    shmemi_copy_args args = {.copy = shmemi_plain_copy(dest, source, sizeof *dest)};
    shmemi_context_guard guard = shmemi_enter_gpu();
    shmemi_status status = shmemi_launch(SHMEMI_KERNEL_COPY, &args, shmemi_cuda.setup) ||
                           CU_CALL(cuStreamSynchronize, shmemi_cuda.setup);
    shmemi_leave_context(guard);
    return status;
}

static shmemi_status store_word(uint64_t *word, uint64_t value)
{
    shmemi_cuda.mailbox->trial_word = value;
    return copy_word(word, &shmemi_cuda.mailbox->trial_word);
}

static shmemi_status load_word(const uint64_t *word, uint64_t *value)
{
    shmemi_status status = copy_word(&shmemi_cuda.mailbox->trial_word, word);
    *value = shmemi_cuda.mailbox->trial_word;
    return status;
}

static shmemi_status start_counters(int n_pes)
{
    counter_bytes = n_pes * sizeof(shmemi_peer_counters);
    shmemi_context_guard guard = shmemi_enter_gpu();
    shmemi_status status = CU_CALL(cuMemAlloc, &counters, counter_bytes);
    shmemi_leave_context(guard);
    return status || zero((void *)counters, counter_bytes);
}

static shmemi_status read_counters(shmemi_peer_counters *on_host)
{
    if (shmemi_gpu_was_reset())
        return SHMEMI_OK;
    shmemi_context_guard guard = shmemi_enter_gpu();
    shmemi_status status =
        CU_CALL(cuMemcpyAsync, CU_ADDRESS(on_host), counters, counter_bytes, 0) ||
        CU_CALL(cuStreamSynchronize, 0);
    shmemi_leave_context(guard);
    return status;
}

static shmemi_status fill_unit(const shmemi_unit *unit)
{
    shmemi_device_state state = published;
    /* What our own kernels move, the host has counted. */
    if (counters && !unit->internal) {
        state.counters = (shmemi_peer_counters *)counters;
        state.run_count = 0;
    }
    shmemi_context_guard guard = shmemi_enter_gpu();
    const char *error = unit->upload(unit, &state, shmemi_cuda.setup);
    shmemi_status status = error || CU_CALL(cuStreamSynchronize, shmemi_cuda.setup);
    shmemi_leave_context(guard);
    if (error)
        return shmemi_fail("cannot load the program's device code: %s; compile it for this GPU",
                           error);
    return status;
}

/* The flags follow the distances. */
static shmemi_status upload_peer_table(const shmemi_device_state *state)
{
    size_t nbytes = state->n_pes * sizeof *state->peer_distances;
    size_t flag_bytes = state->n_pes * sizeof *state->atomics_by_peer;
    shmemi_context_guard guard = shmemi_enter_gpu();
    shmemi_status status =
        CU_CALL(cuMemAlloc, &peer_table, nbytes + flag_bytes) ||
        CU_CALL(cuMemcpyAsync, peer_table, CU_ADDRESS(state->peer_distances), nbytes,
                shmemi_cuda.setup) ||
        CU_CALL(cuMemcpyAsync, peer_table + nbytes, CU_ADDRESS(state->atomics_by_peer), flag_bytes,
                shmemi_cuda.setup);
    shmemi_leave_context(guard);
    return status;
}

static shmemi_status publish(const shmemi_device_state *state)
{
    if (!peer_table && upload_peer_table(state) != SHMEMI_OK)
        return SHMEMI_FAILED;
    shmemi_units_fill(NULL);
    if (!shmemi_cuda.control) /* later, other threads read it */
        shmemi_cuda.control = state->control;
    published = *state;
    published.peer_distances = (const int32_t *)peer_table;
    published.atomics_by_peer = (const bool *)(published.peer_distances + state->n_pes);
    return shmemi_units_fill(fill_unit);
}

/* Errors are ignored: at exit, CUDA may have shut down first. The primary context stays retained,
 * since the program may have memory in it that it never took a reference for. After a reset, what
 * we had in that context is gone, and its handles and addresses may be another's. */
static void close_gpu(void)
{
    bool context_lives = !shmemi_gpu_was_reset();
    /* A later kernel is then told that no GPU is bound. */
    shmemi_units_fill(NULL);
    published = (shmemi_device_state){0};
    if (context_lives)
        shmemi_units_fill(fill_unit);
    shmemi_units_fill(NULL);

    shmemi_context_guard guard = shmemi_enter_context(shmemi_cuda.context);
    shmemi_turns_close(context_lives);
    shmemi_persistent_close(context_lives);
    shmemi_host_copy_close(context_lives);
    shmemi_amo_queue_close(context_lives);
    shmemi_staging_close(context_lives);
    shmemi_vmm_close();
    shmemi_free_lasting(shmemi_cuda.mailbox, sizeof(shmemi_mailbox));
    if (context_lives) {
        shmemi_driver.cuMemFree(peer_table);
        shmemi_driver.cuMemFree(counters);
        shmemi_driver.cuStreamDestroy(shmemi_cuda.setup);
    }
    shmemi_leave_context(guard);
    peer_table = counters = 0;
    shmemi_cuda = (shmemi_cuda_state){0};
}

static const shmemi_stager stager = {
    .write = shmemi_staging_write,
    .write_packets = shmemi_staging_write_packets,
    .read = shmemi_staging_read,
    .release = shmemi_staging_release,
    .lend = shmemi_staging_lend,
    .write_lent = shmemi_staging_write_lent,
    .finished = shmemi_staging_finished,
    .post = shmemi_amo_queue_post,
    .applied = shmemi_amo_queue_applied,
    .takes_stores = shmemi_amo_queue_takes_stores,
    .show_direct_writes = shmemi_staging_show_direct_writes,
    .enter = shmemi_staging_push,
    .leave = shmemi_staging_pop,
};

static shmemi_gpu gpu = {
    .stager = &stager,
    .collectives = &shmemi_collectives_on_streams,
    .prepare_staging = shmemi_staging_prepare,
    .warm_up_staging = shmemi_amo_queue_warm_up,
    .reserve = shmemi_vmm_reserve,
    .create_chunk = shmemi_vmm_create,
    .import_chunk = shmemi_vmm_import,
    .check_shareable = shmemi_check_shareable,
    .adopt_chunk = shmemi_vmm_adopt,
    .drop_chunk = shmemi_vmm_drop,
    .zero = zero,
    .is_listed = shmemi_is_listed,
    .ask_atomics = shmemi_ask_atomics,
    .store_word = store_word,
    .load_word = load_word,
    .pin = shmemi_pin,
    .unpin = shmemi_unpin,
    .allocation_of = shmemi_allocation_of,
    .publish = publish,
    .start_counters = start_counters,
    .read_counters = read_counters,
    .open_links = shmemi_host_copy_open_links,
    .enqueue_link_copy = shmemi_enqueue_branch,
    .start_task = shmemi_host_copy_start,
    .copy_finished = shmemi_host_copy_finished,
    .allow_lingering = shmemi_persistent_allow,
    .copy_at_once = shmemi_persistent_copy,
    .atomic_at_once = shmemi_persistent_atomic,
    .launch = shmemi_launch,
    .count_resident = shmemi_count_resident,
    .launch_resident = shmemi_launch_resident,
    .poll_proxy = shmemi_proxy_poll,
    .proxy_busy = shmemi_proxy_busy,
    .abandon_proxy = shmemi_proxy_abandon,
    .check_health = shmemi_check_gpu_health,
    .close = close_gpu,
};

static shmemi_status choose_context(int ordinal, CUdevice *device, CUcontext *context)
{
    CUcontext primary;
    if (ordinal == SHMEMI_CURRENT_GPU)
        return CU_CALL(cuCtxGetCurrent, context) || CU_CALL(cuCtxGetDevice, device) ||
               CU_CALL(cuDevicePrimaryCtxRetain, &primary, *device);
    return CU_CALL(cuDeviceGet, device, ordinal) ||
           CU_CALL(cuDevicePrimaryCtxRetain, context, *device) ||
           CU_CALL(cuCtxSetCurrent, *context);
}

static shmemi_status load_kernels(void)
{
    if (shmemi_launch_open() == SHMEMI_OK)
        return SHMEMI_OK;
    return shmemi_fail("cannot load the library's kernels on %s: %s", gpu.info.name,
                       shmemi_failure());
}

/* Early releases of CUDA 12 lack CU_DEVICE_ATTRIBUTE_MPS_ENABLED, in the header and in the driver.
 * To assume MPS wrongly is only slower, but to miss it could deadlock resident grids. */
static int may_be_under_mps(CUdevice device)
{
    const CUdevice_attribute mps_enabled = (CUdevice_attribute)133;
    int enabled;
    if (shmemi_driver.cuDeviceGetAttribute(&enabled, mps_enabled, device) != CUDA_SUCCESS)
        return SHMEMI_MAYBE_MPS;
    return enabled ? SHMEMI_SURELY_MPS : SHMEMI_NO_MPS;
}

shmemi_status shmemi_gpu_open(int ordinal, const shmemi_gpu **opened)
{
    shmemi_cuda_state *cuda = &shmemi_cuda;
    CUcontext context;
    if (choose_context(ordinal, &cuda->device, &context) ||
        CU_CALL(cuCtxGetId, context, &cuda->context_id) ||
        shmemi_gpu_describe(SHMEMI_CURRENT_GPU, &gpu.info))
        return SHMEMI_FAILED;
    cuda->context = context;
    cuda->multiprocessors = gpu.info.multiprocessors;
    if (load_kernels() || shmemi_new_stream(&cuda->setup) ||
        shmemi_new_lasting(sizeof *cuda->mailbox, &cuda->mailbox) || shmemi_host_copy_open() ||
        shmemi_persistent_open())
        return SHMEMI_FAILED;
    cuda->under_mps = may_be_under_mps(cuda->device);
    shmemi_staging_open();
    shmemi_proxy_open(&cuda->mailbox->ring);
    gpu.mailbox = cuda->mailbox;
    *opened = &gpu;
    return SHMEMI_OK;
}
