/* Why this PE takes a slower path than its hardware could give, and the remedy. The job warns once
 * of each cause. */
#ifndef SHMEMI_NODE_SLOW_PATHS_H
#define SHMEMI_NODE_SLOW_PATHS_H

#include "common/log.h"

typedef enum {
    SHMEMI_IDLE_GPU,
    SHMEMI_SEPARATED_PES,
    SHMEMI_REFUSED_MAPPING,
    SHMEMI_LOST_STORES,
    SHMEMI_UNUSED_ISLANDS,
    SHMEMI_UNKNOWN_ATOMICS,
    SHMEMI_ONE_CONTEXT,
    SHMEMI_MISSED_CARDS,
    SHMEMI_FAR_CARD,
    SHMEMI_SEPARATE_RAILS,
    SHMEMI_LITTLE_PINNING,
    SHMEMI_NO_GPU_DIRECT,
    SHMEMI_SLOW_CAUSES
} shmemi_slow_cause;

/* The first text for a cause stays. */
void shmemi_note_slow_path(shmemi_slow_cause cause, const char *format, ...) SHMEMI_PRINTF(2);
/* NULL if none was noted. */
const char *shmemi_slow_path(shmemi_slow_cause cause);
void shmemi_forget_slow_paths(void);

#endif
