/* A bound GPU with a heap, and no job, for the tests of one state machine. Their clock is virtual,
 * so a seed gives the same run each time, unless the AMO queue starts its thread. */
#ifndef TEST_MOCK_BENCH_H
#define TEST_MOCK_BENCH_H

#include "mock.h"

#include "common/deadline.h"

#define BENCH_HEAP (16 * MIB)

extern const shmemi_gpu *gpu;
extern char *heap;
extern shmemi_device_control *control;

/* Ends the program, as binding does, if a driver call fails. */
void bench_open(void);
void bench_close(void);

/* Runs each round on a fresh GPU, with other odds and switches. */
void bench_run(void (*round)(void), int rounds);

/* Runs the function in a child. Returns its status, and what it printed. */
int bench_in_child(void (*run)(void), char *said, size_t room);
void bench_check_ends_with(void (*run)(void), const char *message);

#endif
