/* What two PEs do when they meet. Both make the same call, each with its own side of the pair. */
#ifndef CHECK_TRIAL_H
#define CHECK_TRIAL_H

#include "tools/check/origin.h"
#include "tools/check/results.h"

typedef struct {
    const check_arena *arena;
    const check_origin *origin;
    uint64_t budget_ns; /* for each thing that is repeated */
} check_trial;

/* Collective. */
check_arena check_arena_open(bool on_device);
void check_arena_close(const check_arena *arena);

/* By one PE. A first launch can wait for all kernels on the GPU, so none may come while a peer's
 * kernel waits for it. */
void check_warm_up(const check_trial *trial);
/* Bytes, order and atomics. It spends two budgets. */
void check_verify(const check_trial *trial, check_pair *pair);
/* Latency and bandwidth. It spends three. */
void check_time(const check_trial *trial, check_pair *pair);

#endif
