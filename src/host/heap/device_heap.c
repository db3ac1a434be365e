/* Binding a GPU, and the device heap's chunks, which every mapped peer maps too. */
#include "host/api/init.h"
#include "host/heap/backing.h"
#include "host/node/debug.h"
#include "host/node/peers.h"
#include "host/node/placement.h"
#include "host/progress/progress.h"
#include "host/rma/registration.h"
#include "host/rma/transfer.h"

#include <stdlib.h>
#include <unistd.h>

static const shmemi_gpu *gpu;
static shmemi_device_state kernel_state;
static bool *reachable; /* by local rank */

/* The same piece of every member's memory. */
typedef struct {
    char *own;
    int64_t stride;
    size_t nbytes;
    bool *mapped; /* by local rank */
} chunk;

static char *chunk_of(const chunk *piece, int rank)
{
    return piece->own + (rank - shmemi_peers.my_rank) * piece->stride;
}

static void import_member(int rank, int descriptor, void *context)
{
    chunk *piece = context;
    if (reachable[rank] && descriptor < 0)
        shmemi_set_failure("no GPU memory came from PE %d", shmemi_peers.pes[rank]);
    piece->mapped[rank] =
        descriptor >= 0 && !gpu->import_chunk(chunk_of(piece, rank), piece->nbytes, descriptor);
}

/* Collective over the group, also when it fails here. Fills in `mapped`. */
static void share_chunk(const char *call, chunk *piece, int descriptor)
{
    piece->mapped = shmemi_new(shmemi_peers.size, sizeof(bool));
    piece->mapped[shmemi_peers.my_rank] = descriptor >= 0;
    shmemi_require(call, shmemi_group_share(descriptor, reachable, import_member, piece));
    if (descriptor >= 0)
        close(descriptor);
}

static char *reserve(const char *call, int64_t stride, size_t alignment)
{
    char *base;
    shmemi_require(call, gpu->reserve(shmemi_peers.size * stride, alignment, &base));
    return base + shmemi_peers.my_rank * stride;
}

/* Only trying shows whether two GPUs reach each other. A pair counts if it works both ways. */
static shmemi_device_control *map_controls(const char *call)
{
    const int64_t stride = SHMEMI_DEVICE_CONTROL_STRIDE;
    chunk piece = {reserve(call, stride, SHMEMI_GPU_PAGE), stride, stride, NULL};
    int descriptor;
    shmemi_require(call, gpu->create_chunk(piece.own, piece.nbytes, false, &descriptor));
    shmemi_require(call, gpu->zero(piece.own, piece.nbytes));

    reachable = memset(shmemi_new(shmemi_peers.size, sizeof(bool)), true, shmemi_peers.size);
    share_chunk(call, &piece, descriptor);
    free(reachable);
    reachable = piece.mapped;
    shmemi_require(call, shmemi_group_intersect(reachable));
    return (shmemi_device_control *)piece.own;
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
    shmemi_require(call, shmemi_gpu_open(ordinal, shmemi_state.settings.timeout_ns, &gpu));
    if (shmemi_state.settings.stats)
        shmemi_require(call, gpu->start_counters(shmemi_state.job.n_pes));
}

static uint64_t limit(void)
{
    uint64_t wanted = shmemi_state.settings.heap_limit;
    return shmemi_min(wanted ? wanted + SHMEMI_WORK_AREAS_BYTES : UINT64_MAX,
                      gpu->info.memory_bytes);
}

static void describe_to_kernels(shmemi_device_control *control)
{
    const shmemi_job *job = &shmemi_state.job;
    const shmemi_mapping *mapping = &shmemi_state.mappings[SHMEMI_DEVICE_HEAP];
    int first = job->my_pe, last = job->my_pe;
    while (first > 0 && mapping->distances[first - 1] != SHMEMI_UNMAPPED)
        first--;
    while (last + 1 < job->n_pes && mapping->distances[last + 1] != SHMEMI_UNMAPPED)
        last++;
    uint64_t ticks =
        shmemi_round_up(shmemi_state.settings.timeout_ns, SHMEMI_TICK_NS) / SHMEMI_TICK_NS;

    kernel_state = (shmemi_device_state){
        .my_pe = job->my_pe,
        .n_pes = job->n_pes,
        .run_first = first,
        .run_count = last - first + 1,
        .heap_stride = mapping->stride / SHMEMI_STRIDE_UNIT,
        .peer_distances = mapping->distances,
        .control = control,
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

void shmemi_device_heap_open(const shmemi_call_signature *signature)
{
    const char *call = signature->call;
    shmemi_agree(signature, true);
    open_gpu(call);
    shmemi_own_control()->gpu_identity = gpu->info.identity;
    shmemi_device_control *control = map_controls(call);

    int64_t stride = (int64_t)shmemi_round_up(limit(), SHMEMI_STRIDE_UNIT);
    shmemi_state.segments[SHMEMI_DEVICE_HEAP].base = reserve(call, stride, SHMEMI_HEAP_ALIGNMENT);
    shmemi_state.mappings[SHMEMI_DEVICE_HEAP] =
        (shmemi_mapping){shmemi_group_distances(reachable), stride};
    shmemi_state.segments[SHMEMI_DOORBELLS].base = (char *)&gpu->mailbox->doorbells;
    shmemi_store_release(&shmemi_state.segments[SHMEMI_DOORBELLS].size, sizeof(shmemi_doorbells));

    describe_to_kernels(control);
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
    shmemi_require(call, shmemi_device_heap_announce(SHMEMI_DEVICE_HEAP));
    shmemi_state.gpu = gpu;
    shmemi_buffers_register_all(call);
    shmemi_progress_notify(false);
    shmemi_finalize_at_exit();

    int mapped = 0;
    for (int rank = 0; rank < shmemi_peers.size; rank++)
        mapped += reachable[rank];
    shmemi_state.gpus_mapped_by_node = shmemi_agree(signature, mapped == shmemi_peers.size);
    shmemi_debug_pe();
}

void shmemi_device_heap_start_teams(const shmemi_call_signature *signature)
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

shmemi_device_control *shmemi_control_on_gpu(void)
{
    return kernel_state.control;
}

void shmemi_write_to_gpu(const char *call, void *dest, const void *source, size_t nbytes)
{
    if (!shmemi_gpu_was_reset())
        shmemi_copy_local(call, shmemi_plain_copy(dest, source, nbytes), dest);
}

shmemi_status shmemi_device_heap_announce(shmemi_segment_id grown)
{
    if (!gpu)
        return SHMEMI_OK;
    for (int segment = 0; segment < SHMEMI_USER_SEGMENTS; segment++)
        shmemi_store_release(&gpu->mailbox->segment_sizes[segment],
                             shmemi_state.segments[segment].size);
    kernel_state.heap_size = shmemi_state.segments[SHMEMI_DEVICE_HEAP].size;
    return grown == SHMEMI_DEVICE_HEAP ? gpu->publish(&kernel_state) : SHMEMI_OK;
}

void shmemi_device_heap_close(void)
{
    shmemi_modules_remove_all();
    shmemi_buffers_close();
    shmemi_forget_symmetric_buffers();
    if (!gpu)
        return;
    gpu->close();
    gpu = NULL;
    free(reachable);
    free(shmemi_state.mappings[SHMEMI_DEVICE_HEAP].distances);
}

static chunk heap_chunk(uint64_t from, uint64_t to)
{
    return (chunk){shmemi_state.segments[SHMEMI_DEVICE_HEAP].base + from,
                   shmemi_state.mappings[SHMEMI_DEVICE_HEAP].stride, to - from, NULL};
}

/* Collective. `own` says whether our part was mapped, and so whether there is a descriptor. */
static shmemi_status spread(const char *call, chunk piece, shmemi_status own, int descriptor)
{
    char cause[512];
    snprintf(cause, sizeof cause, "%s", shmemi_failure());
    share_chunk(call, &piece, own == SHMEMI_OK ? descriptor : -1);
    bool complete = memcmp(piece.mapped, reachable, shmemi_peers.size * sizeof(bool)) == 0;
    free(piece.mapped);
    if (own != SHMEMI_OK)
        return shmemi_fail("%s", cause);
    if (complete && shmemi_state.gpu_direct)
        return shmemi_transport_register_gpu(piece.own, piece.nbytes);
    return complete ? SHMEMI_OK : SHMEMI_FAILED;
}

static shmemi_status grow(const char *call, uint64_t from, uint64_t to)
{
    chunk piece = heap_chunk(from, to);
    int descriptor = -1;
    shmemi_status own =
        gpu->create_chunk(piece.own, piece.nbytes, shmemi_state.gpu_direct, &descriptor);
    return spread(call, piece, own, descriptor);
}

shmemi_status shmemi_device_heap_adopt(const char *call, uint64_t offset, void *buffer,
                                       size_t nbytes)
{
    chunk piece = heap_chunk(offset, offset + nbytes);
    int descriptor = -1;
    shmemi_status own = gpu->adopt_chunk(piece.own, nbytes, buffer, &descriptor);
    return spread(call, piece, own, descriptor);
}

static void drop(uint64_t from, uint64_t to)
{
    chunk piece = heap_chunk(from, to);
    shmemi_transport_unregister(SHMEMI_DEVICE_HEAP, piece.own);
    for (int rank = 0; rank < shmemi_peers.size; rank++)
        gpu->drop_chunk(chunk_of(&piece, rank));
}

const shmemi_heap_backing shmemi_device_backing = {limit, grow, drop};
