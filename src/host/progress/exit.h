/* shmem_global_exit. A launcher's abort neither flushes the other PEs' output nor passes on status
 * 0, so every PE is told to end by itself. */
#ifndef SHMEMI_EXIT_H
#define SHMEMI_EXIT_H

#include <stdbool.h>

/* Whether this thread is running the exit handlers of its own global exit. While that of another
 * thread or PE is underway, this does not return. */
bool shmemi_exit_is_mine(void);

/* For the progress thread: ends this PE if another has asked for that. */
void shmemi_exit_if_requested(void);

/* For waiting threads: what they wait for will not come, so this then does not return. */
void shmemi_exit_park_if_ending(void);

/* kernel_exit.c. Starts a global exit, once, and returns: the caller's progress is still needed. */
void shmemi_exit_for_kernel(int status);

#endif
