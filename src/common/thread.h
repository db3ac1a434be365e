/* The library's own threads, which leave all signals to the program's. */
#ifndef SHMEMI_COMMON_THREAD_H
#define SHMEMI_COMMON_THREAD_H

#include "common/log.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>

static inline shmemi_status shmemi_start_thread(pthread_t *thread, void *(*run)(void *),
                                                void *argument)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error ? shmemi_fail("cannot start a thread: %s", strerror(error)) : SHMEMI_OK;
}

#endif
