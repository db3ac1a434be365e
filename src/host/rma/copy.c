#include "host/rma/copy.h"

#include "common/basics.h"
#include "host/progress/wait.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>

#define BOUNCE_BYTES (4 * SHMEMI_MIB)

static char *bounce;
static atomic_flag bounce_is_taken = ATOMIC_FLAG_INIT;

void shmemi_await_copy(const char *call, uint64_t ticket)
{
    const shmemi_gpu *gpu = shmemi_state.gpu;
    shmemi_wait wait = {call, SHMEMI_AWAITING_COPY, .pe = -1, .by_store = true};
    while (!gpu->copy_finished(ticket))
        shmemi_wait_turn(&wait);
}

uint64_t shmemi_start_task(const char *call, shmemi_gpu_task task)
{
    const shmemi_gpu *gpu = shmemi_state.gpu;
    shmemi_wait wait = {call, SHMEMI_AWAITING_COPY, .pe = -1, .by_store = true};
    uint64_t ticket;
    while (!gpu->start_task(task, &ticket))
        shmemi_wait_turn(&wait);
    return ticket;
}

static void copy_across(const char *call, shmemi_copy copy, const void *gpu_side)
{
    if (shmemi_state.gpu)
        shmemi_await_copy(call, shmemi_start_task(call, shmemi_copy_task(copy, SHMEMI_ACROSS)));
    else
        shmemi_require(call, shmemi_gpu_copy_unbound(copy, gpu_side));
}

static void copy_on_host(shmemi_copy copy)
{
    for (size_t row = 0; row < copy.rows; row++)
        shmemi_copy_bytes(copy.dest + row * copy.dest_pitch, copy.source + row * copy.source_pitch,
                          copy.width);
}

void shmemi_copy_local(const char *call, shmemi_copy copy, const void *gpu_side)
{
    if (gpu_side)
        copy_across(call, copy, gpu_side);
    else
        copy_on_host(copy);
}

void shmemi_write_to_gpu(const char *call, void *dest, const void *source, size_t nbytes)
{
    if (!shmemi_gpu_was_reset())
        shmemi_copy_local(call, shmemi_plain_copy(dest, source, nbytes), dest);
}

shmemi_copy shmemi_strided_copy(const shmemi_strided *args, char *other, size_t other_pitch)
{
    char *local = args->first.local;
    size_t width = args->first.nbytes;
    return args->first.verb == SHMEMI_PUT
               ? (shmemi_copy){other, local, width, args->blocks, other_pitch, args->local_pitch}
               : (shmemi_copy){local, other, width, args->blocks, args->local_pitch, other_pitch};
}

static void copy_piece(const char *call, const shmemi_strided *piece, char *buffer)
{
    shmemi_copy copy = shmemi_strided_copy(piece, buffer, piece->first.nbytes);
    if (piece->first.local_on_gpu)
        copy_across(call, copy, piece->first.local);
    else
        copy_on_host(copy);
}

static void bounce_piece(const char *call, shmemi_ctx *ctx, const shmemi_strided *piece,
                         char *buffer, shmemi_piece_fn *exchange)
{
    shmemi_strided bounced = *piece;
    bounced.first.local = buffer;
    bounced.first.local_on_gpu = false;
    bounced.local_pitch = piece->first.nbytes;
    if (piece->first.verb == SHMEMI_PUT)
        copy_piece(call, piece, buffer);
    exchange(call, ctx, &bounced);
    if (piece->first.verb == SHMEMI_GET)
        copy_piece(call, piece, buffer);
}

void shmemi_bounce(const char *call, shmemi_ctx *ctx, const shmemi_strided *whole,
                   shmemi_piece_fn *exchange)
{
    size_t width = whole->first.nbytes, most = shmemi_min(width, BOUNCE_BYTES);
    size_t batch = shmemi_min(BOUNCE_BYTES / most, whole->blocks);
    /* The thread that has it may be waiting for this one's transfer. */
    char *buffer = atomic_flag_test_and_set(&bounce_is_taken) ? shmemi_new(batch, most) : bounce;
    for (size_t block = 0; block < whole->blocks; block += batch) {
        for (size_t at = 0; at < width; at += most) {
            shmemi_strided piece = *whole;
            piece.blocks = shmemi_min(batch, whole->blocks - block);
            piece.first.nbytes = shmemi_min(most, width - at);
            piece.first.local = (char *)whole->first.local + block * whole->local_pitch + at;
            piece.first.offset += block * whole->remote_pitch + at;
            bounce_piece(call, ctx, &piece, buffer, exchange);
        }
    }
    if (buffer == bounce)
        atomic_flag_clear(&bounce_is_taken);
    else
        free(buffer);
}

/* Shared, so that a fork does not move its pages from under the GPU. */
shmemi_status shmemi_bounce_open(void)
{
    bounce = mmap(NULL, BOUNCE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    return bounce == MAP_FAILED ? shmemi_fail("cannot map a bounce buffer: %s", strerror(errno))
                                : SHMEMI_OK;
}

shmemi_status shmemi_bounce_pin(const shmemi_gpu *gpu)
{
    return gpu->pin(bounce, BOUNCE_BYTES);
}

void shmemi_bounce_close(void)
{
    if (shmemi_state.gpu)
        shmemi_state.gpu->unpin(bounce);
    munmap(bounce, BOUNCE_BYTES);
}
