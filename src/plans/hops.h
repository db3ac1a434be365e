/* Turning a plan's routes into transfers. */
#ifndef SHMEMI_PLANS_HOPS_H
#define SHMEMI_PLANS_HOPS_H

#include "plans/plan.h"

/* Ends the making of a plan: verifies and compiles *plan, or destroys it. Its shares are each in
 * range. */
shmemi_status shmemi_plan_finish(shmemi_status status, shmemx_plan_t **plan);

#endif
