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
    shmemi_hop *hops; /* the host's copy of the job's; NULL while there is no binding */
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

/* plan.c */
extern const char *const shmemi_plan_type_names[SHMEMI_PLAN_TYPES];
/* With room for its routes. The numbers are within the limits. */
shmemx_plan_t *shmemi_plan_new(shmemx_plan_info_t info);
/* Ends the making of a plan: verifies and compiles *plan, or destroys it. Its shares are each in
 * range. */
shmemi_status shmemi_plan_finish(shmemi_status status, shmemx_plan_t **plan);
/* A public call's result. A failure is printed, after `origin`. */
int shmemi_plan_result(const char *call, const char *origin, shmemi_status status);
void shmemi_plan_require(const char *call, const char *name, const void *argument);

/* text.c. The caller frees *text, after a failure too. It ends in a NUL, and may be too long. */
shmemi_status shmemi_plan_read_file(const char *path, char **text, size_t *nbytes);
/* Checks the length and the encoding. *start is past any byte-order mark. */
shmemi_status shmemi_plan_check_text(const char *text, size_t nbytes, size_t *start);

/* json.c and generate.c. The public calls, for a caller that reports a failure itself. */
shmemi_status shmemi_plan_load(const char *call, const char *path, shmemx_plan_t **plan);
shmemi_status shmemi_plan_save(const shmemx_plan_t *plan, const char *path);
shmemi_status shmemi_plan_generate(const shmemx_plan_recipe_t *recipe, shmemx_plan_t **plan);

/* verify.c. Also finds the root, if that is SHMEMI_NO_ROOT. */
shmemi_status shmemi_plan_verify(shmemx_plan_t *plan);

/* hops.c */
void shmemi_plan_compile(shmemx_plan_t *plan);

/* balance.c. How one piece travels: each rank on the way has it from its parent. */
typedef struct {
    int source, target; /* a broadcast's is SHMEMI_EVERY_RANK */
    uint8_t parents[SHMEMX_PLAN_MAX_PES];
} shmemi_plan_tree;

shmemi_status shmemi_plan_balance(int n_pes, const double *bandwidths, shmemi_plan_tree *trees,
                                  int count);

/* bind.c. The longest message whose pieces fit the bound workspace. */
size_t shmemi_plan_most_elements(const shmemx_plan_t *plan, size_t element_size);

#endif
