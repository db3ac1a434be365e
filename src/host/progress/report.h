/* The words for a wait that lasts too long, and for what a kernel has found wrong. */
#ifndef SHMEMI_PROGRESS_REPORT_H
#define SHMEMI_PROGRESS_REPORT_H

#include "host/job/state.h"

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    SHMEMI_AWAITING_ARRIVAL,
    SHMEMI_AWAITING_NETWORK,
    SHMEMI_AWAITING_KERNELS,
    SHMEMI_AWAITING_COPY,
    SHMEMI_AWAITING_VALUE,
    SHMEMI_AWAITING_PACKET,
    SHMEMI_AWAITING_GRID,
    SHMEMI_AWAITING_LOCK
} shmemi_awaited;

typedef struct {
    const char *call;
    shmemi_awaited what;
    int pe; /* or -1 */
    /* The event does not come over the network, so polling it can be put off. */
    bool by_store;
    struct shmemi_channel *channel; /* to drive, besides the server */
    /* Of an awaited value: where it is, and how it should compare to what. */
    const void *address;
    uint64_t seen, wanted;
    int cmp;
    bool is_signed;
    unsigned turns, polls;
    bool yields;
    uint64_t idle_since, review_at;
    uint64_t since, waited_ns; /* by shmemi_awake_ns(), and only from some milliseconds on */
    uint64_t deserted_since;
} shmemi_wait;

typedef struct {
    char text[256];
} shmemi_description;

shmemi_description shmemi_describe_wait(const shmemi_wait *wait);
_Noreturn void shmemi_wait_expired(const shmemi_wait *wait);
_Noreturn void shmemi_report_fault(const shmemi_fault *fault);

#endif
