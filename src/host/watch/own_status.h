/* Finding out what this PE does. It is for the watch thread, several times a second. */
#ifndef SHMEMI_WATCH_OWN_STATUS_H
#define SHMEMI_WATCH_OWN_STATUS_H

#include "host/job/status.h"

/* At the start of a job. */
void shmemi_own_status_open(void);
/* Also puts it on the board. The result lasts until the next call. */
const shmemi_pe_status *shmemi_update_own_status(void);

#endif
