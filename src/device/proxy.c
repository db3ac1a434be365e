#include "device/proxy.h"

#include <pthread.h>
#include <stdatomic.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    shmemi_ring *ring;
    atomic_uint_fast64_t taken;
    uint64_t completed;
    shmemi_receipt receipts[SHMEMI_RING_SLOTS];
} proxy;

void shmemi_proxy_open(shmemi_ring *ring)
{
    proxy.ring = ring;
    proxy.taken = proxy.completed = 0;
}

static shmemi_transfer transfer_of(const shmemi_ring_request *request, uint64_t ticket)
{
    return (shmemi_transfer){
        .verb = request->verb == SHMEMI_RING_PUT ? SHMEMI_PUT : SHMEMI_GET,
        .pe = request->pe,
        .segment = request->segment,
        .local_on_gpu = request->place == SHMEMI_RING_ON_GPU,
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
           next->offset == first->offset + first->nbytes && next->pe == first->pe &&
           next->verb == first->verb && next->segment == first->segment &&
           next->local_on_gpu == first->local_on_gpu;
}

/* A large buffer comes through the slots in pieces, which are joined again here. Returns the next
 * ticket. */
static uint64_t submit_run(const shmemi_proxy_sink *sink, const shmemi_ring_request *request,
                           uint64_t first)
{
    shmemi_transfer transfer = transfer_of(request, first);
    uint64_t end = first + 1;
    for (; request->place == SHMEMI_RING_IN_SLOT && (request = shmemi_ring_peek(proxy.ring, end));
         end++) {
        shmemi_transfer next = transfer_of(request, end);
        if (!request->continues || !adjoins(&transfer, &next))
            break;
        transfer.nbytes += next.nbytes;
    }
    shmemi_receipt receipt;
    sink->submit(&transfer, &receipt);
    for (uint64_t ticket = first; ticket < end; ticket++)
        proxy.receipts[ticket % SHMEMI_RING_SLOTS] = receipt;
    return end;
}

bool shmemi_proxy_poll(const shmemi_proxy_sink *sink)
{
    if (pthread_mutex_trylock(&lock) != 0)
        return false;
    uint64_t taken = proxy.taken;
    uint64_t before = taken + proxy.completed;
    for (const shmemi_ring_request *request; (request = shmemi_ring_peek(proxy.ring, taken));)
        taken = submit_run(sink, request, taken);
    atomic_store_explicit(&proxy.taken, taken, memory_order_relaxed);
    while (proxy.completed < taken &&
           sink->complete(proxy.receipts[proxy.completed % SHMEMI_RING_SLOTS]))
        proxy.completed++;
    shmemi_ring_retire(proxy.ring, proxy.completed);
    bool moved = taken + proxy.completed != before;
    pthread_mutex_unlock(&lock);
    return moved;
}

bool shmemi_proxy_busy(void)
{
    return shmemi_load_relaxed(&proxy.ring->freed) < proxy.taken;
}
