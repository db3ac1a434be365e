/* The keys that an endpoint has for its target's memory. */
#ifndef SHMEMI_UCX_KEYS_H
#define SHMEMI_UCX_KEYS_H

#include "transport/ucx/wire.h"

#include <ucp/api/ucp.h>

typedef struct {
    shmemi_segment_id segment;
    wire_key range;
    ucp_rkey_h rkey; /* NULL if the target could not register the range */
} ep_key;

/* A tree, as a large heap has thousands. NULL is an empty one. */
typedef void *ep_keys;

/* False if it overlaps another. */
bool shmemi_keys_add(ep_keys *keys, ep_key key);
const ep_key *shmemi_keys_find(const ep_keys *keys, shmemi_segment_id segment, uint64_t offset);
void shmemi_keys_forget(ep_keys *keys, shmemi_segment_id segment, uint64_t from, uint64_t to);

#endif
