#include "host/heap/bind.h"

#include "common/deadline.h"
#include "host/heap/device_heap.h"
#include "host/node/debug.h"
#include "host/node/placement.h"
#include "host/node/topology.h"
#include "host/progress/progress.h"
#include "host/rma/control_rma.h"
#include "host/rma/copy.h"
#include "host/rma/registration.h"
#include "host/team/barrier.h"
#include "host/team/team.h"

#include <stdlib.h>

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

/* Needs a sync before the others read it. */
static void probe_own_gpu(const char *call)
{
    shmemi_gpu_probe *own = &shmemi_own_control()->gpu_probe;
    if (shmemi_state.job.node_size > SHMEMI_MOST_GPU_PES)
        shmemi_die(call, "%d PEs of this node bind a GPU, and the limit is %d",
                   shmemi_state.job.node_size, SHMEMI_MOST_GPU_PES);
    own->identity = gpu->info.identity;
    own->multiprocessors = gpu->info.multiprocessors;
    memcpy(own->pci_id, gpu->info.pci_id, sizeof own->pci_id);
}

/* Likewise. */
static void probe_peers(const char *call)
{
    const shmemi_job *job = &shmemi_state.job;
    shmemi_gpu_probe *own = &shmemi_own_control()->gpu_probe;
    for (int i = 0; i < job->node_size; i++) {
        uint64_t identity;
        if (kernel_state.peer_distances[job->node_pes[i]] == SHMEMI_UNMAPPED)
            continue;
        shmemi_control_get(call, &identity, &own->identity, sizeof identity, job->node_pes[i]);
        own->reach[i] =
            SHMEMI_MAPS_PEER | (gpu->has_atomics_on(identity) ? SHMEMI_HAS_ATOMICS_ON_PEER : 0);
    }
}

static void learn_topology(const char *call)
{
    const shmemi_job *job = &shmemi_state.job;
    shmemi_gpu_probe *probes = shmemi_new(job->node_size, sizeof *probes);
    for (int i = 0; i < job->node_size; i++)
        shmemi_control_get(call, &probes[i], &shmemi_own_control()->gpu_probe,
                           offsetof(shmemi_gpu_probe, reach) + job->node_size, job->node_pes[i]);
    shmemi_topology_learn(probes);
    free(probes);
    shmemi_require(call, gpu->open_links(shmemi_linked_pes()));
    kernel_state.peer_atomics = shmemi_has_peer_atomics();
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
    probe_own_gpu(call);
    shmemi_device_heap_open(call, gpu);
    shmemi_state.segments[SHMEMI_DOORBELLS].base = (char *)&gpu->mailbox->doorbells;
    shmemi_store_release(&shmemi_state.segments[SHMEMI_DOORBELLS].size, sizeof(shmemi_doorbells));

    describe_to_kernels();
    bool all_mapped = kernel_state.run_count == kernel_state.n_pes;
    shmemi_state.gpu_direct = shmemi_agree(signature, wants_direct(call) && !all_mapped);
    probe_peers(call);
    kernel_state.flat = shmemi_agree(signature, all_mapped && kernel_state.n_pes > 1 &&
                                                    kernel_state.n_pes <= SHMEMI_MAX_FLAT_PES);
    learn_topology(call);
    gpu->allow_lingering(shmemi_state.settings.linger_ns, shmemi_gpu_sharers());
    if (stages_from_the_start())
        gpu->prepare_staging();
    shmemi_transport_use_gpu(gpu->stager, shmemi_state.gpu_direct);
    shmemi_require(call, shmemi_announce_sizes(SHMEMI_DEVICE_HEAP));
    shmemi_state.gpu = gpu;
    shmemi_buffers_register_all(call);
    shmemi_progress_notify(false);
    after_starting_cuda();
    shmemi_debug_pe();
}

void shmemi_bind_teams(const shmemi_call_signature *signature)
{
    const char *call = signature->call;
    shmemi_require(
        call, gpu->zero(shmemi_state.segments[SHMEMI_DEVICE_HEAP].base, SHMEMI_WORK_AREAS_BYTES));
    shmemi_teams_show_to_kernels(call);
    kernel_state.world = shmemi_world()->gpu.desc;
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
