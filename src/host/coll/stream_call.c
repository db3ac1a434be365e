#include "host/coll/stream_call.h"

#include "host/coll/cut.h"
#include "host/job/check.h"
#include "host/node/topology.h"
#include "host/rma/stream.h"
#include "host/team/matching.h"

bool shmemi_begin_on_stream(const char *call, void *stream, shmem_team_t handle,
                            shmemi_stream_call *begun)
{
    begun->launch = shmemi_checked_gpu(call)->collectives;
    if (!shmemi_pe_set_of_team(call, handle, &begun->set))
        return false;
    const shmemi_team *team = begun->set.team;
    begun->gpu = &team->gpu;
    begun->team =
        (shmemi_gpu_team){&team->gpu.desc, &shmemi_state.gpu_control->teams[team->slot].desc,
                          team->slot, shmemi_gpu_sharers(), 0};
    begun->stream = stream;
    return true;
}

void shmemi_sign_on_stream(shmemi_stream_call *begun, uint64_t size, uint64_t detail)
{
    begun->team.digest = shmemi_signature_of(begun->set.call, size, detail).digest >> 32;
}

void shmemi_launch_empty(const shmemi_stream_call *begun)
{
    shmemi_require(begun->set.call, begun->launch->empty(begun->team, begun->stream));
}

shmemi_reach shmemi_reach_on_stream(const char *call, const void *buffer, size_t nbytes)
{
    if (nbytes && !buffer)
        shmemi_misuse_null_buffer(call, nbytes);
    shmemi_memory_kind kind = nbytes ? shmemi_kind_on_stream(call, buffer, nbytes) : SHMEMI_PINNED;
    shmemi_check_own_gpu(call, buffer, kind);
    return kind == SHMEMI_PAGEABLE ? SHMEMI_HOST_ONLY : SHMEMI_USABLE;
}

static uint64_t offset_of(const void *buffer)
{
    return shmemi_holds(SHMEMI_DEVICE_HEAP, buffer, 1)
               ? shmemi_offset_in(SHMEMI_DEVICE_HEAP, buffer)
               : SHMEMI_NOT_SHARED;
}

void shmemi_launch_flat(const shmemi_stream_call *begun, shmemi_flat_call *call,
                        const shmemi_reduce_kernels *kernels, bool by_packets)
{
    (by_packets ? shmemi_cut_for_packets : shmemi_cut_for_lanes)(call, &begun->gpu->lane_tuning,
                                                                 kernels->item_size);
    call->heap = shmemi_state.segments[SHMEMI_DEVICE_HEAP].base;
    if (!by_packets)
        shmemi_make_offer(call, (shmemi_offer){offset_of(call->source), offset_of(call->dest)});
    shmemi_flat_launch *launch = by_packets ? begun->launch->packets : begun->launch->lanes;
    shmemi_require(begun->set.call, launch(begun->team, call, kernels, begun->stream));
}

static int meet(const char *call, void *stream, shmem_team_t handle, bool complete)
{
    shmemi_stream_call begun;
    if (!shmemi_begin_on_stream(call, stream, handle, &begun))
        return -1;
    if (handle == SHMEM_TEAM_WORLD) {
        (complete ? shmemi_barrier_all_on_stream : shmemi_sync_all_on_stream)(call, stream);
        return 0;
    }
    shmemi_sign_on_stream(&begun, 0, 0);
    shmemi_require(call, begun.launch->sync(begun.team, complete, stream));
    return 0;
}

int shmemi_team_sync_on_stream(const char *call, void *stream, shmem_team_t team)
{
    return meet(call, stream, team, false);
}

int shmemi_team_barrier_on_stream(const char *call, void *stream, shmem_team_t team)
{
    return meet(call, stream, team, true);
}
