/* The device heap's chunks, which every mapped peer maps too. */
#ifndef SHMEMI_HEAP_DEVICE_HEAP_H
#define SHMEMI_HEAP_DEVICE_HEAP_H

#include "host/heap/backing.h"

/* Collective over the group. Maps the control words of the peers that the GPU reaches. The heap is
 * still empty. */
void shmemi_device_heap_open(const char *call, const shmemi_gpu *opened);
void shmemi_device_heap_close(void);
extern const shmemi_heap_backing shmemi_device_backing;

/* Collective. As the backing's `grow`, but with the memory of a buffer that is shareable. */
shmemi_status shmemi_device_heap_adopt(const char *call, uint64_t offset, void *buffer,
                                       size_t nbytes);

#endif
