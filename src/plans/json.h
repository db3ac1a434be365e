/* Loading and saving, for a caller that reports a failure itself. */
#ifndef SHMEMI_PLANS_JSON_H
#define SHMEMI_PLANS_JSON_H

#include "plans/plan.h"

shmemi_status shmemi_plan_load(const char *call, const char *path, shmemx_plan_t **plan);
shmemi_status shmemi_plan_save(const shmemx_plan_t *plan, const char *path);

#endif
