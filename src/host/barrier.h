/* Host barriers over all PEs. Each one checks that all PEs are in the same call. */
#ifndef SHMEMI_BARRIER_H
#define SHMEMI_BARRIER_H

#include "host/control.h"

shmemi_purpose shmemi_purpose_of(const char *call, uint64_t size, uint64_t detail);

/* A sync. Returns whether every PE consents. */
bool shmemi_agree(const shmemi_purpose *purpose, bool consent);

/* A quiet on the default context, then a sync. */
void shmemi_barrier(const shmemi_purpose *purpose);

void shmemi_barrier_reset(void);

#endif
