/* The processor that owns a word carries out every atomic on it: a CPU for host memory, and a GPU
 * for the device heap. That is our own if it reaches the word and has room, and else the owner's,
 * which is asked through the network. */
#include "host/rma/atomic.h"

#include "host/node/topology.h"
#include "host/rma/copy.h"
#include "host/rma/order.h"
#include "host/rma/transfer.h"

/* The network's batches have the higher rate, so a longer run that nobody waits for takes them. */
#define MOST_UNAWAITED 8

static inline uint64_t read_value(const void *value, size_t width)
{
    uint64_t wide = 0;
    uint32_t narrow = 0;
    if (value && width == sizeof wide)
        memcpy(&wide, value, sizeof wide);
    else if (value)
        memcpy(&narrow, value, sizeof narrow);
    return wide | narrow;
}

static inline void write_value(void *result, uint64_t value, size_t width)
{
    if (result && width == sizeof value)
        memcpy(result, &value, sizeof value);
    else if (result)
        memcpy(result, &(uint32_t){value}, sizeof(uint32_t));
}

/* A get or a put of an aligned word moves it whole, and needs no free multiprocessor. */
static bool is_plain_copy(const shmemi_transfer *transfer)
{
    return transfer->segment == SHMEMI_DEVICE_HEAP &&
           (transfer->atomic.op == SHMEMI_ATOMIC_LOAD ||
            (transfer->atomic.op == SHMEMI_ATOMIC_SWAP && !transfer->local));
}

/* It must not pass this context's earlier atomics. Only a call that waits anyway waits for them. */
static bool run_on_own_gpu(const char *call, shmemi_ctx *ctx, const shmemi_transfer *transfer,
                           bool awaited)
{
    char *word = shmemi_mapped_target(transfer);
    const shmemi_channel *channel = ctx->channel;
    if (transfer->segment != SHMEMI_DEVICE_HEAP || !word || !shmemi_has_atomics_on(transfer->pe))
        return false;
    if (awaited) {
        shmemi_ctx_has_waited(ctx);
        shmemi_complete_pe(call, ctx, transfer->pe);
    } else if (ctx->unawaited_atomics >= MOST_UNAWAITED ||
               (channel && shmemi_channel_unsettled(channel))) {
        return false;
    } else {
        ctx->unawaited_atomics++;
    }
    uint64_t old;
    if (!shmemi_state.gpu->atomic_at_once(word, transfer->atomic, &old))
        return false;
    write_value(transfer->local, old, transfer->nbytes);
    return true;
}

__attribute__((noinline)) static void run_far(const char *call, shmemi_ctx *ctx,
                                              shmemi_transfer transfer, bool blocking)
{
    if (!is_plain_copy(&transfer)) {
        bool awaited = blocking && transfer.local;
        if (!run_on_own_gpu(call, ctx, &transfer, awaited))
            shmemi_send(call, ctx, &transfer, 0, awaited);
        return;
    }
    /* It should not pass this context's earlier atomics, which took the other path. */
    if (shmemi_mapped_target(&transfer))
        shmemi_complete_pe(call, ctx, transfer.pe);
    transfer.verb = transfer.local ? SHMEMI_GET : SHMEMI_PUT;
    transfer.local = transfer.local ? transfer.local : &transfer.atomic.operand;
    shmemi_run_transfer(call, ctx, &transfer, blocking || transfer.verb == SHMEMI_PUT);
}

/* `result` may be NULL. A mapped word is dealt with here, entirely in registers. */
SHMEMI_ALWAYS_INLINE void run(const char *call, shmemi_ctx *ctx, shmemi_atomic_op op,
                              const void *dest, const void *value, const void *cond, size_t width,
                              int pe, void *result, bool blocking)
{
    pe = shmemi_target_pe(call, ctx, pe);
    shmemi_count_traffic(SHMEMI_ATOMICS, pe, 1, width);
    shmemi_segment_id segment = shmemi_checked_word(call, dest, width, 1);
    uint64_t operand = read_value(value, width), compare = read_value(cond, width);
    char *word = segment != SHMEMI_DEVICE_HEAP ? shmemi_mapped(segment, dest, pe) : NULL;
    if (SHMEMI_UNLIKELY(!word)) {
        run_far(call, ctx,
                (shmemi_transfer){.verb = SHMEMI_ATOMIC,
                                  .pe = pe,
                                  .segment = segment,
                                  .offset = shmemi_offset_in(segment, dest),
                                  .local = result,
                                  .nbytes = width,
                                  .atomic = {operand, compare, op, width}},
                blocking);
        return;
    }
    uint64_t old = shmemi_atomic_apply(word, (shmemi_atomic_request){operand, compare, op, width});
    write_value(result, old, width);
}

void shmemi_atomic(const char *call, shmemi_ctx *ctx, shmemi_atomic_op op, void *dest,
                   const void *value, size_t width, int pe)
{
    run(call, ctx, op, dest, value, NULL, width, pe, NULL, false);
}

void shmemi_fetch(const char *call, shmemi_ctx *ctx, shmemi_atomic_op op, const void *dest,
                  const void *value, const void *cond, size_t width, int pe, void *result)
{
    run(call, ctx, op, dest, value, cond, width, pe, result, true);
}

void shmemi_fetch_nbi(const char *call, shmemi_ctx *ctx, shmemi_atomic_op op, const void *dest,
                      const void *value, const void *cond, size_t width, int pe, void *fetch)
{
    if (!fetch)
        shmemi_misuse_null_buffer(call, width);
    if (shmemi_local_kind(call, fetch, width) < SHMEMI_ON_GPU) {
        run(call, ctx, op, dest, value, cond, width, pe, fetch, false);
        return;
    }
    uint64_t old;
    shmemi_fetch(call, ctx, op, dest, value, cond, width, pe, &old);
    shmemi_copy_local(call, shmemi_plain_copy(fetch, &old, width), fetch);
}

uint64_t shmemi_signal_fetch(const char *call, const uint64_t *sig_addr)
{
    uint64_t value;
    shmemi_fetch(call, SHMEMI_DEFAULT_CTX, SHMEMI_ATOMIC_LOAD, sig_addr, NULL, NULL, sizeof value,
                 shmemi_state.job.my_pe, &value);
    return value;
}

void shmemi_signal_op(const char *call, shmemi_ctx *ctx, uint64_t *sig_addr, uint64_t signal,
                      int sig_op, int pe)
{
    shmemi_atomic(call, ctx, shmemi_checked_signal_op(call, sig_op), sig_addr, &signal,
                  sizeof signal, pe);
}

/* False, having done nothing, unless a copy engine can carry the data and store the signal. */
static bool put_and_set_on_link(const char *call, shmemi_ctx *ctx, const shmemi_transfer *data,
                                uint64_t *sig_addr, uint64_t signal, bool blocking)
{
    uint64_t *word = shmemi_takes_link(data) ? shmemi_mapped_signal(sig_addr, data->pe) : NULL;
    if (!word)
        return false;
    shmemi_count_traffic(SHMEMI_ATOMICS, data->pe, 1, sizeof signal);
    /* As any set, it should not pass this context's earlier atomics that took the network. */
    shmemi_complete_pe(call, ctx, data->pe);
    shmemi_run_on_link(call, ctx, data, word, signal, blocking);
    return true;
}

/* Behind its data on the network, but holding up nothing that follows. */
static void send_signal(const char *call, shmemi_ctx *ctx, shmemi_atomic_op op, uint64_t *sig_addr,
                        uint64_t signal, int pe)
{
    shmemi_segment_id segment = shmemi_segment_of(sig_addr, sizeof signal);
    shmemi_transfer transfer = {SHMEMI_ATOMIC,
                                pe,
                                segment,
                                .signals = true,
                                .offset = shmemi_offset_in(segment, sig_addr),
                                .nbytes = sizeof signal,
                                .atomic = {signal, 0, op, sizeof signal}};
    if (is_plain_copy(&transfer)) {
        transfer.verb = SHMEMI_PUT;
        transfer.local = &transfer.atomic.operand;
    }
    shmemi_count_traffic(SHMEMI_ATOMICS, pe, 1, sizeof signal);
    shmemi_send(call, ctx, &transfer, 0, false);
}

void shmemi_put_signal(const char *call, shmemi_ctx *ctx, void *dest, const void *source,
                       size_t nelems, size_t element, uint64_t *sig_addr, uint64_t signal,
                       int sig_op, int pe, bool blocking)
{
    shmemi_atomic_op op = shmemi_checked_signal_op(call, sig_op);
    shmemi_check_initialized(call);
    shmemi_segment_id signal_segment = shmemi_checked_word(call, sig_addr, sizeof signal, 1);
    shmemi_transfer data;
    if (shmemi_describe_transfer(call, ctx, SHMEMI_PUT, dest, source, nelems, element, pe, &data)) {
        shmemi_memory_kind kind = shmemi_local_kind(call, source, data.nbytes);
        data.local_on_gpu = kind >= SHMEMI_ON_GPU;
        /* A copy engine cannot add, and a kernel behind it might never find room. */
        if (kind == SHMEMI_ON_GPU && sig_op == SHMEM_SIGNAL_SET &&
            put_and_set_on_link(call, ctx, &data, sig_addr, signal, blocking))
            return;
        /* A copy is complete once it has finished. The network keeps the two in order by itself,
         * in one message if they fit, unless a store could overtake it. */
        bool mapped = shmemi_mapped_target(&data);
        shmemi_run_transfer(call, ctx, &data, blocking || mapped);
        if (!mapped && shmemi_mapped(signal_segment, sig_addr, data.pe))
            shmemi_complete_pe(call, ctx, data.pe);
        else if (!mapped) {
            send_signal(call, ctx, op, sig_addr, signal, data.pe);
            return;
        }
    }
    shmemi_atomic(call, ctx, op, sig_addr, &signal, sizeof signal, pe);
}
