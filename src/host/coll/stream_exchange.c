#include "host/coll/stream_exchange.h"

#include "host/coll/alltoallv.h"
#include "host/coll/exchange.h"
#include "host/coll/messages.h"
#include "host/coll/stream_call.h"
#include "host/job/check.h"
#include "host/job/profile.h"
#include "host/rma/stream.h"

/* Beyond this, the gets of an exchange are worth a grid and a sync of its own. */
#define MOST_FOR_ONE_BLOCK (32 * SHMEMI_KIB)

static void exchange_on_any_path(const shmemi_stream_call *begun, const shmemi_exchange_args *args,
                                 shmemi_reaches reaches)
{
    const shmemi_team_desc *desc = begun->team.desc;
    int size = begun->set.level.members.size;
    size_t gotten = args->block.width * args->block.rows * (args->dest_step ? size : 1);
    shmemi_stream_exchange exchange = {
        *args,
        shmemi_offer_for(args),
        shmemi_staged_piece(args, size, 2 * (size_t)desc->chunk_bytes),
        args->algorithm != SHMEMI_ALGO_TREE && gotten > MOST_FOR_ONE_BLOCK,
        reaches.source == SHMEMI_HOST_ONLY,
        reaches.dest == SHMEMI_HOST_ONLY};
    if (exchange.dest_is_pageable || args->form == SHMEMI_BY_SWAPPING ||
        exchange.offer.source >> SHMEMI_LOCATION_BITS != SHMEMI_DEVICE_HEAP)
        exchange.offer.source = SHMEMI_NO_OFFER;
    shmemi_require(begun->set.call, begun->launch->exchange(begun->team, &exchange, begun->stream));
}

static int exchange(const char *call, void *stream, shmem_team_t team, shmemi_collective_kind kind,
                    void *dest, const void *source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems,
                    size_t element, int root)
{
    shmemi_stream_call begun;
    shmemi_exchange described;
    if (!shmemi_begin_on_stream(call, stream, team, &begun))
        return -1;
    if (!shmemi_describe_exchange(&begun.set, kind, dest, source, dst, sst, nelems, element, root,
                                  &described)) {
        shmemi_launch_empty(&begun);
        return 0;
    }
    const shmemi_team_desc *desc = begun.team.desc;
    const shmemi_tuning *tuning = &begun.gpu->stream_tuning;
    size_t nbytes = nelems * element;
    shmemi_reaches reaches = {shmemi_reach_on_stream(call, source, described.source_bytes),
                              shmemi_reach_on_stream(call, dest, described.dest_bytes)};
    bool by_packets = shmemi_chooses_packets(tuning, kind, nbytes);
    described.args.algorithm = shmemi_choose_exchange(desc, tuning, kind, nbytes);
    shmemi_sign_on_stream(&begun, nelems, root + described.is_strided);
    if (described.is_strided || !(by_packets || desc->flat)) {
        exchange_on_any_path(&begun, &described.args, reaches);
        return 0;
    }
    shmemi_reduce_kernels kernels = begun.launch->kernels_of(SHMEMI_COPYING);
    kernels.reducer = &(char){0};
    kernels.item_size = 1;
    shmemi_flat_call flat = {.dest = dest,
                             .source = source,
                             .nbytes = nbytes,
                             .kind = kind,
                             .root = root,
                             .is_sliced = described.args.algorithm == SHMEMI_ALGO_RELAY,
                             .reaches = reaches,
                             .desc = *desc};
    shmemi_launch_flat(&begun, &flat, &kernels, by_packets);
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

/* The counts are not known here, so of each buffer only the start is. */
static void launch_uneven(shmemi_stream_call *begun, shmemi_alltoallv_args *args, int root)
{
    const char *call = begun->set.call;
    int me = begun->set.level.rank;
    bool sends = shmemi_is_sender(args, me) && args->source && (args->send_counts || args->count);
    bool receives = shmemi_is_receiver(args, me) && args->capacity;
    args->sends_privately = sends && !shmemi_holds(SHMEMI_DEVICE_HEAP, args->source, 1);
    args->source_is_pageable =
        shmemi_reach_on_stream(call, args->source, sends) == SHMEMI_HOST_ONLY;
    args->dest_is_pageable = shmemi_reach_on_stream(call, args->dest, receives) == SHMEMI_HOST_ONLY;
    if (args->sends_privately && begun->team.desc->pair_lanes == 0)
        shmemi_misuse_small_area(call, begun->set.level.members.size);
    shmemi_sign_on_stream(begun, args->element, root);
    shmemi_require(call, begun->launch->alltoallv(begun->team, args, begun->stream));
}

int shmemi_collect_on_stream(const char *call, void *stream, shmem_team_t team, void *dest,
                             const void *source, size_t nelems, size_t element)
{
    shmemi_stream_call begun;
    if (!shmemi_begin_on_stream(call, stream, team, &begun))
        return -1;
    shmemi_alltoallv_args args = shmemi_describe_collect(&begun.set, dest, source, nelems, element);
    launch_uneven(&begun, &args, 0);
    return 0;
}

static int alltoallv(const char *call, void *stream, shmem_team_t team, shmemi_alltoallv_args args,
                     int root, int *status)
{
    SHMEMI_PROFILE(call, false);
    shmemi_stream_call begun;
    if (!shmemi_begin_on_stream(call, stream, team, &begun))
        return -1;
    args.status = status;
    int me = begun.set.level.rank;
    shmemi_check_alltoallv(&begun.set, &args, root);
    if (shmemi_is_sender(&args, me))
        shmemi_check_gpu_reaches(call, args.send_counts, "the send counts");
    if (shmemi_is_receiver(&args, me))
        shmemi_check_gpu_reaches(call, args.recv_counts, "the receive counts");
    shmemi_check_gpu_reaches(call, args.status, "the status");
    launch_uneven(&begun, &args, root);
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

static int send_and_receive(const char *call, void *stream, shmem_team_t team,
                            const shmemx_message_t *sends, int send_count,
                            const shmemx_message_t *receives, int receive_count)
{
    SHMEMI_PROFILE(call, false);
    shmemi_stream_call begun;
    shmemi_stream_messages args = {0};
    if (!shmemi_begin_on_stream(call, stream, team, &begun))
        return -1;
    args.count = shmemi_describe_messages(&begun.set, sends, send_count, receives, receive_count,
                                          args.messages);
    if (args.count == 0)
        return 0;
    if (begun.team.desc->pair_lanes == 0)
        shmemi_misuse_small_area(call, begun.set.level.members.size);
    for (shmemi_message *message = args.messages; message < args.messages + args.count; message++)
        message->is_pageable =
            shmemi_reach_on_stream(call, message->buffer, message->nbytes) == SHMEMI_HOST_ONLY;
    shmemi_require(call, begun.launch->messages(begun.team, &args, stream));
    return 0;
}

int shmemx_sendrecv_on_stream(shmem_team_t team, const shmemx_message_t *sends, int send_count,
                              const shmemx_message_t *receives, int receive_count,
                              struct CUstream_st *stream)
{
    return send_and_receive(__func__, stream, team, sends, send_count, receives, receive_count);
}

int shmemx_send_on_stream(shmem_team_t team, const void *source, size_t nbytes, int pe,
                          struct CUstream_st *stream)
{
    return send_and_receive(__func__, stream, team, &(shmemx_message_t){(void *)source, nbytes, pe},
                            1, NULL, 0);
}

int shmemx_recv_on_stream(shmem_team_t team, void *dest, size_t nbytes, int pe,
                          struct CUstream_st *stream)
{
    return send_and_receive(__func__, stream, team, NULL, 0, &(shmemx_message_t){dest, nbytes, pe},
                            1);
}
