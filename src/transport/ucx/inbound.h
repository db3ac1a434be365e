/* An endpoint's incoming messages. */
#ifndef SHMEMI_UCX_INBOUND_H
#define SHMEMI_UCX_INBOUND_H

#include "transport/ucx/ep.h"

/* Returns false if the message is dropped. */
bool shmemi_inbound_receive(shmemi_channel *channel, const char *bytes, size_t nbytes,
                            ep_rendezvous rendezvous, ucp_ep_h reply_ep);
void shmemi_inbound_advance(shmemi_ep *ep);
void shmemi_inbound_receive_note(const char *bytes, size_t nbytes);

#endif
