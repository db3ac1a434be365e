#include "host/heap/bind.h"

#include "host/heap/device_heap.h"
#include "host/heap/gpu_direct.h"
#include "host/heap/gpu_peers.h"
#include "host/node/debug.h"
#include "host/node/network.h"
#include "host/node/peers.h"
#include "host/node/placement.h"
#include "host/node/slow_paths.h"
#include "host/node/topology.h"
#include "host/progress/progress.h"
#include "host/rma/copy.h"
#include "host/rma/registration.h"
#include "host/team/barrier.h"
#include "host/team/domains.h"
#include "host/team/team.h"
#include "host/team/warnings.h"

#include <stdlib.h>

static const shmemi_gpu *gpu; /* set before shmemi_state.gpu is */
static shmemi_device_state kernel_state;
static void (*after_starting_cuda)(void);

void shmemi_bind_prepare(void (*callback)(void))
{
    after_starting_cuda = callback;
}

static uint64_t *status_for_kernels(void)
{
    return shmemi_state.settings.survives ? &shmemi_first_control()->job_status : NULL;
}

static void open_gpu(const char *call)
{
    int count, ordinal = SHMEMI_CURRENT_GPU;
    if (shmemi_gpu_count(&count) != SHMEMI_OK)
        shmemi_die(call,
                   "this needs a GPU, but %s; run it where there is one or, if it needs only "
                   "host memory, set SHMEM_DEFAULT_HEAP=host",
                   shmemi_failure());
    if (!shmemi_gpu_has_current() && !shmemi_card_expects_gpu(&ordinal))
        shmemi_require(call, shmemi_placement_choose_gpu(count, &ordinal));
    /* Pinned memory lies where it is first touched. */
    shmemi_gpu_info info;
    shmemi_require(call, shmemi_gpu_describe(ordinal, &info));
    shmemi_placement_visit(&info);
    shmemi_require(call, shmemi_gpu_open(ordinal, &gpu));
    shmemi_require(call, shmemi_bounce_pin(gpu));
    if (status_for_kernels())
        shmemi_require(call, gpu->pin(status_for_kernels(), sizeof(uint64_t)));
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

    kernel_state = (shmemi_device_state){
        .my_pe = job->my_pe,
        .n_pes = job->n_pes,
        .run_first = first,
        .run_count = last - first + 1,
        .heap_stride = mapping->stride / SHMEMI_STRIDE_UNIT,
        .peer_distances = mapping->distances,
        .control = shmemi_state.gpu_control,
        .mailbox = gpu->mailbox,
        .job_status = status_for_kernels(),
    };
    for (int segment = 0; segment < SHMEMI_USER_SEGMENTS; segment++) {
        kernel_state.segments[segment] = shmemi_state.segments[segment].base;
        kernel_state.segment_limits[segment] =
            shmemi_max(shmemi_state.mappings[segment].stride, shmemi_state.segments[segment].size);
    }
}

static void learn_topology(const shmemi_call_signature *signature)
{
    const shmemi_job *job = &shmemi_state.job;
    shmemi_learn_gpu_peers(signature, gpu);
    if (shmemi_prefers_device_heap())
        shmemi_narrow_shared_team(signature->call, shmemi_own_island());
    shmemi_agree_on_islands(signature, shmemi_own_island());
    shmemi_require(signature->call, gpu->open_links(shmemi_linked_pes()));
    kernel_state.peer_atomics = shmemi_has_peer_atomics();
    bool *atomics = shmemi_new(job->n_pes, sizeof *atomics);
    for (int i = 0; i < job->node_size; i++)
        atomics[job->node_pes[i]] = shmemi_link_between(job->my_pe, job->node_pes[i]).has_atomics;
    kernel_state.atomics_by_peer = atomics;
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
    shmemi_map_gpu_peers(signature, gpu);
    shmemi_device_heap_open(call, gpu);
    shmemi_state.segments[SHMEMI_DOORBELLS].base = (char *)&gpu->mailbox->doorbells;
    shmemi_store_release(&shmemi_state.segments[SHMEMI_DOORBELLS].size, sizeof(shmemi_doorbells));

    describe_to_kernels();
    bool all_mapped = kernel_state.run_count == kernel_state.n_pes;
    kernel_state.flat = shmemi_agree(signature, all_mapped && kernel_state.n_pes > 1 &&
                                                    kernel_state.n_pes <= SHMEMI_MAX_FLAT_PES);
    learn_topology(signature);
    gpu->allow_lingering(shmemi_state.settings.linger_ns, shmemi_gpu_sharers());
    if (stages_from_the_start() && gpu->prepare_staging() != SHMEMI_OK)
        shmemi_note_slow_path(SHMEMI_ONE_CONTEXT, "%s", shmemi_failure());
    shmemi_placement_return();
    shmemi_check_card(&gpu->info);
    shmemi_state.gpu_direct = shmemi_settle_gpu_direct(signature, gpu);
    shmemi_require(call, shmemi_announce_sizes(SHMEMI_DEVICE_HEAP));
    shmemi_state.gpu = gpu;
    shmemi_buffers_register_all(call);
    shmemi_progress_settle();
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
    /* Only after this sync may a peer write to our work areas. */
    shmemi_warn_of_slow_paths(signature);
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
    if (status_for_kernels())
        gpu->unpin(status_for_kernels());
    gpu->close();
    gpu = NULL;
    free((void *)kernel_state.atomics_by_peer);
    shmemi_device_heap_close();
}
