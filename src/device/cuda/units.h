/* The translation units that hold a copy of the device state. */
#ifndef SHMEMI_CUDA_UNITS_H
#define SHMEMI_CUDA_UNITS_H

#include "device/device.h"

/* Fills every unit now, and each later one as it is loaded. NULL stops that. */
shmemi_status shmemi_units_fill(shmemi_status (*fill)(const shmemi_unit *unit));

#endif
