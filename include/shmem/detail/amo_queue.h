/* The queue through which the host has the GPU change words of the device heap. */
#ifndef SHMEMI_AMO_QUEUE_H
#define SHMEMI_AMO_QUEUE_H

#include "atomic.h"

#define SHMEMI_AMO_QUEUE_ENTRIES 4096

/* An atomic, or a plain store of 1, 2, 4 or 8 bytes. */
typedef struct SHMEMI_ALIGNED(16) {
    void *word;
    uint64_t operand, compare;
    uint8_t op, width;
    bool stores, fetches;
    bool fenced; /* whoever sees it must also see the entries before it */
} shmemi_amo_entry;

/* In GPU memory. The host copies in entries, and then `posted`. */
typedef struct {
    uint64_t posted, applied;
    /* A thread takes `claimed` by one atomic on both, which fails while the host sets `barred`. */
    uint32_t claimed, barred;
    SHMEMI_ALIGNED(128) shmemi_amo_entry entries[SHMEMI_AMO_QUEUE_ENTRIES];
} shmemi_amo_queue;

typedef struct {
    uint64_t applied;
    uint64_t values[SHMEMI_AMO_QUEUE_ENTRIES];
} shmemi_amo_replies;

#endif
