#ifndef SHMEMI_INIT_H
#define SHMEMI_INIT_H

#include <shmem/extensions/embedding.h>
#include <stdbool.h>

/* shmemx_init_attr. With `for_nvshmem`, a start also reads NVSHMEM's settings. */
void shmemi_init_attr(const char *call, unsigned flags, const shmemx_init_attr_t *attributes,
                      bool for_nvshmem);
bool shmemi_is_thread_level(int level);

/* Exit handlers run newest first. Call this again after starting a library, such as CUDA, that must
 * still be there when we finalize. */
void shmemi_finalize_at_exit(void);

#endif
