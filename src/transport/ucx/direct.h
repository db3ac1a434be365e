#ifndef SHMEMI_UCX_DIRECT_H
#define SHMEMI_UCX_DIRECT_H

#include "transport/ucx/ep.h"

bool shmemi_direct_suits(const shmemi_ep *ep, const shmemi_transfer *transfer);
/* Starts all of it, or returns false. Then a key is on its way, or the transfer is no longer direct
 * because one side cannot be registered. */
bool shmemi_direct_start(shmemi_ep *ep, ep_op *op);
void shmemi_direct_start_flush(shmemi_ep *ep);
void shmemi_direct_advance(shmemi_ep *ep);
uint64_t shmemi_direct_first_unflushed(const shmemi_ep *ep);
/* The one that was asked for. `packed` is NULL if there is none. False if it overlaps another. */
bool shmemi_direct_add_key(shmemi_ep *ep, wire_key range, const char *packed);

#endif
