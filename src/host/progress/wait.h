/* The one way in which a host thread waits. It drives progress, yields and can explain a hang:
 *
 *     shmemi_wait wait = {call, SHMEMI_AWAITING_ARRIVAL, .pe = pe};
 *     while (!condition && shmemi_wait_turn(&wait))
 *         continue;
 */
#ifndef SHMEMI_PROGRESS_WAIT_H
#define SHMEMI_PROGRESS_WAIT_H

#include "host/progress/report.h"

#include <stdbool.h>
#include <stdint.h>

/* False once the job is abandoned. A wait for a copy or a transfer goes on, as those always end. */
bool shmemi_wait_turn(shmemi_wait *wait);
/* For a call that would return incomplete from a job that has failed. Until then the network may
 * read this PE's memory for peers that have not heard of it. Returns -1. */
int shmemi_await_abandonment(const char *call);
/* Until it is called with NULL, this thread's other waits count as a part of that one. */
void shmemi_wait_within(shmemi_wait *wait);
/* After a send to a PE of the group, whose waits might not be polling the network. */
void shmemi_wait_knock(int pe);

#endif
