#ifndef SHMEMI_LOCK_H
#define SHMEMI_LOCK_H

#include <stddef.h>

/* Memory that is given up may hold locks that were never cleared. A later one there is a new lock.
 */
void shmemi_forget_locks(const void *start, size_t nbytes);

#endif
