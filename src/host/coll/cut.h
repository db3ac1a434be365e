/* Cutting a mapped team's collective on a stream into lanes and rounds. These are pure functions,
 * and all but the last give the same on every PE. */
#ifndef SHMEMI_COLL_CUT_H
#define SHMEMI_COLL_CUT_H

#include <shmem/detail/flat.h>

/* The call has its descriptor, kind and sizes, and says whether it is sliced. */
void shmemi_cut_for_packets(shmemi_flat_call *call, const shmemi_lane_tuning *tuning,
                            size_t item_size);
void shmemi_cut_for_lanes(shmemi_flat_call *call, const shmemi_lane_tuning *tuning,
                          size_t item_size);

/* Whether an epilogue can run in the kernel of either. */
bool shmemi_packets_take_rows(const shmemi_flat_call *call, const shmemi_lane_tuning *tuning);
bool shmemi_lanes_take_rows(const shmemi_flat_call *call);

/* For lanes. The call's reaches say which buffers are pageable. An offset is a buffer's in the
 * device heap, or SHMEMI_NOT_SHARED. */
void shmemi_make_offer(shmemi_flat_call *call, shmemi_offer offsets);

#endif
