/* Users' kernels whose blocks must all run at once. */
#ifndef SHMEMI_CUDA_RESIDENT_H
#define SHMEMI_CUDA_RESIDENT_H

#include "device/device.h"

shmemi_status shmemi_count_resident(const shmemi_user_launch *user, int pes, int *blocks);
shmemi_status shmemi_launch_resident(const shmemi_user_launch *user, void *stream);

#endif
