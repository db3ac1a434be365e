/* The chunks behind the heaps, and giving those that hold no block back to the system.
 *
 * Which chunks are idle follows from the allocator, so all PEs agree on it. When to drop one is
 * each PE's own decision. A block in an idle chunk is handed out only once all have it again.
 */
#ifndef SHMEMI_HEAP_RECLAIM_H
#define SHMEMI_HEAP_RECLAIM_H

#include "host/heap/allocator.h"
#include "host/job/control.h"

/* Collective: all PEs back that range, or none does. It is never given back if it is `kept`. */
bool shmemi_back_range(const shmemi_call_signature *signature, shmemi_segment_id heap,
                       uint64_t from, uint64_t to, bool kept);

/* These two are collective, if the range meets an idle chunk or leaves one idle. The first follows
 * taking the range from the allocator, and is false on all PEs if one lacks the memory. */
bool shmemi_use_range(const shmemi_call_signature *signature, shmemi_segment_id heap, uint64_t from,
                      uint64_t to);
void shmemi_reclaim_range(const shmemi_call_signature *signature, shmemi_segment_id heap,
                          const shmemi_allocator *allocator, uint64_t from, uint64_t to);

/* Before the transport closes. Nothing is dropped afterwards. */
void shmemi_reclaim_stop(void);

#endif
