#include "transport/ucx/keys.h"

#include <search.h>
#include <stdlib.h>

/* Ranges that overlap are equal. */
static int compare(const void *left, const void *right)
{
    const ep_key *a = left, *b = right;
    if (a->segment != b->segment)
        return a->segment < b->segment ? -1 : 1;
    if (a->range.offset + a->range.nbytes <= b->range.offset)
        return -1;
    return b->range.offset + b->range.nbytes <= a->range.offset;
}

static ep_key *find_any(const ep_keys *keys, shmemi_segment_id segment, uint64_t from, uint64_t to)
{
    ep_key **found = tfind(&(ep_key){segment, {from, to - from, 0}, NULL}, keys, compare);
    return found ? *found : NULL;
}

bool shmemi_keys_add(ep_keys *keys, ep_key key)
{
    if (tfind(&key, keys, compare))
        return false;
    if (!tsearch(memcpy(shmemi_new(1, sizeof key), &key, sizeof key), keys, compare))
        shmemi_die("tsearch", "out of host memory for memory keys");
    return true;
}

const ep_key *shmemi_keys_find(const ep_keys *keys, shmemi_segment_id segment, uint64_t offset)
{
    return find_any(keys, segment, offset, offset + 1);
}

void shmemi_keys_forget(ep_keys *keys, shmemi_segment_id segment, uint64_t from, uint64_t to)
{
    for (ep_key *key; (key = find_any(keys, segment, from, to));) {
        tdelete(key, keys, compare);
        if (key->rkey)
            ucp_rkey_destroy(key->rkey);
        free(key);
    }
}
