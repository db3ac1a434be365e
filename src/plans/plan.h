/* A plan as the library sees it. */
#ifndef SHMEMI_PLAN_H
#define SHMEMI_PLAN_H

#include "common/log.h"
#include "common/plan_layout.h"

#include <shmem/extensions/plans.h>

#define SHMEMI_PLAN_TYPES 4
#define SHMEMI_NO_ROOT (-1)

typedef struct {
    shmem_team_t team;
    shmemx_plan_mode_t mode;
    shmemi_plan_args args; /* with all but a call's own arguments */
    size_t relay_bytes;
    shmemi_hop *hops; /* the host's copy of those in `args`; NULL while there is no binding */
    int step_starts[SHMEMX_PLAN_MAX_STEPS + 1]; /* among those */
} shmemi_plan_binding;

struct shmemx_plan {
    shmemx_plan_info_t info;
    uint8_t *ranks; /* steps + 1 for each route */
    int *shares;    /* the key "chunks" */

    shmemi_hop *hops; /* by step */
    int hop_count;
    /* The most that any rank needs. */
    int most_hops, most_signals, most_relayed;

    shmemi_plan_binding binding;
};

static inline uint8_t *shmemi_plan_route(const shmemx_plan_t *plan, int route)
{
    return plan->ranks + (size_t)route * (plan->info.steps + 1);
}

static inline int shmemi_plan_sender(const shmemx_plan_info_t *info)
{
    bool rooted = info->type == SHMEMX_PLAN_SCATTER || info->type == SHMEMX_PLAN_BROADCAST;
    return rooted ? info->root : SHMEMI_EVERY_RANK;
}

static inline int shmemi_plan_receiver(const shmemx_plan_info_t *info)
{
    return info->type == SHMEMX_PLAN_GATHER ? info->root : SHMEMI_EVERY_RANK;
}

static inline bool shmemi_plan_has_pair(const shmemx_plan_info_t *info, int source, int target)
{
    return shmemi_plan_includes(shmemi_plan_sender(info), source) &&
           shmemi_plan_includes(shmemi_plan_receiver(info), target);
}

extern const char *const shmemi_plan_type_names[SHMEMI_PLAN_TYPES];
/* With room for its routes. The numbers are within the limits. */
shmemx_plan_t *shmemi_plan_new(shmemx_plan_info_t info);
/* A public call's result. A failure is printed, after `origin`. */
int shmemi_plan_result(const char *call, const char *origin, shmemi_status status);
void shmemi_plan_require(const char *call, const char *name, const void *argument);

#endif
