/* What the driver and its workers share. A worker is a process that is a PE of one job after
 * another, until it is killed. */
#ifndef TEST_ROUND_H
#define TEST_ROUND_H

#include "check.h"

#include <shmemx.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

#define MOST_WORKERS 8
#define LAST_ROUND (-1)

typedef enum {
    NO_FAULT, /* the job ends as usual */
    KILL,
    STOP,
    BREAK, /* the victim's connections close */
    CUT,   /* they drop all that comes */
    REVOKE,
    FAULTS
} fault;

typedef struct {
    int descriptors, threads;
    long mapped_kib, allocated_kib, gpu_kib;
} resources;

typedef struct {
    int pe;                                   /* or -1, if it sits this round out */
    atomic_int called, started, opened, done; /* rounds */
    atomic_int order;                         /* a fault that it is to bring about */
    int status, lost_count, lost[MOST_WORKERS];
    double known_at, returned_at, finalized_at;
    long steps;
    resources held;
} worker;

typedef struct {
    int n_pes;
    uint64_t seed;
    long most_steps;
    bool has_timeout;
    shmemx_uniqueid_t id;
    worker workers[MOST_WORKERS];
} shared_round;

static inline double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

void work(shared_round *round, worker *own);

#endif
