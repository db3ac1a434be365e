/* Noticing deaths on this node, and taking a revoked job to where waits give up. All but the first
 * are for the watch thread. */
#ifndef SHMEMI_WATCH_FAILURE_H
#define SHMEMI_WATCH_FAILURE_H

#include "host/watch/notes.h"

void shmemi_take_notice(const shmemi_notice *notice);

void shmemi_look_for_deaths(void);
/* Tells the other PEs, and cuts the network. This takes a moment, and may be repeated. */
void shmemi_abandon_job(void);

#endif
