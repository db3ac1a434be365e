/* shmem_global_exit. A launcher's abort neither flushes the other PEs' output nor passes on status
 * 0, so every PE is told to end by itself. */
#ifndef SHMEMI_PROGRESS_EXIT_H
#define SHMEMI_PROGRESS_EXIT_H

#include <stdbool.h>
#include <stdint.h>

/* Whether this thread is running the exit handlers of its own global exit. While that of another
 * thread or PE is underway, this does not return. */
bool shmemi_exit_is_mine(void);

/* For the progress thread: ends this PE if another has asked for that. */
void shmemi_exit_if_requested(void);

/* For waiting threads: what they wait for will not come, so this then does not return. */
void shmemi_exit_park_if_ending(void);

/* For the thread that calls for a global exit. Between these two, it writes the first's result to
 * every other PE's exit request. */
uint64_t shmemi_exit_begin(int status);
void shmemi_exit_leave(void);

#endif
