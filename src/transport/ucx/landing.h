/* Records whose target is the device heap. */
#ifndef SHMEMI_UCX_LANDING_H
#define SHMEMI_UCX_LANDING_H

#include "transport/ucx/ep.h"

/* Those that start something return false, having done nothing, if they must wait. */
bool shmemi_gpu_has_done(gpu_tickets tickets);

/* Comes first for every record, and may be repeated. */
void shmemi_landing_note(shmemi_ep *ep, const wire_record *record);

/* Whether all earlier records have gone far enough that this one cannot pass them. */
bool shmemi_landing_is_next(shmemi_ep *ep, const wire_record *record);
/* The same for a copy, which needs less. */
bool shmemi_landing_may_copy(const shmemi_ep *ep);
bool shmemi_land_bytes(shmemi_ep *ep, const wire_record *record, char *dest, shmemi_rows rows,
                       const char *bytes, size_t nbytes, size_t rest);
bool shmemi_land_packets(shmemi_ep *ep, shmemi_packet *dest, const char *bytes, size_t nbytes,
                         uint32_t flag);

/* `result` may be NULL. */
bool shmemi_land_atomic(shmemi_ep *ep, const wire_record *record, void *word,
                        shmemi_atomic_request request, uint64_t *result);

#endif
