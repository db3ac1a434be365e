/* This process's connection to the PMIx server, which MPI may share. A forked child has none. */
#ifndef SHMEMI_PMIX_CONNECTION_H
#define SHMEMI_PMIX_CONNECTION_H

#include "common/log.h"

#include <pmix.h>

/* Until it is closed, the process ends if the server does. */
shmemi_status shmemi_connection_open(pmix_proc_t *self);
bool shmemi_connection_is_open(void);
/* These do nothing unless it is open. After a release, the launcher accepts any exit with status 0.
 * Closing is for a process that is about to end. */
void shmemi_connection_release(void);
void shmemi_connection_close(bool for_mpi_too);

#endif
