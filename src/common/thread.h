/* The library's own threads, which leave all signals to the program's. */
#ifndef SHMEMI_COMMON_THREAD_H
#define SHMEMI_COMMON_THREAD_H

#include "common/basics.h"
#include "common/log.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <sys/stat.h>

shmemi_status shmemi_start_thread(pthread_t *thread, void *(*run)(void *), void *argument);

/* False if that time passes first, or a signal comes. */
static inline bool shmemi_await_post(sem_t *semaphore, uint64_t ns)
{
    struct timespec end = shmemi_timespec(shmemi_now_ns() + ns);
    return sem_clockwait(semaphore, CLOCK_MONOTONIC, &end) == 0;
}

/* Linux gives this folder a link for each, besides its own two. */
static inline int shmemi_thread_count(void)
{
    struct stat tasks;
    return stat("/proc/self/task", &tasks) == 0 ? (int)tasks.st_nlink - 2 : 0;
}

#endif
