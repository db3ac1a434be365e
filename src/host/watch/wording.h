/* The words for a set of PEs, and for what a PE does. They need no running job. */
#ifndef SHMEMI_WATCH_WORDING_H
#define SHMEMI_WATCH_WORDING_H

#include "host/progress/report.h"

#include <hwloc.h>

/* Such as "PE 2" or "PEs 0-1,3". A long list is cut short. */
shmemi_description shmemi_name_pes(hwloc_const_bitmap_t pes);

/* How a status is read. A PE waits, or is idle, if it has been so for `least_ns`. */
typedef struct {
    uint64_t least_ns;
    const shmemi_wait_status *waiter; /* the wait for which it matters, or NULL */
} shmemi_reading;

bool shmemi_has_finished(const shmemi_pe_status *pe);
/* The one that concerns the waiter most, or NULL. */
const shmemi_wait_status *shmemi_wait_of(const shmemi_pe_status *pe, shmemi_reading how);
/* Such as "stopped" or "waiting". */
const char *shmemi_state_name(const shmemi_pe_status *pe, shmemi_reading how);
/* Such as "is stopped", or with `is_plural` "are stopped". */
shmemi_description shmemi_describe_state(const shmemi_pe_status *pe, shmemi_reading how,
                                         bool is_plural);

#endif
