/* The ring's protocol and its real consumer, with CPU threads as producers that reserve more
 * tickets than there are slots, over many laps. */
#include "check.h"

#include "device/copy/proxy.h"

#include <pthread.h>
#include <sched.h>

#define THREADS 8
#define ROUNDS 20
#define BATCH 500

static shmemi_ring ring;
static shmemi_ring_producers producers;
static uint64_t next_expected[THREADS];

static size_t size_of(uint64_t serial)
{
    return 1 + scramble(serial) % (serial % 2 ? SHMEMI_RING_INLINE : SHMEMI_RING_BOUNCE);
}

/* The network's part: each producer's requests must come once, in order and intact. */
static bool submit(const shmemi_transfer *transfer, shmemi_request *request)
{
    CHECK_EQ(transfer->offset, next_expected[transfer->pe]);
    next_expected[transfer->pe]++;
    CHECK_EQ(transfer->nbytes, size_of(transfer->offset));
    uint64_t salt = transfer->offset * THREADS + transfer->pe;
    if (transfer->verb == SHMEMI_PUT)
        CHECK(has_pattern(transfer->local, transfer->nbytes, salt));
    else
        fill_pattern(transfer->local, transfer->nbytes, salt);
    request->number = 0;
    return transfer->offset % 3 == 0;
}

static void fence(void)
{
    CHECK(!"a fence that no request asked for");
}

static bool complete(shmemi_request request)
{
    static uint64_t random;
    return random_below(&random, 64) != request.number;
}

static const shmemi_proxy_sink sink = {submit, fence, complete, complete};

static void await_counter(const uint64_t *counter, shmemi_ring_cache *cache, uint64_t wanted)
{
    while (shmemi_ring_shortfall(counter, cache, wanted))
        sched_yield();
}

static void post(int thread, uint64_t serial, uint64_t ticket, bool get)
{
    size_t nbytes = size_of(serial);
    uint64_t salt = serial * THREADS + thread;
    await_counter(&ring.freed, &producers.freed, shmemi_ring_room_at(ticket));
    char *payload = shmemi_ring_payload(&ring, ticket, nbytes);
    if (!get)
        fill_pattern(payload, nbytes, salt);
    shmemi_ring_publish(&ring, ticket,
                        &(shmemi_ring_request){serial, nbytes, NULL, thread,
                                               get ? SHMEMI_RING_GET : SHMEMI_RING_PUT,
                                               .place = SHMEMI_RING_IN_SLOT});
    CHECK(shmemi_ring_horizon(&ring) > ticket);
    if (!get)
        return;
    await_counter(&ring.fetched, &producers.fetched, ticket + 1);
    sched_yield();
    CHECK(has_pattern(payload, nbytes, salt));
    shmemi_ring_collect(&ring, ticket);
}

static void *produce(void *argument)
{
    int thread = *(int *)argument;
    uint64_t serial = 0;
    for (int round = 0; round < ROUNDS; round++) {
        uint64_t first = shmemi_ring_reserve(&producers, BATCH);
        for (int i = 0; i < BATCH; i++, serial++)
            post(thread, serial, first + i, serial % 97 == 0);
    }
    return NULL;
}

/* The horizon sees past a ticket that is taken but not filled. */
static void check_gap(void)
{
    uint64_t first = shmemi_ring_reserve(&producers, 3 * SHMEMI_RING_RUN);
    CHECK_EQ(shmemi_ring_horizon(&ring), first);
    post(0, 0, first + 150, false);
    CHECK_EQ(shmemi_ring_horizon(&ring), first + 151);
    CHECK(!shmemi_proxy_poll(&sink));
}

int main(void)
{
    pthread_t threads[THREADS];
    int numbers[THREADS];
    shmemi_proxy_open(&ring);
    CHECK_EQ(shmemi_ring_horizon(&ring), 0);
    for (int i = 0; i < THREADS; i++) {
        numbers[i] = i;
        CHECK_EQ(pthread_create(&threads[i], NULL, produce, &numbers[i]), 0);
    }
    while (shmemi_load_acquire(&ring.freed) < (uint64_t)THREADS * ROUNDS * BATCH ||
           shmemi_proxy_busy())
        if (!shmemi_proxy_poll(&sink))
            sched_yield();
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        CHECK_EQ(next_expected[i], ROUNDS * BATCH);
    }
    check_gap();
    return 0;
}
