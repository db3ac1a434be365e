/* Distributed locks. */
#ifndef SHMEMI_RMA_LOCK_H
#define SHMEMI_RMA_LOCK_H

#include <stddef.h>

/* Memory that is given up may hold locks that were never cleared. A later one there is a new lock.
 */
void shmemi_forget_locks(const void *start, size_t nbytes);
void shmemi_set_lock(const char *call, long *lock);
int shmemi_test_lock(const char *call, long *lock);
void shmemi_clear_lock(const char *call, long *lock);

#endif
