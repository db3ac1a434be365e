#include "transport/keys.h"

#include "transport/ucx/ep.h"

#include <stdlib.h>

static void forget_on(shmemi_ep *ep, shmemi_segment_id segment, uint64_t offset)
{
    for (ep_key **place = &SLIST_FIRST(&ep->direct.keys), *key; (key = *place);) {
        if (key->segment != segment || key->range.offset != offset) {
            place = &SLIST_NEXT(key, next);
            continue;
        }
        *place = SLIST_NEXT(key, next);
        ucp_rkey_destroy(key->rkey);
        free(key);
    }
}

void shmemi_channel_forget_key(shmemi_channel *channel, shmemi_segment_id segment, uint64_t offset)
{
    pthread_mutex_lock(&channel->lock);
    for (int pe = 0; pe < shmemi_transport.config.n_pes; pe++) {
        shmemi_ep *ep = shmemi_ep_if_open(channel, pe);
        if (ep)
            forget_on(ep, segment, offset);
    }
    pthread_mutex_unlock(&channel->lock);
}
