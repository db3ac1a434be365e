/* A stand-in for the CUDA driver and for the kernels that the host's state machines talk to.
 *
 * GPU memory is host memory. Streams take a step, as TEST_SEED decides, at each driver call and
 * whenever the code of src/device/copy enters a function, which includes each atomic load and
 * store. It shows neither a GPU's memory ordering nor the real driver's scheduling.
 */
#ifndef TEST_MOCK_H
#define TEST_MOCK_H

#include "check.h"
#include "device/cuda/driver.h"
#include "device/device.h"

typedef struct {
    int gpus;
    int island;         /* GPUs map each other only within runs of this many */
    bool lacks_atomics; /* between GPUs */
    bool mps;
    int multiprocessors;
    int hardware_queues; /* of each context, which its streams share */
    bool tears;          /* a copy to the GPU may pause inside a word */
    bool pauses;       /* now and then a stream rests for milliseconds, or a kernel leaves early */
    _Atomic bool full; /* no kernel starts */
    _Atomic bool stalled;          /* no stream moves */
    _Atomic bool crashed;          /* a kernel has; nothing moves, and queries say so */
    _Atomic unsigned failing_call; /* counts down to the driver call that fails */
    _Atomic size_t widened_bytes;  /* that kernels were launched to reduce to accumulators */
    unsigned idle_odds; /* of the chances to take a step, all but one in this many pass unused */
    void (*_Atomic observe)(void); /* looks at memory after every step, as a running kernel could */
} mock_switches;

/* At first from MOCK_GPUS, MOCK_ISLAND, MOCK_NO_ATOMICS and MOCK_NO_MPS. */
extern mock_switches mock;

void mock_seed(uint64_t seed);
uint64_t mock_roll(uint64_t bound);
/* A chance to take steps. */
void mock_tick(void);
/* Until no stream has work. */
void mock_drain(void);

/* A user's kernel that is running, and serves the AMO queue as it waits. NULL ends it. */
void mock_run_waiting_kernel(shmemi_amo_queue *queue, shmemi_amo_replies *replies);

#endif
