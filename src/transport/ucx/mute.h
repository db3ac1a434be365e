/* For attempts that may fail: between these, UCX prints no error or warning for this thread. */
#ifndef SHMEMI_UCX_MUTE_H
#define SHMEMI_UCX_MUTE_H

void shmemi_mute_ucx(void);
void shmemi_unmute_ucx(void);
/* Nor, from this on, for any thread of a job that has failed. */
void shmemi_mute_ucx_after_failures(void);
/* Once UCX has opened a card. */
void shmemi_mute_ucx_at_forks(void);

#endif
