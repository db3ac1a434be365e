/* The library's own symmetric words in host memory. */
#ifndef SHMEMI_CONTROL_H
#define SHMEMI_CONTROL_H

#include "host/state.h"
#include "host/view.h"

/* What a PE says it is doing in a collective. All must say the same. */
typedef struct {
    char call[32];
    uint64_t size;
    uint64_t detail; /* the block, the alignment or the hints */
} shmemi_purpose;

/* One cache line. `epoch` is written last. */
typedef struct SHMEMI_ALIGNED(64) {
    shmemi_purpose purpose;
    uint64_t least; /* of the values that the sender has heard of */
    uint64_t epoch;
} shmemi_arrival;

typedef struct {
    uint64_t exit_request;
    uint64_t reporting; /* on the first mapped PE: someone is printing a fatal error */
    uint64_t gpu_identity;
    /* By team, round and the epoch's parity, as a peer can be one barrier ahead. */
    shmemi_arrival arrivals[SHMEMI_TEAM_SLOTS][SHMEMI_MAX_ROUNDS][2];
    SHMEMI_ALIGNED(4096) char areas[SHMEMI_AREAS_BYTES];
} shmemi_control;

static inline shmemi_control *shmemi_own_control(void)
{
    return (shmemi_control *)shmemi_state.segments[SHMEMI_HOST_CONTROL].base;
}

/* Queues a small put to that PE's copy of a control word, in order with others to it. No quiet
 * waits for it, and the source is done with on return. */
void shmemi_control_send(const char *call, const void *word, const void *source, size_t nbytes,
                         int pe);

#endif
