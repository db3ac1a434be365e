/* For a process that is about to end. */
#ifndef SHMEMI_COMMON_FLUSH_H
#define SHMEMI_COMMON_FLUSH_H

/* Flushes the C streams, which stay usable. Neither this nor a later exit() waits for a thread that
 * is reading one. */
void shmemi_flush_for_exit(void);

#endif
