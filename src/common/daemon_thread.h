/* Threads that outlive shmem_finalize, but not the program's own: a process whose main thread has
 * called pthread_exit still ends with the last of those. */
#ifndef SHMEMI_COMMON_DAEMON_THREAD_H
#define SHMEMI_COMMON_DAEMON_THREAD_H

#include "common/log.h"

/* `run` must never return. */
shmemi_status shmemi_start_daemon_thread(void *(*run)(void *), void *argument);

#endif
