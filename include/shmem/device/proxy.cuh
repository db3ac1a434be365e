// Transfers that the host carries out for a kernel: to unmapped peers, and to host memory.
#ifndef SHMEMI_PROXY_CUH
#define SHMEMI_PROXY_CUH

#include "address.cuh"

namespace shmemi
{

// Threads far back in the queue sleep longer, which leaves the counters to those in front.
SHMEMI_FAST void await_counter(const char *call, const uint64_t *counter, shmemi_ring_cache *cache,
                               uint64_t wanted)
{
    Spin spin;
    while (unsigned ahead = shmemi_ring_shortfall(counter, cache, wanted)) {
        spin.turn(call, SHMEMI_FAULT_RING_TIMEOUT, ahead);
        __nanosleep(ahead < 16384 ? ahead * 16 : 16384 * 16);
    }
}

// Returns when all requests with lower tickets are complete, and what they fetched is visible.
SHMEMI_FAST void await_tickets(const char *call, uint64_t end)
{
    await_counter(call, &state.mailbox->ring.completed, &state.control->producers.completed, end);
}

// A ticket whose slot is free. The lanes that come `together` share one reservation.
SHMEMI_FAST uint64_t take_ticket(const char *call, unsigned together)
{
    shmemi_ring_producers *producers = &state.control->producers;
    unsigned before_me = __popc(together & ((1u << Warp::rank()) - 1));
    uint64_t first = before_me == 0 ? shmemi_ring_reserve(producers, __popc(together)) : 0;
    uint64_t ticket = __shfl_sync(together, first, __ffs(together) - 1) + before_me;
    await_counter(call, &state.mailbox->ring.freed, &producers->freed, shmemi_ring_room_at(ticket));
    return ticket;
}

// A payload lies across the bus, so it is moved in whole vectors, whatever the local buffer's
// alignment and size.

SHMEMI_FAST void pack(char *payload, const char *local, unsigned nbytes)
{
#pragma unroll 1
    for (unsigned at = 0; at < nbytes; at += 16) {
        ulonglong2 vector = {};
        if ((uintptr_t)local % 16 == 0 && nbytes - at >= 16) {
            vector = *(const ulonglong2 *)(local + at);
        } else {
#pragma unroll 1
            for (unsigned i = ::min(nbytes, at + 16); i-- > at;)
                vector = {vector.x << 8 | (uint8_t)local[i], vector.y << 8 | vector.x >> 56};
        }
        *(ulonglong2 *)(payload + at) = vector;
    }
}

SHMEMI_FAST void unpack(char *local, const char *payload, unsigned nbytes)
{
#pragma unroll 1
    for (unsigned at = 0; at < nbytes; at += 16) {
        ulonglong2 vector = *(const ulonglong2 *)(payload + at);
        if ((uintptr_t)local % 16 == 0 && nbytes - at >= 16) {
            *(ulonglong2 *)(local + at) = vector;
            continue;
        }
#pragma unroll 1
        for (unsigned i = at; i < ::min(nbytes, at + 16); i++) {
            local[i] = (char)vector.x;
            vector = {vector.x >> 8 | vector.y << 56, vector.y >> 8};
        }
    }
}

// Keeps a value in local memory, and so out of the registers of every kernel that might get here.
template <class T> SHMEMI_FAST void keep_in_memory(T &value)
{
    asm volatile("" ::"l"(&value) : "memory");
}

// One thread posts one request. If its place is the slot, the local buffer is copied here, and is
// done with on return. Otherwise it is done with on return only if `blocking`.
SHMEMI_FAST void post(const char *call, const shmemi_ring_request &request, bool blocking,
                      unsigned together = __activemask())
{
    shmemi_ring *ring = &state.mailbox->ring;
    uint64_t ticket = take_ticket(call, together);
    if (request.place == SHMEMI_RING_IN_SLOT && request.verb == SHMEMI_RING_PUT)
        pack(shmemi_ring_payload(ring, ticket, request.nbytes), (const char *)request.local,
             request.nbytes);
    if (is_mapped(request.pe))
        shmemi_raise_release(&state.control->mapped_tickets, ticket + 1);
    shmemi_ring_publish(ring, ticket, request);

    if (request.place == SHMEMI_RING_IN_SLOT ? request.verb == SHMEMI_RING_PUT : !blocking)
        return;
    await_tickets(call, ticket + 1);
    if (request.place == SHMEMI_RING_IN_SLOT) {
        unpack((char *)request.local, shmemi_ring_payload(ring, ticket, request.nbytes),
               request.nbytes);
        shmemi_ring_collect(ring, ticket);
    }
}

// The threads of a scope post a transfer whose local buffer they can reach.
SHMEMI_FAST void post_together(const char *call, shmemi_ring_request request, bool blocking,
                               unsigned rank, unsigned size)
{
    // Small buffers are quicker through a slot than through a copy engine, but a get must wait
    // there.
    bool small =
        request.nbytes <= SHMEMI_RING_BOUNCE && (blocking || request.verb == SHMEMI_RING_PUT);
    // The host can safely copy no other GPU memory while a kernel waits for it.
    bool whole = !small && shmemi_fits(offset_in(SHMEMI_DEVICE_HEAP, request.local), request.nbytes,
                                       state.heap_size);
    request.place = whole ? SHMEMI_RING_ON_GPU : SHMEMI_RING_IN_SLOT;
    struct {
        shmemi_ring_request piece;
        size_t left;
        unsigned skip, stride, lanes;
        bool blocking;
    } job = {request,
             whole && rank != 0 ? 0 : request.nbytes,
             rank * SHMEMI_RING_BOUNCE,
             size * SHMEMI_RING_BOUNCE,
             __activemask(),
             blocking};
    keep_in_memory(job);

    // Lanes that stay together get consecutive slots, whose pieces the host joins again.
#pragma unroll 1
    while (job.lanes = __ballot_sync(job.lanes, job.skip < job.left), job.skip < job.left) {
        job.left -= job.skip;
        job.piece.continues = job.skip > 0;
        job.piece.offset += job.skip;
        job.piece.local = (char *)job.piece.local + job.skip;
        if (job.piece.place == SHMEMI_RING_IN_SLOT)
            job.piece.nbytes = job.left < SHMEMI_RING_BOUNCE ? job.left : SHMEMI_RING_BOUNCE;
        else
            job.left = 0;
        job.skip = job.stride;
        post(call, job.piece, job.blocking, job.lanes);
    }
}

} // namespace shmemi

#endif
