/* The copies of host calls on GPU memory. */
#ifndef SHMEMI_COPY_HOST_COPY_H
#define SHMEMI_COPY_HOST_COPY_H

#include "device/device.h"

shmemi_status shmemi_host_copy_open(void);
shmemi_status shmemi_host_copy_open_links(int count);
void shmemi_host_copy_close(bool context_lives);
bool shmemi_host_copy_start(shmemi_gpu_task task, uint64_t *ticket);
bool shmemi_host_copy_finished(uint64_t ticket);
bool shmemi_host_copies_are_done(void);

#endif
