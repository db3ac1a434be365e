/* The ring that carries requests from GPU threads to the host, in the common subset of C and CUDA.
 *
 * A producer takes a ticket, waits for room, fills the ticket's slot and publishes it. The one
 * consumer takes slots in ticket order, and frees each once nothing reads it. No word is
 * written by both sides, since a GPU's atomics on host memory are not atomic against the CPU.
 */
#ifndef SHMEMI_RING_H
#define SHMEMI_RING_H

#include "atomic.h"
#include "shapes.h"

#define SHMEMI_RING_SLOTS 2048
#define SHMEMI_RING_INLINE 16
#define SHMEMI_RING_BOUNCE 1024
/* Tickets per mark. There are marks for two laps, as a slow producer may still be in the older. */
#define SHMEMI_RING_RUN 64
#define SHMEMI_RING_MARKS (2 * SHMEMI_RING_SLOTS / SHMEMI_RING_RUN)

/* Beside each, the detail that it has. */
typedef enum {
    SHMEMI_RING_PUT,
    SHMEMI_RING_PUT_SIGNAL,  /* signal; there may be no bytes */
    SHMEMI_RING_PUT_PACKETS, /* flag; the local buffer has the plain bytes */
    SHMEMI_RING_PUT_ROWS,    /* rows; they are packed in the slot */
    SHMEMI_RING_UPDATE,      /* atomic */
    /* The rest fill their local buffer. */
    SHMEMI_RING_GET,
    SHMEMI_RING_GET_ROWS, /* rows */
    SHMEMI_RING_FETCH,    /* atomic */
    SHMEMI_RING_READ_HOST /* the offset is an address in this process */
} shmemi_ring_verb;

/* Where a request's local buffer is. */
typedef enum {
    SHMEMI_RING_IN_SLOT, /* at shmemi_ring_payload(); a get must then be collected */
    SHMEMI_RING_ON_GPU,  /* in the device heap, or registered */
    SHMEMI_RING_ON_HOST
} shmemi_ring_place;

typedef struct {
    uint64_t offset, value;
    uint32_t segment, op;
} shmemi_ring_signal;

typedef struct SHMEMI_ALIGNED(16) {
    uint64_t offset;
    uint64_t nbytes;
    void *local;
    int32_t pe;
    uint8_t verb, place, segment;
    bool continues;   /* it is a later piece of the same call's buffer */
    uint64_t follows; /* a fence orders it after all lower tickets than this */
    union {
        shmemi_ring_signal signal;
        shmemi_atomic_request atomic;
        shmemi_rows rows;
        uint32_t flag;
    } detail;
} shmemi_ring_request;

/* A strided transfer, before it is cut into requests. */
typedef struct {
    shmemi_ring_request first; /* for the first row alone */
    size_t count, local_pitch, remote_pitch;
} shmemi_ring_rows;

/* The stamps are ticket + 1, so a slot left from an earlier lap never looks current. */
typedef struct SHMEMI_ALIGNED(128) {
    shmemi_ring_request request;
    char small[SHMEMI_RING_INLINE];
    uint64_t published;
    uint64_t collected;
} shmemi_ring_slot;

/* In pinned host memory, and zero at first. */
typedef struct {
    shmemi_ring_slot slots[SHMEMI_RING_SLOTS];
    char bounce[SHMEMI_RING_SLOTS][SHMEMI_RING_BOUNCE];
    /* The first ticket of each run that producers have reached. */
    SHMEMI_ALIGNED(128) uint64_t marks[SHMEMI_RING_MARKS];
    SHMEMI_ALIGNED(128) uint64_t completed; /* the transfers of all lower tickets are complete */
    SHMEMI_ALIGNED(128) uint64_t fetched;   /* those that fetch are */
    SHMEMI_ALIGNED(128) uint64_t released;  /* their sources may be reused */
    SHMEMI_ALIGNED(128) uint64_t freed;     /* and so may their slots */
} shmemi_ring;

/* The producers' copy of one of the consumer's counters. One thread at a time refreshes it: if
 * thousands poll across the bus, they starve the very copies that they wait for. */
typedef struct {
    uint64_t value;
    uint64_t refreshing;
} shmemi_ring_cache;

/* In the producers' own memory. */
typedef struct {
    uint64_t tickets;
    shmemi_ring_cache completed, fetched, released, freed;
    /* What fence, flush and quiet wait for. Each is one past a ticket that has its slot. */
    SHMEMI_ALIGNED(128) uint64_t posted;
    uint64_t registered; /* whose source the host reads in place */
    uint64_t mapped;     /* whose target is also reached by stores */
    uint64_t fenced;     /* that came before a fence */
} shmemi_ring_producers;

SHMEMI_INLINE bool shmemi_ring_fetches(const shmemi_ring_request *request)
{
    return request->verb >= SHMEMI_RING_GET;
}

SHMEMI_INLINE shmemi_ring_slot *shmemi_ring_slot_of(shmemi_ring *ring, uint64_t ticket)
{
    return &ring->slots[ticket % SHMEMI_RING_SLOTS];
}

SHMEMI_INLINE char *shmemi_ring_payload(shmemi_ring *ring, uint64_t ticket, uint64_t nbytes)
{
    return nbytes <= SHMEMI_RING_INLINE ? shmemi_ring_slot_of(ring, ticket)->small
                                        : ring->bounce[ticket % SHMEMI_RING_SLOTS];
}

/* Producers */

SHMEMI_INLINE uint64_t shmemi_ring_reserve(shmemi_ring_producers *producers, unsigned count)
{
    return shmemi_fetch_add_relaxed(&producers->tickets, count);
}

/* How far a counter is short of `wanted`, which the number of threads bounds. At 0, what the
 * consumer did before is visible. */
SHMEMI_INLINE unsigned shmemi_ring_shortfall(const uint64_t *counter, shmemi_ring_cache *cache,
                                             uint64_t wanted)
{
    uint64_t known = shmemi_load_acquire(&cache->value);
    if (known < wanted && shmemi_swap_relaxed(&cache->refreshing, 1) == 0) {
        uint64_t current = shmemi_load_acquire(counter);
        shmemi_store_relaxed(&cache->refreshing, 0);
        if (current > known)
            shmemi_raise_release(&cache->value, known = current);
    }
    return known >= wanted ? 0 : (unsigned)(wanted - known);
}

/* The value of `freed` from which on this ticket's slot may be filled. */
SHMEMI_INLINE uint64_t shmemi_ring_room_at(uint64_t ticket)
{
    return ticket < SHMEMI_RING_SLOTS ? 0 : ticket - SHMEMI_RING_SLOTS + 1;
}

SHMEMI_INLINE void shmemi_ring_copy_request(shmemi_ring_request *to,
                                            const shmemi_ring_request *from)
{
#ifdef __CUDA_ARCH__
    /* A vector at a time, as the whole would take half of a kernel's registers. */
#pragma unroll 1
    for (unsigned i = 0; i < sizeof *to / sizeof(uint4); i++)
        ((uint4 *)to)[i] = ((const uint4 *)from)[i];
#else
    *to = *from;
#endif
}

SHMEMI_INLINE void shmemi_ring_publish(shmemi_ring *ring, uint64_t ticket,
                                       const shmemi_ring_request *request)
{
    shmemi_ring_slot *slot = shmemi_ring_slot_of(ring, ticket);
    shmemi_ring_copy_request(&slot->request, request);
    shmemi_store_relaxed(&ring->marks[ticket / SHMEMI_RING_RUN % SHMEMI_RING_MARKS],
                         ticket - ticket % SHMEMI_RING_RUN);
    /* Release: pairs with shmemi_ring_peek(), after which the request and its source are read. */
    shmemi_store_release(&slot->published, ticket + 1);
}

/* Gives back the slot of a get whose payload has been read. Until then, its producer must not wait
 * for another slot. */
SHMEMI_INLINE void shmemi_ring_collect(shmemi_ring *ring, uint64_t ticket)
{
    shmemi_store_release(&shmemi_ring_slot_of(ring, ticket)->collected, ticket + 1);
}

/* The consumer */

/* The ticket's request, or NULL while it is not published. */
SHMEMI_INLINE const shmemi_ring_request *shmemi_ring_peek(shmemi_ring *ring, uint64_t ticket)
{
    shmemi_ring_slot *slot = shmemi_ring_slot_of(ring, ticket);
    return shmemi_load_acquire(&slot->published) == ticket + 1 ? &slot->request : NULL;
}

SHMEMI_INLINE void shmemi_ring_announce(uint64_t *counter, uint64_t value)
{
    /* An idle store would take the line from those who poll it. */
    if (shmemi_load_relaxed(counter) != value)
        shmemi_store_release(counter, value);
}

/* Announces the counters, and frees what slots it can. Call it again while `freed` lags. */
SHMEMI_INLINE void shmemi_ring_retire(shmemi_ring *ring, uint64_t released, uint64_t fetched,
                                      uint64_t completed)
{
    shmemi_ring_announce(&ring->fetched, fetched);
    shmemi_ring_announce(&ring->completed, completed);
    shmemi_ring_announce(&ring->released, released);
    uint64_t freed = shmemi_load_relaxed(&ring->freed);
    for (; freed < released; freed++) {
        shmemi_ring_slot *slot = shmemi_ring_slot_of(ring, freed);
        if (shmemi_ring_fetches(&slot->request) && slot->request.place == SHMEMI_RING_IN_SLOT &&
            shmemi_load_acquire(&slot->collected) != freed + 1)
            break;
    }
    shmemi_ring_announce(&ring->freed, freed);
}

/* A count of tickets that covers every published one, also beyond tickets that are not filled yet.
 * Those have room, so they soon will be. Any thread may ask. */
SHMEMI_INLINE uint64_t shmemi_ring_horizon(shmemi_ring *ring)
{
    uint64_t run = 0;
    for (int i = 0; i < SHMEMI_RING_MARKS; i++) {
        uint64_t mark = shmemi_load_relaxed(&ring->marks[i]);
        run = mark > run ? mark : run;
    }
    uint64_t horizon = run + SHMEMI_RING_RUN;
    while (horizon > run &&
           shmemi_load_relaxed(&shmemi_ring_slot_of(ring, horizon - 1)->published) < horizon)
        horizon--;
    return horizon;
}

#endif
