/* Acting on a wait that lasts too long, and on a tool's request. It is for the watch thread. */
#ifndef SHMEMI_WATCH_HANGS_H
#define SHMEMI_WATCH_HANGS_H

#include "host/job/status.h"

#include <stdbool.h>

void shmemi_hangs_open(void);
/* Returns whether a survey is under way, which needs the next call soon. */
bool shmemi_attend_to_hangs(const shmemi_pe_status *own);
/* Drops that survey. This may be repeated. */
void shmemi_hangs_close(void);

#endif
