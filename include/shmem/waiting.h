/* Waiting for, and testing, this PE's own symmetric variables, on the host and in a kernel.
 *
 *     void shmem_TYPENAME_wait_until(TYPE *ivar, int cmp, TYPE cmp_value);
 *     void shmem_TYPENAME_wait_until_all(TYPE *ivars, size_t nelems, const int *status, int cmp,
 *                                        TYPE cmp_value);
 *     size_t shmem_TYPENAME_wait_until_any      an index, or SIZE_MAX if the set is empty
 *     size_t shmem_TYPENAME_wait_until_some     takes `size_t *indices` too, and returns a count
 *     their _vector forms, with a value per element
 *     shmem_TYPENAME_test and its forms, which return at once
 *
 * TYPE is a standard AMO type, short or unsigned short.
 * A non-zero `status` leaves its element out. On the host, any of the arrays may be on the GPU.
 *
 * Caller: any one thread. A kernel looks at host memory through the progress thread, slowly.
 * Order: after seeing a value, the caller also sees what its sender fenced before it.
 */
#ifndef SHMEM_WAITING_H
#define SHMEM_WAITING_H

#include "detail/emit.h"

SHMEMI_WAIT_ROWS(SHMEMI_HOST_AND_THREAD)

#endif
