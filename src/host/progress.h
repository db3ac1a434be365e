/* The thread that keeps transfers moving while the program computes or sleeps. */
#ifndef SHMEMI_PROGRESS_H
#define SHMEMI_PROGRESS_H

#include "host/state.h"

shmemi_status shmemi_progress_start(void);
/* Does nothing if it is not running. */
void shmemi_progress_stop(void);

/* A waiting thread takes one turn in the progress thread's place, for the server, the GPU and
 * `own`, which may be NULL. Returns whether anything moved. */
bool shmemi_progress_drive(shmemi_channel *own);

/* Call after leaving work in a channel, so that it goes on without you. */
void shmemi_progress_notify(void);

#endif
