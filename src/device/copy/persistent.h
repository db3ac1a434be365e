/* Small host calls, by a kernel that is already running. */
#ifndef SHMEMI_COPY_PERSISTENT_H
#define SHMEMI_COPY_PERSISTENT_H

#include "device/device.h"

shmemi_status shmemi_persistent_open(void);
void shmemi_persistent_allow(uint64_t longest_ns, int sharers);
void shmemi_persistent_close(bool context_lives);
bool shmemi_persistent_copy(shmemi_copy copy, shmemi_route route);
bool shmemi_persistent_atomic(void *word, shmemi_atomic_request request, uint64_t *old);

#endif
