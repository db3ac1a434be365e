/* The threads benchmark. In each pair of PEs, the threads of the even one, the origin, transfer to
 * or from the odd one, the target. */
#ifndef BENCH_THREADS_H
#define BENCH_THREADS_H

#include "bench.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct crew crew;

typedef struct {
    crew *all;
    size_t index;
    pthread_t thread;
    shmem_ctx_t ctx;
    char *dest, *source;
    timing result;
} worker;

/* One PE's part in one measurement. */
struct crew {
    const options *chosen;
    direction way;
    completion mode;
    size_t nbytes;
    int partner;
    worker *workers;
    uint64_t *signal, rounds;
    long *lock; /* one for each pair */
    atomic_size_t arrivals;
};

/* completion.c. One repeat, by every thread of the origin and by the target. The first worker's
 * time covers all threads. */
double bench_origin_batch(const void *a_worker, size_t iterations);
double bench_target_batch(const void *a_worker, size_t iterations);

/* binding.c. Binds the calling thread to a core of those that it may use, counting cyclically. */
void bench_bind_thread(size_t core);

#endif
