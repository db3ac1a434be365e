/* Checks of users' arguments, and the words for what is wrong with them, on the host or in a
 * kernel. */
#ifndef SHMEMI_JOB_CHECK_H
#define SHMEMI_JOB_CHECK_H

#include "common/basics.h"
#include "host/job/state.h"

#define SHMEMI_UNEQUAL_ELEMENTS "the PEs give element sizes of %lu and %lu; give all the same"
#define SHMEMI_OVERLAPPING_BUFFERS                                                           \
    "dest %#lx overlaps the source in a way that is not this call's in-place form; use two " \
    "buffers"
#define SHMEMI_TOO_SMALL_A_DEST "%lu elements were sent, but dest has room for %lu; give it more"

_Noreturn void shmemi_misuse_uninitialized(const char *call);
_Noreturn void shmemi_misuse_unbound(const char *call);
_Noreturn void shmemi_misuse_pe(const char *call, int pe);
_Noreturn void shmemi_misuse_address(const char *call, const void *address, size_t nbytes);
_Noreturn void shmemi_misuse_count(const char *call, size_t nelems, size_t element);
_Noreturn void shmemi_misuse_null_buffer(const char *call, size_t nbytes);
_Noreturn void shmemi_misuse_alignment(const char *call, const void *address, size_t width);
_Noreturn void shmemi_misuse_stride(const char *call, ptrdiff_t stride, size_t bsize);
_Noreturn void shmemi_misuse_comparison(const char *call, int cmp);
_Noreturn void shmemi_misuse_signal_op(const char *call, int sig_op);
_Noreturn void shmemi_misuse_collective_heap(const char *call, const void *buffer);
_Noreturn void shmemi_misuse_small_area(const char *call, int size);
_Noreturn void shmemi_misuse_message_size(const char *call, int pe, size_t sent, size_t awaited);
_Noreturn void shmemi_misuse_team(const char *call, shmem_team_t handle);
_Noreturn void shmemi_misuse_team_pe(const char *call, int pe, int size);
_Noreturn void shmemi_misuse_ctx(const char *call, shmem_ctx_t handle);
_Noreturn void shmemi_misuse_ctx_pe(const char *call, const shmemi_ctx *ctx, int pe);

static inline void shmemi_check_initialized(const char *call)
{
    if (SHMEMI_UNLIKELY(shmemi_state.job.n_pes == 0))
        shmemi_misuse_uninitialized(call);
}

static inline void shmemi_check_pe(const char *call, int pe)
{
    if (SHMEMI_UNLIKELY((unsigned)pe >= (unsigned)shmemi_state.job.n_pes))
        shmemi_misuse_pe(call, pe);
}

static inline const shmemi_gpu *shmemi_checked_gpu(const char *call)
{
    const shmemi_gpu *gpu = shmemi_state.gpu;
    if (SHMEMI_UNLIKELY(!gpu))
        shmemi_misuse_unbound(call);
    return gpu;
}

static inline void shmemi_check_comparison(const char *call, int cmp)
{
    if (SHMEMI_UNLIKELY(cmp < SHMEM_CMP_EQ || cmp > SHMEM_CMP_LE))
        shmemi_misuse_comparison(call, cmp);
}

static inline shmemi_atomic_op shmemi_checked_signal_op(const char *call, int sig_op)
{
    if (SHMEMI_UNLIKELY(sig_op != SHMEM_SIGNAL_SET && sig_op != SHMEM_SIGNAL_ADD))
        shmemi_misuse_signal_op(call, sig_op);
    return sig_op == SHMEM_SIGNAL_SET ? SHMEMI_ATOMIC_SWAP : SHMEMI_ATOMIC_ADD;
}

/* For calls that return a failure instead of ending the job. */
static inline int shmemi_result_of(const char *call, shmemi_status status)
{
    if (status != SHMEMI_OK)
        shmemi_warn("%s: %s", call, shmemi_failure());
    return status == SHMEMI_OK ? 0 : -1;
}

static inline size_t shmemi_checked_bytes(const char *call, size_t nelems, size_t element)
{
    size_t nbytes;
    if (SHMEMI_UNLIKELY(__builtin_mul_overflow(nelems, element, &nbytes)))
        shmemi_misuse_count(call, nelems, element);
    return nbytes;
}

static inline shmemi_segment_id shmemi_checked_segment(const char *call, const void *address,
                                                       size_t nbytes)
{
    shmemi_segment_id segment = shmemi_segment_of(address, nbytes);
    if (SHMEMI_UNLIKELY(segment == SHMEMI_SEGMENTS))
        shmemi_misuse_address(call, address, nbytes);
    return segment;
}

/* For words that are updated or watched atomically. `width` is a power of two. */
static inline shmemi_segment_id shmemi_checked_word(const char *call, const void *address,
                                                    size_t width, size_t count)
{
    if (SHMEMI_UNLIKELY((uintptr_t)address & (width - 1)))
        shmemi_misuse_alignment(call, address, width);
    return shmemi_checked_segment(call, address, shmemi_checked_bytes(call, count, width));
}

/* NULL for SHMEM_TEAM_INVALID. Any other handle must be live. */
shmemi_team *shmemi_team_of(const char *call, shmem_team_t handle);

/* SHMEM_CTX_INVALID gives a context with no PEs. Any other handle must be live. */
static inline shmemi_ctx *shmemi_ctx_of(const char *call, shmem_ctx_t handle)
{
    uintptr_t place = (uintptr_t)handle % SHMEMI_HANDLE_PLACES;
    if (SHMEMI_UNLIKELY(place >= SHMEMI_CTX_PLACES ||
                        shmemi_state.contexts[place].handle != handle))
        shmemi_misuse_ctx(call, handle);
    return &shmemi_state.contexts[place];
}

/* The world PE that a call on this context means. */
static inline int shmemi_target_pe(const char *call, const shmemi_ctx *ctx, int pe)
{
    if (SHMEMI_UNLIKELY((unsigned)pe >= (unsigned)ctx->size))
        shmemi_misuse_ctx_pe(call, ctx, pe);
    return ctx->team ? shmemi_world_pe(ctx->team, pe) : pe;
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

#endif
