/* Older names that programs still use:
 *
 *     shmem_TYPENAME_fetch, set, swap, cswap, fadd, add, finc, inc    for shmem_TYPENAME_atomic_*
 *     shmem_TYPENAME_wait, shmem_wait, and shmem_wait_until for long
 *     over an active set: shmem_barrier, shmem_sync, shmem_TYPENAME_OP_to_all, and broadcast,
 *     collect, fcollect, alltoall and alltoalls of 32 and 64 bits
 */
#ifndef SHMEM_DEPRECATED_H
#define SHMEM_DEPRECATED_H

#include "detail/emit.h"

SHMEMI_OLD_ATOMIC_ROWS(SHMEMI_HOST)
SHMEMI_OLD_SYNC_ROWS(SHMEMI_HOST)
SHMEMI_ACTIVE_SET_ROWS(SHMEMI_HOST)
#ifndef __cplusplus /* which has an overload of that name */
SHMEMI_OLD_WAIT_UNTIL_ROWS(SHMEMI_HOST)
#endif

SHMEMI_UNPREFIXED_ROWS(SHMEMI_UNPREFIXED)

#define _SHMEM_MAJOR_VERSION SHMEM_MAJOR_VERSION
#define _SHMEM_MINOR_VERSION SHMEM_MINOR_VERSION
#define _SHMEM_MAX_NAME_LEN SHMEM_MAX_NAME_LEN
#define _SHMEM_VENDOR_STRING SHMEM_VENDOR_STRING
#define _SHMEM_CMP_EQ SHMEM_CMP_EQ
#define _SHMEM_CMP_NE SHMEM_CMP_NE
#define _SHMEM_CMP_GT SHMEM_CMP_GT
#define _SHMEM_CMP_GE SHMEM_CMP_GE
#define _SHMEM_CMP_LT SHMEM_CMP_LT
#define _SHMEM_CMP_LE SHMEM_CMP_LE
#define _SHMEM_SYNC_VALUE SHMEM_SYNC_VALUE
#define _SHMEM_BARRIER_SYNC_SIZE SHMEM_BARRIER_SYNC_SIZE
#define _SHMEM_BCAST_SYNC_SIZE SHMEM_BCAST_SYNC_SIZE
#define _SHMEM_REDUCE_SYNC_SIZE SHMEM_REDUCE_SYNC_SIZE
#define _SHMEM_COLLECT_SYNC_SIZE SHMEM_COLLECT_SYNC_SIZE
#define _SHMEM_REDUCE_MIN_WRKDATA_SIZE SHMEM_REDUCE_MIN_WRKDATA_SIZE

#endif
