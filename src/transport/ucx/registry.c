/* This PE's memory as registered with UCX. Host memory is registered when a peer first asks for its
 * key. GPU memory is registered ahead, since the progress thread must not. */
#include "transport/ucx/link.h"

#include "common/basics.h"

#include <stdlib.h>

typedef struct registration {
    struct registration *older;
    ucp_mem_h handle;
    size_t payload_bytes;
    wire_key range; /* with `packed`, the payload of a WIRE_KEY */
    char packed[];
} registration;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
/* By segment. Users' GPU buffers are with the device heap, where no offset leads to them. */
static registration *newest[SHMEMI_USER_SEGMENTS];

static shmemi_status add(shmemi_segment_id list, char *start, size_t nbytes)
{
    bool on_gpu = list == SHMEMI_DEVICE_HEAP;
    ucp_mem_map_params_t params = {
        .field_mask = UCP_MEM_MAP_PARAM_FIELD_ADDRESS | UCP_MEM_MAP_PARAM_FIELD_LENGTH |
                      UCP_MEM_MAP_PARAM_FIELD_MEMORY_TYPE,
        .address = start,
        .length = nbytes,
        .memory_type = on_gpu ? UCS_MEMORY_TYPE_CUDA : UCS_MEMORY_TYPE_HOST,
    };
    ucp_mem_h handle;
    void *packed;
    size_t packed_bytes;
    ucs_status_t status = ucp_mem_map(shmemi_transport.context, &params, &handle);
    if (status == UCS_OK && (status = ucp_rkey_pack(shmemi_transport.context, handle, &packed,
                                                    &packed_bytes)) != UCS_OK)
        ucp_mem_unmap(shmemi_transport.context, handle);
    if (status != UCS_OK)
        return shmemi_fail("UCX cannot register %zu bytes: %s; %s", nbytes,
                           ucs_status_string(status),
                           on_gpu ? "try SHMEM_GPU_DIRECT=off" : "check \"ulimit -l\"");

    uint64_t offset = (uintptr_t)start - (uintptr_t)shmemi_transport.config.segments[list].base;
    registration *entry = shmemi_new(1, sizeof *entry + packed_bytes);
    *entry = (registration){
        NULL, handle, sizeof(wire_key) + packed_bytes, {offset, nbytes, (uintptr_t)start}};
    memcpy(entry->packed, packed, packed_bytes);
    ucp_rkey_buffer_release(packed);
    pthread_mutex_lock(&lock);
    entry->older = newest[list];
    newest[list] = entry;
    pthread_mutex_unlock(&lock);
    return SHMEMI_OK;
}

/* The entry stays until its owner unregisters it. With `unlink`, that is the caller. */
static registration *find(shmemi_segment_id list, const void *address, bool unlink)
{
    pthread_mutex_lock(&lock);
    registration **place = &newest[list];
    while (*place && (uintptr_t)address - (*place)->range.address >= (*place)->range.nbytes)
        place = &(*place)->older;
    registration *entry = *place;
    if (entry && unlink)
        *place = entry->older;
    pthread_mutex_unlock(&lock);
    return entry;
}

static void drop(registration *entry)
{
    if (entry)
        ucp_mem_unmap(shmemi_transport.context, entry->handle);
    free(entry);
}

shmemi_status shmemi_transport_register_gpu(void *start, size_t nbytes)
{
    return add(SHMEMI_DEVICE_HEAP, start, nbytes);
}

void shmemi_transport_unregister_gpu(void *start)
{
    drop(find(SHMEMI_DEVICE_HEAP, start, true));
}

ucp_mem_h shmemi_registry_gpu_handle(const void *address, size_t *nbytes)
{
    const registration *entry = find(SHMEMI_DEVICE_HEAP, address, false);
    if (!entry)
        return NULL;
    *nbytes = entry->range.address + entry->range.nbytes - (uintptr_t)address;
    return entry->handle;
}

/* Only the server channel asks, under its lock. */
void *shmemi_registry_key(shmemi_segment_id id, uint64_t offset, size_t *nbytes)
{
    const shmemi_segment *segment = &shmemi_transport.config.segments[id];
    registration *entry;
    while (!(entry = find(id, segment->base + offset, false))) {
        uint64_t end = newest[id] ? newest[id]->range.offset + newest[id]->range.nbytes : 0;
        shmemi_require(LINK_WORK, add(id, segment->base + end, shmemi_segment_size(segment) - end));
    }
    *nbytes = entry->payload_bytes;
    return (char *)entry + offsetof(registration, range);
}

void shmemi_registry_close(void)
{
    for (size_t list = 0; list < SHMEMI_COUNT_OF(newest); list++) {
        for (registration *entry; (entry = newest[list]);) {
            newest[list] = entry->older;
            drop(entry);
        }
    }
}
