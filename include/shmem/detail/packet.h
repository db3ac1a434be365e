/* The layout of a packet. */
#ifndef SHMEMI_PACKET_H
#define SHMEMI_PACKET_H

#include "standard.h"

/* Eight bytes of data. Only a store of 8 bytes is atomic on every link, so each word has half of
 * them, below its own copy of the flag. */
typedef struct __attribute__((__aligned__(16))) {
    uint64_t words[2];
} shmemi_packet;

#define SHMEMI_PACKET_DATA 8

#endif
