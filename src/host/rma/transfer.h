/* From a user's arguments to a checked transfer, for host and stream calls alike. */
#ifndef SHMEMI_HOST_TRANSFER_H
#define SHMEMI_HOST_TRANSFER_H

#include "host/job/profile.h"
#include "host/team/context.h"

static inline shmemi_traffic shmemi_traffic_of(shmemi_verb verb)
{
    return verb == SHMEMI_PUT ? SHMEMI_PUTS : SHMEMI_GETS;
}

/* False if there is nothing to move. Leaves `local_on_gpu` false. */
SHMEMI_ALWAYS_INLINE bool shmemi_describe_transfer(const char *call, const shmemi_ctx *ctx,
                                                   shmemi_verb verb, void *dest, const void *source,
                                                   size_t nelems, size_t element, int pe,
                                                   shmemi_transfer *transfer)
{
    pe = shmemi_target_pe(call, ctx, pe);
    size_t nbytes = shmemi_checked_bytes(call, nelems, element);
    if (nbytes == 0)
        return false;
    shmemi_count_traffic(shmemi_traffic_of(verb), pe, 1, nbytes);
    const void *symmetric = verb == SHMEMI_PUT ? dest : source;
    void *local = verb == SHMEMI_PUT ? (void *)source : dest;
    if (SHMEMI_UNLIKELY(!local))
        shmemi_misuse_null_buffer(call, nbytes);
    shmemi_segment_id segment = shmemi_checked_segment(call, symmetric, nbytes);
    *transfer = (shmemi_transfer){.verb = verb,
                                  .pe = pe,
                                  .segment = segment,
                                  .offset = shmemi_offset_in(segment, symmetric),
                                  .local = local,
                                  .nbytes = nbytes};
    return true;
}

/* The symmetric side of the transfer, if loads and stores reach it. */
static inline char *shmemi_mapped_target(const shmemi_transfer *transfer)
{
    return shmemi_mapped(transfer->segment,
                         shmemi_state.segments[transfer->segment].base + transfer->offset,
                         transfer->pe);
}

/* Symmetric memory is known without asking CUDA, and a buffer there must not run past its end. */
static inline shmemi_memory_kind shmemi_local_kind(const char *call, const void *local,
                                                   size_t nbytes)
{
    shmemi_segment_id segment = shmemi_segment_of(local, 1);
    if (segment == SHMEMI_SEGMENTS) {
        shmemi_memory_kind kind = shmemi_memory_kind_of(local);
        /* A program can pin just a part of a buffer. */
        return kind == SHMEMI_PINNED ? shmemi_memory_kind_of((const char *)local + nbytes - 1)
                                     : kind;
    }
    if (SHMEMI_UNLIKELY(!shmemi_holds(segment, local, nbytes)))
        shmemi_misuse_address(call, local, nbytes);
    return segment == SHMEMI_DEVICE_HEAP ? SHMEMI_ON_GPU : SHMEMI_PAGEABLE;
}

/* The same for a stream call. What a graph allocates has an address from its capture on, but CUDA
 * does not know that address until the graph runs. */
shmemi_memory_kind shmemi_kind_on_stream(const char *call, const void *local, size_t nbytes);

/* The checked bytes from one block to the next, and from the first's start to the last's end. */
size_t shmemi_pitch_of(const char *call, ptrdiff_t stride, size_t bsize, size_t nblocks,
                       size_t element);
size_t shmemi_extent_of(const char *call, size_t pitch, size_t nblocks, size_t width);

/* The transfer's buffers are the first block on each side. Blocks that adjoin count as one. */
typedef struct {
    shmemi_transfer first;
    size_t blocks, local_pitch, remote_pitch;
    shmemi_memory_kind kind; /* of the local buffer */
} shmemi_strided;

/* False if there is nothing to move. */
bool shmemi_describe_strided(const char *call, const shmemi_ctx *ctx, shmemi_verb verb, void *dest,
                             const void *source, ptrdiff_t dst, ptrdiff_t sst, size_t bsize,
                             size_t nblocks, size_t element, int pe, shmemi_strided *args);
/* The whole of it, given its mapped target. */
shmemi_copy shmemi_strided_copy(const shmemi_strided *args, char *target);

/* Carries out a transfer from the host, on whichever path reaches its target. */
void shmemi_run_transfer(const char *call, shmemi_ctx *ctx, const shmemi_transfer *transfer,
                         bool blocking);

/* The same over the network, whether or not the target is mapped. */
void shmemi_send(const char *call, shmemi_ctx *ctx, const shmemi_transfer *transfer, unsigned flags,
                 bool blocking);

/* A blocking copy of which at most one side, `gpu_side`, is on a GPU. NULL if neither is. */
void shmemi_copy_local(const char *call, shmemi_copy copy, const void *gpu_side);

/* These two need a bound GPU. The first returns a ticket for the second. */
uint64_t shmemi_start_copy(const char *call, shmemi_copy copy, shmemi_route route);
void shmemi_await_copy(const char *call, uint64_t ticket);

#endif
