/* This PE's memory as registered with UCX. Host memory is registered when a peer first asks for its
 * key. GPU memory is registered ahead, since the progress thread must not. */
#include "transport/ucx/registry.h"

#include "common/basics.h"
#include "transport/ucx/ep.h"

#include <stdlib.h>

typedef struct registration {
    struct registration *older;
    wire_key range;
    ucp_mem_h handle; /* NULL until UCX has it */
    void *payload;    /* of a WIRE_KEY */
    size_t payload_bytes;
} registration;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
/* By segment. Users' GPU buffers are with the device heap, where no offset leads to them. */
static registration *newest[SHMEMI_USER_SEGMENTS];

static shmemi_status map(registration *entry, bool on_gpu)
{
    ucp_mem_map_params_t params = {
        .field_mask = UCP_MEM_MAP_PARAM_FIELD_ADDRESS | UCP_MEM_MAP_PARAM_FIELD_LENGTH |
                      UCP_MEM_MAP_PARAM_FIELD_MEMORY_TYPE,
        .address = (void *)entry->range.address,
        .length = entry->range.nbytes,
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
        return shmemi_fail("UCX cannot register %lu bytes: %s; %s", entry->range.nbytes,
                           ucs_status_string(status),
                           on_gpu ? "try SHMEM_GPU_DIRECT=off" : "check \"ulimit -l\"");

    entry->handle = handle;
    entry->payload_bytes = sizeof entry->range + packed_bytes;
    entry->payload = shmemi_new(1, entry->payload_bytes);
    memcpy(mempcpy(entry->payload, &entry->range, sizeof entry->range), packed, packed_bytes);
    ucp_rkey_buffer_release(packed);
    return SHMEMI_OK;
}

static wire_key range_of(shmemi_segment_id list, void *start, size_t nbytes)
{
    uint64_t offset = (uintptr_t)start - (uintptr_t)shmemi_transport.config.segments[list].base;
    return (wire_key){offset, nbytes, (uintptr_t)start};
}

static void add(shmemi_segment_id list, registration contents)
{
    registration *entry = shmemi_new(1, sizeof *entry);
    *entry = contents;
    pthread_mutex_lock(&lock);
    entry->older = newest[list];
    newest[list] = entry;
    pthread_mutex_unlock(&lock);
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
    if (entry && entry->handle) {
        ucp_mem_unmap(shmemi_transport.context, entry->handle);
        free(entry->payload);
    }
    free(entry);
}

shmemi_status shmemi_transport_register_gpu(void *start, size_t nbytes)
{
    registration entry = {.range = range_of(SHMEMI_DEVICE_HEAP, start, nbytes)};
    if (map(&entry, true) != SHMEMI_OK)
        return SHMEMI_FAILED;
    add(SHMEMI_DEVICE_HEAP, entry);
    return SHMEMI_OK;
}

void shmemi_transport_register_host(shmemi_segment_id segment, void *start, size_t nbytes)
{
    add(segment, (registration){.range = range_of(segment, start, nbytes)});
}

void shmemi_transport_unregister(shmemi_segment_id segment, void *start)
{
    drop(find(segment, start, true));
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
    registration *entry = find(id, shmemi_transport.config.segments[id].base + offset, false);
    if (!entry)
        shmemi_die(EP_WORK, "another PE uses a block of the heap that has been freed");
    if (!entry->handle)
        shmemi_require(EP_WORK, map(entry, false));
    *nbytes = entry->payload_bytes;
    return entry->payload;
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
