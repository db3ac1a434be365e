/* The state that kernels run on, as both C and CUDA see it. */
#ifndef SHMEMI_STATE_H
#define SHMEMI_STATE_H

#include "atomic.h"
#include "ring.h"
#include "segment.h"
#include "version.h"

/* Raised whenever a layout or a protocol that inline device code depends on changes. */
#define SHMEMI_DEVICE_ABI 1

#define SHMEMI_MAX_ROUNDS 32
#define SHMEMI_MAX_FLAT_PES 64
#define SHMEMI_DEVICE_CONTROL_STRIDE ((ptrdiff_t)2 << 20)
#define SHMEMI_UNMAPPED INT32_MIN
#define SHMEMI_TICK_NS (1 << 20)

typedef enum {
    SHMEMI_FAULT_PE = 1,          /* value: the PE */
    SHMEMI_FAULT_ADDRESS,         /* value: the address; detail: the byte count */
    SHMEMI_FAULT_COUNT,           /* value: the element count; detail: the element size */
    SHMEMI_FAULT_NULL_BUFFER,     /* value: the byte count */
    SHMEMI_FAULT_TEAM,            /* value: the handle */
    SHMEMI_FAULT_BARRIER_TIMEOUT, /* value: the PE waited for */
    SHMEMI_FAULT_RING_TIMEOUT     /* value: how many requests were ahead */
} shmemi_fault_kind;

/* What a kernel leaves for the host when it must end the job. `kind` is stored last. */
typedef struct {
    uint64_t kind, value, detail;
    uint32_t block, thread;
    char call[64];
} shmemi_fault;

/* Barrier flags that unmapped peers write, through the progress thread. */
typedef struct {
    uint64_t rounds[SHMEMI_MAX_ROUNDS];
} shmemi_doorbells;

#define SHMEMI_INBOX_ENTRIES 256

typedef struct {
    void *word;
    shmemi_atomic_request request;
} shmemi_inbox_entry;

/* In GPU memory. The host copies in entries, and then `posted`. */
typedef struct {
    uint64_t posted, applied;
    uint64_t claimed; /* a thread is applying an entry */
    SHMEMI_ALIGNED(128) shmemi_inbox_entry entries[SHMEMI_INBOX_ENTRIES];
} shmemi_inbox;

typedef struct {
    uint64_t applied;
    uint64_t values[SHMEMI_INBOX_ENTRIES];
} shmemi_inbox_replies;

/* Pinned host memory that kernels and the host share. */
typedef struct {
    shmemi_ring ring;
    SHMEMI_ALIGNED(128) shmemi_doorbells doorbells;
    SHMEMI_ALIGNED(128) shmemi_inbox_replies replies;
    uint64_t helper_goals[2]; /* what each of the inbox's helper kernels last finished with */
    SHMEMI_ALIGNED(128) shmemi_fault fault;
    uint64_t network_moving; /* lately, so a long wait for the ring is no hang */
    uint64_t segment_sizes[SHMEMI_USER_SEGMENTS];
} shmemi_mailbox;

/* The part of the state that changes, in GPU memory that mapped peers can reach. Epochs are counted
 * here, not on the host, so that graphs replay. */
typedef struct {
    shmemi_ring_producers producers;
    uint64_t mapped_tickets; /* one past the last ticket whose target is also reached by stores */
    uint64_t faulted;
    SHMEMI_ALIGNED(128) uint64_t round_epoch;
    uint64_t flat_epochs[SHMEMI_MAX_FLAT_PES];
    SHMEMI_ALIGNED(128) uint64_t round_arrivals[SHMEMI_MAX_ROUNDS];
    uint64_t flat_arrivals[SHMEMI_MAX_FLAT_PES];
    shmemi_inbox inbox;
} shmemi_device_control;

/* Every translation unit has a copy in constant memory, all zero until a GPU is bound. */
typedef struct {
    int32_t my_pe, n_pes;
    int32_t node_pe, node_size;
    /* The consecutive mapped PEs around this one, which need no table. */
    int32_t run_first, run_count;
    int32_t flat; /* there are peers, all mapped, and few enough for flat collectives */
    char *segments[SHMEMI_USER_SEGMENTS];
    uint64_t segment_limits[SHMEMI_USER_SEGMENTS]; /* what they can grow to */
    /* A running kernel may see an old, smaller size; the mailbox has the current one. */
    uint64_t heap_size;
    int64_t heap_stride;
    /* Per PE: how many strides its heap lies from ours, or SHMEMI_UNMAPPED. */
    const int32_t *peer_distances;
    shmemi_device_control *control;
    shmemi_mailbox *mailbox;
    uint32_t timeout_ticks; /* 0 for none */
} shmemi_device_state;

/* A translation unit with device code. Its first two fields never change. */
typedef struct shmemi_unit {
    int abi;
    const char *version;
    bool internal;
    /* Starts a copy into the unit's constant; returns NULL, or CUDA's reason for failing. */
    const char *(*upload)(const shmemi_device_state *state, void *stream);
    struct shmemi_unit *next;
} shmemi_unit;

#ifdef __cplusplus
extern "C" {
#endif
__attribute__((visibility("default"))) void shmemi_register_unit(shmemi_unit *unit);
__attribute__((visibility("default"))) void shmemi_unregister_unit(shmemi_unit *unit);
#ifdef __cplusplus
}
#endif

#endif
