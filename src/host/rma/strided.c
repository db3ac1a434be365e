/* Strided puts and gets from the host. GPU memory is never copied block by block, unless the blocks
 * are large. */
#include "host/rma/strided.h"

#include "host/rma/transfer.h"

#define LARGE_BLOCK (4 * SHMEMI_KIB)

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
static void exchange_packed(const char *call, shmemi_ctx *ctx, const shmemi_strided *args)
{
    size_t width = args->first.nbytes;
    char *target = shmemi_mapped_target(&args->first);
    bool to_gpu = args->first.segment == SHMEMI_DEVICE_HEAP;
    if (target) {
        shmemi_copy_local(call, shmemi_strided_copy(args, target, args->remote_pitch),
                          to_gpu ? target : NULL);
        return;
    }
    size_t step = to_gpu ? SHMEMI_MOST_ROWS_BYTES / width : 1;
    shmemi_transfer piece = args->first;
    piece.rows = (shmemi_rows){to_gpu ? width : 0, args->remote_pitch};
    for (size_t i = 0; i < args->blocks; i += step) {
        piece.local = (char *)args->first.local + i * width;
        piece.offset = args->first.offset + i * args->remote_pitch;
        piece.nbytes = shmemi_min(step, args->blocks - i) * width;
        shmemi_send(call, ctx, &piece, 0, i + step >= args->blocks);
    }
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

static void run(const char *call, shmemi_ctx *ctx, shmemi_verb verb, void *dest, const void *source,
                ptrdiff_t dst, ptrdiff_t sst, size_t bsize, size_t nblocks, size_t element, int pe)
{
    shmemi_strided args;
    if (!shmemi_describe_strided(call, ctx, verb, dest, source, dst, sst, bsize, nblocks, element,
                                 pe, &args))
        return;
    char *target = shmemi_mapped_target(&args.first);
    bool target_on_gpu = args.first.segment == SHMEMI_DEVICE_HEAP;
    shmemi_copy whole = shmemi_strided_copy(&args, target, args.remote_pitch);
    if (args.blocks == 1) {
        shmemi_run_transfer(call, ctx, &args.first, true);
    } else if (target && target_on_gpu && args.kind == SHMEMI_ON_GPU) {
        shmemi_await_copy(call,
                          shmemi_start_task(call, shmemi_copy_task(whole, SHMEMI_WITHIN_GPUS)));
    } else if (target && !(target_on_gpu && args.first.local_on_gpu)) {
        shmemi_copy_local(call, whole,
                          target_on_gpu             ? target
                          : args.first.local_on_gpu ? args.first.local
                                                    : NULL);
    } else if (args.first.nbytes >= LARGE_BLOCK) {
        run_block_by_block(call, ctx, &args);
    } else {
        shmemi_bounce(call, ctx, &args, exchange_packed);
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
