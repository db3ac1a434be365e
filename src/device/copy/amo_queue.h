/* Atomics and stores that the GPU applies for the host. */
#ifndef SHMEMI_COPY_AMO_QUEUE_H
#define SHMEMI_COPY_AMO_QUEUE_H

#include "device/device.h"

shmemi_status shmemi_amo_queue_warm_up(void);
bool shmemi_amo_queue_post(const shmemi_amo_entry *entry, uint64_t *result, uint64_t *ticket);
bool shmemi_amo_queue_takes_stores(void);
bool shmemi_amo_queue_applied(uint64_t ticket);
void shmemi_amo_queue_close(bool context_lives);

#endif
