/* Stream calls: checked now, and carried out when the stream gets there. */
#include "host/cores.h"
#include "host/transfer.h"

static const shmemi_gpu *bound_gpu(const char *call)
{
    shmemi_check_initialized(call);
    const shmemi_gpu *gpu = shmemi_state.gpu;
    if (!gpu)
        shmemi_die(call, "no GPU is bound; allocate from the device heap or call "
                         "shmemx_device_init first");
    return gpu;
}

static void bulk(const char *call, void *stream, shmemi_verb verb, void *dest, const void *source,
                 size_t nelems, size_t element, int pe, bool blocking)
{
    const shmemi_gpu *gpu = bound_gpu(call);
    shmemi_transfer transfer;
    if (!shmemi_describe_transfer(call, SHMEMI_DEFAULT_CTX, verb, dest, source, nelems, element, pe,
                                  &transfer))
        return;
    shmemi_memory_kind kind = shmemi_local_kind(call, transfer.local, transfer.nbytes);
    if (kind == SHMEMI_ON_OTHER_GPU)
        shmemi_die(call,
                   "the local buffer %p is on another GPU than this PE's; copy it there first, or "
                   "make the call from the host",
                   transfer.local);
    transfer.local_on_gpu = kind == SHMEMI_ON_GPU;

    /* CUDA would touch pageable memory at once, so that too is left to the progress thread. */
    char *target = transfer.segment == SHMEMI_DEVICE_HEAP && kind != SHMEMI_PAGEABLE
                       ? shmemi_mapped_target(&transfer)
                       : NULL;
    if (!target)
        shmemi_require(call, gpu->stream_post(&transfer, blocking, stream));
    else if (verb == SHMEMI_PUT)
        shmemi_require(call, gpu->stream_copy(target, source, transfer.nbytes, stream));
    else
        shmemi_require(call, gpu->stream_copy(dest, target, transfer.nbytes, stream));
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

void shmemi_quiet_on_stream(const char *call, void *stream)
{
    shmemi_require(call, bound_gpu(call)->stream_sync(SHMEMI_STREAM_QUIET, stream));
}

void shmemi_barrier_all_on_stream(const char *call, void *stream)
{
    shmemi_require(call, bound_gpu(call)->stream_sync(SHMEMI_STREAM_BARRIER, stream));
}

void shmemi_sync_all_on_stream(const char *call, void *stream)
{
    shmemi_require(call, bound_gpu(call)->stream_sync(SHMEMI_STREAM_SYNC, stream));
}
