/* A symmetric address is a segment and an offset. */
#ifndef SHMEMI_SEGMENT_H
#define SHMEMI_SEGMENT_H

#include "words.h"

typedef enum {
    SHMEMI_HOST_HEAP,
    SHMEMI_DEVICE_HEAP,
    SHMEMI_STATICS,
    SHMEMI_USER_SEGMENTS,
    /* The library's own words, for host collectives and for GPU collectives over the network. */
    SHMEMI_HOST_CONTROL = SHMEMI_USER_SEGMENTS,
    SHMEMI_DOORBELLS,
    SHMEMI_SEGMENTS
} shmemi_segment_id;

SHMEMI_INLINE bool shmemi_fits(uint64_t offset, uint64_t nbytes, uint64_t size)
{
    return offset < size && nbytes <= size - offset;
}

#endif
