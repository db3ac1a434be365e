/* Running code once the loader has called all constructors of an executable or shared library. */
#ifndef SHMEMI_CUDA_CONSTRUCTORS_H
#define SHMEMI_CUDA_CONSTRUCTORS_H

#include "common/log.h"

/* For a constructor that is not the last of the file that holds `address`. This thread will call
 * `act` before main starts or dlopen returns. */
shmemi_status shmemi_after_constructors(const void *address, void (*act)(void *), void *argument);

#endif
