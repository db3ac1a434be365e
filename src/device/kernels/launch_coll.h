/* Launching the kernels of collectives. */
#ifndef SHMEMI_KERNELS_LAUNCH_COLL_H
#define SHMEMI_KERNELS_LAUNCH_COLL_H

#include "device/cuda/driver.h"
#include "device/device.h"

extern const shmemi_stream_collectives shmemi_collectives_on_streams;
shmemi_status shmemi_launch_claimed_reduction(shmemi_flat_args args, shmemi_claim claim,
                                              CUstream stream);

/* Each grid that reduces once, to no effect. A first launch can hold up the copy engine until the
 * GPU has room, which would keep the host from taking the job back. */
shmemi_status shmemi_launch_refused_reductions(shmemi_claim refused, CUstream stream);

#endif
