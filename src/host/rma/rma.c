/* Mapped host memory is copied here, without a further call. */
#include "host/rma/rma.h"

#include "host/rma/transfer.h"

SHMEMI_ALWAYS_INLINE void run(const char *call, shmemi_ctx *ctx, const shmemi_transfer *transfer,
                              bool blocking)
{
    char *target = transfer->segment == SHMEMI_HOST_HEAP && !transfer->local_on_gpu
                       ? shmemi_mapped_target(transfer)
                       : NULL;
    if (SHMEMI_UNLIKELY(!target)) {
        /* Field by field, so that the original stays in registers and is never cleared. */
        shmemi_transfer far = {.verb = transfer->verb,
                               .pe = transfer->pe,
                               .segment = transfer->segment,
                               .local_on_gpu = transfer->local_on_gpu,
                               .offset = transfer->offset,
                               .local = transfer->local,
                               .nbytes = transfer->nbytes};
        shmemi_run_transfer(call, ctx, &far, blocking);
    } else if (transfer->verb == SHMEMI_PUT) {
        shmemi_copy_bytes(target, transfer->local, transfer->nbytes);
    } else {
        shmemi_copy_bytes(transfer->local, target, transfer->nbytes);
        atomic_thread_fence(memory_order_acquire);
    }
}

SHMEMI_ALWAYS_INLINE void bulk(const char *call, shmemi_ctx *ctx, shmemi_verb verb, void *dest,
                               const void *source, size_t nelems, size_t element, int pe,
                               bool blocking)
{
    shmemi_transfer transfer;
    if (!shmemi_describe_transfer(call, ctx, verb, dest, source, nelems, element, pe, &transfer))
        return;
    transfer.local_on_gpu =
        shmemi_local_kind(call, transfer.local, transfer.nbytes) >= SHMEMI_ON_GPU;
    run(call, ctx, &transfer, blocking);
}

void shmemi_put(const char *call, shmemi_ctx *ctx, void *dest, const void *source, size_t nelems,
                size_t element, int pe)
{
    bulk(call, ctx, SHMEMI_PUT, dest, source, nelems, element, pe, true);
}

void shmemi_put_nbi(const char *call, shmemi_ctx *ctx, void *dest, const void *source,
                    size_t nelems, size_t element, int pe)
{
    bulk(call, ctx, SHMEMI_PUT, dest, source, nelems, element, pe, false);
}

void shmemi_get(const char *call, shmemi_ctx *ctx, void *dest, const void *source, size_t nelems,
                size_t element, int pe)
{
    bulk(call, ctx, SHMEMI_GET, dest, source, nelems, element, pe, true);
}

void shmemi_get_nbi(const char *call, shmemi_ctx *ctx, void *dest, const void *source,
                    size_t nelems, size_t element, int pe)
{
    bulk(call, ctx, SHMEMI_GET, dest, source, nelems, element, pe, false);
}

void shmemi_p(const char *call, shmemi_ctx *ctx, void *dest, const void *value, size_t element,
              int pe)
{
    shmemi_transfer transfer;
    if (shmemi_describe_transfer(call, ctx, SHMEMI_PUT, dest, value, 1, element, pe, &transfer))
        run(call, ctx, &transfer, true);
}

void shmemi_g(const char *call, shmemi_ctx *ctx, const void *source, size_t element, int pe,
              void *result)
{
    shmemi_transfer transfer;
    if (shmemi_describe_transfer(call, ctx, SHMEMI_GET, result, source, 1, element, pe, &transfer))
        run(call, ctx, &transfer, true);
}
