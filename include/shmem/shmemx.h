/* Causeway's extensions. Each header that this includes states the contracts of its calls. */
#ifndef SHMEMX_H
#define SHMEMX_H

#include "shmem.h"

#include "extensions/bulk.h"
#include "extensions/embedding.h"
#include "extensions/epilogues.h"
#include "extensions/exchanges.h"
#include "extensions/failure.h"
#include "extensions/launch.h"
#include "extensions/messages.h"
#include "extensions/packets.h"
#include "extensions/plans.h"
#include "extensions/reductions.h"
#include "extensions/registration.h"
#include "extensions/scopes.h"
#include "extensions/streams.h"
#include "extensions/typed.h"

/* Hints for shmem_malloc_with_hints that choose the heap, in any program. */
#define SHMEMX_MALLOC_DEVICE (1L << 16)
#define SHMEMX_MALLOC_HOST (1L << 17)

/* The PEs of this node. It can be queried before a GPU is chosen. */
#define SHMEMX_TEAM_NODE SHMEMI_TEAM_NODE

/* In the config_mask of shmemx_team_create: the team leaves the larger work areas to others. */
#define SHMEMX_TEAM_SMALL_AREA (1L << 16)

/* Makes a team of the world's PEs in that list, whose order gives the ranks. Only they call it,
 * each with the same list, and PEs that share several such teams create them in the same order. The
 * rest is as for shmem_team_split_strided. */
SHMEMI_DECLARE(int shmemx_team_create(const int *pes, int count, const shmem_team_config_t *config,
                                      long config_mask, shmem_team_t *new_team))

/* Collective. Binds this PE to the current CUDA device or, if there is none, to a nearby GPU, which
 * becomes current. The first device allocation does the same. Streams and kernels can call the
 * library only after that. */
SHMEMI_DECLARE(void shmemx_device_init(void))

#ifdef SHMEMI_DEVICE_API
/* void shmemx_flush(void);
 *
 * Any one thread of a kernel. Returns when the sources of earlier _nbi puts may be reused; see
 * ordering.h for "earlier". It completes and orders nothing.
 */
SHMEMI_FLUSH_ROWS(SHMEMI_THREAD)

/* Any thread may call this, and it orders nothing. A kernel that fills the GPU and spins in a loop
 * of its own must, or atomics from hosts and the network may not reach the device heap until it
 * ends. */
static __device__ __forceinline__ void shmemx_progress(void)
{
    shmemi::require_binding("shmemx_progress");
    shmemi::serve_amo_queue();
}
#endif

#endif
