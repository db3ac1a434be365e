/* Giving a plan its team and its workspace. */
#ifndef SHMEMI_PLANS_BIND_H
#define SHMEMI_PLANS_BIND_H

#include "plans/plan.h"

/* The longest message whose pieces fit the bound workspace. */
size_t shmemi_plan_most_elements(const shmemx_plan_t *plan, size_t element_size);

#endif
