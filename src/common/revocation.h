/* Whether the job has failed, where its PEs survive that. Any thread may make these calls.
 *
 * A failure has two steps. First the job is revoked: its status changes, and the network stands
 * still. Once the network is cut, the job is abandoned, and waits give up. A PE that has given up
 * may write anything to its mapped peers, so all PEs that map each other have one status word.
 */
#ifndef SHMEMI_COMMON_REVOCATION_H
#define SHMEMI_COMMON_REVOCATION_H

#include <shmem/detail/words.h>
#include <shmem/extensions/failure.h>
#include <stdatomic.h>
#include <stdbool.h>

typedef struct {
    uint64_t *status;
    _Atomic uint8_t *is_lost; /* by PE */
    int n_pes;
    void (*wake)(void); /* after a revocation; it must not wait */
} shmemi_revocation;

/* A job starts with the first, also in a forked child. Its PEs survive between the other two. */
void shmemi_revocation_reset(void);
void shmemi_revocation_open(shmemi_revocation shared);
void shmemi_revocation_close(void);

bool shmemi_survives(void);

extern _Atomic(const uint64_t *) shmemi_status_word __attribute__((visibility("hidden")));

/* The second is for a thread that might meet a close. */
static inline int shmemi_job_status(void)
{
    return (int)shmemi_load_acquire(shmemi_status_word);
}
int shmemi_guarded_job_status(void);

/* These two return false, having done nothing, if the PEs do not survive. The second is for a PE
 * that is gone, which is no news once the job has failed or its last barrier has begun. */
bool shmemi_revoke(int status);
bool shmemi_survive_loss(int pe);
void shmemi_expect_departures(void);
bool shmemi_expects_departures(void);

/* The program's own revocation. Start-up must repeat one that came before the PEs survived. */
bool shmemi_request_revocation(void);
bool shmemi_revocation_is_requested(void);

/* Before the revocation that it causes. It ignores a number that is no PE's. */
void shmemi_note_lost(int pe);
/* Only while the PEs survive. */
bool shmemi_is_lost(int pe);
/* As shmemx_job_lost_pes. */
int shmemi_list_lost(int *pes, int room);

void shmemi_abandon(void);
bool shmemi_is_abandoned(void);

#endif
