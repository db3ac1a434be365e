/* The thread that looks at this PE ten times a second. It shows its status, reports hangs, keeps
 * the timeout, and notices that the job has failed. It never waits for the program or the GPU. */
#ifndef SHMEMI_WATCH_WATCH_H
#define SHMEMI_WATCH_WATCH_H

#include "common/log.h"

/* As soon as this PE has its number. Until the next call it only reports a slow start. */
shmemi_status shmemi_watch_start(const char *call);
/* Once the progress thread runs. From here on the PEs survive, if they are to. */
void shmemi_watch_open(void);
/* Does nothing if it is not running. A job that has failed is abandoned when this returns. */
void shmemi_watch_stop(void);

/* For shmemi_transport_config. */
void shmemi_watch_take_note(const void *bytes, size_t nbytes);

#endif
