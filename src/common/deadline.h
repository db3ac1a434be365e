/* The clock of timeouts, which stands still while the process is suspended. */
#ifndef SHMEMI_COMMON_DEADLINE_H
#define SHMEMI_COMMON_DEADLINE_H

#include "common/basics.h"

#include <poll.h>
#include <stdbool.h>

/* A gap between two readings counts only so far, so whoever waits for a deadline reads this often.
 */
#define SHMEMI_CLOCK_PERIOD_NS (100 * SHMEMI_MS)

/* Never 0, and exact to a millisecond. */
uint64_t shmemi_awake_ns(void);
/* Its last reading, by any thread. */
uint64_t shmemi_last_awake_ns(void);

/* A timeout of 0 is none, and so is its deadline. */
static inline uint64_t shmemi_deadline_after(uint64_t timeout_ns)
{
    return timeout_ns ? shmemi_awake_ns() + timeout_ns : 0;
}

static inline bool shmemi_has_passed(uint64_t deadline)
{
    return deadline && shmemi_awake_ns() >= deadline;
}

/* Whether any of them is ready. If not, errno says why, and is ETIME after the deadline. */
bool shmemi_poll_until(struct pollfd *sources, size_t count, uint64_t deadline);

#endif
