/* Collectives on a stream: checked now, and carried out when the stream gets there. */
#include "host/coll/stream_coll.h"

#include "host/coll/alltoallv.h"
#include "host/coll/exchange.h"
#include "host/coll/reduce.h"
#include "host/coll/reducers.h"
#include "host/job/check.h"
#include "host/job/profile.h"
#include "host/rma/stream.h"
#include "host/team/matching.h"

#include <shmem/shmemx.h>

typedef struct {
    shmemi_pe_set set;
    const shmemi_stream_collectives *launch;
    shmemi_gpu_team team;
} stream_call;

/* False for SHMEM_TEAM_INVALID. */
static bool begin(const char *call, shmem_team_t handle, stream_call *begun)
{
    begun->launch = shmemi_checked_gpu(call)->collectives;
    if (!shmemi_pe_set_of_team(call, handle, &begun->set))
        return false;
    const shmemi_team *team = begun->set.team;
    begun->team = (shmemi_gpu_team){
        &team->gpu_desc, &shmemi_state.gpu_control->teams[team->slot].desc, team->slot, 0};
    return true;
}

static shmemi_gpu_team team_for(const stream_call *begun, uint64_t size, uint64_t detail,
                                uint64_t buffers)
{
    shmemi_gpu_team team = begun->team;
    team.digest = shmemi_signature_with(begun->set.call, size, detail, buffers).digest >> 32;
    return team;
}

/* For a buffer that is known to be symmetric, or NULL. */
static void check_heap(const char *call, const void *buffer)
{
    if (buffer && !shmemi_holds(SHMEMI_DEVICE_HEAP, buffer, 1))
        shmemi_misuse_collective_heap(call, buffer);
}

static void check_reach(const char *call, const void *buffer, const char *what)
{
    shmemi_memory_kind kind = buffer ? shmemi_kind_on_stream(call, buffer, 1) : SHMEMI_PINNED;
    if (kind != SHMEMI_PINNED && kind != SHMEMI_ON_GPU)
        shmemi_die(call, "this PE's GPU cannot reach %s at %p; use its own or pinned memory", what,
                   buffer);
}

static int meet(const char *call, void *stream, shmem_team_t handle, bool complete)
{
    stream_call begun;
    if (!begin(call, handle, &begun))
        return -1;
    if (handle == SHMEM_TEAM_WORLD)
        (complete ? shmemi_barrier_all_on_stream : shmemi_sync_all_on_stream)(call, stream);
    else
        shmemi_require(call, begun.launch->sync(team_for(&begun, 0, 0, 0), complete, stream));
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

static void reduce(const stream_call *begun, void *stream, void *dest, const void *source,
                   size_t nelems, const shmemi_reduce_kernels *kernels, shmemi_reduce_mode mode,
                   bool commutative, bool is_users)
{
    const char *call = begun->set.call;
    const shmemi_team_desc *desc = begun->team.desc;
    size_t size = kernels->item_size;
    if (nelems == 0) {
        shmemi_require(call, begun->launch->empty(begun->team, stream));
        return;
    }
    shmemi_check_reduction(&begun->set, dest, source, nelems, size, mode);
    check_heap(call, dest);
    check_heap(call, source);
    shmemi_reduce_args args = shmemi_reduce_args_for(desc, dest, source, nelems, size, mode,
                                                     commutative, shmemi_fits_packets(desc, size));
    shmemi_gpu_team team = team_for(begun, nelems, 2 * size + commutative,
                                    shmemi_reduction_buffers(dest, source, mode));
    shmemi_require(call, begun->launch->reduce(team, args, kernels, is_users, stream));
}

int shmemi_reduce_on_stream(const char *call, void *stream, shmem_team_t team, void *dest,
                            const void *source, size_t nelems, int dtype, shmemi_operator op,
                            shmemi_reduce_mode mode)
{
    stream_call begun;
    if (!begin(call, team, &begun))
        return -1;
    shmemi_reduce_kernels kernels = begun.launch->standard_kernels(dtype);
    shmemi_reducer on_host = shmemi_standard_reducer(dtype, op);
    kernels.reducer = &op;
    kernels.item_size = on_host.item_size;
    kernels.accumulator_size = on_host.accumulator_size;
    reduce(&begun, stream, dest, source, nelems, &kernels, mode, true, false);
    return 0;
}

int shmemi_reduce_with_on_stream(shmem_team_t team, void *dest, const void *source, size_t nelems,
                                 const shmemi_reduce_kernels *kernels, bool commutative,
                                 void *stream)
{
    const char *call = "shmemx_reduce_with_on_stream";
    SHMEMI_PROFILE(call, false);
    stream_call begun;
    if (!begin(call, team, &begun))
        return -1;
    if (!kernels->reduce || !kernels->flat)
        shmemi_die(call, "cannot load the functor's kernels; compile them for this GPU");
    reduce(&begun, stream, dest, source, nelems, kernels, SHMEMI_TO_ALL, commutative, true);
    return 0;
}

static int exchange(const char *call, void *stream, shmem_team_t team, shmemi_exchange_kind kind,
                    void *dest, const void *source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems,
                    size_t element, int root)
{
    stream_call begun;
    shmemi_exchange_args args;
    if (!begin(call, team, &begun))
        return -1;
    if (!shmemi_describe_exchange(&begun.set, kind, dest, source, dst, sst, nelems, element, root,
                                  &args)) {
        shmemi_require(call, begun.launch->empty(begun.team, stream));
        return 0;
    }
    check_heap(call, args.senders ? dest : NULL);
    check_heap(call, source);
    bool by_tree = kind == SHMEMI_BROADCAST &&
                   shmemi_choose_broadcast(&begun.team.desc->tuning) == SHMEMI_ALGO_TREE;
    shmemi_gpu_team on_gpu =
        team_for(&begun, nelems, root, by_tree ? shmemi_location_of(dest) : args.buffers);
    shmemi_require(call, begun.launch->exchange(on_gpu, args, by_tree, stream));
    return 0;
}

int shmemi_broadcast_on_stream(const char *call, void *stream, shmem_team_t team, void *dest,
                               const void *source, size_t nelems, size_t element, int root)
{
    return exchange(call, stream, team, SHMEMI_BROADCAST, dest, source, 1, 1, nelems, element,
                    root);
}

int shmemi_scatter_on_stream(const char *call, void *stream, shmem_team_t team, void *dest,
                             const void *source, size_t nelems, size_t element, int root)
{
    return exchange(call, stream, team, SHMEMI_SCATTER, dest, source, 1, 1, nelems, element, root);
}

int shmemi_gather_on_stream(const char *call, void *stream, shmem_team_t team, void *dest,
                            const void *source, size_t nelems, size_t element, int root)
{
    return exchange(call, stream, team, SHMEMI_GATHER, dest, source, 1, 1, nelems, element, root);
}

int shmemi_fcollect_on_stream(const char *call, void *stream, shmem_team_t team, void *dest,
                              const void *source, size_t nelems, size_t element)
{
    return exchange(call, stream, team, SHMEMI_FCOLLECT, dest, source, 1, 1, nelems, element, 0);
}

int shmemi_alltoall_on_stream(const char *call, void *stream, shmem_team_t team, void *dest,
                              const void *source, size_t nelems, size_t element)
{
    return exchange(call, stream, team, SHMEMI_ALLTOALL, dest, source, 1, 1, nelems, element, 0);
}

int shmemi_alltoalls_on_stream(const char *call, void *stream, shmem_team_t team, void *dest,
                               const void *source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems,
                               size_t element)
{
    return exchange(call, stream, team, SHMEMI_ALLTOALL, dest, source, dst, sst, nelems, element,
                    0);
}

int shmemi_collect_on_stream(const char *call, void *stream, shmem_team_t team, void *dest,
                             const void *source, size_t nelems, size_t element)
{
    stream_call begun;
    if (!begin(call, team, &begun))
        return -1;
    shmemi_alltoallv_args args = shmemi_describe_collect(&begun.set, dest, source, nelems, element);
    check_heap(call, dest);
    check_heap(call, nelems ? source : NULL);
    shmemi_require(call, begun.launch->alltoallv(team_for(&begun, element, 0, 0), args, stream));
    return 0;
}

static int alltoallv(const char *call, void *stream, shmem_team_t team, shmemi_alltoallv_args args,
                     int root, int *status)
{
    SHMEMI_PROFILE(call, false);
    stream_call begun;
    if (!begin(call, team, &begun))
        return -1;
    args.status = status;
    int me = begun.set.level.rank;
    shmemi_check_alltoallv(&begun.set, &args, root);
    if (args.source)
        shmemi_checked_segment(call, args.source, 1);
    check_heap(call, args.source);
    if (args.only_sender < 0 || args.only_sender == me)
        check_reach(call, args.send_counts, "the send counts");
    if (args.only_receiver < 0 || args.only_receiver == me) {
        check_reach(call, args.capacity ? args.dest : NULL, "dest");
        check_reach(call, args.recv_counts, "the receive counts");
    }
    check_reach(call, args.status, "the status");
    shmemi_require(call,
                   begun.launch->alltoallv(team_for(&begun, args.element, root, 0), args, stream));
    return 0;
}

int shmemx_alltoallv_on_stream(shmem_team_t team, void *dest, size_t capacity, size_t *recv_counts,
                               const void *source, const size_t *send_counts, size_t element_size,
                               int *status, struct CUstream_st *stream)
{
    return alltoallv(__func__, stream, team,
                     shmemi_describe_alltoallv(dest, capacity, recv_counts, source, send_counts,
                                               element_size, -1, -1),
                     0, status);
}

int shmemx_scatterv_on_stream(shmem_team_t team, void *dest, size_t capacity, size_t *recv_count,
                              const void *source, const size_t *send_counts, size_t element_size,
                              int PE_root, int *status, struct CUstream_st *stream)
{
    return alltoallv(__func__, stream, team,
                     shmemi_describe_alltoallv(dest, capacity, recv_count, source, send_counts,
                                               element_size, PE_root, -1),
                     PE_root, status);
}

int shmemx_gatherv_on_stream(shmem_team_t team, void *dest, size_t capacity, size_t *recv_counts,
                             const void *source, const size_t *send_count, size_t element_size,
                             int PE_root, int *status, struct CUstream_st *stream)
{
    return alltoallv(__func__, stream, team,
                     shmemi_describe_alltoallv(dest, capacity, recv_counts, source, send_count,
                                               element_size, -1, PE_root),
                     PE_root, status);
}
