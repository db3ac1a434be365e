/* Signatures: atomics. */
#ifndef SHMEMI_ATOMIC_ROWS_H
#define SHMEMI_ATOMIC_ROWS_H

#include "types.h"

/* clang-format off */

/* An operation as an update, as a fetch, and as a non-blocking fetch. */
#define SHMEMI_UPDATE_ROW(ROW, name, T, op)             \
    ROW(VOID, void, name, (, T *dest, T value, int pe), \
        atomic, (, op, dest, &value, sizeof(T), pe))

#define SHMEMI_FETCHING_ROW(ROW, name, T, op)         \
    ROW(FETCH, T, name, (, T *dest, T value, int pe), \
        fetch, (, op, dest, &value, NULL, sizeof(T), pe))

#define SHMEMI_FETCHING_NBI_ROW(ROW, name, T, op)                 \
    ROW(VOID, void, name, (, T *fetch, T *dest, T value, int pe), \
        fetch_nbi, (, op, dest, &value, NULL, sizeof(T), pe, fetch))

#define SHMEMI_OPERATION_ROWS(ROW, update, fetching, T, op) \
    SHMEMI_UPDATE_ROW(ROW, update, T, op)                   \
    SHMEMI_FETCHING_ROW(ROW, fetching, T, op)               \
    SHMEMI_FETCHING_NBI_ROW(ROW, fetching##_nbi, T, op)

/* These have other parameters, and deprecated names too. */
#define SHMEMI_LOAD_ROW(ROW, name, T)                \
    ROW(FETCH, T, name, (, const T *source, int pe), \
        fetch, (, SHMEMI_ATOMIC_LOAD, source, NULL, NULL, sizeof(T), pe))

#define SHMEMI_COMPARE_SWAP_ROW(ROW, name, T)                 \
    ROW(FETCH, T, name, (, T *dest, T cond, T value, int pe), \
        fetch, (, SHMEMI_ATOMIC_COMPARE_SWAP, dest, &value, &cond, sizeof(T), pe))

#define SHMEMI_LOAD_NBI_ROW(ROW, N, T)                                           \
    ROW(VOID, void, N##_atomic_fetch_nbi, (, T *fetch, const T *source, int pe), \
        fetch_nbi, (, SHMEMI_ATOMIC_LOAD, source, NULL, NULL, sizeof(T), pe, fetch))

#define SHMEMI_COMPARE_SWAP_NBI_ROW(ROW, N, T)                                                  \
    ROW(VOID, void, N##_atomic_compare_swap_nbi, (, T *fetch, T *dest, T cond, T value, int pe), \
        fetch_nbi, (, SHMEMI_ATOMIC_COMPARE_SWAP, dest, &value, &cond, sizeof(T), pe, fetch))

#define SHMEMI_INC_ROWS(ROW, update, fetching, T)                 \
    ROW(VOID, void, update, (, T *dest, int pe),                  \
        atomic, (, SHMEMI_ATOMIC_INC, dest, NULL, sizeof(T), pe)) \
    ROW(FETCH, T, fetching, (, T *dest, int pe),                  \
        fetch, (, SHMEMI_ATOMIC_INC, dest, NULL, NULL, sizeof(T), pe))

/* shmem_TYPENAME_atomic_fetch, shmem_TYPENAME_atomic_fetch_nbi, shmem_TYPENAME_atomic_set,
 * shmem_TYPENAME_atomic_swap, shmem_TYPENAME_atomic_swap_nbi */
#define SHMEMI_EXTENDED_ATOMIC_ROWS(N, T, ROW)                                       \
    SHMEMI_LOAD_ROW(ROW, N##_atomic_fetch, T)                                        \
    SHMEMI_LOAD_NBI_ROW(ROW, N, T)                                                   \
    SHMEMI_OPERATION_ROWS(ROW, N##_atomic_set, N##_atomic_swap, T, SHMEMI_ATOMIC_SWAP)

/* shmem_TYPENAME_atomic_compare_swap, shmem_TYPENAME_atomic_compare_swap_nbi,
 * shmem_TYPENAME_atomic_inc, shmem_TYPENAME_atomic_fetch_inc,
 * shmem_TYPENAME_atomic_fetch_inc_nbi, shmem_TYPENAME_atomic_add,
 * shmem_TYPENAME_atomic_fetch_add, shmem_TYPENAME_atomic_fetch_add_nbi */
#define SHMEMI_STANDARD_ATOMIC_ROWS(N, T, ROW)                                        \
    SHMEMI_COMPARE_SWAP_ROW(ROW, N##_atomic_compare_swap, T)                          \
    SHMEMI_COMPARE_SWAP_NBI_ROW(ROW, N, T)                                            \
    SHMEMI_INC_ROWS(ROW, N##_atomic_inc, N##_atomic_fetch_inc, T)                     \
    ROW(VOID, void, N##_atomic_fetch_inc_nbi, (, T *fetch, T *dest, int pe),          \
        fetch_nbi, (, SHMEMI_ATOMIC_INC, dest, NULL, NULL, sizeof(T), pe, fetch))     \
    SHMEMI_OPERATION_ROWS(ROW, N##_atomic_add, N##_atomic_fetch_add, T, SHMEMI_ATOMIC_ADD)

/* shmem_TYPENAME_atomic_and, shmem_TYPENAME_atomic_fetch_and,
 * shmem_TYPENAME_atomic_fetch_and_nbi, shmem_TYPENAME_atomic_or, shmem_TYPENAME_atomic_fetch_or,
 * shmem_TYPENAME_atomic_fetch_or_nbi, shmem_TYPENAME_atomic_xor, shmem_TYPENAME_atomic_fetch_xor,
 * shmem_TYPENAME_atomic_fetch_xor_nbi */
#define SHMEMI_BITWISE_ATOMIC_ROWS(N, T, ROW)                                              \
    SHMEMI_OPERATION_ROWS(ROW, N##_atomic_and, N##_atomic_fetch_and, T, SHMEMI_ATOMIC_AND) \
    SHMEMI_OPERATION_ROWS(ROW, N##_atomic_or, N##_atomic_fetch_or, T, SHMEMI_ATOMIC_OR)    \
    SHMEMI_OPERATION_ROWS(ROW, N##_atomic_xor, N##_atomic_fetch_xor, T, SHMEMI_ATOMIC_XOR)

#define SHMEMI_ATOMIC_ROWS(ROW)                                 \
    SHMEMI_EXTENDED_AMO_TYPES(SHMEMI_EXTENDED_ATOMIC_ROWS, ROW) \
    SHMEMI_AMO_TYPES(SHMEMI_STANDARD_ATOMIC_ROWS, ROW)          \
    SHMEMI_BITWISE_AMO_TYPES(SHMEMI_BITWISE_ATOMIC_ROWS, ROW)

/* shmemx_TYPENAME_atomic_add, shmemx_TYPENAME_atomic_fetch_add,
 * shmemx_TYPENAME_atomic_fetch_add_nbi */
#define SHMEMI_FLOAT_ADD_ROWS(N, T, ROW) \
    SHMEMI_OPERATION_ROWS(ROW, N##_atomic_add, N##_atomic_fetch_add, T, SHMEMI_ATOMIC_FLOAT_ADD)

/* Those of the above that return nothing, but for the increments. A stream has them. */
#define SHMEMI_STREAMED_OPERATION_ROWS(ROW, N, update, fetching, T, op) \
    SHMEMI_UPDATE_ROW(ROW, N##update, T, op)                            \
    SHMEMI_FETCHING_NBI_ROW(ROW, N##fetching, T, op)

#define SHMEMI_STREAMED_EXTENDED_ROWS(N, T, ROW) \
    SHMEMI_LOAD_NBI_ROW(ROW, N, T)               \
    SHMEMI_STREAMED_OPERATION_ROWS(ROW, N, _atomic_set, _atomic_swap_nbi, T, SHMEMI_ATOMIC_SWAP)

#define SHMEMI_STREAMED_STANDARD_ROWS(N, T, ROW) \
    SHMEMI_COMPARE_SWAP_NBI_ROW(ROW, N, T)       \
    SHMEMI_STREAMED_OPERATION_ROWS(ROW, N, _atomic_add, _atomic_fetch_add_nbi, T, SHMEMI_ATOMIC_ADD)

#define SHMEMI_STREAMED_BITWISE_ROWS(N, T, ROW)                                                      \
    SHMEMI_STREAMED_OPERATION_ROWS(ROW, N, _atomic_and, _atomic_fetch_and_nbi, T, SHMEMI_ATOMIC_AND) \
    SHMEMI_STREAMED_OPERATION_ROWS(ROW, N, _atomic_or, _atomic_fetch_or_nbi, T, SHMEMI_ATOMIC_OR)    \
    SHMEMI_STREAMED_OPERATION_ROWS(ROW, N, _atomic_xor, _atomic_fetch_xor_nbi, T, SHMEMI_ATOMIC_XOR)

#define SHMEMI_STREAMED_FLOAT_ROWS(N, T, ROW)                                      \
    SHMEMI_STREAMED_OPERATION_ROWS(ROW, N, _atomic_add, _atomic_fetch_add_nbi, T, \
                                   SHMEMI_ATOMIC_FLOAT_ADD)

#define SHMEMI_STREAMED_ATOMIC_ROWS(ROW)                          \
    SHMEMI_EXTENDED_AMO_TYPES(SHMEMI_STREAMED_EXTENDED_ROWS, ROW) \
    SHMEMI_AMO_TYPES(SHMEMI_STREAMED_STANDARD_ROWS, ROW)          \
    SHMEMI_BITWISE_AMO_TYPES(SHMEMI_STREAMED_BITWISE_ROWS, ROW)   \
    SHMEMI_FLOATS(SHMEMI_STREAMED_FLOAT_ROWS, ROW)

/* shmem_TYPENAME_fetch, shmem_TYPENAME_set, shmem_TYPENAME_swap */
#define SHMEMI_OLD_EXTENDED_ROWS(N, T, ROW)                \
    SHMEMI_LOAD_ROW(ROW, N##_fetch, T)                     \
    SHMEMI_UPDATE_ROW(ROW, N##_set, T, SHMEMI_ATOMIC_SWAP) \
    SHMEMI_FETCHING_ROW(ROW, N##_swap, T, SHMEMI_ATOMIC_SWAP)

/* shmem_TYPENAME_cswap, shmem_TYPENAME_inc, shmem_TYPENAME_finc, shmem_TYPENAME_add,
 * shmem_TYPENAME_fadd */
#define SHMEMI_OLD_STANDARD_ROWS(N, T, ROW)               \
    SHMEMI_COMPARE_SWAP_ROW(ROW, N##_cswap, T)            \
    SHMEMI_INC_ROWS(ROW, N##_inc, N##_finc, T)            \
    SHMEMI_UPDATE_ROW(ROW, N##_add, T, SHMEMI_ATOMIC_ADD) \
    SHMEMI_FETCHING_ROW(ROW, N##_fadd, T, SHMEMI_ATOMIC_ADD)

#define SHMEMI_OLD_ATOMIC_ROWS(ROW)                              \
    SHMEMI_OLD_EXTENDED_AMO_TYPES(SHMEMI_OLD_EXTENDED_ROWS, ROW) \
    SHMEMI_OLD_AMO_TYPES(SHMEMI_OLD_STANDARD_ROWS, ROW)

/* clang-format on */

#endif
