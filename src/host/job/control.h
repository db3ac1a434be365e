/* The library's own symmetric words in host memory. */
#ifndef SHMEMI_JOB_CONTROL_H
#define SHMEMI_JOB_CONTROL_H

#include "common/basics.h"
#include "host/job/state.h"
#include "host/job/status.h"

/* What a PE says it is doing in a collective. All must say the same. */
typedef struct {
    char call[48];
    uint64_t size;
    uint64_t detail;  /* the block, the alignment, the hints or the root */
    uint64_t buffers; /* where those lie that peers reach into */
    uint64_t digest;  /* of the above, and all that the PEs send each other */
} shmemi_call_signature;

/* A PE's latest exchange in a team. A peer reads it while it may change, and checks the seal. */
typedef struct {
    shmemi_call_signature signature;
    uint64_t number, seal;
} shmemi_call_record;

/* A PE's latest long wait in a collective, likewise. */
typedef struct {
    shmemi_call_signature signature;
    uint64_t number, record, awaited;
    uint64_t is_alone; /* no other thread can make a call */
    uint64_t cycle, stage;
    uint64_t seal;
} shmemi_wait_record;

/* One cache line. `epoch` is written last. */
typedef struct SHMEMI_ALIGNED(64) {
    uint64_t digest;
    uint64_t least;      /* of the values that the sender has heard of */
    shmemi_offer common; /* what is left of their offers */
    uint64_t epoch;
} shmemi_arrival;

/* For the syncs of a team that has no slot yet, this PE counts by peer. */
typedef struct {
    shmemi_arrival arrivals[2]; /* by the parity of `received` */
    uint64_t sent, received;
} shmemi_acquaintance;

/* The work areas of all slots. The world's is largest, and then those that splits take first. */
#define SHMEMI_WORK_AREAS_BYTES (48 * SHMEMI_MIB)

#define SHMEMI_SYNC_BYTES (SHMEM_SYNC_SIZE * sizeof(long))
#define SHMEMI_MOST_SHADOWED_BYTES (64 * SHMEMI_MIB)

#define SHMEMI_MOST_GPU_PES 1024 /* on one node */

enum {
    SHMEMI_MAPS_PEER = 1 << 0,
    SHMEMI_HAS_ATOMICS_ON_PEER = 1 << 1
};

/* What a PE found when it bound its GPU. */
typedef struct {
    uint64_t identity; /* of its GPU */
    char pci_id[32];
    int multiprocessors;                /* that it may use, which MPS can limit for each PE */
    uint8_t reach[SHMEMI_MOST_GPU_PES]; /* by the peer's place on the node */
} shmemi_gpu_probe;

/* Of a survey of all PEs. */
typedef enum {
    SHMEMI_FOR_TIMEOUT,
    SHMEMI_FOR_REPORT,
    SHMEMI_FOR_TOOL
} shmemi_purpose;

typedef struct {
    shmemi_board board;
    /* These are the first mapped PE's, for all. */
    SHMEMI_ALIGNED(128) uint64_t job_status;
    uint64_t claims[SHMEMI_FOR_TOOL];
    uint64_t reported_at; /* when a PE began to print a fatal error, or 0 */

    SHMEMI_ALIGNED(128) uint64_t exit_request;
    uint64_t finalizing; /* on PE 0: which PEs have long waited in finalize; see matching.c */
    uint64_t deserted;   /* all other PEs have */
    uint64_t knocked;    /* a mapped PE has lately used the network to reach this one */
    uint64_t counted;    /* this PE is in PE 0's count */
    SHMEMI_ALIGNED(64) shmemi_wait_record long_wait;
    shmemi_gpu_probe gpu_probe;
    shmemi_trial_key trial_key;
    /* By team, and then one for all active sets. */
    shmemi_call_record records[SHMEMI_TEAM_SLOTS + 1];
    /* By team, round and the epoch's parity, as a peer can be one barrier ahead. */
    shmemi_arrival arrivals[SHMEMI_TEAM_SLOTS][SHMEMI_MAX_ROUNDS][2];
    SHMEMI_ALIGNED(4096) char work_areas[SHMEMI_WORK_AREAS_BYTES];
    shmemi_acquaintance acquaintances[]; /* by PE */
} shmemi_control;

static inline shmemi_control *shmemi_own_control(void)
{
    return (shmemi_control *)shmemi_state.segments[SHMEMI_HOST_CONTROL].base;
}

/* After that struct come these three. The second has a byte for each PE. */

static inline shmemi_pe_status *shmemi_own_answers(void)
{
    return (void *)&shmemi_own_control()->acquaintances[shmemi_state.job.n_pes];
}

static inline char *shmemi_own_lost(void)
{
    return (char *)(shmemi_own_answers() + shmemi_state.job.n_pes);
}

static inline size_t shmemi_bytes_before_shadow(void)
{
    size_t per_pe = sizeof(shmemi_acquaintance) + sizeof(shmemi_pe_status) + 1;
    return shmemi_round_up(sizeof(shmemi_control) + shmemi_state.job.n_pes * per_pe, 64);
}

/* Peers cannot map a pSync that is a global variable, so its offset in here stands for it. */
static inline char *shmemi_own_shadow(void)
{
    return (char *)shmemi_own_control() + shmemi_bytes_before_shadow();
}

/* Whether all other PEs wait for this one in finalize. */
static inline bool shmemi_is_deserted(void)
{
    return shmemi_load_acquire(&shmemi_own_control()->deserted) && !shmemi_state.has_met_for_end;
}

#endif
