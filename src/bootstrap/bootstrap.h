/* The launcher, as the rest of the library sees it. Without one, the job is a single PE. */
#ifndef SHMEMI_BOOTSTRAP_H
#define SHMEMI_BOOTSTRAP_H

#include "common/log.h"

#include <stdint.h>

typedef struct {
    int my_pe, n_pes;
    int node_pe, node_size;
    int *node_pes; /* ascending; owned by the bootstrap */
} shmemi_job;

/* May be repeated. Finalize only as the process ends: the launcher takes a PE that has finalized
 * for gone, and fails the others' next exchange. */
shmemi_status shmemi_bootstrap_init(shmemi_job *job);
void shmemi_bootstrap_finalize(void);

/* Collective, once per init: afterwards every PE can fetch every blob. 0 is no timeout. */
shmemi_status shmemi_bootstrap_exchange(const void *blob, size_t nbytes, uint64_t timeout_ns);

/* The caller frees the blob. Any thread may call. */
shmemi_status shmemi_bootstrap_fetch(int pe, void **blob, size_t *nbytes);

shmemi_status shmemi_bootstrap_barrier(uint64_t timeout_ns);

/* Asks the launcher to end all PEs. It may return, and may do nothing for status 0. */
void shmemi_bootstrap_abort(int status);

#endif
