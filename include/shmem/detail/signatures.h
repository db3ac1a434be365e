/* One row per signature:
 *
 *     ROW(shape, return type, name, (parameters), core, (the core's arguments))
 *
 * ROW is an emitter for one calling convention. The core is shmemi_CORE on the host,
 * shmemi_CORE_on_stream on a stream, and shmemi::CORE<Scope> in a kernel. Every parameter and every
 * argument is written after a comma, which makes empty lists regular. The shape says how the result
 * comes back: there is none (VOID), the core returns it (RETURN), or the core stores it through an
 * extra last argument (FETCH).
 */
#ifndef SHMEMI_SIGNATURES_H
#define SHMEMI_SIGNATURES_H

#include "types.h"

/* clang-format off */

/* shmem_my_pe, shmem_n_pes */
#define SHMEMI_JOB_ROWS(ROW)               \
    ROW(RETURN, int, my_pe, (), my_pe, ()) \
    ROW(RETURN, int, n_pes, (), n_pes, ())

/* shmem_team_my_pe, shmem_team_n_pes */
#define SHMEMI_TEAM_QUERY_ROWS(ROW)                                           \
    ROW(RETURN, int, team_my_pe, (, shmem_team_t team), team_my_pe, (, team)) \
    ROW(RETURN, int, team_n_pes, (, shmem_team_t team), team_n_pes, (, team))

/* shmem_ptr */
#define SHMEMI_POINTER_ROWS(ROW) \
    ROW(RETURN, void *, ptr, (, const void *dest, int pe), ptr, (, dest, pe))

/* shmem_fence */
#define SHMEMI_FENCE_ROWS(ROW) \
    ROW(VOID, void, fence, (), fence, ())

/* shmem_quiet */
#define SHMEMI_QUIET_ROWS(ROW) \
    ROW(VOID, void, quiet, (), quiet, ())

/* shmem_barrier_all, shmem_sync_all */
#define SHMEMI_BARRIER_ROWS(ROW)                      \
    ROW(VOID, void, barrier_all, (), barrier_all, ()) \
    ROW(VOID, void, sync_all, (), sync_all, ())

#define SHMEMI_TRANSFER_ROW(ROW, name, core, T, size)                           \
    ROW(VOID, void, name, (, T *dest, const T *source, size_t nelems, int pe), \
        core, (, dest, source, nelems, size, pe))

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

/* The bulk transfers that every origin has. */
#define SHMEMI_BULK_ROWS(ROW)                     \
    SHMEMI_RMA_SIZES(SHMEMI_SIZED_BULK_ROWS, ROW) \
    SHMEMI_GPU_RMA_TYPES(SHMEMI_TYPED_BULK_ROWS, ROW)

/* shmem_TYPENAME_p, shmem_TYPENAME_g */
#define SHMEMI_ELEMENT_ROWS(N, T, ROW)                                                     \
    ROW(VOID, void, N##_p, (, T *dest, T value, int pe), p, (, dest, &value, sizeof(T), pe)) \
    ROW(FETCH, T, N##_g, (, const T *source, int pe), g, (, source, sizeof(T), pe))

/* clang-format on */

#endif
