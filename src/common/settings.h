/* The SHMEM_* environment variables, and those of NVSHMEM that act here. */
#ifndef SHMEMI_SETTINGS_H
#define SHMEMI_SETTINGS_H

#include "common/log.h"

#include <stdint.h>
#include <stdio.h>

typedef enum {
    SHMEMI_HEAP_BY_PROGRAM,
    SHMEMI_HEAP_HOST,
    SHMEMI_HEAP_DEVICE
} shmemi_heap_choice;

typedef enum {
    SHMEMI_AUTO,
    SHMEMI_ON,
    SHMEMI_OFF
} shmemi_switch;

typedef enum {
    SHMEMI_LEVEL_QUIET,
    SHMEMI_LEVEL_VERSION,
    SHMEMI_LEVEL_DEBUG
} shmemi_debug_level;

/* A setting that is not set is 0, unless its row says otherwise. */
typedef struct {
    uint64_t version, info, debug, stats;
    uint64_t symmetric_size;
    uint64_t default_heap; /* a shmemi_heap_choice */
    uint64_t heap_limit;
    uint64_t peer_group, gpu_peer_group;
    uint64_t rdma_threshold;
    uint64_t progress_spin; /* a shmemi_switch */
    uint64_t timeout_ns, hang_report_ns, linger_ns;
    uint64_t survives;         /* a failure of the job */
    uint64_t gpu_direct;       /* a shmemi_switch */
    uint64_t reduce_algorithm; /* a shmemi_algorithm */
    uint64_t interfaces;       /* for shmemi_settings_text */

    bool for_nvshmem;     /* an nvshmem_ call starts the library; otherwise the rest is 0 */
    uint64_t debug_level; /* a shmemi_debug_level, which `version` and `debug` include */
    uint64_t on_mpi;
    uint64_t hca_list;                                /* for shmemi_settings_text */
    uint64_t gid_index, service_level, traffic_class; /* each 1 above its value */
} shmemi_settings;

/* NULL if it is unset or empty. It lasts until the environment changes. */
static inline const char *shmemi_settings_text(uint64_t setting)
{
    return (const char *)(uintptr_t)setting;
}

shmemi_status shmemi_settings_read(shmemi_settings *settings);
shmemi_status shmemi_settings_read_with_nvshmem(shmemi_settings *settings);

/* Fails if a setting that PEs must share differs from PE 0's. */
shmemi_status shmemi_settings_compare(const shmemi_settings *own, const shmemi_settings *first);

/* Warns of each SHMEM_* variable that is not a setting. */
void shmemi_settings_warn_unknown(void);

/* Each setting with its current value and meaning. */
void shmemi_settings_print(FILE *out);
void shmemi_settings_print_nvshmem(FILE *out);
void shmemi_settings_print_markdown(FILE *out);

#endif
