/* Telling the program's threads from the library's. */
#ifndef SHMEMI_JOB_THREADS_H
#define SHMEMI_JOB_THREADS_H

#include "common/thread.h"
#include "host/job/state.h"

/* Whether no other thread can end the caller's wait. CUDA's and MPI's count as the program's. */
static inline bool shmemi_is_only_thread(void)
{
    return !shmemi_state.gpu && shmemi_state.own_threads >= 0 &&
           shmemi_thread_count() == shmemi_state.own_threads + 1;
}

#endif
