/* An endpoint's outgoing messages. */
#ifndef SHMEMI_UCX_MESSAGE_H
#define SHMEMI_UCX_MESSAGE_H

#include "transport/ucx/ep.h"

/* Room for a record with up to *nbytes of payload but at least `least`, or NULL if the window is
 * full. The caller writes the payload there. */
char *shmemi_message_append(shmemi_ep *ep, wire_record record, size_t least, size_t *nbytes);

/* Sends the batch or, without one, a bare header. */
void shmemi_message_send(shmemi_ep *ep, bool want_ack);
/* Whether it must wait for an acknowledgement, because the channel has too much unsent. */
bool shmemi_message_is_throttled(const shmemi_ep *ep);

#endif
