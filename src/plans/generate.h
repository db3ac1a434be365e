/* Making a plan, for a caller that reports a failure itself. */
#ifndef SHMEMI_PLANS_GENERATE_H
#define SHMEMI_PLANS_GENERATE_H

#include "plans/plan.h"

shmemi_status shmemi_plan_generate(const shmemx_plan_recipe_t *recipe, shmemx_plan_t **plan);

#endif
