/* Ending all PEs, from the host or for a kernel. */
#ifndef SHMEMI_API_GLOBAL_EXIT_H
#define SHMEMI_API_GLOBAL_EXIT_H

/* Starts a global exit, once, and returns: the caller's progress is still needed. */
void shmemi_exit_for_kernel(int status);
/* Likewise, for a request that the caller has accepted. */
void shmemi_exit_for_peer(void);
_Noreturn void shmemi_global_exit(const char *call, int status);

#endif
