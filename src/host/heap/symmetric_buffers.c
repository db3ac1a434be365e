/* Users' buffers that are mapped a second time, in a hole of the device heap. */
#include "host/heap/symmetric_buffers.h"

#include "host/heap/device_heap.h"
#include "host/heap/malloc.h"
#include "host/job/check.h"
#include "host/job/profile.h"
#include "host/progress/exit.h"
#include "host/rma/lock.h"
#include "host/team/barrier.h"
#include "host/team/matching.h"

#include <shmem/shmemx.h>
#include <stdlib.h>

typedef struct symmetric_buffer {
    struct symmetric_buffer *next;
    uint64_t offset, nbytes;
} symmetric_buffer;

/* The same on all PEs. Only collectives get here, so one thread at a time does. */
static symmetric_buffer *buffers;

/* Collective. Fails on all PEs if it did on one. */
static shmemi_status settle(const shmemi_call_signature *signature, shmemi_status own)
{
    const shmemi_job *job = &shmemi_state.job;
    int first =
        (int)shmemi_team_min(shmemi_world(), signature, own == SHMEMI_OK ? job->n_pes : job->my_pe);
    if (own != SHMEMI_OK)
        return own;
    if (shmemi_job_status())
        return shmemi_fail("the job has failed");
    return first == job->n_pes ? SHMEMI_OK : shmemi_fail("it failed on PE %d", first);
}

/* Collective, and the same on all PEs. */
static bool all_have(const shmemi_call_signature *signature, uint64_t value)
{
    return shmemi_agree(signature, shmemi_team_min(shmemi_world(), signature, value) == value);
}

static shmemi_status examine(void *buffer, size_t nbytes, int flags)
{
    if (flags != 0)
        return shmemi_fail("flags %#x are not supported; pass 0", flags);
    if (nbytes == 0 || nbytes % SHMEMI_GPU_PAGE != 0)
        return shmemi_fail("the size is %zu; pass a positive multiple of %zu", nbytes,
                           SHMEMI_GPU_PAGE);
    if (shmemi_segment_of(buffer, 1) != SHMEMI_SEGMENTS)
        return shmemi_fail("%p is symmetric already", buffer);
    return shmemi_state.gpu->check_shareable(buffer, nbytes);
}

static shmemi_status check_room(uint64_t offset, size_t nbytes)
{
    if (shmemi_fits(offset, nbytes, shmemi_device_backing.limit()))
        return SHMEMI_OK;
    return shmemi_fail("%zu more bytes would take the device heap past its limit of %lu bytes "
                       "(SHMEM_HEAP_LIMIT, or the GPU's memory)",
                       nbytes, shmemi_device_backing.limit());
}

static shmemi_status add(const char *call, void *buffer, size_t nbytes, int flags, char **symmetric)
{
    shmemi_call_signature signature = shmemi_signature_of(call, 0, 0);
    shmemi_device_init(call);
    if (settle(&signature, examine(buffer, nbytes, flags)) != SHMEMI_OK)
        return SHMEMI_FAILED;
    if (!all_have(&signature, nbytes))
        return shmemi_fail("the size is %zu here, and differs on another PE; pass the same on all",
                           nbytes);
    uint64_t offset = shmemi_find_device_hole(nbytes);
    if (settle(&signature, check_room(offset, nbytes)) != SHMEMI_OK)
        return SHMEMI_FAILED;
    if (settle(&signature, shmemi_device_heap_adopt(call, offset, buffer, nbytes)) != SHMEMI_OK) {
        shmemi_device_backing.drop(offset, offset + nbytes);
        return settle(&signature, SHMEMI_FAILED);
    }
    shmemi_fill_device_hole(call, offset, nbytes);
    symmetric_buffer *entry = shmemi_new(1, sizeof *entry);
    *entry = (symmetric_buffer){buffers, offset, nbytes};
    buffers = entry;
    *symmetric = shmemi_state.segments[SHMEMI_DEVICE_HEAP].base + offset;
    shmemi_agree(&signature, true);
    return SHMEMI_OK;
}

static symmetric_buffer **place_of(const void *symmetric)
{
    symmetric_buffer **place = &buffers;
    while (*place && (*place)->offset != shmemi_offset_in(SHMEMI_DEVICE_HEAP, symmetric))
        place = &(*place)->next;
    return place;
}

static void forget(symmetric_buffer **place)
{
    symmetric_buffer *entry = *place;
    *place = entry->next;
    free(entry);
}

static shmemi_status check_registered(const symmetric_buffer *entry, void *symmetric, size_t nbytes)
{
    if (!entry)
        return shmemi_fail("no symmetric buffer starts at %p; pass what registering it returned",
                           symmetric);
    if (entry->nbytes != nbytes)
        return shmemi_fail("the size is %zu, but %lu bytes were registered at %p", nbytes,
                           entry->nbytes, symmetric);
    return SHMEMI_OK;
}

static shmemi_status remove_at(const char *call, void *symmetric, size_t nbytes)
{
    shmemi_call_signature signature = shmemi_signature_of(call, 0, 0);
    symmetric_buffer **place = place_of(symmetric);
    uint64_t offset = shmemi_offset_in(SHMEMI_DEVICE_HEAP, symmetric);
    if (settle(&signature, check_registered(*place, symmetric, nbytes)) != SHMEMI_OK)
        return SHMEMI_FAILED;
    if (!all_have(&signature, offset))
        return shmemi_fail("another PE names another buffer than %p", symmetric);

    /* Unlike a freed block, these addresses would crash whatever still uses them. */
    shmemi_require(call, shmemi_gpu_synchronize());
    shmemi_barrier(&signature);
    shmemi_forget_locks(symmetric, nbytes);
    for (int i = 0; i < shmemi_state.channel_count; i++)
        shmemi_channel_forget_keys(shmemi_state.channels[i], SHMEMI_DEVICE_HEAP, offset,
                                   offset + nbytes);
    shmemi_agree(&signature, true);

    shmemi_open_device_hole(call, offset, nbytes);
    shmemi_device_backing.drop(offset, offset + nbytes);
    forget(place);
    /* The owner can only get the memory back once every peer has unmapped it. */
    shmemi_agree(&signature, true);
    return SHMEMI_OK;
}

void *shmemx_buffer_register_symmetric(void *buffer, size_t nbytes, int flags)
{
    SHMEMI_PROFILE(__func__, false);
    char *symmetric = NULL;
    shmemi_check_initialized(__func__);
    shmemi_result_of(__func__, add(__func__, buffer, nbytes, flags, &symmetric));
    return symmetric;
}

int shmemx_buffer_unregister_symmetric(void *symmetric, size_t nbytes)
{
    SHMEMI_PROFILE(__func__, false);
    shmemi_check_initialized(__func__);
    if (shmemi_exit_is_in_handler())
        return 0;
    return shmemi_result_of(__func__, remove_at(__func__, symmetric, nbytes));
}

void shmemi_forget_symmetric_buffers(void)
{
    while (buffers)
        forget(&buffers);
}
