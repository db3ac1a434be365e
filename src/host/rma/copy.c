#include "host/rma/copy.h"

#include "host/progress/wait.h"

void shmemi_await_copy(const char *call, uint64_t ticket)
{
    const shmemi_gpu *gpu = shmemi_state.gpu;
    shmemi_wait wait = {call, SHMEMI_AWAITING_COPY, .pe = -1, .by_store = true};
    while (!gpu->copy_finished(ticket))
        shmemi_wait_turn(&wait);
}

uint64_t shmemi_start_copy(const char *call, shmemi_copy copy, shmemi_route route)
{
    const shmemi_gpu *gpu = shmemi_state.gpu;
    shmemi_wait wait = {call, SHMEMI_AWAITING_COPY, .pe = -1, .by_store = true};
    uint64_t ticket;
    while (!gpu->start_copy(copy, route, &ticket))
        shmemi_wait_turn(&wait);
    return ticket;
}

static void copy_across(const char *call, shmemi_copy copy, const void *gpu_side)
{
    if (shmemi_state.gpu)
        shmemi_await_copy(call, shmemi_start_copy(call, copy, SHMEMI_ACROSS));
    else
        shmemi_require(call, shmemi_gpu_copy_unbound(copy, gpu_side));
}

void shmemi_copy_local(const char *call, shmemi_copy copy, const void *gpu_side)
{
    if (gpu_side)
        copy_across(call, copy, gpu_side);
    for (size_t row = 0; !gpu_side && row < copy.rows; row++)
        shmemi_copy_bytes(copy.dest + row * copy.dest_pitch, copy.source + row * copy.source_pitch,
                          copy.width);
}

void shmemi_write_to_gpu(const char *call, void *dest, const void *source, size_t nbytes)
{
    if (!shmemi_gpu_was_reset())
        shmemi_copy_local(call, shmemi_plain_copy(dest, source, nbytes), dest);
}
