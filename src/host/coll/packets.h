/* A host collective in one trip: every PE sends every other what it has for it. */
#ifndef SHMEMI_COLL_PACKETS_H
#define SHMEMI_COLL_PACKETS_H

#include "host/coll/buffers.h"
#include "host/coll/pe_set.h"

/* For blocks of `nbytes`. Returns where the first rank's block for this PE has arrived. The others'
 * follow it, the team's `packet_bytes` apart, and stay until the next call. */
const char *shmemi_trade_packets(const shmemi_pe_set *set, shmemi_collective_kind kind, int root,
                                 shmemi_buffer source, size_t nbytes);

#endif
