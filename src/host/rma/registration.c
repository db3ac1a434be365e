#include "host/rma/registration.h"

#include "host/job/check.h"
#include "host/job/profile.h"
#include "host/rma/copy.h"

#include <pthread.h>
#include <shmem/shmemx.h>

typedef struct {
    char *start;
    size_t nbytes;                       /* 0 in a free place */
    shmemi_registered_buffer registered; /* as kernels see it */
    bool examined, pinned, given_to_transport;
} buffer;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static buffer buffers[SHMEMI_MAX_BUFFERS];
static uint64_t places_shown;

/* Finds out what the progress thread can do with it, and prepares that. */
static shmemi_status examine(const shmemi_gpu *gpu, buffer *entry)
{
    shmemi_memory_kind kind = shmemi_memory_kind_of(entry->start);
    if (kind == SHMEMI_ON_OTHER_GPU ||
        kind != shmemi_memory_kind_of(entry->start + entry->nbytes - 1))
        return shmemi_fail(
            "the %zu bytes at %p are not all in host memory, or all on this PE's GPU",
            entry->nbytes, entry->start);
    shmemi_registered_buffer registered = {
        (uintptr_t)entry->start, kind == SHMEMI_ON_GPU ? SHMEMI_RING_ON_GPU : SHMEMI_RING_ON_HOST,
        0, entry->nbytes};
    shmemi_allocation_kind allocation =
        kind == SHMEMI_ON_GPU ? gpu->allocation_of(entry->start) : SHMEMI_BY_MAPPING;
    entry->pinned = kind == SHMEMI_PAGEABLE;
    entry->given_to_transport = allocation == SHMEMI_BY_MALLOC && shmemi_state.gpu_direct;
    if (entry->pinned && gpu->pin(entry->start, entry->nbytes) != SHMEMI_OK)
        return SHMEMI_FAILED;
    if (entry->given_to_transport && shmemi_transport_register_gpu(entry->start, entry->nbytes)) {
        shmemi_transport_unregister(SHMEMI_DEVICE_HEAP, entry->start);
        return SHMEMI_FAILED;
    }
    if (entry->given_to_transport)
        registered.least = SHMEMI_LEAST_DIRECT_BYTES;
    if (entry->given_to_transport || allocation == SHMEMI_BY_MAPPING)
        entry->registered = registered;
    entry->examined = true;
    return SHMEMI_OK;
}

static shmemi_registered_buffer *on_gpu(const buffer *entry)
{
    return &shmemi_state.gpu_control->registered[entry - buffers];
}

static shmemi_status show_to_gpu(const char *call, const shmemi_gpu *gpu, buffer *entry)
{
    if (examine(gpu, entry) != SHMEMI_OK)
        return SHMEMI_FAILED;
    shmemi_write_to_gpu(call, on_gpu(entry), &entry->registered,
                        offsetof(shmemi_registered_buffer, nbytes));
    shmemi_write_to_gpu(call, &on_gpu(entry)->nbytes, &entry->registered.nbytes, sizeof(uint64_t));
    places_shown = shmemi_max(places_shown, entry - buffers + 1);
    shmemi_write_to_gpu(call, &shmemi_state.gpu_control->registered_count, &places_shown,
                        sizeof places_shown);
    return SHMEMI_OK;
}

static shmemi_status add(const char *call, char *start, size_t nbytes)
{
    if (!start || nbytes == 0 || (uintptr_t)start + nbytes < nbytes)
        return shmemi_fail("%zu bytes at %p are no buffer", nbytes, start);
    buffer *vacant = NULL;
    for (buffer *entry = buffers; entry < buffers + SHMEMI_MAX_BUFFERS; entry++) {
        if (entry->nbytes == 0)
            vacant = vacant ? vacant : entry;
        else if (start < entry->start + entry->nbytes && entry->start < start + nbytes)
            return shmemi_fail("the buffer at %p overlaps the registered one at %p", start,
                               entry->start);
    }
    if (!vacant)
        return shmemi_fail("%d buffers are registered already; unregister one", SHMEMI_MAX_BUFFERS);
    *vacant = (buffer){.start = start, .nbytes = nbytes};
    const shmemi_gpu *gpu = shmemi_state.gpu;
    if (!gpu || show_to_gpu(call, gpu, vacant) == SHMEMI_OK)
        return SHMEMI_OK;
    *vacant = (buffer){0};
    return SHMEMI_FAILED;
}

static void forget(buffer *entry)
{
    if (entry->pinned)
        shmemi_state.gpu->unpin(entry->start);
    *entry = (buffer){0};
}

static shmemi_status remove_at(const char *call, const char *start)
{
    buffer *entry = buffers;
    while (entry < buffers + SHMEMI_MAX_BUFFERS && (entry->start != start || entry->nbytes == 0))
        entry++;
    if (entry == buffers + SHMEMI_MAX_BUFFERS)
        return shmemi_fail("no registered buffer starts at %p", start);
    if (entry->registered.nbytes)
        shmemi_write_to_gpu(call, &on_gpu(entry)->nbytes, &(uint64_t){0}, sizeof(uint64_t));
    if (entry->given_to_transport)
        shmemi_transport_unregister(SHMEMI_DEVICE_HEAP, entry->start);
    forget(entry);
    return SHMEMI_OK;
}

int shmemx_buffer_register(void *start, size_t nbytes)
{
    SHMEMI_PROFILE(__func__, false);
    shmemi_check_initialized(__func__);
    pthread_mutex_lock(&lock);
    shmemi_status status = add(__func__, start, nbytes);
    pthread_mutex_unlock(&lock);
    return shmemi_result_of(__func__, status);
}

int shmemx_buffer_unregister(void *start)
{
    SHMEMI_PROFILE(__func__, false);
    shmemi_check_initialized(__func__);
    pthread_mutex_lock(&lock);
    shmemi_status status = remove_at(__func__, start);
    pthread_mutex_unlock(&lock);
    return shmemi_result_of(__func__, status);
}

void shmemi_buffers_remove_all(const char *call)
{
    shmemi_check_initialized(call);
    pthread_mutex_lock(&lock);
    for (const buffer *entry = buffers; entry < buffers + SHMEMI_MAX_BUFFERS; entry++)
        if (entry->nbytes)
            shmemi_require(call, remove_at(call, entry->start));
    pthread_mutex_unlock(&lock);
}

bool shmemi_is_registered(const void *local, size_t nbytes)
{
    bool found = false;
    pthread_mutex_lock(&lock);
    for (const buffer *entry = buffers; entry < buffers + places_shown; entry++)
        found |= shmemi_fits((uintptr_t)local - entry->registered.start, nbytes,
                             entry->registered.nbytes) &&
                 nbytes >= entry->registered.least;
    pthread_mutex_unlock(&lock);
    return found;
}

void shmemi_buffers_register_all(const char *call)
{
    pthread_mutex_lock(&lock);
    for (buffer *entry = buffers; entry < buffers + SHMEMI_MAX_BUFFERS; entry++)
        if (entry->nbytes && !entry->examined &&
            show_to_gpu(call, shmemi_state.gpu, entry) != SHMEMI_OK)
            shmemi_die(call, "cannot use the registered buffer at %p: %s", entry->start,
                       shmemi_failure());
    pthread_mutex_unlock(&lock);
}

void shmemi_buffers_close(void)
{
    for (buffer *entry = buffers; entry < buffers + SHMEMI_MAX_BUFFERS; entry++)
        forget(entry);
    places_shown = 0;
}
