/* Checks of users' arguments, and the words for what is wrong with them, on the host or in a
 * kernel. */
#ifndef SHMEMI_MISUSE_H
#define SHMEMI_MISUSE_H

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
_Noreturn void shmemi_misuse_team(const char *call, shmem_team_t handle);
_Noreturn void shmemi_misuse_team_pe(const char *call, int pe, int size);
_Noreturn void shmemi_misuse_ctx(const char *call, shmem_ctx_t handle);
_Noreturn void shmemi_misuse_ctx_pe(const char *call, const shmemi_ctx *ctx, int pe);
_Noreturn void shmemi_report_fault(const shmemi_fault *fault);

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

#endif
