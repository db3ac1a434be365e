/* Checking a plan's routes. */
#ifndef SHMEMI_PLANS_VERIFY_H
#define SHMEMI_PLANS_VERIFY_H

#include "plans/plan.h"

/* Also finds the root, if that is SHMEMI_NO_ROOT. */
shmemi_status shmemi_plan_verify(shmemx_plan_t *plan);

#endif
