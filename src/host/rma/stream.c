/* Stream calls: checked now, and carried out when the stream gets there. */
#include "host/rma/stream.h"

#include "host/node/topology.h"
#include "host/rma/strided.h"
#include "host/rma/transfer.h"

#include <stdlib.h>

void shmemi_check_own_gpu(const char *call, const void *local, shmemi_memory_kind kind)
{
    if (kind == SHMEMI_ON_OTHER_GPU)
        shmemi_die(call,
                   "the local buffer %p is on another GPU than this PE's; copy it there first, or "
                   "make the call from the host",
                   local);
}

static bool describe_bulk(const char *call, shmemi_verb verb, void *dest, const void *source,
                          size_t nelems, size_t element, int pe, shmemi_strided *args)
{
    if (!shmemi_describe_transfer(call, SHMEMI_DEFAULT_CTX, verb, dest, source, nelems, element, pe,
                                  &args->first))
        return false;
    args->blocks = 1;
    args->local_pitch = args->remote_pitch = args->first.nbytes;
    args->kind = shmemi_kind_on_stream(call, args->first.local, args->first.nbytes);
    args->first.local_on_gpu = args->kind == SHMEMI_ON_GPU;
    return true;
}

/* The symmetric side, if the GPU reaches both. CUDA would touch pageable memory at once, so that is
 * left to the progress thread. */
static char *target_for_gpu(const char *call, const shmemi_strided *args)
{
    shmemi_check_own_gpu(call, args->first.local, args->kind);
    return args->first.segment == SHMEMI_DEVICE_HEAP && args->kind != SHMEMI_PAGEABLE
               ? shmemi_mapped_target(&args->first)
               : NULL;
}

static shmemi_post_args post_args_for(const shmemi_strided *args, bool blocking)
{
    const shmemi_transfer *first = &args->first;
    /* A kernel packs rows faster than the host would send them one by one. */
    bool by_host =
        args->kind == SHMEMI_PAGEABLE || (args->kind == SHMEMI_PINNED && args->blocks == 1);
    shmemi_ring_request request = {
        .offset = first->offset,
        .nbytes = first->nbytes,
        .local = first->local,
        .pe = first->pe,
        .verb = first->verb == SHMEMI_PUT ? SHMEMI_RING_PUT : SHMEMI_RING_GET,
        .place = by_host ? SHMEMI_RING_ON_HOST : SHMEMI_RING_IN_SLOT,
        .segment = first->segment,
    };
    return (shmemi_post_args){{request, args->blocks, args->local_pitch, args->remote_pitch},
                              blocking};
}

static void start(const char *call, const shmemi_gpu *gpu, void *stream, const shmemi_strided *args,
                  bool blocking)
{
    char *target = target_for_gpu(call, args);
    if (target) {
        shmemi_copy_args copy = {.copy = shmemi_strided_copy(args, target, args->remote_pitch)};
        shmemi_require(call, !blocking && shmemi_takes_link(&args->first)
                                 ? gpu->enqueue_link_copy(copy.copy, stream)
                                 : gpu->launch(SHMEMI_KERNEL_COPY, &copy, stream));
    } else {
        shmemi_post_args post = post_args_for(args, blocking);
        shmemi_require(call, gpu->launch(SHMEMI_KERNEL_POST, &post, stream));
    }
}

static void bulk(const char *call, void *stream, shmemi_verb verb, void *dest, const void *source,
                 size_t nelems, size_t element, int pe, bool blocking)
{
    const shmemi_gpu *gpu = shmemi_checked_gpu(call);
    shmemi_strided args;
    if (describe_bulk(call, verb, dest, source, nelems, element, pe, &args))
        start(call, gpu, stream, &args, blocking);
}

static void strided(const char *call, void *stream, shmemi_verb verb, void *dest,
                    const void *source, ptrdiff_t dst, ptrdiff_t sst, size_t bsize, size_t nblocks,
                    size_t element, int pe)
{
    const shmemi_gpu *gpu = shmemi_checked_gpu(call);
    shmemi_strided args;
    if (!shmemi_describe_strided(call, SHMEMI_DEFAULT_CTX, verb, dest, source, dst, sst, bsize,
                                 nblocks, element, pe, &args))
        return;
    if (args.kind == SHMEMI_PAGEABLE &&
        shmemi_kind_on_stream(call, args.first.local, 1) == SHMEMI_ON_GPU)
        args.kind = SHMEMI_ON_GPU;
    start(call, gpu, stream, &args, true);
}

void shmemi_put_on_stream(const char *call, void *stream, void *dest, const void *source,
                          size_t nelems, size_t element, int pe)
{
    bulk(call, stream, SHMEMI_PUT, dest, source, nelems, element, pe, true);
}

void shmemi_put_nbi_on_stream(const char *call, void *stream, void *dest, const void *source,
                              size_t nelems, size_t element, int pe)
{
    bulk(call, stream, SHMEMI_PUT, dest, source, nelems, element, pe, false);
}

void shmemi_get_on_stream(const char *call, void *stream, void *dest, const void *source,
                          size_t nelems, size_t element, int pe)
{
    bulk(call, stream, SHMEMI_GET, dest, source, nelems, element, pe, true);
}

void shmemi_get_nbi_on_stream(const char *call, void *stream, void *dest, const void *source,
                              size_t nelems, size_t element, int pe)
{
    bulk(call, stream, SHMEMI_GET, dest, source, nelems, element, pe, false);
}

void shmemi_ibput_on_stream(const char *call, void *stream, void *dest, const void *source,
                            ptrdiff_t dst, ptrdiff_t sst, size_t bsize, size_t nblocks,
                            size_t element, int pe)
{
    strided(call, stream, SHMEMI_PUT, dest, source, dst, sst, bsize, nblocks, element, pe);
}

void shmemi_ibget_on_stream(const char *call, void *stream, void *dest, const void *source,
                            ptrdiff_t dst, ptrdiff_t sst, size_t bsize, size_t nblocks,
                            size_t element, int pe)
{
    strided(call, stream, SHMEMI_GET, dest, source, dst, sst, bsize, nblocks, element, pe);
}

void shmemi_p_on_stream(const char *call, void *stream, void *dest, const void *value,
                        size_t element, int pe)
{
    const shmemi_gpu *gpu = shmemi_checked_gpu(call);
    shmemi_check_pe(call, pe);
    shmemi_checked_segment(call, dest, element);
    shmemi_count_traffic(SHMEMI_PUTS, pe, 1, element);
    shmemi_p_args args = {dest, {0}, element, pe};
    memcpy(args.value, value, element);
    shmemi_require(call, gpu->launch(SHMEMI_KERNEL_P, &args, stream));
}

static shmemi_signal_args signal_args_for(const char *call, uint64_t *sig_addr, uint64_t signal,
                                          int sig_op, int pe)
{
    shmemi_checked_signal_op(call, sig_op);
    shmemi_check_pe(call, pe);
    shmemi_checked_word(call, sig_addr, sizeof signal, 1);
    shmemi_count_traffic(SHMEMI_ATOMICS, pe, 1, sizeof signal);
    return (shmemi_signal_args){.sig_addr = sig_addr, .signal = signal, .sig_op = sig_op, .pe = pe};
}

void shmemi_put_signal_on_stream(const char *call, void *stream, void *dest, const void *source,
                                 size_t nelems, size_t element, uint64_t *sig_addr, uint64_t signal,
                                 int sig_op, int pe, bool blocking)
{
    const shmemi_gpu *gpu = shmemi_checked_gpu(call);
    shmemi_signal_args args = signal_args_for(call, sig_addr, signal, sig_op, pe);
    shmemi_atomic_op op = shmemi_checked_signal_op(call, sig_op);
    shmemi_strided data;
    bool has_data = describe_bulk(call, SHMEMI_PUT, dest, source, nelems, element, pe, &data);
    if (has_data && !target_for_gpu(call, &data)) {
        shmemi_segment_id segment = shmemi_segment_of(sig_addr, sizeof signal);
        shmemi_post_args both = post_args_for(&data, blocking);
        both.rows.first.verb = SHMEMI_RING_PUT_SIGNAL;
        both.rows.first.detail.signal =
            (shmemi_ring_signal){shmemi_offset_in(segment, sig_addr), signal, segment, op};
        shmemi_require(call, gpu->launch(SHMEMI_KERNEL_POST, &both, stream));
        return;
    }
    /* Without atomics, even a store must first look for those that were posted. */
    uint64_t *word = shmemi_has_atomics_on(pe) ? shmemi_mapped_signal(sig_addr, pe) : NULL;
    /* Many blocks would need a counter to find the last, and a graph could not have its own. */
    bool fused = has_data && word && data.first.nbytes <= SHMEMI_MOST_FUSED_BYTES;
    if (has_data && !fused)
        start(call, gpu, stream, &data, true);
    shmemi_put_signal_args mapped = {.word = word, .signal = signal, .op = op};
    if (fused) {
        mapped.dest = shmemi_mapped_target(&data.first);
        mapped.source = source;
        mapped.nbytes = data.first.nbytes;
    }
    shmemi_require(call, word ? gpu->launch(SHMEMI_KERNEL_PUT_SIGNAL, &mapped, stream)
                              : gpu->launch(SHMEMI_KERNEL_SIGNAL, &args, stream));
}

void shmemi_signal_op_on_stream(const char *call, void *stream, uint64_t *sig_addr, uint64_t signal,
                                int sig_op, int pe)
{
    const shmemi_gpu *gpu = shmemi_checked_gpu(call);
    shmemi_signal_args args = signal_args_for(call, sig_addr, signal, sig_op, pe);
    shmemi_require(call, gpu->launch(SHMEMI_KERNEL_SIGNAL, &args, stream));
}

void shmemi_check_gpu_reaches(const char *call, const void *buffer, const char *what)
{
    shmemi_memory_kind kind = buffer ? shmemi_kind_on_stream(call, buffer, 1) : SHMEMI_PINNED;
    if (kind != SHMEMI_PINNED && kind != SHMEMI_ON_GPU)
        shmemi_die(call, "this PE's GPU cannot reach %s at %p; use its own or pinned memory", what,
                   buffer);
}

static void launch_atomic(const char *call, void *stream, shmemi_atomic_op op, const void *dest,
                          const void *value, const void *cond, size_t width, int pe, void *fetch)
{
    const shmemi_gpu *gpu = shmemi_checked_gpu(call);
    shmemi_atomic_args args = {dest, fetch, {.op = op, .width = width}, pe};
    shmemi_check_pe(call, pe);
    shmemi_checked_word(call, dest, width, 1);
    shmemi_check_gpu_reaches(call, fetch, "fetch");
    if ((uintptr_t)fetch % width != 0)
        shmemi_misuse_alignment(call, fetch, width);
    shmemi_count_traffic(SHMEMI_ATOMICS, pe, 1, width);
    if (value)
        memcpy(&args.atomic.operand, value, width);
    if (cond)
        memcpy(&args.atomic.compare, cond, width);
    shmemi_require(call, gpu->launch(SHMEMI_KERNEL_ATOMIC, &args, stream));
}

void shmemi_atomic_on_stream(const char *call, void *stream, shmemi_atomic_op op, void *dest,
                             const void *value, size_t width, int pe)
{
    uint64_t signal;
    if (width != sizeof signal || (op != SHMEMI_ATOMIC_SWAP && op != SHMEMI_ATOMIC_ADD)) {
        launch_atomic(call, stream, op, dest, value, NULL, width, pe, NULL);
        return;
    }
    memcpy(&signal, value, sizeof signal);
    shmemi_signal_op_on_stream(call, stream, dest, signal,
                               op == SHMEMI_ATOMIC_SWAP ? SHMEM_SIGNAL_SET : SHMEM_SIGNAL_ADD, pe);
}

void shmemi_fetch_nbi_on_stream(const char *call, void *stream, shmemi_atomic_op op,
                                const void *dest, const void *value, const void *cond, size_t width,
                                int pe, void *fetch)
{
    if (!fetch)
        shmemi_misuse_null_buffer(call, width);
    launch_atomic(call, stream, op, dest, value, cond, width, pe, fetch);
}

static shmemi_wait_array array_for(const char *call, const void *array, size_t nbytes)
{
    shmemi_memory_kind kind = array ? shmemi_kind_on_stream(call, array, nbytes) : SHMEMI_PINNED;
    shmemi_check_own_gpu(call, array, kind);
    return (shmemi_wait_array){array, kind == SHMEMI_PAGEABLE};
}

void shmemi_wait_until_all_on_stream(const char *call, void *stream, bool blocking, int dtype,
                                     const void *ivars, size_t nelems, const int *status, int cmp,
                                     const void *values, size_t step)
{
    (void)blocking;
    const shmemi_gpu *gpu = shmemi_checked_gpu(call);
    shmemi_check_comparison(call, cmp);
    if (nelems == 0)
        return;
    size_t width = abs(dtype);
    shmemi_checked_word(call, ivars, width, nelems);
    if (!values)
        shmemi_misuse_null_buffer(call, nelems * width);
    shmemi_wait_args args = {ivars,
                             nelems,
                             array_for(call, status, nelems * sizeof *status),
                             array_for(call, step ? values : NULL, nelems * width),
                             .dtype = dtype,
                             .cmp = cmp};
    if (!step)
        memcpy(&args.value, values, width);
    memcpy(args.call, call, strnlen(call, sizeof args.call - 1));
    shmemi_require(call, gpu->launch(SHMEMI_KERNEL_WAIT, &args, stream));
}

void shmemi_wait_until_on_stream(const char *call, void *stream, bool blocking, int dtype,
                                 const void *ivar, int cmp, const void *value)
{
    shmemi_wait_until_all_on_stream(call, stream, blocking, dtype, ivar, 1, NULL, cmp, value, 0);
}

void shmemi_signal_wait_until_on_stream(const char *call, void *stream, uint64_t *sig_addr, int cmp,
                                        uint64_t cmp_value)
{
    shmemi_wait_until_on_stream(call, stream, true, sizeof *sig_addr, sig_addr, cmp, &cmp_value);
}

void shmemi_flush_on_stream(const char *call, void *stream)
{
    shmemi_require(call, shmemi_checked_gpu(call)->launch(SHMEMI_KERNEL_FLUSH, NULL, stream));
}

void shmemi_quiet_on_stream(const char *call, void *stream)
{
    shmemi_require(call, shmemi_checked_gpu(call)->launch(SHMEMI_KERNEL_QUIET, NULL, stream));
}

void shmemi_barrier_all_on_stream(const char *call, void *stream)
{
    shmemi_require(call, shmemi_checked_gpu(call)->launch(SHMEMI_KERNEL_BARRIER_ALL, NULL, stream));
}

void shmemi_sync_all_on_stream(const char *call, void *stream)
{
    shmemi_require(call, shmemi_checked_gpu(call)->launch(SHMEMI_KERNEL_SYNC_ALL, NULL, stream));
}
