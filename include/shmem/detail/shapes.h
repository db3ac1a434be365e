/* The shapes of strided copies and of packets. */
#ifndef SHMEMI_SHAPES_H
#define SHMEMI_SHAPES_H

#include "packet.h"
#include "words.h"

/* Strided bytes in symmetric memory. They are contiguous if `width` is 0. */
typedef struct {
    uint64_t width, pitch;
} shmemi_rows;

/* A copy between buffers that this process reaches. */
typedef struct {
    char *dest;
    const char *source;
    size_t width, rows, dest_pitch, source_pitch;
} shmemi_copy;

SHMEMI_INLINE bool shmemi_overlap(const void *one, size_t its_bytes, const void *other,
                                  size_t other_bytes)
{
    return (uintptr_t)one < (uintptr_t)other + other_bytes &&
           (uintptr_t)other < (uintptr_t)one + its_bytes;
}

SHMEMI_INLINE size_t shmemi_packet_count(size_t nbytes)
{
    return nbytes / SHMEMI_PACKET_DATA + (nbytes % SHMEMI_PACKET_DATA != 0);
}

SHMEMI_INLINE shmemi_packet shmemi_packet_of(uint64_t data, uint32_t flag)
{
    shmemi_packet packet = {
        {(uint64_t)flag << 32 | (uint32_t)data, (uint64_t)flag << 32 | data >> 32}};
    return packet;
}

#endif
