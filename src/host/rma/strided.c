/* Strided puts and gets from the host. GPU memory is never copied block by block, unless the blocks
 * are large. */
#include "host/rma/strided.h"

#include "host/rma/copy.h"
#include "host/rma/transfer.h"

#include <stdlib.h>

#define LARGE_BLOCK (4 * SHMEMI_KIB)
#define PACKED_BYTES SHMEMI_MIB

/* Between `count` local blocks from `start` on, and `other`. */
static shmemi_copy copy_with(const shmemi_strided *args, size_t start, size_t count, char *other,
                             size_t other_pitch)
{
    char *local = (char *)args->first.local + start * args->local_pitch;
    size_t width = args->first.nbytes;
    return args->first.verb == SHMEMI_PUT
               ? (shmemi_copy){other, local, width, count, other_pitch, args->local_pitch}
               : (shmemi_copy){local, other, width, count, args->local_pitch, other_pitch};
}

static void run_block_by_block(const char *call, shmemi_ctx *ctx, const shmemi_strided *args)
{
    shmemi_transfer block = args->first;
    for (size_t i = 0; i < args->blocks; i++) {
        block.local = (char *)args->first.local + i * args->local_pitch;
        block.offset = args->first.offset + i * args->remote_pitch;
        shmemi_run_transfer(call, ctx, &block, true);
    }
}

/* Small transfers are released in order, so it is enough to wait for the last. */
static void exchange_packed(const char *call, shmemi_ctx *ctx, const shmemi_strided *args,
                            size_t start, size_t count, char *packed)
{
    size_t width = args->first.nbytes;
    char *target = shmemi_mapped_target(&args->first);
    bool to_gpu = args->first.segment == SHMEMI_DEVICE_HEAP;
    if (target) {
        shmemi_strided from_buffer = {args->first, count, width, args->remote_pitch,
                                      SHMEMI_PAGEABLE};
        from_buffer.first.local = packed;
        target += start * args->remote_pitch;
        shmemi_copy_local(call, copy_with(&from_buffer, 0, count, target, args->remote_pitch),
                          to_gpu ? target : NULL);
        return;
    }
    size_t step = to_gpu ? SHMEMI_MOST_ROWS_BYTES / width : 1;
    shmemi_transfer piece = args->first;
    piece.local_on_gpu = false;
    piece.rows = (shmemi_rows){to_gpu ? width : 0, args->remote_pitch};
    for (size_t i = 0; i < count; i += step) {
        piece.local = packed + i * width;
        piece.offset = args->first.offset + (start + i) * args->remote_pitch;
        piece.nbytes = shmemi_min(step, count - i) * width;
        shmemi_send(call, ctx, &piece, 0, i + step >= count);
    }
}

static void run_packed(const char *call, shmemi_ctx *ctx, const shmemi_strided *args)
{
    size_t width = args->first.nbytes, batch = shmemi_min(PACKED_BYTES / width, args->blocks);
    char *packed = shmemi_new(batch, width);
    const void *gpu_side = args->first.local_on_gpu ? args->first.local : NULL;
    for (size_t start = 0; start < args->blocks; start += batch) {
        size_t count = shmemi_min(batch, args->blocks - start);
        if (args->first.verb == SHMEMI_PUT)
            shmemi_copy_local(call, copy_with(args, start, count, packed, width), gpu_side);
        exchange_packed(call, ctx, args, start, count, packed);
        if (args->first.verb == SHMEMI_GET)
            shmemi_copy_local(call, copy_with(args, start, count, packed, width), gpu_side);
    }
    free(packed);
}

bool shmemi_describe_strided(const char *call, const shmemi_ctx *ctx, shmemi_verb verb, void *dest,
                             const void *source, ptrdiff_t dst, ptrdiff_t sst, size_t bsize,
                             size_t nblocks, size_t element, int pe, shmemi_strided *args)
{
    if (!shmemi_describe_transfer(call, ctx, verb, dest, source, nblocks ? bsize : 0, element, pe,
                                  &args->first))
        return false;
    bool put = verb == SHMEMI_PUT;
    size_t width = args->first.nbytes;
    shmemi_count_traffic(shmemi_traffic_of(verb), args->first.pe, 0, (nblocks - 1) * width);
    args->blocks = nblocks;
    args->remote_pitch = shmemi_pitch_of(call, put ? dst : sst, bsize, nblocks, element);
    args->local_pitch = shmemi_pitch_of(call, put ? sst : dst, bsize, nblocks, element);
    shmemi_checked_segment(call, put ? dest : source,
                           shmemi_extent_of(call, args->remote_pitch, nblocks, width));
    args->kind = shmemi_local_kind(call, args->first.local,
                                   shmemi_extent_of(call, args->local_pitch, nblocks, width));
    args->first.local_on_gpu = args->kind >= SHMEMI_ON_GPU;
    if (args->local_pitch == width && args->remote_pitch == width) {
        args->first.nbytes *= nblocks;
        args->blocks = 1;
    }
    return true;
}

shmemi_copy shmemi_strided_copy(const shmemi_strided *args, char *target)
{
    return copy_with(args, 0, args->blocks, target, args->remote_pitch);
}

static void run(const char *call, shmemi_ctx *ctx, shmemi_verb verb, void *dest, const void *source,
                ptrdiff_t dst, ptrdiff_t sst, size_t bsize, size_t nblocks, size_t element, int pe)
{
    shmemi_strided args;
    if (!shmemi_describe_strided(call, ctx, verb, dest, source, dst, sst, bsize, nblocks, element,
                                 pe, &args))
        return;
    char *target = shmemi_mapped_target(&args.first);
    bool target_on_gpu = args.first.segment == SHMEMI_DEVICE_HEAP;
    shmemi_copy whole = shmemi_strided_copy(&args, target);
    if (args.blocks == 1) {
        shmemi_run_transfer(call, ctx, &args.first, true);
    } else if (target && target_on_gpu && args.kind == SHMEMI_ON_GPU) {
        shmemi_await_copy(call, shmemi_start_copy(call, whole, SHMEMI_WITHIN_GPUS));
    } else if (target && !(target_on_gpu && args.first.local_on_gpu)) {
        shmemi_copy_local(call, whole,
                          target_on_gpu             ? target
                          : args.first.local_on_gpu ? args.first.local
                                                    : NULL);
    } else if (args.first.nbytes >= LARGE_BLOCK) {
        run_block_by_block(call, ctx, &args);
    } else {
        run_packed(call, ctx, &args);
    }
}

void shmemi_ibput(const char *call, shmemi_ctx *ctx, void *dest, const void *source, ptrdiff_t dst,
                  ptrdiff_t sst, size_t bsize, size_t nblocks, size_t element, int pe)
{
    run(call, ctx, SHMEMI_PUT, dest, source, dst, sst, bsize, nblocks, element, pe);
}

void shmemi_ibget(const char *call, shmemi_ctx *ctx, void *dest, const void *source, ptrdiff_t dst,
                  ptrdiff_t sst, size_t bsize, size_t nblocks, size_t element, int pe)
{
    run(call, ctx, SHMEMI_GET, dest, source, dst, sst, bsize, nblocks, element, pe);
}
