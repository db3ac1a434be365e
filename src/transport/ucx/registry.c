/* This PE's host memory as registered with UCX. A part is registered when a peer first asks for its
 * key, which always happens under the server channel's lock. */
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

static registration *newest[SHMEMI_USER_SEGMENTS];

static void check(ucs_status_t status, uint64_t nbytes)
{
    if (status != UCS_OK)
        shmemi_die(LINK_WORK,
                   "UCX cannot register %lu bytes of symmetric memory: %s; check "
                   "\"ulimit -l\"",
                   nbytes, ucs_status_string(status));
}

static void register_from(shmemi_segment_id id, uint64_t offset)
{
    const shmemi_segment *segment = &shmemi_transport.config.segments[id];
    ucp_mem_map_params_t params = {
        .field_mask = UCP_MEM_MAP_PARAM_FIELD_ADDRESS | UCP_MEM_MAP_PARAM_FIELD_LENGTH |
                      UCP_MEM_MAP_PARAM_FIELD_MEMORY_TYPE,
        .address = segment->base + offset,
        .length = shmemi_segment_size(segment) - offset,
        .memory_type = UCS_MEMORY_TYPE_HOST,
    };
    ucp_mem_h handle;
    void *packed;
    size_t packed_bytes;
    check(ucp_mem_map(shmemi_transport.context, &params, &handle), params.length);
    check(ucp_rkey_pack(shmemi_transport.context, handle, &packed, &packed_bytes), params.length);

    registration *entry = shmemi_new(1, sizeof *entry + packed_bytes);
    *entry = (registration){newest[id],
                            handle,
                            sizeof(wire_key) + packed_bytes,
                            {offset, params.length, (uintptr_t)params.address}};
    memcpy(entry->packed, packed, packed_bytes);
    ucp_rkey_buffer_release(packed);
    newest[id] = entry;
}

void *shmemi_registry_key(shmemi_segment_id segment, uint64_t offset, size_t *nbytes)
{
    uint64_t end =
        newest[segment] ? newest[segment]->range.offset + newest[segment]->range.nbytes : 0;
    if (offset >= end)
        register_from(segment, end);
    registration *entry = newest[segment];
    while (offset < entry->range.offset)
        entry = entry->older;
    *nbytes = entry->payload_bytes;
    return (char *)entry + offsetof(registration, range);
}

void shmemi_registry_close(void)
{
    for (size_t segment = 0; segment < SHMEMI_COUNT_OF(newest); segment++) {
        for (registration *entry; (entry = newest[segment]);) {
            newest[segment] = entry->older;
            ucp_mem_unmap(shmemi_transport.context, entry->handle);
            free(entry);
        }
    }
}
