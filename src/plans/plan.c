/* A plan's life. */
#include "plans/plan.h"

#include <stdlib.h>

const char *const shmemi_plan_type_names[SHMEMI_PLAN_TYPES] = {
    [SHMEMX_PLAN_ALL2ALL] = "all2all",
    [SHMEMX_PLAN_SCATTER] = "scatter",
    [SHMEMX_PLAN_GATHER] = "gather",
    [SHMEMX_PLAN_BROADCAST] = "broadcast",
};

void shmemi_plan_require(const char *call, const char *name, const void *argument)
{
    if (!argument)
        shmemi_die(call, "%s is NULL", name);
}

shmemx_plan_t *shmemi_plan_new(shmemx_plan_info_t info)
{
    shmemx_plan_t *plan = shmemi_new(1, sizeof *plan);
    plan->info = info;
    plan->ranks = shmemi_new(info.routes, info.steps + 1);
    plan->shares = shmemi_new(info.routes, sizeof *plan->shares);
    return plan;
}

int shmemi_plan_result(const char *call, const char *origin, shmemi_status status)
{
    if (status == SHMEMI_OK)
        return 0;
    shmemi_warn("%s: %s: %s", call, origin, shmemi_failure());
    return -1;
}

void shmemx_plan_get_info(const shmemx_plan_t *plan, shmemx_plan_info_t *info)
{
    shmemi_plan_require(__func__, "plan", plan);
    shmemi_plan_require(__func__, "info", info);
    *info = plan->info;
}

void shmemx_plan_destroy(shmemx_plan_t *plan)
{
    if (!plan)
        return;
    free(plan->binding.hops);
    free(plan->hops);
    free(plan->shares);
    free(plan->ranks);
    free(plan);
}
