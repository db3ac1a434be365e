/* Routing pieces so that the most loaded link carries the least. */
#ifndef SHMEMI_PLANS_BALANCE_H
#define SHMEMI_PLANS_BALANCE_H

#include "plans/plan.h"

/* How one piece travels: each rank on the way has it from its parent. */
typedef struct {
    int source, target; /* a broadcast's is SHMEMI_EVERY_RANK */
    uint8_t parents[SHMEMX_PLAN_MAX_PES];
} shmemi_plan_tree;
shmemi_status shmemi_plan_balance(int n_pes, const double *bandwidths, shmemi_plan_tree *trees,
                                  int count);

#endif
