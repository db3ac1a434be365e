/* Each entry is applied once and in order, whether a helper, a waiting kernel or the host gets to
 * it first. */
#include "bench.h"

#define WORDS 4
#define MOST_OPEN (2 * SHMEMI_AMO_QUEUE_ENTRIES)

static uint64_t model[WORDS], ticket;
static uint64_t fetched[MOST_OPEN], expected[MOST_OPEN];
static size_t open_fetches;
static uint64_t rising, last_seen;

static uint64_t *words(void)
{
    return (uint64_t *)heap;
}

/* A store that is repeated after a later one shows as a step back. */
static void see_no_step_back(void)
{
    CHECK(words()[WORDS] >= last_seen);
    last_seen = words()[WORDS];
}

static void post(shmemi_amo_entry entry, uint64_t *result)
{
    while (!gpu->stager->post(&entry, result, &ticket))
        continue;
}

static void post_store(void)
{
    if (mock_roll(2)) {
        post((shmemi_amo_entry){&words()[WORDS], ++rising, .width = 8, .stores = true}, NULL);
        return;
    }
    size_t width = (size_t)1 << mock_roll(4), at = mock_roll(sizeof model / width) * width;
    uint64_t value = mock_roll(UINT64_MAX);
    memcpy((char *)model + at, &value, width);
    post((shmemi_amo_entry){heap + at, value, .width = width, .stores = true}, NULL);
}

static void post_atomic(void)
{
    size_t word = mock_roll(WORDS);
    shmemi_amo_entry entry = {&words()[word], mock_roll(1000), .op = SHMEMI_ATOMIC_ADD, .width = 8,
                              .fetches = mock_roll(2)};
    expected[open_fetches] = model[word];
    model[word] += entry.operand;
    post(entry, entry.fetches ? &fetched[open_fetches++] : NULL);
}

/* The GPU stays full for up to that long. */
static void settle(uint64_t full_ns)
{
    for (uint64_t until = shmemi_now_ns() + full_ns; !gpu->stager->applied(ticket);)
        if (shmemi_now_ns() > until)
            mock.full = false;
    CHECK(memcmp(heap, model, sizeof model) == 0 && words()[WORDS] == rising);
    CHECK(memcmp(fetched, expected, open_fetches * sizeof *fetched) == 0);
    open_fetches = 0;
}

static void post_burst(size_t count, bool only_stores)
{
    for (; count > 0; count--) {
        (only_stores || mock_roll(3) == 0 ? post_store : post_atomic)();
        if (mock_roll(8) == 0)
            gpu->stager->applied(ticket);
    }
}

static void run_round(void)
{
    memset(model, 0, sizeof model);
    rising = last_seen = 0;
    shmemi_require("binding", gpu->warm_up_staging());
    mock.observe = see_no_step_back;
    for (int i = 0; i < 60; i++) {
        mock_run_waiting_kernel(mock_roll(4) ? NULL : &control->amo_queue, &gpu->mailbox->replies);
        mock.full = mock_roll(2);
        post_burst(1 + mock_roll(mock_roll(2) ? 3 : 100), mock_roll(2));
        /* Room may come just as the host takes the stores back. */
        settle(SHMEMI_MS + mock_roll(100 * SHMEMI_US));
    }

    /* More than the queue holds. */
    mock.full = false;
    post_burst(MOST_OPEN - 1, false);
    settle(0);
    mock_run_waiting_kernel(NULL, NULL);
    mock_drain();
    CHECK(gpu->stager->takes_stores());

    /* Stores need no room, and atomics need only a kernel that waits. */
    mock.full = true;
    post_burst(20, true);
    settle(3600 * SHMEMI_SECOND);
    CHECK(!gpu->stager->takes_stores());
    mock_run_waiting_kernel(&control->amo_queue, &gpu->mailbox->replies);
    post_burst(20, false);
    settle(3600 * SHMEMI_SECOND);
}

int main(void)
{
    bench_run(run_round, 24);
    return 0;
}
