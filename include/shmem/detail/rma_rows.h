/* Signatures: puts and gets, also with signals. */
#ifndef SHMEMI_RMA_ROWS_H
#define SHMEMI_RMA_ROWS_H

#include "types.h"

/* clang-format off */

#define SHMEMI_TRANSFER_ROW(ROW, name, fn, T, size)                           \
    ROW(VOID, void, name, (, T *dest, const T *source, size_t nelems, int pe), \
        fn, (, dest, source, nelems, size, pe))

/* shmem_putmem, shmem_putmem_nbi, shmem_getmem, shmem_getmem_nbi,
 * shmem_putSIZE, shmem_putSIZE_nbi, shmem_getSIZE, shmem_getSIZE_nbi */
#define SHMEMI_SIZED_BULK_ROWS(SIZE, size, ROW)                    \
    SHMEMI_TRANSFER_ROW(ROW, put##SIZE, put, void, size)           \
    SHMEMI_TRANSFER_ROW(ROW, put##SIZE##_nbi, put_nbi, void, size) \
    SHMEMI_TRANSFER_ROW(ROW, get##SIZE, get, void, size)           \
    SHMEMI_TRANSFER_ROW(ROW, get##SIZE##_nbi, get_nbi, void, size)

/* shmem_TYPENAME_put, shmem_TYPENAME_put_nbi, shmem_TYPENAME_get, shmem_TYPENAME_get_nbi */
#define SHMEMI_TYPED_BULK_ROWS(N, T, ROW)                        \
    SHMEMI_TRANSFER_ROW(ROW, N##_put, put, T, sizeof(T))         \
    SHMEMI_TRANSFER_ROW(ROW, N##_put_nbi, put_nbi, T, sizeof(T)) \
    SHMEMI_TRANSFER_ROW(ROW, N##_get, get, T, sizeof(T))         \
    SHMEMI_TRANSFER_ROW(ROW, N##_get_nbi, get_nbi, T, sizeof(T))

/* shmem_TYPENAME_p */
#define SHMEMI_P_ROW(N, T, ROW) \
    ROW(VOID, void, N##_p, (, T *dest, T value, int pe), p, (, dest, &value, sizeof(T), pe))

/* shmem_TYPENAME_g */
#define SHMEMI_G_ROW(N, T, ROW) \
    ROW(FETCH, T, N##_g, (, const T *source, int pe), g, (, source, sizeof(T), pe))

/* shmem_TYPENAME_iput, shmem_TYPENAME_iget, shmem_TYPENAME_ibput, shmem_TYPENAME_ibget,
 * shmem_iputSIZE, shmem_igetSIZE, shmem_ibputSIZE, shmem_ibgetSIZE */
#define SHMEMI_STRIDED_PAIR(ROW, name, block_name, fn, T, size)                          \
    ROW(VOID, void, name,                                                                  \
        (, T *dest, const T *source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems, int pe), \
        fn, (, dest, source, dst, sst, 1, nelems, size, pe))                             \
    ROW(VOID, void, block_name,                                                            \
        (, T *dest, const T *source, ptrdiff_t dst, ptrdiff_t sst, size_t bsize,           \
           size_t nblocks, int pe),                                                        \
        fn, (, dest, source, dst, sst, bsize, nblocks, size, pe))

#define SHMEMI_TYPED_STRIDED_ROWS(N, T, ROW)                           \
    SHMEMI_STRIDED_PAIR(ROW, N##_iput, N##_ibput, ibput, T, sizeof(T)) \
    SHMEMI_STRIDED_PAIR(ROW, N##_iget, N##_ibget, ibget, T, sizeof(T))

#define SHMEMI_SIZED_STRIDED_ROWS(SIZE, size, ROW)                       \
    SHMEMI_STRIDED_PAIR(ROW, iput##SIZE, ibput##SIZE, ibput, void, size) \
    SHMEMI_STRIDED_PAIR(ROW, iget##SIZE, ibget##SIZE, ibget, void, size)

/* shmem_TYPENAME_put_signal, shmem_TYPENAME_put_signal_nbi, shmem_putmem_signal,
 * shmem_putmem_signal_nbi, shmem_putSIZE_signal, shmem_putSIZE_signal_nbi */
#define SHMEMI_PUT_SIGNAL_ROW(ROW, name, T, size, blocking)                              \
    ROW(VOID, void, name,                                                                \
        (, T *dest, const T *source, size_t nelems, uint64_t *sig_addr, uint64_t signal, \
           int sig_op, int pe),                                                          \
        put_signal, (, dest, source, nelems, size, sig_addr, signal, sig_op, pe, blocking))

#define SHMEMI_TYPED_SIGNAL_ROWS(N, T, ROW)                        \
    SHMEMI_PUT_SIGNAL_ROW(ROW, N##_put_signal, T, sizeof(T), true) \
    SHMEMI_PUT_SIGNAL_ROW(ROW, N##_put_signal_nbi, T, sizeof(T), false)

#define SHMEMI_SIZED_SIGNAL_ROWS(SIZE, size, ROW)                    \
    SHMEMI_PUT_SIGNAL_ROW(ROW, put##SIZE##_signal, void, size, true) \
    SHMEMI_PUT_SIGNAL_ROW(ROW, put##SIZE##_signal_nbi, void, size, false)

/* shmem_signal_set, shmem_signal_add */
#define SHMEMI_SIGNAL_ROWS(ROW)                                                  \
    ROW(VOID, void, signal_set, (, uint64_t *sig_addr, uint64_t signal, int pe), \
        atomic, (, SHMEMI_ATOMIC_SWAP, sig_addr, &signal, 8, pe))                \
    ROW(VOID, void, signal_add, (, uint64_t *sig_addr, uint64_t signal, int pe), \
        atomic, (, SHMEMI_ATOMIC_ADD, sig_addr, &signal, 8, pe))

/* shmemx_signal_op */
#define SHMEMI_SIGNAL_OP_ROWS(ROW)                                                          \
    ROW(VOID, void, signal_op, (, uint64_t *sig_addr, uint64_t signal, int sig_op, int pe), \
        signal_op, (, sig_addr, signal, sig_op, pe))

/* A type's transfers: those that threads can share, those that a stream has, and all. */
#define SHMEMI_SCOPED_ROWS(N, T, ROW)    \
    SHMEMI_TYPED_BULK_ROWS(N, T, ROW)    \
    SHMEMI_TYPED_STRIDED_ROWS(N, T, ROW) \
    SHMEMI_TYPED_SIGNAL_ROWS(N, T, ROW)
#define SHMEMI_STREAMED_ROWS(N, T, ROW) SHMEMI_SCOPED_ROWS(N, T, ROW) SHMEMI_P_ROW(N, T, ROW)
#define SHMEMI_TYPED_RMA_ROWS(N, T, ROW) SHMEMI_STREAMED_ROWS(N, T, ROW) SHMEMI_G_ROW(N, T, ROW)

#define SHMEMI_UNTYPED_RMA_ROWS(ROW)                 \
    SHMEMI_RMA_SIZES(SHMEMI_SIZED_BULK_ROWS, ROW)    \
    SHMEMI_BIT_SIZES(SHMEMI_SIZED_STRIDED_ROWS, ROW) \
    SHMEMI_RMA_SIZES(SHMEMI_SIZED_SIGNAL_ROWS, ROW)

#define SHMEMI_RMA_ROWS(ROW) \
    SHMEMI_UNTYPED_RMA_ROWS(ROW) SHMEMI_RMA_TYPES(SHMEMI_TYPED_RMA_ROWS, ROW)

/* shmemx_packet_pack, shmemx_packet_put, shmemx_packet_recv */
#define SHMEMI_PACKET_ROWS(ROW)                                                              \
    ROW(VOID, void, packet_pack,                                                             \
        (, shmemx_packet_t *dest, const void *source, size_t nbytes, uint32_t flag),         \
        packet_pack, (, dest, source, nbytes, flag))                                         \
    ROW(VOID, void, packet_put,                                                              \
        (, shmemx_packet_t *dest, const void *source, size_t nbytes, uint32_t flag, int pe), \
        packet_put, (, dest, source, nbytes, flag, pe))                                      \
    ROW(VOID, void, packet_recv,                                                             \
        (, void *dest, const shmemx_packet_t *source, size_t nbytes, uint32_t flag),         \
        packet_recv, (, dest, source, nbytes, flag))

/* shmemx_putmem_deep, shmemx_putmem_nbi_deep, shmemx_getmem_deep, shmemx_getmem_nbi_deep,
 * shmemx_putmem_signal_deep, shmemx_putmem_signal_nbi_deep */
#define SHMEMI_DEEP_ROWS(ROW) SHMEMI_SIZED_BULK_ROWS(mem, 1, ROW) SHMEMI_SIZED_SIGNAL_ROWS(mem, 1, ROW)

/* shmemx_putmem_bulk, shmemx_getmem_bulk */
#define SHMEMI_BULK_ROW(ROW, verb)                                                                  \
    ROW(VOID, void, verb##mem_bulk,                                                                 \
        (, void *dest, const void *source, size_t nbytes, int pe, void *buffer, size_t buffer_bytes), \
        verb##_bulk, (, dest, source, nbytes, pe, buffer, buffer_bytes))
#define SHMEMI_BULK_ROWS(ROW) SHMEMI_BULK_ROW(ROW, put) SHMEMI_BULK_ROW(ROW, get)

/* clang-format on */

#endif
