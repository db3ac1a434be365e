/* Carrying out the records that have come in. */
#ifndef SHMEMI_UCX_APPLY_H
#define SHMEMI_UCX_APPLY_H

#include "transport/ucx/ep.h"

_Noreturn void shmemi_refuse(int pe, const char *what);

/* False, having done nothing, if the record must wait for the GPU. `rest` bytes of its message
 * follow it. */
bool shmemi_apply_record(shmemi_ep *ep, const wire_record *record, const char *payload,
                         size_t rest);

/* Where a rendezvous' payload goes, or NULL if it must wait for the GPU. */
char *shmemi_apply_rendezvous(shmemi_ep *ep, const wire_record *record, size_t nbytes);
void shmemi_finish_rendezvous(shmemi_ep *ep, const wire_record *record, const char *bytes,
                              size_t nbytes);

#endif
