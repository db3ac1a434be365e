#include "common/thread.h"

#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    void *(*run)(void *);
    void *argument;
    sem_t started;
} start;

/* A thread's first allocation maps memory, under a lock of UCX's hooks. A child that was forked
 * meanwhile would wait for that lock forever, so this happens before the starter goes on. */
static void *begin(void *given)
{
    start *own = given;
    void *(*run)(void *) = own->run, *argument = own->argument;
    void *volatile first = malloc(1);
    free(first);
    sem_post(&own->started);
    return run(argument);
}

shmemi_status shmemi_start_thread(pthread_t *thread, void *(*run)(void *), void *argument)
{
    start given = {run, .argument = argument};
    sigset_t all, before;
    sem_init(&given.started, 0, 0);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(thread, NULL, begin, &given);
    while (!error && sem_wait(&given.started) != 0)
        continue;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    sem_destroy(&given.started);
    return error ? shmemi_fail("cannot start a thread: %s", strerror(error)) : SHMEMI_OK;
}
