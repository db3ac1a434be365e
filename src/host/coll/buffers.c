#include "host/coll/buffers.h"

#include "host/rma/copy.h"
#include "host/rma/transfer.h"

shmemi_buffer shmemi_checked_buffer(const char *call, const void *start, size_t nbytes)
{
    if (!start)
        shmemi_misuse_null_buffer(call, nbytes);
    return (shmemi_buffer){(char *)start, shmemi_local_kind(call, start, nbytes) >= SHMEMI_ON_GPU};
}

uint64_t shmemi_offered_location(const void *address)
{
    if (shmemi_holds(SHMEMI_HOST_CONTROL, address, 1))
        return (uint64_t)SHMEMI_HOST_CONTROL << SHMEMI_LOCATION_BITS |
               shmemi_offset_in(SHMEMI_HOST_CONTROL, address);
    return shmemi_segment_of(address, 1) == SHMEMI_SEGMENTS ? SHMEMI_NO_OFFER
                                                            : shmemi_location_of(address);
}

static void transfer(const char *call, shmemi_verb verb, shmemi_buffer local, uint64_t location,
                     size_t nbytes, int pe, bool blocking)
{
    shmemi_transfer described = {verb,
                                 pe,
                                 location >> SHMEMI_LOCATION_BITS,
                                 .local_on_gpu = local.on_gpu,
                                 .offset = location % ((uint64_t)1 << SHMEMI_LOCATION_BITS),
                                 .local = local.start,
                                 .nbytes = nbytes};
    if (nbytes)
        shmemi_run_transfer(call, SHMEMI_DEFAULT_CTX, &described, blocking);
}

void shmemi_get_from(const char *call, shmemi_buffer dest, uint64_t location, size_t nbytes, int pe,
                     bool blocking)
{
    shmemi_count_traffic(SHMEMI_GETS, pe, 1, nbytes);
    transfer(call, SHMEMI_GET, dest, location, nbytes, pe, blocking);
}

/* Whichever side is in the device heap is the symmetric one, which has the faster ways. */
static void copy(const char *call, shmemi_buffer dest, shmemi_buffer source, size_t nbytes)
{
    int me = shmemi_state.job.my_pe;
    if (dest.on_gpu && shmemi_holds(SHMEMI_DEVICE_HEAP, dest.start, 1))
        transfer(call, SHMEMI_PUT, source, shmemi_location_of(dest.start), nbytes, me, true);
    else if (source.on_gpu && shmemi_holds(SHMEMI_DEVICE_HEAP, source.start, 1))
        transfer(call, SHMEMI_GET, dest, shmemi_location_of(source.start), nbytes, me, true);
    else if (nbytes)
        shmemi_copy_local(call, shmemi_plain_copy(dest.start, source.start, nbytes),
                          dest.on_gpu     ? dest.start
                          : source.on_gpu ? source.start
                                          : NULL);
}

static shmemi_buffer in_area(const char *area)
{
    return (shmemi_buffer){(char *)area, shmemi_holds(SHMEMI_DEVICE_HEAP, area, 1)};
}

void shmemi_copy_in(const char *call, char *area, shmemi_buffer source, size_t nbytes)
{
    copy(call, in_area(area), source, nbytes);
}

void shmemi_copy_out(const char *call, shmemi_buffer dest, const char *area, size_t nbytes)
{
    copy(call, dest, in_area(area), nbytes);
}
