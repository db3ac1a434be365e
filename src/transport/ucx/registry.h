/* This PE's registered memory. */
#ifndef SHMEMI_UCX_REGISTRY_H
#define SHMEMI_UCX_REGISTRY_H

#include "transport/transport.h"

#include <ucp/api/ucp.h>

/* The payload of a WIRE_KEY that covers the offset. It stays valid until that is unregistered. */
void *shmemi_registry_key(shmemi_segment_id id, uint64_t offset, size_t *nbytes);

/* The registration of that GPU address and how many bytes it has from there on, or NULL. */
ucp_mem_h shmemi_registry_gpu_handle(const void *address, size_t *nbytes);
void shmemi_registry_close(void);

#endif
