/* From a user's arguments to a checked transfer, for host and stream calls alike. */
#ifndef SHMEMI_RMA_TRANSFER_H
#define SHMEMI_RMA_TRANSFER_H

#include "host/job/check.h"
#include "host/job/profile.h"

static inline shmemi_traffic shmemi_traffic_of(shmemi_verb verb)
{
    return verb == SHMEMI_PUT ? SHMEMI_PUTS : SHMEMI_GETS;
}

/* False if there is nothing to move. Leaves `local_on_gpu` false. */
SHMEMI_ALWAYS_INLINE bool shmemi_describe_transfer(const char *call, const shmemi_ctx *ctx,
                                                   shmemi_verb verb, void *dest, const void *source,
                                                   size_t nelems, size_t element, int pe,
                                                   shmemi_transfer *transfer)
{
    pe = shmemi_target_pe(call, ctx, pe);
    size_t nbytes = shmemi_checked_bytes(call, nelems, element);
    if (nbytes == 0)
        return false;
    shmemi_count_traffic(shmemi_traffic_of(verb), pe, 1, nbytes);
    const void *symmetric = verb == SHMEMI_PUT ? dest : source;
    void *local = verb == SHMEMI_PUT ? (void *)source : dest;
    if (SHMEMI_UNLIKELY(!local))
        shmemi_misuse_null_buffer(call, nbytes);
    shmemi_segment_id segment = shmemi_checked_segment(call, symmetric, nbytes);
    *transfer = (shmemi_transfer){.verb = verb,
                                  .pe = pe,
                                  .segment = segment,
                                  .offset = shmemi_offset_in(segment, symmetric),
                                  .local = local,
                                  .nbytes = nbytes};
    return true;
}

/* The symmetric side of the transfer, if loads and stores reach it. */
static inline char *shmemi_mapped_target(const shmemi_transfer *transfer)
{
    return shmemi_mapped(transfer->segment,
                         shmemi_state.segments[transfer->segment].base + transfer->offset,
                         transfer->pe);
}

/* Carries out a transfer from the host, on whichever path reaches its target. */
void shmemi_run_transfer(const char *call, shmemi_ctx *ctx, const shmemi_transfer *transfer,
                         bool blocking);

/* The same over the network, whether or not the target is mapped. */
void shmemi_send(const char *call, shmemi_ctx *ctx, const shmemi_transfer *transfer, unsigned flags,
                 bool blocking);

/* Whether a copy engine should carry it, between this PE's GPU and another. */
bool shmemi_takes_link(const shmemi_transfer *transfer);
/* For such a one. Then it stores the signal, unless the word is NULL. */
void shmemi_run_on_link(const char *call, shmemi_ctx *ctx, const shmemi_transfer *transfer,
                        uint64_t *signal_word, uint64_t signal, bool blocking);

/* That PE's copy of the word, if our GPU's stores reach it. */
uint64_t *shmemi_mapped_signal(const uint64_t *sig_addr, int pe);

#endif
