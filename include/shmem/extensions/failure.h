/* Outliving a job that has failed, with SHMEM_ON_FAILURE=return.
 *
 * A job fails when a PE dies, a link breaks, SHMEM_TIMEOUT passes or a PE revokes it. Calls that
 * wait then return, on the host, on streams and in kernels, and later ones return at once. What
 * they were to deliver may be missing or wrong. The host's collectives return -1, and allocations
 * NULL. shmem_finalize completes without the other PEs, and a new job can follow.
 */
#ifndef SHMEMX_FAILURE_H
#define SHMEMX_FAILURE_H

#include "../detail/emit.h"

#define SHMEMX_JOB_LOST_PE 1 /* it has died, or a link to it has broken */
#define SHMEMX_JOB_TIMED_OUT 2
#define SHMEMX_JOB_REVOKED 3

/* int shmemx_job_status(void);
 *
 * 0, or the first of the above that this PE has heard of. If it is 0 after a call has completed,
 * then what that call delivered is good. Any thread may ask, on the host or in a kernel. After
 * shmem_finalize the host gets the last job's.
 */
SHMEMI_EXTENSION(RETURN, int, job_status, (), job_status, ())

/* Returns how many PEs this one knows to be lost, and writes up to `room` of them to `pes`, in
 * ascending order. Those are the ones that made the job fail, and at a timeout those that were
 * stopped or did not answer. The PEs do not agree on this: one that is cut off blames the others.
 */
SHMEMI_DECLARE(int shmemx_job_lost_pes(int *pes, int room))

/* Fails the job, which with SHMEM_ON_FAILURE=end ends it. Any thread may call, at any time, and it
 * waits for nothing. During init it acts once all PEs have started. Outside a job it does nothing.
 */
SHMEMI_DECLARE(void shmemx_job_revoke(void))

#endif
