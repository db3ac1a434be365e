/* Starting, ending and asking about the job.
 *
 *     void shmem_init(void);
 *     int shmem_init_thread(int requested, int *provided);    always SHMEM_THREAD_MULTIPLE
 *     void shmem_finalize(void);
 *     void shmem_global_exit(int status);
 *     void shmem_query_initialized(int *initialized);
 *     void shmem_query_thread(int *provided);
 *     void shmem_info_get_version(int *major, int *minor);
 *     void shmem_info_get_name(char *name);
 *     int shmem_pe_accessible(int pe);
 *     int shmem_addr_accessible(const void *addr, int pe);
 *     int shmem_my_pe(void);                                  also in a kernel
 *     int shmem_n_pes(void);                                  also in a kernel
 *
 * Init and finalize are counted, and may be repeated. The last finalize waits for this PE's GPU
 * work, completes all transfers and frees the heaps. A global exit ends every PE with its status,
 * after flushing their C streams.
 */
#ifndef SHMEM_SETUP_H
#define SHMEM_SETUP_H

#include "detail/emit.h"

SHMEMI_SETUP_ROWS(SHMEMI_HOST)
SHMEMI_JOB_ROWS(SHMEMI_HOST_AND_THREAD)

/* For profilers; the library itself does nothing with it. */
SHMEMI_DECLARE(void shmem_pcontrol(int level, ...))

#endif
