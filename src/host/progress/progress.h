/* The thread that keeps transfers moving while the program computes or sleeps. */
#ifndef SHMEMI_PROGRESS_PROGRESS_H
#define SHMEMI_PROGRESS_PROGRESS_H

#include "host/job/state.h"

/* The two are called when a kernel or another PE asks for a global exit, and must not wait. */
shmemi_status shmemi_progress_start(void (*exit_for_kernel)(int status),
                                    void (*exit_for_peer)(void));
/* At binding: has it move near the GPU. */
void shmemi_progress_settle(void);
/* Does nothing if it is not running. */
void shmemi_progress_stop(void);

/* A waiting thread takes one turn in the progress thread's place, for the server, the GPU and
 * `own`, which may be NULL. Returns whether anything moved. */
bool shmemi_progress_drive(shmemi_channel *own);

/* Call after giving work to a channel. If it is `left_unattended`, the caller will not wait for it.
 */
void shmemi_progress_notify(bool left_unattended);
void shmemi_progress_note_wait(uint64_t now);

#endif
