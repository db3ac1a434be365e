#ifndef SHMEMI_INIT_H
#define SHMEMI_INIT_H

/* Exit handlers run newest first. Call this again after starting a library, such as CUDA, that must
 * still be there when we finalize. */
void shmemi_finalize_at_exit(void);

#endif
