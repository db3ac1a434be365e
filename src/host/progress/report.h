/* The words for a wait that lasts too long, and for what a kernel has found wrong. */
#ifndef SHMEMI_PROGRESS_REPORT_H
#define SHMEMI_PROGRESS_REPORT_H

#include "host/job/state.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const char *call;
    shmemi_awaited what;
    int pe; /* or -1 */
    /* The event does not come over the network, so polling it can be put off. */
    bool by_store;
    struct shmemi_channel *channel; /* to drive, besides the server */
    const shmemi_team *team;        /* of a collective */
    const long *lock;               /* that an awaited value stands for */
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

shmemi_wait_status shmemi_status_of_wait(const shmemi_wait *wait);
/* These two need no running job. The first has the block and thread of a kernel. */
shmemi_description shmemi_name_call(const shmemi_wait_status *wait);
shmemi_description shmemi_describe_wait(const shmemi_wait_status *wait);
_Noreturn void shmemi_report_fault(const shmemi_fault *fault);

#endif
