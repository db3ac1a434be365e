#ifndef SHMEMI_UCX_REGISTRY_H
#define SHMEMI_UCX_REGISTRY_H

#include "transport/transport.h"

#include <ucp/api/ucp.h>

/* Fails, with nothing printed, for memory that is read-only or may not be pinned. */
shmemi_status shmemi_register(void *start, size_t nbytes, bool on_gpu, ucp_mem_h *handle);
void shmemi_unregister_gpu(ucp_mem_h handle, void *start, size_t nbytes);

/* NULL unless that GPU memory is registered. `*nbytes` is how far the registration goes on. */
ucp_mem_h shmemi_registry_gpu_handle(const void *address, size_t *nbytes);
/* The payload of a WIRE_KEY for the piece around that offset. It stays ours. */
void *shmemi_registry_key(shmemi_segment_id id, uint64_t offset, size_t *nbytes);
void shmemi_registry_close(void);

#endif
