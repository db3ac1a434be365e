/* The ring's consumer. It makes no CUDA call, so CPU threads can stand in for kernels in a test. */
#ifndef SHMEMI_COPY_PROXY_H
#define SHMEMI_COPY_PROXY_H

#include "device/device.h"

void shmemi_proxy_open(shmemi_ring *ring);
bool shmemi_proxy_poll(const shmemi_proxy_sink *sink);
bool shmemi_proxy_busy(void);
void shmemi_proxy_abandon(void);

#endif
