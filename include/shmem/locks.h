/* Locks, on the host. A lock is a symmetric long that starts as 0.
 *
 *     void shmem_set_lock(long *lock);
 *     int shmem_test_lock(long *lock);      0 if it was taken
 *     void shmem_clear_lock(long *lock);    includes a quiet
 *
 * PEs get a lock in the order in which they asked, and wait without using the network. So do the
 * threads of one PE among themselves.
 */
#ifndef SHMEM_LOCKS_H
#define SHMEM_LOCKS_H

#include "detail/emit.h"

SHMEMI_LOCK_ROWS(SHMEMI_HOST)

#endif
