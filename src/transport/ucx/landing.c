/* How incoming records reach the device heap, and in what order.
 *
 * Bytes are copied. A kernel may wait on a word, so that is stored whole: by a stream write, or
 * through the AMO queue, which starts slower but takes many at once. The GPU keeps copies in order,
 * and the AMO queue behind them, but neither a copy nor the CPU waits for the AMO queue.
 */
#include "transport/ucx/landing.h"

/* With this many more records behind two words, the AMO queue is the faster way. */
#define BURST_BYTES (8 * (sizeof(wire_record) + sizeof(uint64_t)))

bool shmemi_gpu_has_done(gpu_tickets tickets)
{
    return (tickets.entry == 0 || shmemi_transport.stager->applied(tickets.entry)) &&
           (tickets.write == 0 || shmemi_transport.stager->finished(tickets.write));
}

void shmemi_landing_note(shmemi_ep *ep, const wire_record *record)
{
    if (!record->fenced)
        return;
    ep->in.fenced_entry = ep->in.latest.entry;
    ep->in.fence_due = true;
}

bool shmemi_landing_is_next(shmemi_ep *ep, const wire_record *record)
{
    gpu_tickets *latest = &ep->in.latest;
    bool on_gpu = record->segment == SHMEMI_DEVICE_HEAP;
    if (!shmemi_gpu_has_done((gpu_tickets){on_gpu ? 0 : latest->write, latest->entry}))
        return false;
    *latest = (gpu_tickets){on_gpu ? latest->write : 0, 0};
    return true;
}

/* Without a fence, data need not wait for the signal of the put before it. */
bool shmemi_landing_may_copy(const shmemi_ep *ep)
{
    return shmemi_gpu_has_done((gpu_tickets){.entry = ep->in.fenced_entry});
}

static bool post(shmemi_ep *ep, const wire_record *record, shmemi_amo_entry entry, uint64_t *result)
{
    ep_inbound *in = &ep->in;
    /* What is not in the AMO queue is complete before the entry is seen. */
    entry.fenced = in->latest.entry && (in->fence_due || record->signals);
    if (!shmemi_transport.stager->post(&entry, result, &in->latest.entry))
        return false;
    in->fence_due = false;
    return true;
}

bool shmemi_land_atomic(shmemi_ep *ep, const wire_record *record, void *word,
                        shmemi_atomic_request request, uint64_t *result)
{
    return post(ep, record,
                (shmemi_amo_entry){word, request.operand, request.compare, request.op,
                                   request.width, .fetches = result},
                result);
}

bool shmemi_land_bytes(shmemi_ep *ep, const wire_record *record, char *dest, shmemi_rows rows,
                       const char *bytes, size_t nbytes, size_t rest)
{
    const shmemi_stager *stager = shmemi_transport.stager;
    ep_inbound *in = &ep->in;
    bool word = nbytes <= sizeof(uint64_t) && (nbytes & (nbytes - 1)) == 0 &&
                (uintptr_t)dest % nbytes == 0 && !rows.width && !in->continues;
    in->words_in_a_row = word && rest >= BURST_BYTES ? in->words_in_a_row + 1 : 0;

    /* There is no stream write of less than 4 bytes. */
    if (word && (in->latest.entry || in->words_in_a_row > 1 || nbytes < 4) &&
        stager->takes_stores()) {
        shmemi_amo_entry entry = {dest, .width = nbytes, .stores = true};
        memcpy(&entry.operand, bytes, nbytes);
        return post(ep, record, entry, NULL);
    }
    return (word ? shmemi_landing_is_next(ep, record) : shmemi_landing_may_copy(ep)) &&
           stager->write(dest, rows, bytes, nbytes, in->continues, &in->latest.write);
}

bool shmemi_land_packets(shmemi_ep *ep, shmemi_packet *dest, const char *bytes, size_t nbytes,
                         uint32_t flag)
{
    return shmemi_landing_may_copy(ep) &&
           shmemi_transport.stager->write_packets(dest, bytes, nbytes, flag, &ep->in.latest.write);
}
