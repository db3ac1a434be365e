/* A command is carried out or refused, never both, when the persistent kernel leaves at any moment.
 */
#include "bench.h"

#define LINGER_NS (200 * SHMEMI_US)
#define SOURCE (heap + MIB)

static char host[40 * KIB];
static uint64_t total, served, refused;

static bool add(uint64_t operand)
{
    uint64_t old;
    bool done =
        gpu->atomic_at_once(heap, (shmemi_atomic_request){operand, 0, SHMEMI_ATOMIC_ADD, 8}, &old);
    CHECK(!done || old == total);
    total += done ? operand : 0;
    CHECK_EQ(*(uint64_t *)heap, total);
    return done;
}

static bool copy(void)
{
    static const shmemi_route routes[] = {SHMEMI_INTO_THE_HEAP, SHMEMI_OUT_OF_THE_HEAP,
                                          SHMEMI_WITHIN_GPUS, SHMEMI_ACROSS};
    shmemi_route route = routes[mock_roll(COUNT_OF(routes))];
    size_t nbytes =
        mock_roll(2) ? 4 + 4 * mock_roll(2) : 1 + mock_roll(mock_roll(8) ? 100 : sizeof host - 32);
    size_t shift = mock_roll(2) * mock_roll(16), salt = mock_roll(1000);
    char *dest = (route == SHMEMI_OUT_OF_THE_HEAP ? host : heap + KIB) + shift;
    char *source = route == SHMEMI_INTO_THE_HEAP ? host : SOURCE + mock_roll(2) * shift;
    fill_pattern(source, nbytes, salt);
    fill_pattern(dest, nbytes, salt + 1);
    dest[nbytes] = 1;
    bool done = gpu->copy_at_once(shmemi_plain_copy(dest, source, nbytes), route);
    /* A refused one must not run later either. */
    if (!done)
        for (int i = 0; i < 20; i++)
            mock_tick();
    CHECK(has_pattern(dest, nbytes, salt + !done) && dest[nbytes] == 1);
    return done;
}

static void check_not_overtaking(void)
{
    uint64_t ticket;
    while (!add(1))
        continue;
    mock.full = true;
    CHECK(gpu->start_task(
        shmemi_copy_task(shmemi_plain_copy(heap + KIB, SOURCE, 100), SHMEMI_WITHIN_GPUS), &ticket));
    CHECK(!add(1));
    mock.full = false;
    while (!gpu->copy_finished(ticket))
        continue;
}

static void run_round(void)
{
    total = 0;
    CHECK(!add(1));
    gpu->allow_lingering(LINGER_NS, 2);
    CHECK(mock.mps || !add(1));
    gpu->allow_lingering(LINGER_NS, 1);
    for (int i = 0; i < 1500; i++) {
        mock.full = i % 500 > 480;
        ++*((mock_roll(2) ? add(mock_roll(UINT64_MAX)) : copy()) ? &served : &refused);
    }
    mock.full = false;
    check_not_overtaking();
    mock_drain();
    CHECK_EQ(*(uint64_t *)heap, total);
}

static void fail_in_a_burst(_Atomic bool *fault)
{
    bench_open();
    shmemi_set_timeout(SHMEMI_SECOND / 2);
    gpu->allow_lingering(SHMEMI_SECOND, 1);
    while (!add(1))
        continue;
    *fault = true;
    add(1);
}

static void stall(void)
{
    fail_in_a_burst(&mock.stalled);
}

static void crash(void)
{
    fail_in_a_burst(&mock.crashed);
}

int main(void)
{
    bench_check_ends_with(stall, "while waiting for the kernel that serves host calls");
    bench_check_ends_with(crash, "a planted crash");
    bench_run(run_round, 24);
    CHECK(served > 5000 && refused > 5000);
    return 0;
}
