#include "common/deadline.h"

#include <errno.h>
#include <stdatomic.h>

#define LONGEST_GAP_NS (2 * SHMEMI_CLOCK_PERIOD_NS)

static _Atomic uint64_t read_at, awake = 1, timeout;

uint64_t shmemi_awake_ns(void)
{
    uint64_t before = read_at, now = shmemi_now_ns();
    if (now > before + SHMEMI_MS && atomic_compare_exchange_strong(&read_at, &before, now))
        awake += shmemi_min(now - before, LONGEST_GAP_NS);
    return awake;
}

uint64_t shmemi_last_awake_ns(void)
{
    return atomic_load_explicit(&awake, memory_order_relaxed);
}

void shmemi_set_timeout(uint64_t timeout_ns)
{
    timeout = timeout_ns;
}

uint64_t shmemi_timeout(void)
{
    return timeout;
}

uint64_t shmemi_deadline_from(uint64_t awake_ns)
{
    return timeout ? awake_ns + timeout : 0;
}

shmemi_status shmemi_time_out(const char *awaited)
{
    return shmemi_fail("no progress for %g s (SHMEM_TIMEOUT) while waiting for %s",
                       (double)timeout / SHMEMI_SECOND, awaited);
}

void shmemi_await_job_end(void)
{
    shmemi_sleep(timeout ? shmemi_min(timeout / 2, SHMEMI_JOB_END_NS) : SHMEMI_JOB_END_NS);
}

bool shmemi_poll_until(struct pollfd *sources, size_t count, uint64_t deadline)
{
    for (;;) {
        uint64_t left = deadline - shmemi_min(deadline, shmemi_awake_ns());
        struct timespec period = shmemi_timespec(shmemi_min(left, SHMEMI_CLOCK_PERIOD_NS));
        int ready = ppoll(sources, count, deadline ? &period : NULL, NULL);
        if (ready > 0 || (ready < 0 && errno != EINTR))
            return ready > 0;
        if (ready == 0 && left == 0) {
            errno = ETIME;
            return false;
        }
    }
}
