/* Puts and gets in kernels by the bulk copy engine of sm_90 and later. One thread or warp then
 * moves as much as a whole block does with loads and stores.
 *
 *     void shmemx_putmem_bulk(void *dest, const void *source, size_t nbytes, int pe,
 *                             void *buffer, size_t buffer_bytes);
 *     void shmemx_getmem_bulk(the same);
 *
 * Caller: one thread, or with _warp a whole warp; see scopes.h.
 * Buffer: the data passes through `buffer`, which is in shared memory, holds at least 1 KiB, and is
 *     the caller's alone during the call. Its contents are lost. 80 KiB gives the full rate.
 * Order: as for shmem_putmem and shmem_getmem. The call also waits for the bulk copies that its
 *     first thread has started itself.
 *
 * The engine needs code compiled for sm_90, a mapped peer, global memory on both sides, and
 * addresses that are equal modulo
 * 16. Any other transfer is made as if by the plain call.
 */
#ifndef SHMEMX_BULK_H
#define SHMEMX_BULK_H

#include "../detail/emit.h"

#ifdef SHMEMI_DEVICE_API
SHMEMI_BULK_ROWS(SHMEMI_THREAD)
SHMEMI_BULK_ROWS(SHMEMI_WARP)
#endif

#endif
