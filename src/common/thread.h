/* The library's own threads, which leave all signals to the program's. */
#ifndef SHMEMI_COMMON_THREAD_H
#define SHMEMI_COMMON_THREAD_H

#include "common/log.h"

#include <pthread.h>

shmemi_status shmemi_start_thread(pthread_t *thread, void *(*run)(void *), void *argument);

#endif
