/* Transfers by UCP put and get. */
#ifndef SHMEMI_UCX_DIRECT_H
#define SHMEMI_UCX_DIRECT_H

#include "transport/ucx/ep.h"

bool shmemi_direct_suits(const shmemi_ep *ep, const shmemi_transfer *transfer);

/* Starts as much as it has keys for; false if a key is missing. */
bool shmemi_direct_start(shmemi_ep *ep, ep_op *op);
void shmemi_direct_add_key(shmemi_ep *ep, shmemi_segment_id segment, const char *payload);
void shmemi_direct_start_flush(shmemi_ep *ep);
void shmemi_direct_advance(shmemi_ep *ep);
uint64_t shmemi_direct_first_unflushed(const shmemi_ep *ep);
void shmemi_direct_forget_key(shmemi_ep *ep, shmemi_segment_id segment, uint64_t offset);

#endif
