/* Signatures: ordering, barriers, locks and waits. */
#ifndef SHMEMI_SYNC_ROWS_H
#define SHMEMI_SYNC_ROWS_H

#include "types.h"

/* clang-format off */

/* shmem_fence */
#define SHMEMI_FENCE_ROWS(ROW) \
    ROW(VOID, void, fence, (), fence, ())

/* shmem_quiet */
#define SHMEMI_QUIET_ROWS(ROW) \
    ROW(VOID, void, quiet, (), quiet, ())

/* shmemx_flush */
#define SHMEMI_FLUSH_ROWS(ROW) \
    ROW(VOID, void, flush, (), flush, ())

/* shmem_pe_quiet */
#define SHMEMI_PE_QUIET_ROWS(ROW)                                     \
    ROW(VOID, void, pe_quiet, (, const int *target_pes, size_t npes), \
        pe_quiet, (, target_pes, npes))

/* shmem_barrier_all, shmem_sync_all */
#define SHMEMI_BARRIER_ROWS(ROW)                      \
    ROW(VOID, void, barrier_all, (), barrier_all, ()) \
    ROW(VOID, void, sync_all, (), sync_all, ())

/* shmem_set_lock, shmem_test_lock, shmem_clear_lock */
#define SHMEMI_LOCK_ROWS(ROW)                                        \
    ROW(VOID, void, set_lock, (, long *lock), set_lock, (, lock))    \
    ROW(RETURN, int, test_lock, (, long *lock), test_lock, (, lock)) \
    ROW(VOID, void, clear_lock, (, long *lock), clear_lock, (, lock))

/* shmem_signal_fetch, shmem_signal_wait_until */
#define SHMEMI_SIGNAL_WAIT_ROW(ROW, shape, ret)                                             \
    ROW(shape, ret, signal_wait_until, (, uint64_t *sig_addr, int cmp, uint64_t cmp_value), \
        signal_wait_until, (, sig_addr, cmp, cmp_value))

#define SHMEMI_OWN_SIGNAL_ROWS(ROW)                                   \
    ROW(RETURN, uint64_t, signal_fetch, (, const uint64_t *sig_addr), \
        signal_fetch, (, sig_addr))                                   \
    SHMEMI_SIGNAL_WAIT_ROW(ROW, RETURN, uint64_t)

/* All that a comparison needs to know of a type: its size, negative if it is signed. */
#define SHMEMI_DTYPE(T) ((T)-1 < (T)1 ? -(int)sizeof(T) : (int)sizeof(T))

#define SHMEMI_ONE_WAIT_ROW(ROW, shape, ret, name, T, blocking) \
    ROW(shape, ret, name, (, T *ivar, int cmp, T cmp_value),    \
        wait_until, (, blocking, SHMEMI_DTYPE(T), ivar, cmp, &cmp_value))

/* shmem_TYPENAME_wait_until, shmem_TYPENAME_test */
#define SHMEMI_ONE_WAIT_ROWS(N, T, ROW)                           \
    SHMEMI_ONE_WAIT_ROW(ROW, VOID, void, N##_wait_until, T, true) \
    SHMEMI_ONE_WAIT_ROW(ROW, RETURN, int, N##_test, T, false)

/* `last` is the last parameter, and `step` is 1 if it has a value per element. */
#define SHMEMI_ALL_WAIT_ROW(ROW, shape, ret, name, T, blocking, last, values, step)      \
    ROW(shape, ret, name, (, T *ivars, size_t nelems, const int *status, int cmp, last), \
        wait_until_all, (, blocking, SHMEMI_DTYPE(T), ivars, nelems, status, cmp, values, step))

#define SHMEMI_SET_WAIT_ROWS(ROW, all_shape, all_ret, stem, suffix, T, blocking, last, values, step) \
    SHMEMI_ALL_WAIT_ROW(ROW, all_shape, all_ret, stem##_all##suffix, T, blocking, last, values,      \
                        step)                                                                        \
    ROW(RETURN, size_t, stem##_any##suffix,                                                          \
        (, T *ivars, size_t nelems, const int *status, int cmp, last),                               \
        wait_until_any, (, blocking, SHMEMI_DTYPE(T), ivars, nelems, status, cmp, values, step))           \
    ROW(RETURN, size_t, stem##_some##suffix,                                                         \
        (, T *ivars, size_t nelems, size_t *indices, const int *status, int cmp, last),              \
        wait_until_some, (, blocking, SHMEMI_DTYPE(T), ivars, nelems, status, cmp, values, step,           \
           indices))

/* shmem_TYPENAME_wait_until_all, shmem_TYPENAME_wait_until_all_vector,
 * shmem_TYPENAME_wait_until_any, shmem_TYPENAME_wait_until_any_vector,
 * shmem_TYPENAME_wait_until_some, shmem_TYPENAME_wait_until_some_vector, shmem_TYPENAME_test_all,
 * shmem_TYPENAME_test_all_vector, shmem_TYPENAME_test_any, shmem_TYPENAME_test_any_vector,
 * shmem_TYPENAME_test_some, shmem_TYPENAME_test_some_vector */
#define SHMEMI_MANY_WAIT_ROWS(N, T, ROW)                                                         \
    SHMEMI_SET_WAIT_ROWS(ROW, VOID, void, N##_wait_until, , T, true, T cmp_value, &cmp_value, 0) \
    SHMEMI_SET_WAIT_ROWS(ROW, RETURN, int, N##_test, , T, false, T cmp_value, &cmp_value, 0)     \
    SHMEMI_SET_WAIT_ROWS(ROW, VOID, void, N##_wait_until, _vector, T, true,                      \
                         const T *cmp_values, cmp_values, 1)                                     \
    SHMEMI_SET_WAIT_ROWS(ROW, RETURN, int, N##_test, _vector, T, false,                          \
                         const T *cmp_values, cmp_values, 1)

#define SHMEMI_WAIT_ROWS(ROW)                    \
    SHMEMI_WAIT_TYPES(SHMEMI_ONE_WAIT_ROWS, ROW) \
    SHMEMI_WAIT_TYPES(SHMEMI_MANY_WAIT_ROWS, ROW)

/* The waits that give no result, which is what a stream can have. */
#define SHMEMI_STREAMED_ONE_WAIT_ROW(N, T, ROW) \
    SHMEMI_ONE_WAIT_ROW(ROW, VOID, void, N##_wait_until, T, true)

#define SHMEMI_STREAMED_ALL_WAIT_ROWS(N, T, ROW)                                                  \
    SHMEMI_ALL_WAIT_ROW(ROW, VOID, void, N##_wait_until_all, T, true, T cmp_value, &cmp_value, 0) \
    SHMEMI_ALL_WAIT_ROW(ROW, VOID, void, N##_wait_until_all_vector, T, true,                      \
                        const T *cmp_values, cmp_values, 1)

/* shmem_TYPENAME_wait, shmem_wait, shmem_barrier, shmem_sync */
#define SHMEMI_OLD_WAIT_ROW(ROW, name, T)           \
    ROW(VOID, void, name, (, T *ivar, T cmp_value), \
        wait_until, (, true, SHMEMI_DTYPE(T), ivar, SHMEM_CMP_NE, &cmp_value))

#define SHMEMI_OLD_TYPED_WAIT_ROW(N, T, ROW) SHMEMI_OLD_WAIT_ROW(ROW, N##_wait, T)

#define SHMEMI_OLD_SYNC_ROWS(ROW)                                                          \
    SHMEMI_OLD_WAIT_TYPES(SHMEMI_OLD_TYPED_WAIT_ROW, ROW)                                  \
    SHMEMI_OLD_WAIT_ROW(ROW, wait, long)                                                   \
    ROW(VOID, void, barrier, (, int PE_start, int logPE_stride, int PE_size, long *pSync), \
        active_set_barrier, (, PE_start, logPE_stride, PE_size, pSync))                    \
    ROW(VOID, void, sync, (, int PE_start, int logPE_stride, int PE_size, long *pSync),    \
        active_set_sync, (, PE_start, logPE_stride, PE_size, pSync))

/* shmem_wait_until */
#define SHMEMI_OLD_WAIT_UNTIL_ROWS(ROW) \
    SHMEMI_ONE_WAIT_ROW(ROW, VOID, void, wait_until, long, true)

/* clang-format on */

#endif
