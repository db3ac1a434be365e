/* Finding the driver's functions. */
#ifndef SHMEMI_CUDA_LIBCUDA_H
#define SHMEMI_CUDA_LIBCUDA_H

#include "device/device.h"

/* Fills shmemi_driver, once, without starting CUDA. */
shmemi_status shmemi_driver_load(void);

/* The same, but it costs nothing to ask again. */
bool shmemi_has_driver(void);

#endif
