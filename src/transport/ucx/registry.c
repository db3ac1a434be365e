/* This PE's memory as registered with UCX. Host memory is registered in pieces, each when a peer
 * first asks for its key. GPU memory is registered ahead, since the progress thread must not. */
#include "transport/ucx/registry.h"

#include "common/basics.h"
#include "transport/ucx/ep.h"
#include "transport/ucx/mute.h"
#include "transport/ucx/pinning.h"

#include <stdlib.h>
#include <ucm/api/ucm.h>

/* Registering commits and pins it, while the server waits. */
#define HOST_PIECE (8 * SHMEMI_MIB)

typedef struct {
    ucp_mem_h handle; /* NULL if it could not be registered */
    void *payload;    /* of a WIRE_KEY; NULL until it has been tried */
    size_t payload_bytes;
} piece;

typedef struct registration {
    struct registration *older;
    wire_key range;
    size_t piece_bytes, piece_count;
    bool on_gpu;
    piece pieces[];
} registration;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
/* By segment. Users' GPU buffers are with the device heap, where no offset leads to them. */
static registration *newest[SHMEMI_USER_SEGMENTS];

static bool touches_globals(const char *start, size_t nbytes)
{
    const shmemi_segment *globals = &shmemi_transport.config.segments[SHMEMI_STATICS];
    return start < globals->base + globals->size && globals->base < start + nbytes;
}

shmemi_status shmemi_register(void *start, size_t nbytes, bool on_gpu, ucp_mem_h *handle)
{
    ucp_mem_map_params_t params = {
        .field_mask = UCP_MEM_MAP_PARAM_FIELD_ADDRESS | UCP_MEM_MAP_PARAM_FIELD_LENGTH |
                      UCP_MEM_MAP_PARAM_FIELD_MEMORY_TYPE,
        .address = start,
        .length = nbytes,
        .memory_type = on_gpu ? UCS_MEMORY_TYPE_CUDA : UCS_MEMORY_TYPE_HOST,
    };
    *handle = NULL;
    if (!on_gpu && shmemi_transport.loses_pages_at_fork && touches_globals(start, nbytes))
        return shmemi_fail("a child of this process would lack its global variables");
    if (!on_gpu && !shmemi_may_pin(nbytes))
        return shmemi_fail("\"ulimit -l\" leaves no room for %zu bytes", nbytes);
    ucp_mem_h mapped;
    shmemi_mute_ucx();
    ucs_status_t status = ucp_mem_map(shmemi_transport.context, &params, &mapped);
    shmemi_unmute_ucx();
    if (status != UCS_OK)
        return shmemi_fail("UCX cannot register %zu bytes of %s memory: %s", nbytes,
                           on_gpu ? "GPU" : "host", ucs_status_string(status));
    *handle = mapped;
    return SHMEMI_OK;
}

/* UCX caches registrations, and before 1.18 does not see cuMemUnmap. Other memory at that address
 * would get the old key. */
void shmemi_unregister_gpu(ucp_mem_h handle, void *start, size_t nbytes)
{
    ucp_mem_unmap(shmemi_transport.context, handle);
    ucm_vm_munmap(start, nbytes);
}

/* A piece that fails gets a payload with no key, which sends its transfers by messages. */
static shmemi_status map(registration *entry, size_t index)
{
    piece *part = &entry->pieces[index];
    size_t skipped = index * entry->piece_bytes, packed_bytes = 0;
    wire_key range = {entry->range.offset + skipped,
                      shmemi_min(entry->piece_bytes, entry->range.nbytes - skipped),
                      entry->range.address + skipped};
    void *packed = NULL;
    shmemi_status status =
        shmemi_register((void *)range.address, range.nbytes, entry->on_gpu, &part->handle);
    if (status == SHMEMI_OK &&
        ucp_rkey_pack(shmemi_transport.context, part->handle, &packed, &packed_bytes) != UCS_OK)
        shmemi_die(EP_WORK, "UCX has no key for memory that it has registered");
    part->payload_bytes = sizeof range + packed_bytes;
    part->payload = memcpy(shmemi_new(1, part->payload_bytes), &range, sizeof range);
    if (packed) {
        memcpy((char *)part->payload + sizeof range, packed, packed_bytes);
        ucp_rkey_buffer_release(packed);
    }
    return status;
}

static registration *new_entry(shmemi_segment_id list, void *start, size_t nbytes,
                               size_t piece_bytes)
{
    size_t count = (nbytes + piece_bytes - 1) / piece_bytes;
    uint64_t offset = (uintptr_t)start - (uintptr_t)shmemi_transport.config.segments[list].base;
    registration *entry = shmemi_new(1, sizeof *entry + count * sizeof(piece));
    *entry = (registration){
        NULL, {offset, nbytes, (uintptr_t)start}, piece_bytes, count, list == SHMEMI_DEVICE_HEAP};
    return entry;
}

static void add(shmemi_segment_id list, registration *entry)
{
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
    for (size_t i = 0; entry && i < entry->piece_count; i++) {
        if (entry->pieces[i].handle && entry->on_gpu)
            shmemi_unregister_gpu(entry->pieces[i].handle, (void *)entry->range.address,
                                  entry->range.nbytes);
        else if (entry->pieces[i].handle)
            ucp_mem_unmap(shmemi_transport.context, entry->pieces[i].handle);
        free(entry->pieces[i].payload);
    }
    free(entry);
}

shmemi_status shmemi_transport_register_gpu(void *start, size_t nbytes)
{
    registration *entry = new_entry(SHMEMI_DEVICE_HEAP, start, nbytes, nbytes);
    shmemi_status status = map(entry, 0);
    add(SHMEMI_DEVICE_HEAP, entry);
    return status;
}

void shmemi_transport_register_host(shmemi_segment_id segment, void *start, size_t nbytes)
{
    add(segment, new_entry(segment, start, nbytes, HOST_PIECE));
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
    return entry->pieces[0].handle;
}

/* Only the server channel asks, under its lock. */
void *shmemi_registry_key(shmemi_segment_id id, uint64_t offset, size_t *nbytes)
{
    registration *entry = find(id, shmemi_transport.config.segments[id].base + offset, false);
    if (!entry)
        shmemi_die(EP_WORK, "another PE uses a block of the heap that has been freed");
    size_t index = (offset - entry->range.offset) / entry->piece_bytes;
    if (!entry->pieces[index].payload && map(entry, index) != SHMEMI_OK)
        shmemi_debug("a part of the symmetric memory is reached by messages: %s", shmemi_failure());
    *nbytes = entry->pieces[index].payload_bytes;
    return entry->pieces[index].payload;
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
