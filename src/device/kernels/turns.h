/* The order of a team's collectives across streams. */
#ifndef SHMEMI_KERNELS_TURNS_H
#define SHMEMI_KERNELS_TURNS_H

#include "device/cuda/driver.h"
#include "device/device.h"

/* A collective's launches go between these two. Its queue is its team's slot, or this. */
#define SHMEMI_BARRIER_QUEUE SHMEMI_TEAM_SLOTS
shmemi_status shmemi_turn_begin(int index, uint32_t digest, CUstream stream, shmemi_turn *turn);
shmemi_status shmemi_turn_end(int index, const shmemi_turn *turn, CUstream stream);
void shmemi_turns_close(bool context_lives);

#endif
