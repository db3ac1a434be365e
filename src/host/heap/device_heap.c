#include "host/heap/device_heap.h"

#include "common/revocation.h"
#include "host/job/control.h"
#include "host/node/peers.h"

#include <stdlib.h>
#include <unistd.h>

static const shmemi_gpu *gpu;
static bool has_warned;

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

static bool is_reachable(int rank)
{
    return shmemi_state.mappings[SHMEMI_DEVICE_HEAP].distances[shmemi_peers.pes[rank]] !=
           SHMEMI_UNMAPPED;
}

/* Binding goes on in a job that has failed, and kernels will store to every peer's work areas. */
static bool stand_in(const chunk *piece, int rank)
{
    int descriptor;
    return piece->own == shmemi_state.segments[SHMEMI_DEVICE_HEAP].base &&
           !gpu->create_chunk(chunk_of(piece, rank), piece->nbytes, false, &descriptor) &&
           close(descriptor) == 0;
}

static void import_member(int rank, int descriptor, void *context)
{
    chunk *piece = context;
    if (is_reachable(rank) && descriptor < 0)
        shmemi_set_failure("no GPU memory came from PE %d", shmemi_peers.pes[rank]);
    piece->mapped[rank] =
        descriptor >= 0 && !gpu->import_chunk(chunk_of(piece, rank), piece->nbytes, descriptor);
    if (!piece->mapped[rank] && is_reachable(rank) && shmemi_job_status())
        piece->mapped[rank] = stand_in(piece, rank);
}

/* Collective over the group, also when it fails here. Fills in `mapped`. */
static void share_chunk(const char *call, chunk *piece, int descriptor)
{
    piece->mapped = shmemi_new(shmemi_peers.size, sizeof(bool));
    piece->mapped[shmemi_peers.my_rank] = descriptor >= 0;
    shmemi_require(call, shmemi_group_share(descriptor, is_reachable, import_member, piece));
    if (descriptor >= 0)
        close(descriptor);
}

static uint64_t limit(void)
{
    uint64_t wanted = shmemi_state.settings.heap_limit;
    return shmemi_min(wanted ? wanted + SHMEMI_WORK_AREAS_BYTES : UINT64_MAX,
                      gpu->info.memory_bytes);
}

void shmemi_device_heap_open(const char *call, const shmemi_gpu *opened)
{
    gpu = opened;
    has_warned = false;
    int64_t stride = (int64_t)shmemi_round_up(limit(), SHMEMI_STRIDE_UNIT);
    char *first;
    shmemi_require(call, gpu->reserve(shmemi_peers.size * stride, SHMEMI_HEAP_ALIGNMENT, &first));
    shmemi_state.segments[SHMEMI_DEVICE_HEAP].base = first + shmemi_peers.my_rank * stride;
    shmemi_state.mappings[SHMEMI_DEVICE_HEAP].stride = stride;
}

void shmemi_device_heap_close(void)
{
    free(shmemi_state.mappings[SHMEMI_DEVICE_HEAP].distances);
}

static chunk heap_chunk(uint64_t from, uint64_t to)
{
    return (chunk){shmemi_state.segments[SHMEMI_DEVICE_HEAP].base + from,
                   shmemi_state.mappings[SHMEMI_DEVICE_HEAP].stride, to - from, NULL};
}

/* The card's window on the GPU may be smaller than its memory. */
static void offer_to_network(chunk piece)
{
    if (shmemi_transport_register_gpu(piece.own, piece.nbytes) == SHMEMI_OK || has_warned)
        return;
    has_warned = true;
    shmemi_warn("%s, so the network reaches that part of the device heap through the host, which "
                "is slower; \"nvidia-smi -q\" shows how much of BAR1 is free",
                shmemi_failure());
}

/* Collective. `own` says whether our part was mapped, and so whether there is a descriptor. */
static shmemi_status spread(const char *call, chunk piece, shmemi_status own, int descriptor)
{
    char cause[512];
    snprintf(cause, sizeof cause, "%s", shmemi_failure()); /* sharing may record others */
    share_chunk(call, &piece, own == SHMEMI_OK ? descriptor : -1);
    bool complete = true;
    for (int rank = 0; rank < shmemi_peers.size; rank++)
        complete &= piece.mapped[rank] == is_reachable(rank);
    free(piece.mapped);
    if (own != SHMEMI_OK)
        return shmemi_fail("%s", cause);
    if (complete && shmemi_state.gpu_direct)
        offer_to_network(piece);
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
