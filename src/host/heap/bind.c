#include "host/heap/bind.h"

#include "common/deadline.h"
#include "host/heap/device_heap.h"
#include "host/node/debug.h"
#include "host/node/placement.h"
#include "host/progress/progress.h"
#include "host/rma/control_rma.h"
#include "host/rma/copy.h"
#include "host/rma/registration.h"
#include "host/team/barrier.h"
#include "host/team/team.h"

static const shmemi_gpu *gpu; /* set before shmemi_state.gpu is */
static shmemi_device_state kernel_state;
static void (*after_starting_cuda)(void);

void shmemi_bind_prepare(void (*callback)(void))
{
    after_starting_cuda = callback;
}

static void open_gpu(const char *call)
{
    int count, ordinal = SHMEMI_CURRENT_GPU;
    if (shmemi_gpu_count(&count) != SHMEMI_OK)
        shmemi_die(call,
                   "this needs a GPU, but %s; run it where there is one or, if it needs only "
                   "host memory, set SHMEM_DEFAULT_HEAP=host",
                   shmemi_failure());
    if (!shmemi_gpu_has_current())
        shmemi_require(call, shmemi_placement_choose_gpu(count, &ordinal));
    shmemi_require(call, shmemi_gpu_open(ordinal, &gpu));
    shmemi_require(call, shmemi_bounce_pin(gpu));
    if (shmemi_state.settings.stats)
        shmemi_require(call, gpu->start_counters(shmemi_state.job.n_pes));
}

static void describe_to_kernels(void)
{
    const shmemi_job *job = &shmemi_state.job;
    const shmemi_mapping *mapping = &shmemi_state.mappings[SHMEMI_DEVICE_HEAP];
    int first = job->my_pe, last = job->my_pe;
    while (first > 0 && mapping->distances[first - 1] != SHMEMI_UNMAPPED)
        first--;
    while (last + 1 < job->n_pes && mapping->distances[last + 1] != SHMEMI_UNMAPPED)
        last++;
    uint64_t ticks = shmemi_round_up(shmemi_timeout(), SHMEMI_TICK_NS) / SHMEMI_TICK_NS;

    kernel_state = (shmemi_device_state){
        .my_pe = job->my_pe,
        .n_pes = job->n_pes,
        .run_first = first,
        .run_count = last - first + 1,
        .heap_stride = mapping->stride / SHMEMI_STRIDE_UNIT,
        .peer_distances = mapping->distances,
        .control = shmemi_state.gpu_control,
        .mailbox = gpu->mailbox,
        .timeout_ticks = shmemi_min(ticks, INT32_MAX),
    };
    for (int segment = 0; segment < SHMEMI_USER_SEGMENTS; segment++) {
        kernel_state.segments[segment] = shmemi_state.segments[segment].base;
        kernel_state.segment_limits[segment] =
            shmemi_max(shmemi_state.mappings[segment].stride, shmemi_state.segments[segment].size);
    }
}

/* After a sync that follows open_gpu(). */
static void meet_the_nodes_gpus(const char *call)
{
    const shmemi_job *job = &shmemi_state.job;
    uint64_t identity;
    kernel_state.peer_atomics = true;
    for (int i = 0; i < job->node_size; i++) {
        int pe = job->node_pes[i];
        shmemi_control_get(call, &identity, &shmemi_own_control()->gpu_identity, sizeof identity,
                           pe);
        shmemi_state.gpu_sharers += identity == gpu->info.identity;
        if (kernel_state.peer_distances[pe] != SHMEMI_UNMAPPED)
            kernel_state.peer_atomics &= gpu->has_atomics_on(identity);
    }
}

static bool wants_direct(const char *call)
{
    shmemi_switch wish = shmemi_state.settings.gpu_direct;
    shmemi_status status = gpu->info.takes_rdma
                               ? shmemi_transport_check_gpu_support()
                               : shmemi_fail("%s does not support GPUDirect RDMA", gpu->info.name);
    if (wish == SHMEMI_ON && status != SHMEMI_OK)
        shmemi_die(call, "SHMEM_GPU_DIRECT is on, but %s; set it to auto or off", shmemi_failure());
    return wish == SHMEMI_ON ||
           (wish == SHMEMI_AUTO && status == SHMEMI_OK && shmemi_transport_has_rdma());
}

static bool stages_from_the_start(void)
{
    return kernel_state.run_count != kernel_state.n_pes || !kernel_state.peer_atomics;
}

void shmemi_bind_gpu(const shmemi_call_signature *signature)
{
    const char *call = signature->call;
    shmemi_agree(signature, true);
    open_gpu(call);
    shmemi_own_control()->gpu_identity = gpu->info.identity;
    bool maps_group = shmemi_device_heap_open(call, gpu);
    shmemi_state.segments[SHMEMI_DOORBELLS].base = (char *)&gpu->mailbox->doorbells;
    shmemi_store_release(&shmemi_state.segments[SHMEMI_DOORBELLS].size, sizeof(shmemi_doorbells));

    describe_to_kernels();
    bool all_mapped = kernel_state.run_count == kernel_state.n_pes;
    shmemi_state.gpu_direct = shmemi_agree(signature, wants_direct(call) && !all_mapped);
    meet_the_nodes_gpus(call);
    gpu->allow_lingering(shmemi_state.settings.linger_ns, shmemi_state.gpu_sharers);
    shmemi_state.peer_atomics = kernel_state.peer_atomics;
    if (stages_from_the_start())
        gpu->prepare_staging();
    shmemi_transport_use_gpu(gpu->stager, shmemi_state.gpu_direct);
    kernel_state.flat = shmemi_agree(signature, all_mapped && kernel_state.n_pes > 1 &&
                                                    kernel_state.n_pes <= SHMEMI_MAX_FLAT_PES);
    shmemi_require(call, shmemi_announce_sizes(SHMEMI_DEVICE_HEAP));
    shmemi_state.gpu = gpu;
    shmemi_buffers_register_all(call);
    shmemi_progress_notify(false);
    after_starting_cuda();

    shmemi_state.gpus_mapped_by_node = shmemi_agree(signature, maps_group);
    shmemi_debug_pe();
}

void shmemi_bind_teams(const shmemi_call_signature *signature)
{
    const char *call = signature->call;
    shmemi_require(
        call, gpu->zero(shmemi_state.segments[SHMEMI_DEVICE_HEAP].base, SHMEMI_WORK_AREAS_BYTES));
    shmemi_teams_show_to_kernels(call);
    kernel_state.world = shmemi_world()->gpu_desc;
    shmemi_require(call, gpu->publish(&kernel_state));
    if (stages_from_the_start())
        shmemi_require(call, gpu->warm_up_staging());
    /* Only now may a peer write to our work areas. */
    shmemi_agree(signature, true);
}

shmemi_status shmemi_announce_sizes(shmemi_segment_id grown)
{
    if (!gpu)
        return SHMEMI_OK;
    for (int segment = 0; segment < SHMEMI_USER_SEGMENTS; segment++)
        shmemi_store_release(&gpu->mailbox->segment_sizes[segment],
                             shmemi_state.segments[segment].size);
    kernel_state.heap_size = shmemi_state.segments[SHMEMI_DEVICE_HEAP].size;
    return grown == SHMEMI_DEVICE_HEAP ? gpu->publish(&kernel_state) : SHMEMI_OK;
}

void shmemi_unbind_gpu(void)
{
    if (!gpu)
        return;
    gpu->close();
    gpu = NULL;
    shmemi_device_heap_close();
}
