/* Where shmem-plan gets a matrix of link bandwidths. */
#ifndef SHMEMI_BANDWIDTHS_H
#define SHMEMI_BANDWIDTHS_H

#include "plans/plan.h"

typedef struct {
    int n_pes;
    double values[SHMEMX_PLAN_MAX_PES * SHMEMX_PLAN_MAX_PES];
} shmemi_bandwidths;

shmemi_status shmemi_bandwidths_from_file(const char *path, shmemi_bandwidths *matrix);
/* The NVLinks between this machine's GPUs, or those in HWLOC_XMLFILE. */
shmemi_status shmemi_bandwidths_from_hwloc(shmemi_bandwidths *matrix);

#endif
