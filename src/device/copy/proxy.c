#include "device/copy/proxy.h"

#include "common/basics.h"

#include <pthread.h>
#include <stdatomic.h>

/* A put's slot is free once it is sent, so more requests than slots can await their completion. */
#define MOST_OPEN ((uint64_t)8 * SHMEMI_RING_SLOTS)
/* Between two such runs, the network sends and producers get their slots back. */
#define MOST_PER_POLL (SHMEMI_RING_SLOTS / 2)

typedef struct {
    shmemi_request request;
    bool holds_source, fetches, pending;
} open_request;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    shmemi_ring *ring;
    atomic_uint_fast64_t taken;
    uint64_t released, fetched, completed;
    uint64_t fenced_at; /* the ticket before which the last fence was put */
    bool is_abandoned;
    open_request open[MOST_OPEN];
} proxy;

void shmemi_proxy_open(shmemi_ring *ring)
{
    proxy.ring = ring;
    proxy.taken = proxy.released = proxy.fetched = proxy.completed = proxy.fenced_at = 0;
    proxy.is_abandoned = false;
}

static shmemi_transfer transfer_of(const shmemi_ring_request *request, uint64_t ticket)
{
    return (shmemi_transfer){
        .verb = shmemi_ring_fetches(request) ? SHMEMI_GET : SHMEMI_PUT,
        .pe = request->pe,
        .segment = request->segment,
        .local_on_gpu = request->place == SHMEMI_RING_ON_GPU,
        .packet_flag = request->verb == SHMEMI_RING_PUT_PACKETS ? request->detail.flag : 0,
        .offset = request->offset,
        .local = request->place == SHMEMI_RING_IN_SLOT
                     ? shmemi_ring_payload(proxy.ring, ticket, request->nbytes)
                     : request->local,
        .nbytes = request->nbytes,
    };
}

static bool adjoins(const shmemi_transfer *first, const shmemi_transfer *next)
{
    return next->local == (char *)first->local + first->nbytes &&
           next->offset == first->offset + first->nbytes * (first->packet_flag ? 2 : 1) &&
           next->pe == first->pe && next->verb == first->verb && next->segment == first->segment &&
           next->local_on_gpu == first->local_on_gpu && next->packet_flag == first->packet_flag;
}

/* A large buffer comes through the slots in pieces, which are joined again here. Returns the next
 * ticket. */
static uint64_t join_pieces(shmemi_transfer *transfer, uint64_t end)
{
    for (const shmemi_ring_request *request;
         end - proxy.completed < MOST_OPEN && (request = shmemi_ring_peek(proxy.ring, end));
         end++) {
        shmemi_transfer next = transfer_of(request, end);
        if (!request->continues || request->follows > proxy.fenced_at || !adjoins(transfer, &next))
            break;
        transfer->nbytes += next.nbytes;
    }
    return end;
}

/* Transfers to one PE are released, and found complete, in order, so the last request serves all.
 */
static void submit(const shmemi_proxy_sink *sink, const shmemi_transfer *transfer,
                   open_request *open)
{
    open->holds_source = !sink->submit(transfer, &open->request);
    open->pending = true;
}

/* A load or a store of a word is atomic as a get or a put, and then needs no thread on the GPU. The
 * operand stays in the slot. */
static void submit_atomic(const shmemi_proxy_sink *sink, shmemi_transfer transfer,
                          const uint64_t *operand, open_request *open)
{
    bool fetches = transfer.verb == SHMEMI_GET;
    if (transfer.atomic.op == SHMEMI_ATOMIC_SWAP && !fetches) {
        transfer.local = (void *)operand;
    } else if (transfer.atomic.op != SHMEMI_ATOMIC_LOAD) {
        transfer.verb = SHMEMI_ATOMIC;
        transfer.local = fetches ? transfer.local : NULL;
    }
    submit(sink, &transfer, open);
}

static void submit_signal(const shmemi_proxy_sink *sink, const shmemi_ring_request *request,
                          open_request *open)
{
    const shmemi_ring_signal *signal = &request->detail.signal;
    shmemi_transfer transfer = {.verb = SHMEMI_PUT,
                                .pe = request->pe,
                                .segment = signal->segment,
                                .signals = true,
                                .offset = signal->offset,
                                .nbytes = sizeof signal->value,
                                .atomic = {signal->value, 0, signal->op, sizeof signal->value}};
    submit_atomic(sink, transfer, &signal->value, open);
}

/* Only the device heap takes many rows in one transfer. */
static void submit_rows(const shmemi_proxy_sink *sink, shmemi_transfer transfer, shmemi_rows rows,
                        open_request *open)
{
    if (transfer.segment == SHMEMI_DEVICE_HEAP) {
        transfer.rows = rows;
        submit(sink, &transfer, open);
        return;
    }
    size_t count = transfer.nbytes / rows.width;
    for (transfer.nbytes = rows.width; count > 0; count--) {
        submit(sink, &transfer, open);
        transfer.local = (char *)transfer.local + rows.width;
        transfer.offset += rows.pitch;
    }
}

/* Returns the next ticket. */
static uint64_t take(const shmemi_proxy_sink *sink, const shmemi_ring_request *request,
                     uint64_t first)
{
    if (request->follows > proxy.fenced_at) {
        sink->fence();
        proxy.fenced_at = first;
    }
    shmemi_transfer transfer = transfer_of(request, first);
    open_request open = {0};
    uint64_t end = first + 1;
    switch (request->verb) {
    case SHMEMI_RING_READ_HOST:
        memcpy(transfer.local, (const void *)request->offset, transfer.nbytes);
        break;
    case SHMEMI_RING_PUT_SIGNAL:
        if (transfer.nbytes)
            submit(sink, &transfer, &open);
        submit_signal(sink, request, &open);
        break;
    case SHMEMI_RING_UPDATE:
    case SHMEMI_RING_FETCH:
        transfer.atomic = request->detail.atomic;
        submit_atomic(sink, transfer, &request->detail.atomic.operand, &open);
        break;
    case SHMEMI_RING_PUT_ROWS:
    case SHMEMI_RING_GET_ROWS:
        submit_rows(sink, transfer, request->detail.rows, &open);
        break;
    default:
        if (request->place == SHMEMI_RING_IN_SLOT && transfer.nbytes == SHMEMI_RING_BOUNCE)
            end = join_pieces(&transfer, end);
        submit(sink, &transfer, &open);
    }
    /* A get has no source, and its slot is kept until it is collected. */
    open.fetches = open.pending && shmemi_ring_fetches(request);
    open.holds_source &= !open.fetches;
    for (uint64_t ticket = first; ticket < end; ticket++)
        proxy.open[ticket % MOST_OPEN] = open;
    return end;
}

static void retire(const shmemi_proxy_sink *sink, uint64_t taken)
{
    for (; proxy.released < taken; proxy.released++) {
        const open_request *open = &proxy.open[proxy.released % MOST_OPEN];
        if (open->holds_source && !sink->released(open->request))
            break;
    }
    for (; proxy.fetched < taken; proxy.fetched++) {
        const open_request *open = &proxy.open[proxy.fetched % MOST_OPEN];
        if (open->fetches && !sink->released(open->request))
            break;
    }
    for (; proxy.completed < shmemi_min(proxy.released, proxy.fetched); proxy.completed++) {
        const open_request *open = &proxy.open[proxy.completed % MOST_OPEN];
        if (open->pending && !sink->complete(open->request))
            break;
    }
    shmemi_ring_retire(proxy.ring, proxy.released, proxy.fetched, proxy.completed);
}

static bool advance(const shmemi_proxy_sink *sink)
{
    uint64_t taken = proxy.taken, before = taken + proxy.released + proxy.fetched + proxy.completed;
    uint64_t limit = shmemi_min(taken + MOST_PER_POLL, proxy.completed + MOST_OPEN);
    for (const shmemi_ring_request *request;
         taken < limit && (request = shmemi_ring_peek(proxy.ring, taken));)
        taken = take(sink, request, taken);
    atomic_store_explicit(&proxy.taken, taken, memory_order_relaxed);
    retire(sink, taken);
    return taken + proxy.released + proxy.fetched + proxy.completed != before;
}

bool shmemi_proxy_poll(const shmemi_proxy_sink *sink)
{
    if (pthread_mutex_trylock(&lock) != 0)
        return false;
    bool moved = !proxy.is_abandoned && advance(sink);
    pthread_mutex_unlock(&lock);
    return moved;
}

/* A thread may have ended with a ticket that it never filled, so the ring cannot be drained. */
void shmemi_proxy_abandon(void)
{
    shmemi_ring *ring = proxy.ring;
    uint64_t *const counters[] = {&ring->completed, &ring->fetched, &ring->released, &ring->freed};
    pthread_mutex_lock(&lock);
    proxy.is_abandoned = true;
    for (size_t i = 0; i < SHMEMI_COUNT_OF(counters); i++)
        shmemi_ring_announce(counters[i], INT64_MAX);
    pthread_mutex_unlock(&lock);
}

bool shmemi_proxy_busy(void)
{
    return shmemi_min(shmemi_load_relaxed(&proxy.ring->freed),
                      shmemi_load_relaxed(&proxy.ring->completed)) < proxy.taken;
}
