/* The state that kernels run on, as both C and CUDA see it. */
#ifndef SHMEMI_STATE_H
#define SHMEMI_STATE_H

#include "../constants.h"
#include "amo_queue.h"
#include "fault.h"
#include "flat.h"
#include "ring.h"
#include "segment.h"
#include "version.h"

/* Raised whenever a layout or a protocol that inline device code depends on changes. A
 * module is known only by the name of its state, so that has the number too. */
#define SHMEMI_DEVICE_ABI 10
#define SHMEMI_STATE_SYMBOL shmemi_state_abi_10

#define SHMEMI_DEVICE_CONTROL_STRIDE ((ptrdiff_t)2 << 20)
/* Device heaps lie a multiple of this apart, so only an address's upper half is translated. */
#define SHMEMI_STRIDE_UNIT ((int64_t)1 << 32)
#define SHMEMI_UNMAPPED INT32_MIN
#define SHMEMI_TICK_NS (1 << 20)

/* Barrier flags that unmapped peers write, through the progress thread. */
typedef struct {
    uint64_t rounds[SHMEMI_MAX_ROUNDS];
} shmemi_doorbells;

/* Pinned host memory that kernels and the host share. */
typedef struct {
    shmemi_ring ring;
    SHMEMI_ALIGNED(128) shmemi_doorbells doorbells;
    SHMEMI_ALIGNED(128) shmemi_amo_replies replies;
    uint64_t helpers_ended[2]; /* the number of the last, for each of the AMO queue's contexts */
    SHMEMI_ALIGNED(128) shmemi_fault fault;
    /* The thread that has waited longest shows here several times a second. */
    shmemi_fault long_wait;
    uint64_t long_wait_ticks; /* when it last did, above when it began */
    uint64_t is_abandoned;    /* the job has failed, and waits are to give up */
    uint64_t segment_sizes[SHMEMI_USER_SEGMENTS];
    uint64_t trial_word; /* with which binding tries the mappings */
} shmemi_mailbox;

typedef struct {
    uint64_t handle;
    shmemi_team_desc desc;
} shmemi_device_team;

#define SHMEMI_MAX_BUFFERS 64

/* A registered buffer that the host can use in place. `nbytes` is written last, and is 0 for none.
 */
typedef struct {
    uint64_t start;
    uint32_t place; /* a shmemi_ring_place */
    uint32_t least; /* if not 0, only plain transfers of this many bytes can */
    uint64_t nbytes;
} shmemi_registered_buffer;

/* The part of the state that changes, in GPU memory that mapped peers can reach. Epochs are counted
 * here, not on the host, so that graphs replay. */
typedef struct {
    shmemi_ring_producers producers;
    uint64_t faulted;
    uint64_t long_wait_ticks, abandoned; /* as in the mailbox, for all the other threads */
    uint64_t check_ins_since_failure;
    SHMEMI_ALIGNED(128) uint64_t round_epoch;
    uint32_t round_caller;
    uint64_t flat_epochs[SHMEMI_MAX_FLAT_PES];
    SHMEMI_ALIGNED(128) uint64_t round_arrivals[SHMEMI_MAX_ROUNDS];
    uint64_t flat_arrivals[SHMEMI_MAX_FLAT_PES];
    shmemi_amo_queue amo_queue;
    uint64_t registered_count;
    shmemi_registered_buffer registered[SHMEMI_MAX_BUFFERS];
    /* The turns that have ended, in units of SHMEMI_PER_KERNEL: by team, and then for barriers of
     * all PEs. */
    uint64_t turns_ended[SHMEMI_TEAM_SLOTS + 1];
    shmemi_device_team teams[SHMEMI_TEAM_SLOTS]; /* their lists of PEs follow this struct */
} shmemi_device_control;

/* What SHMEM_STATS counts for each peer. */
typedef enum {
    SHMEMI_PUTS,
    SHMEMI_GETS,
    SHMEMI_ATOMICS,
    SHMEMI_UNCOUNTED
} shmemi_traffic;

typedef struct {
    uint64_t operations, nbytes;
} shmemi_counter, shmemi_peer_counters[SHMEMI_UNCOUNTED];

SHMEMI_INLINE void shmemi_add_counter(shmemi_counter *counter, shmemi_counter more)
{
    shmemi_fetch_add_relaxed(&counter->operations, more.operations);
    shmemi_fetch_add_relaxed(&counter->nbytes, more.nbytes);
}

/* Every translation unit has a copy in constant memory, all zero until a GPU is bound. */
typedef struct {
    int32_t my_pe, n_pes;
    /* The consecutive mapped PEs around this one, which need no table. */
    int32_t run_first, run_count;
    int32_t flat;         /* there are peers, all mapped, and few enough for flat collectives */
    int32_t peer_atomics; /* atomics work on every mapped peer */
    char *segments[SHMEMI_USER_SEGMENTS];
    uint64_t segment_limits[SHMEMI_USER_SEGMENTS]; /* what they can grow to */
    /* A running kernel may see an old, smaller size; the mailbox has the current one. */
    uint64_t heap_size;
    uint32_t heap_stride; /* in SHMEMI_STRIDE_UNIT */
    /* Per PE: how many strides its heap lies from ours, or SHMEMI_UNMAPPED. */
    const int32_t *peer_distances;
    shmemi_device_control *control;
    shmemi_mailbox *mailbox;
    /* NULL unless counting. The run is then empty, so only the slower paths need to count. */
    shmemi_peer_counters *counters;
    /* Pinned, and the same word for all PEs that map each other. NULL if a failure ends the job. */
    const uint64_t *job_status;
    shmemi_team_desc world;
    const bool *atomics_by_peer; /* whether they work on each */
} shmemi_device_state;

/* In GPU memory. The kernels move `claimed` and `cancelled` together, by one atomic, and the host
 * writes only `cancelled`, so exactly one of them carries out each piece of work. */
typedef struct SHMEMI_ALIGNED(8) {
    uint32_t claimed, cancelled;
    uint32_t blocks_done;
} shmemi_claims;

/* For a host call's kernel, which the host takes back if it cannot start. */
typedef struct {
    shmemi_claims *claims; /* NULL on a stream */
    uint64_t number;
    uint64_t *finished; /* pinned; gets `number` */
} shmemi_claim;

/* A translation unit with device code. Its first two fields never change. */
typedef struct shmemi_unit {
    int abi;
    const char *version;
    bool internal;
    /* Starts a copy into the unit's constant; returns NULL, or CUDA's reason for failing. */
    const char *(*upload)(const struct shmemi_unit *unit, const shmemi_device_state *state,
                          void *stream);
    struct shmemi_unit *next;
} shmemi_unit;

#ifndef __CUDACC_RTC__
#ifdef __cplusplus
extern "C" {
#endif
/* For a constructor that has a priority. Calls `loaded` after the last constructor of the unit's
 * executable or library. Until then, failing to fill the unit is no error. */
__attribute__((visibility("default"))) void shmemi_await_unit(const shmemi_unit *unit,
                                                              void (*loaded)(void));
/* Both may be repeated. */
__attribute__((visibility("default"))) void shmemi_register_unit(shmemi_unit *unit);
__attribute__((visibility("default"))) void shmemi_unregister_unit(shmemi_unit *unit);
__attribute__((visibility("default"))) int
shmemi_reduce_with_on_stream(shmem_team_t team, void *dest, const void *source, size_t nelems,
                             const shmemi_reduce_kernels *kernels, bool commutative, void *stream);
__attribute__((visibility("default"))) int
shmemi_sum_rows_on_stream(shmem_team_t team, void *dest, const void *source, size_t rows,
                          size_t width, int dtype, const shmemi_reduce_kernels *kernels,
                          void *stream);
#ifdef __cplusplus
}
#endif
#endif

#endif
