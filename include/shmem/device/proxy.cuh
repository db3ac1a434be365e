// Transfers that the host carries out for a kernel: to unmapped peers, and to host memory.
#ifndef SHMEMI_PROXY_CUH
#define SHMEMI_PROXY_CUH

#include "address.cuh"

namespace shmemi
{

// Threads far back in the queue sleep longer, which leaves the counters to those in front.
SHMEMI_RARE void await_counter(const char *call, const uint64_t *counter, shmemi_ring_cache *cache,
                               uint64_t wanted)
{
    SHMEMI_USE_ABI(await_counter);
    keep_in_memory(call, counter, cache, wanted);
    Spin spin;
    while (unsigned ahead = shmemi_ring_shortfall(counter, cache, wanted)) {
        // A host that lives ends all requests.
        if (is_due(spin) && gives_up(call, SHMEMI_AWAITING_KERNELS) &&
            shmemi_load_relaxed(&state().control->abandoned) == orphaned &&
            !shmemi_load_relaxed(&state().mailbox->is_abandoned))
            end_thread();
        __nanosleep(ahead < 16384 ? ahead * 16 : 16384 * 16);
    }
}

// Returns when all requests with lower tickets are complete, and what they fetched is visible.
SHMEMI_FAST void await_tickets(const char *call, uint64_t end)
{
    await_counter(call, &state().mailbox->ring.completed, &state().control->producers.completed,
                  end);
}

// Returns when the host has read the sources of all requests with lower tickets.
SHMEMI_FAST void await_sources(const char *call, uint64_t end)
{
    await_counter(call, &state().mailbox->ring.released, &state().control->producers.released, end);
}

// Returns when the requests with lower tickets that fetch have done so.
SHMEMI_FAST void await_fetches(const char *call, uint64_t end)
{
    await_counter(call, &state().mailbox->ring.fetched, &state().control->producers.fetched, end);
}

SHMEMI_FAST void await_slot(const char *call, uint64_t ticket)
{
    await_counter(call, &state().mailbox->ring.freed, &state().control->producers.freed,
                  shmemi_ring_room_at(ticket));
}

// The lanes that come `together` share one reservation.
SHMEMI_FAST uint64_t take_ticket(unsigned together)
{
    unsigned before_me = __popc(together & ((1u << Warp::rank()) - 1));
    uint64_t first =
        before_me == 0 ? shmemi_ring_reserve(&state().control->producers, __popc(together)) : 0;
    return __shfl_sync(together, first, __ffs(together) - 1) + before_me;
}

// A payload lies across the bus, so it is moved in whole vectors, whatever the local buffer's
// alignment and size.

SHMEMI_FAST void push_byte(ulonglong2 &vector, char byte)
{
    vector = {vector.x << 8 | (uint8_t)byte, vector.y << 8 | vector.x >> 56};
}

SHMEMI_FAST char pop_byte(ulonglong2 &vector)
{
    char byte = (char)vector.x;
    vector = {vector.x >> 8 | vector.y << 56, vector.y >> 8};
    return byte;
}

// How the bytes of a payload lie in the local buffer.
struct Contiguous {
    SHMEMI_FAST bool has_vectors(const char *local) { return (uintptr_t)local % 16 == 0; }
    SHMEMI_FAST size_t place_of(unsigned byte) { return byte; }
};

template <class Layout>
SHMEMI_FAST void pack(char *payload, const char *local, const Layout &layout, unsigned nbytes)
{
    keep_in_memory(payload);
#pragma unroll 1
    for (unsigned at = 0; at < nbytes; at += 16) {
        ulonglong2 vector = {};
        if (layout.has_vectors(local) && nbytes - at >= 16) {
            vector = *(const ulonglong2 *)(local + layout.place_of(at));
        } else {
#pragma unroll 1
            for (unsigned i = ::min(nbytes, at + 16); i-- > at;)
                push_byte(vector, local[layout.place_of(i)]);
        }
        *(ulonglong2 *)(payload + at) = vector;
    }
}

template <class Layout>
SHMEMI_FAST void unpack(char *local, const Layout &layout, const char *payload, unsigned nbytes)
{
#pragma unroll 1
    for (unsigned at = 0; at < nbytes; at += 16) {
        ulonglong2 vector = *(const ulonglong2 *)(payload + at);
        if (layout.has_vectors(local) && nbytes - at >= 16) {
            *(ulonglong2 *)(local + layout.place_of(at)) = vector;
            continue;
        }
#pragma unroll 1
        for (unsigned i = at; i < ::min(nbytes, at + 16); i++)
            local[layout.place_of(i)] = pop_byte(vector);
    }
}

SHMEMI_FAST void raise_mark(uint64_t *mark, uint64_t value)
{
    asm volatile("red.relaxed.gpu.global.max.u64 [%0], %1;" ::"l"(mark), "l"(value) : "memory");
}

template <class Layout>
SHMEMI_RARE void fill_slot(OnStack<const shmemi_ring_request> request_at, Layout layout,
                           uint64_t ticket)
{
    SHMEMI_USE_ABI(fill_slot<Layout>);
    const shmemi_ring_request &request = *request_at;
    pack(shmemi_ring_payload(&state().mailbox->ring, ticket, request.nbytes),
         (const char *)request.local, layout, request.nbytes);
}

template <class Layout>
SHMEMI_RARE void empty_slot(OnStack<const shmemi_ring_request> request_at, Layout layout,
                            uint64_t ticket)
{
    SHMEMI_USE_ABI(empty_slot<Layout>);
    const shmemi_ring_request &request = *request_at;
    unpack((char *)request.local, layout,
           shmemi_ring_payload(&state().mailbox->ring, ticket, request.nbytes), request.nbytes);
}

SHMEMI_FAST void raise_marks(const shmemi_ring_request &request, uint64_t ticket)
{
    shmemi_ring_producers *producers = &state().control->producers;
    raise_mark(&producers->posted, ticket + 1);
    if (request.place != SHMEMI_RING_IN_SLOT && !shmemi_ring_fetches(&request))
        raise_mark(&producers->registered, ticket + 1);
    if (is_mapped(request.pe))
        raise_mark(&producers->mapped, ticket + 1);
}

SHMEMI_RARE void publish(OnStack<const shmemi_ring_request> request_at, uint64_t ticket)
{
    SHMEMI_USE_ABI(publish);
    const shmemi_ring_request &request = *request_at;
    shmemi_ring_publish(&state().mailbox->ring, ticket, &request);
}

// One thread posts one request. If its place is the slot, the local buffer is copied here, and is
// done with on return. Otherwise it is done with on return only if `blocking`.
template <class Layout>
SHMEMI_RARE void post(const char *call, OnStack<shmemi_ring_request> request_at, Layout layout,
                      bool blocking, unsigned together = __activemask())
{
    SHMEMI_USE_ABI(post<Layout>);
    shmemi_ring_request &request = *request_at;
    request.follows = shmemi_load_relaxed(&state().control->producers.fenced);
    uint64_t ticket = take_ticket(together);
    keep_in_memory(call, layout, blocking, ticket);
    await_slot(call, ticket);
    if (request.place == SHMEMI_RING_IN_SLOT && request.verb < SHMEMI_RING_UPDATE)
        fill_slot(request, layout, ticket);
    raise_marks(request, ticket);
    publish(request, ticket);

    if (!shmemi_ring_fetches(&request)) {
        if (blocking && request.place != SHMEMI_RING_IN_SLOT)
            await_sources(call, ticket + 1);
    } else if (request.place == SHMEMI_RING_IN_SLOT) {
        await_fetches(call, ticket + 1);
        empty_slot(request, layout, ticket);
        shmemi_ring_collect(&state().mailbox->ring, ticket);
    } else if (blocking) {
        await_fetches(call, ticket + 1);
    }
}

// The host can safely copy only some GPU memory while a kernel waits for it.
SHMEMI_RARE shmemi_ring_place place_of(OnStack<const shmemi_ring_request> request_at, bool blocking)
{
    SHMEMI_USE_ABI(place_of);
    const shmemi_ring_request &request = *request_at;
    // Small buffers are quicker through a slot than through a copy engine, but a get must wait
    // there.
    if (request.nbytes <= SHMEMI_RING_BOUNCE && (blocking || !shmemi_ring_fetches(&request)))
        return SHMEMI_RING_IN_SLOT;
    if (holds(SHMEMI_DEVICE_HEAP, request.local, request.nbytes))
        return SHMEMI_RING_ON_GPU;
#pragma unroll 1
    for (unsigned i = shmemi_load_relaxed(&state().control->registered_count); i-- > 0;) {
        const shmemi_registered_buffer *buffer = &state().control->registered[i];
        uint64_t nbytes = shmemi_load_acquire(&buffer->nbytes);
        if (shmemi_fits((uintptr_t)request.local - buffer->start, request.nbytes, nbytes) &&
            buffer->least <= (request.verb == SHMEMI_RING_PUT_PACKETS ? 0 : request.nbytes))
            return (shmemi_ring_place)buffer->place;
    }
    return SHMEMI_RING_IN_SLOT;
}

SHMEMI_FAST bool is_one_piece(const shmemi_ring_request &request)
{
    return request.place != SHMEMI_RING_IN_SLOT || request.nbytes <= SHMEMI_RING_BOUNCE;
}

// The threads of a scope post a transfer, whose place is settled. They use up `piece`.
SHMEMI_RARE void post_together(const char *call, OnStack<shmemi_ring_request> piece_at,
                               bool blocking, unsigned rank, unsigned size)
{
    SHMEMI_USE_ABI(post_together);
    shmemi_ring_request &piece = *piece_at;
    struct {
        size_t left, skip, stride;
        unsigned lanes;
        bool blocking;
    } args = {!is_one_piece(piece) ? piece.nbytes : rank == 0, (size_t)rank * SHMEMI_RING_BOUNCE,
              (size_t)size * SHMEMI_RING_BOUNCE, __activemask(), blocking};
    keep_in_memory(args);

    // Lanes that stay together get consecutive slots, whose pieces the host joins again.
#pragma unroll 1
    while (args.lanes = __ballot_sync(args.lanes, args.skip < args.left), args.skip < args.left) {
        args.left -= args.skip;
        piece.continues = args.skip > 0;
        piece.offset += args.skip * (piece.verb == SHMEMI_RING_PUT_PACKETS ? 2 : 1);
        piece.local = (char *)piece.local + args.skip;
        if (piece.continues || !is_one_piece(piece))
            piece.nbytes = args.left < SHMEMI_RING_BOUNCE ? args.left : SHMEMI_RING_BOUNCE;
        args.skip = args.stride;
        post(call, piece, Contiguous(), args.blocking, args.lanes);
    }
}

// Its place is the slot. Its offset is still an address, until locate().
SHMEMI_FAST shmemi_ring_request request_for(shmemi_ring_verb verb, const void *symmetric,
                                            const void *local, size_t nbytes, int pe)
{
    // With --Ofast-compile, an initializer takes more registers than a block of 1,024 threads has.
    shmemi_ring_request request;
    request.offset = (uintptr_t)symmetric, request.nbytes = nbytes, request.local = (void *)local;
    request.pe = pe, request.verb = verb, request.place = SHMEMI_RING_IN_SLOT;
    request.segment = 0, request.continues = false, request.follows = 0;
    request.detail.signal.offset = request.detail.signal.value = 0;
    request.detail.signal.segment = request.detail.signal.op = 0;
    return request;
}

// Checks a request's PE and its `extent` symmetric bytes, and gives it their segment and offset.
SHMEMI_RARE void locate(const char *call, OnStack<shmemi_ring_request> request_at, size_t extent)
{
    SHMEMI_USE_ABI(locate);
    shmemi_ring_request &request = *request_at;
    check_pe(call, request.pe);
    request.segment = checked_segment(call, (const void *)request.offset, extent);
    request.offset = offset_in(request.segment, (const void *)request.offset);
}

} // namespace shmemi

#endif
