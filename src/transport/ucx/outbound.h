/* An endpoint's outgoing transfers. */
#ifndef SHMEMI_UCX_OUTBOUND_H
#define SHMEMI_UCX_OUTBOUND_H

#include "transport/ucx/ep.h"

bool shmemi_rendezvous_suits(const shmemi_transfer *transfer);

/* Puts the whole transfer into the batch if it can go there at once. */
bool shmemi_outbound_batch(shmemi_ep *ep, ep_op *op);
void shmemi_outbound_advance(shmemi_ep *ep);
uint64_t shmemi_outbound_first_unacked(const shmemi_ep *ep);

#endif
