/* Starting, ending and asking about the job. */
#ifndef SHMEM_SETUP_H
#define SHMEM_SETUP_H

#include "detail/emit.h"

SHMEMI_EXTERN_C void shmem_init(void);

/* Waits for this PE's GPU work, completes all transfers and frees both heaps. A program that exits
 * with status 0 finalizes by itself. */
SHMEMI_EXTERN_C void shmem_finalize(void);

/* Ends every PE with this status, after flushing their C streams. */
SHMEMI_EXTERN_C __attribute__((noreturn)) void shmem_global_exit(int status);

SHMEMI_EXTERN_C void shmem_info_get_version(int *major, int *minor);
SHMEMI_EXTERN_C void shmem_info_get_name(char *name);

/* Host and kernel:
 *     int shmem_my_pe(void);
 *     int shmem_n_pes(void);
 */
SHMEMI_JOB_ROWS(SHMEMI_HOST_AND_THREAD)

#endif
