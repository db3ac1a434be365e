#include "host/job/check.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

void shmemi_misuse_uninitialized(const char *call)
{
    if (shmemi_state.forked)
        shmemi_die(call, "this process was forked from a PE, and is no part of the job; make the "
                         "call in the parent");
    shmemi_die(call, "the library is not initialized; make this call after shmem_init and before "
                     "shmem_finalize");
}

void shmemi_misuse_unbound(const char *call)
{
    shmemi_check_initialized(call);
    shmemi_die(call,
               "no GPU is bound; allocate from the device heap or call shmemx_device_init first");
}

void shmemi_misuse_pe(const char *call, int pe)
{
    shmemi_check_initialized(call);
    shmemi_die(call, "PE %d is out of range; this job has PEs 0 to %d", pe,
               shmemi_state.job.n_pes - 1);
}

void shmemi_misuse_address(const char *call, const void *address, size_t nbytes)
{
    static const char *const names[] = {[SHMEMI_HOST_HEAP] = "the host heap",
                                        [SHMEMI_DEVICE_HEAP] = "the device heap",
                                        [SHMEMI_STATICS] = "the global variables"};
    shmemi_check_initialized(call);
    shmemi_segment_id segment = shmemi_segment_of(address, 1);
    if (segment == SHMEMI_SEGMENTS)
        shmemi_die(call,
                   "address %p is not symmetric; allocate it with shmem_malloc or make it a "
                   "non-const global of the executable",
                   address);
    shmemi_die(call,
               "%zu bytes at %p run past the end of %s, which is %lu bytes away; check the "
               "element count",
               nbytes, address, names[segment],
               shmemi_segment_size(&shmemi_state.segments[segment]) -
                   shmemi_offset_in(segment, address));
}

void shmemi_misuse_count(const char *call, size_t nelems, size_t element)
{
    shmemi_die(call, "%zu elements of %zu bytes overflow size_t; check the element count", nelems,
               element);
}

void shmemi_misuse_null_buffer(const char *call, size_t nbytes)
{
    shmemi_die(call, "the local buffer for %zu bytes is NULL; check its allocation", nbytes);
}

void shmemi_misuse_alignment(const char *call, const void *address, size_t width)
{
    shmemi_die(call,
               "address %p is not aligned to its %zu bytes; check casts and packed structures",
               address, width);
}

void shmemi_misuse_stride(const char *call, ptrdiff_t stride, size_t bsize)
{
    shmemi_die(call, "stride %td is below the block size; pass at least %zu", stride, bsize);
}

void shmemi_misuse_comparison(const char *call, int cmp)
{
    shmemi_die(call, "%d is not a comparison; pass one of the SHMEM_CMP_ constants", cmp);
}

void shmemi_misuse_signal_op(const char *call, int sig_op)
{
    shmemi_die(call, "%d is not a signal operation; pass SHMEM_SIGNAL_SET or SHMEM_SIGNAL_ADD",
               sig_op);
}

void shmemi_misuse_collective_heap(const char *call, const void *buffer)
{
    shmemi_die(call,
               "the buffer at %p is in host memory; on a stream or in a kernel, a collective needs "
               "the device heap",
               buffer);
}

void shmemi_misuse_small_area(const char *call, int size)
{
    shmemi_die(
        call,
        "the work area of this team of %d PEs is too small for messages, or for buffers that "
        "are not symmetric; create large teams first",
        size);
}

void shmemi_misuse_message_size(const char *call, int pe, size_t sent, size_t awaited)
{
    shmemi_die(call, "PE %d sends %zu bytes, but the receive is of %zu; make them equal", pe, sent,
               awaited);
}

void shmemi_misuse_team(const char *call, shmem_team_t handle)
{
    shmemi_die(call, "%p is not the handle of a live team; it was destroyed or never created",
               (void *)handle);
}

void shmemi_misuse_team_pe(const char *call, int pe, int size)
{
    shmemi_die(call, "PE %d is out of range; this team has PEs 0 to %d", pe, size - 1);
}

void shmemi_misuse_ctx(const char *call, shmem_ctx_t handle)
{
    shmemi_check_initialized(call);
    shmemi_die(call,
               "%p is not the handle of a live context; it or its team was destroyed, or it was "
               "never created",
               (void *)handle);
}

void shmemi_misuse_ctx_pe(const char *call, const shmemi_ctx *ctx, int pe)
{
    shmemi_check_initialized(call);
    if (ctx->handle == SHMEM_CTX_INVALID)
        shmemi_die(call, "the context is SHMEM_CTX_INVALID; check that its creation succeeded");
    if (ctx->team)
        shmemi_misuse_team_pe(call, pe, ctx->size);
    shmemi_misuse_pe(call, pe);
}

shmemi_team *shmemi_team_of(const char *call, shmem_team_t handle)
{
    shmemi_check_initialized(call);
    if (handle == SHMEM_TEAM_INVALID)
        return NULL;
    uintptr_t slot = (uintptr_t)handle % SHMEMI_HANDLE_PLACES - 1;
    if (slot >= SHMEMI_TEAM_SLOTS || shmemi_state.teams[slot].handle != handle)
        shmemi_misuse_team(call, handle);
    return &shmemi_state.teams[slot];
}

/* Linux reads the new mask before it refuses the invalid request, and no sandbox bars this call. */
static bool is_unreadable(const void *address)
{
    const size_t mask_bytes = 8;
    uintptr_t mask = (uintptr_t)address / mask_bytes * mask_bytes;
    return syscall(SYS_rt_sigprocmask, -1, mask, NULL, mask_bytes) < 0 && errno == EFAULT;
}

shmemi_memory_kind shmemi_kind_on_stream(const char *call, const void *local, size_t nbytes)
{
    shmemi_memory_kind kind = shmemi_local_kind(call, local, nbytes);
    return kind == SHMEMI_PAGEABLE && shmemi_segment_of(local, 1) == SHMEMI_SEGMENTS &&
                   is_unreadable(local)
               ? SHMEMI_ON_GPU
               : kind;
}

size_t shmemi_pitch_of(const char *call, ptrdiff_t stride, size_t bsize, size_t nblocks,
                       size_t element)
{
    if (nblocks == 1)
        return bsize * element;
    if (stride < 1 || (size_t)stride < bsize)
        shmemi_misuse_stride(call, stride, bsize);
    return shmemi_checked_bytes(call, stride, element);
}

size_t shmemi_extent_of(const char *call, size_t pitch, size_t nblocks, size_t width)
{
    size_t extent;
    if (__builtin_add_overflow(shmemi_checked_bytes(call, nblocks - 1, pitch), width, &extent))
        shmemi_misuse_count(call, nblocks, pitch);
    return extent;
}
