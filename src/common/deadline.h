/* SHMEM_TIMEOUT, for every wait on the CPU. Its clock stands still while the process is suspended.
 */
#ifndef SHMEMI_COMMON_DEADLINE_H
#define SHMEMI_COMMON_DEADLINE_H

#include "common/basics.h"
#include "common/log.h"

#include <poll.h>
#include <stdbool.h>

/* A gap between two readings counts only so far, so whoever waits for a deadline reads this often.
 */
#define SHMEMI_CLOCK_PERIOD_NS (100 * SHMEMI_MS)

/* Never 0, and exact to a millisecond. */
uint64_t shmemi_awake_ns(void);
/* Its last reading, by any thread. */
uint64_t shmemi_last_awake_ns(void);

/* 0 is none. */
void shmemi_set_timeout(uint64_t timeout_ns);
uint64_t shmemi_timeout(void);

/* The deadline of a wait that began, or last made progress, at that time. It is 0 for none. */
uint64_t shmemi_deadline_from(uint64_t awake_ns);

static inline uint64_t shmemi_new_deadline(void)
{
    return shmemi_deadline_from(shmemi_awake_ns());
}

static inline bool shmemi_has_passed(uint64_t deadline)
{
    return deadline && shmemi_awake_ns() >= deadline;
}

/* Fails, for a deadline that has passed. */
shmemi_status shmemi_time_out(const char *awaited);

/* For a PE whose error another PE or the launcher is likely to explain better. Returns if they have
 * not ended the job in good time. That is within half of the timeout, which would hide the error.
 */
void shmemi_await_job_end(void);

/* Whether any of them is ready. If not, errno says why, and is ETIME after the deadline. */
bool shmemi_poll_until(struct pollfd *sources, size_t count, uint64_t deadline);

/* Unlike in shmemi_sleep, time for which the process is suspended does not count. */
static inline void shmemi_sleep_awake(uint64_t ns)
{
    shmemi_poll_until(NULL, 0, shmemi_awake_ns() + ns);
}

#endif
