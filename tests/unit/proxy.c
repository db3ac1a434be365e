/* What the ring's consumer makes of each kind of request, and when it calls one done. */
#include "check.h"

#include "device/copy/proxy.h"

static shmemi_ring ring;
static uint64_t tickets;

/* The network's part. It keeps every source until told. */
static shmemi_transfer sent[16];
static bool after_fence[COUNT_OF(sent)];
static uint64_t sent_count, released_count, complete_count;

static bool submit(const shmemi_transfer *transfer, shmemi_request *request)
{
    CHECK(sent_count < COUNT_OF(sent) - 1);
    sent[sent_count] = *transfer;
    request->number = sent_count++;
    return false;
}

static void fence(void)
{
    after_fence[sent_count] = true;
}

static bool released(shmemi_request request)
{
    return request.number < released_count;
}

static bool complete(shmemi_request request)
{
    return request.number < complete_count;
}

static const shmemi_proxy_sink sink = {submit, fence, released, complete};

static void start_over(void)
{
    memset(&ring, 0, sizeof ring);
    memset(after_fence, 0, sizeof after_fence);
    tickets = sent_count = released_count = complete_count = 0;
    shmemi_proxy_open(&ring);
}

static void post(shmemi_ring_request request)
{
    shmemi_ring_publish(&ring, tickets++, &request);
}

/* Requests from before and after a fence mix, and only the first after it needs one. */
static void check_fences(void)
{
    const uint64_t follows[] = {0, 0, 2, 0, 2, 3, 5, 7};
    const bool expected[] = {false, false, true, false, false, true, false, true};
    for (size_t i = 0; i < COUNT_OF(follows); i++)
        post((shmemi_ring_request){.nbytes = 8, .follows = follows[i]});
    shmemi_proxy_poll(&sink);
    for (size_t i = 0; i < COUNT_OF(follows); i++)
        CHECK_EQ(after_fence[i], expected[i]);
}

static void check_stages(void)
{
    post((shmemi_ring_request){.nbytes = 8, .verb = SHMEMI_RING_GET});
    post((shmemi_ring_request){.nbytes = MIB, .place = SHMEMI_RING_ON_GPU});
    shmemi_proxy_poll(&sink);
    CHECK(ring.released == 1 && ring.fetched == 0 && ring.completed == 0);
    released_count = 2;
    shmemi_proxy_poll(&sink);
    CHECK(ring.released == 2 && ring.fetched == 2 && ring.completed == 0);
    complete_count = 2;
    shmemi_proxy_poll(&sink);
    CHECK(ring.completed == 2 && ring.freed == 0 && shmemi_proxy_busy());
    shmemi_ring_collect(&ring, 0);
    shmemi_proxy_poll(&sink);
    CHECK(ring.freed == 2 && !shmemi_proxy_busy());
}

static void check_signals(void)
{
    shmemi_ring_request request = {.nbytes = 100, .verb = SHMEMI_RING_PUT_SIGNAL};
    request.detail.signal = (shmemi_ring_signal){64, 7, SHMEMI_DEVICE_HEAP, SHMEMI_ATOMIC_SWAP};
    post(request);
    request.nbytes = 0;
    request.detail.signal.op = SHMEMI_ATOMIC_ADD;
    post(request);
    complete_count = released_count = 1;
    shmemi_proxy_poll(&sink);
    CHECK_EQ(sent_count, 3);
    CHECK(sent[0].nbytes == 100 && !sent[0].signals);
    CHECK(sent[1].verb == SHMEMI_PUT && sent[1].signals && sent[1].offset == 64);
    CHECK_EQ(*(uint64_t *)sent[1].local, 7);
    CHECK(sent[2].verb == SHMEMI_ATOMIC && sent[2].signals && !sent[2].local);
    CHECK_EQ(ring.completed, 0);
}

static void check_rows(void)
{
    shmemi_ring_request request = {.offset = 10, .nbytes = 24, .verb = SHMEMI_RING_PUT_ROWS};
    request.detail.rows = (shmemi_rows){8, 100};
    post(request);
    request.segment = SHMEMI_DEVICE_HEAP;
    post(request);
    shmemi_proxy_poll(&sink);
    CHECK_EQ(sent_count, 4);
    CHECK(sent[2].offset == 210 && sent[2].nbytes == 8 && sent[2].local == ring.bounce[0] + 16);
    CHECK(sent[3].nbytes == 24 && sent[3].rows.pitch == 100);
}

/* Packets take twice their data's room at the target. */
static void check_joined_packets(void)
{
    for (unsigned piece = 0; piece < 3; piece++)
        post((shmemi_ring_request){piece * 2 * KIB, KIB, .verb = SHMEMI_RING_PUT_PACKETS,
                                   .continues = piece > 0, .detail.flag = 1 + piece / 2});
    shmemi_proxy_poll(&sink);
    CHECK_EQ(sent_count, 2);
    CHECK(sent[0].nbytes == 2 * KIB && sent[0].packet_flag == 1 && sent[1].packet_flag == 2);
}

/* The first ticket is never filled. */
static void check_abandonment(void)
{
    tickets++;
    post((shmemi_ring_request){.nbytes = 8, .verb = SHMEMI_RING_GET});
    shmemi_proxy_poll(&sink);
    CHECK(ring.completed < shmemi_ring_horizon(&ring));
    shmemi_proxy_abandon();
    for (int i = 0; i < 3 * SHMEMI_RING_SLOTS; i++) {
        CHECK(ring.freed >= shmemi_ring_room_at(tickets));
        post((shmemi_ring_request){.nbytes = 8});
        CHECK(!shmemi_proxy_poll(&sink));
    }
    CHECK(ring.completed >= tickets && ring.fetched >= tickets && ring.released >= tickets);
    CHECK(sent_count == 0 && !shmemi_proxy_busy());
}

int main(void)
{
    void (*const checks[])(void) = {check_abandonment, check_fences, check_stages,
                                    check_signals,     check_rows,   check_joined_packets};
    for (size_t i = 0; i < COUNT_OF(checks); i++) {
        start_over();
        checks[i]();
    }
    return 0;
}
