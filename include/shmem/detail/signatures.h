/* One row per signature:
 *
 *     ROW(shape, return type, name, (parameters), fn, (the function's arguments))
 *
 * ROW is an emitter for one calling convention. The function is shmemi_FN on the host,
 * shmemi_FN_on_stream on a stream, and shmemi::FN<Scope> in a kernel. Every parameter and every
 * argument is written after a comma, which makes empty lists regular. The shape says how the result
 * comes back: there is none (VOID), the function returns it (RETURN), or the function stores it
 * through an extra last argument (FETCH).
 */
#ifndef SHMEMI_SIGNATURES_H
#define SHMEMI_SIGNATURES_H

#include "../constants.h"
#include "atomic_rows.h"
#include "collective_rows.h"
#include "job_rows.h"
#include "rma_rows.h"
#include "sync_rows.h"

/* clang-format off */

/* Those that exist both as shmem_NAME and as shmem_ctx_NAME. */
#define SHMEMI_ROWS_WITH_CTX(ROW) \
    SHMEMI_RMA_ROWS(ROW)          \
    SHMEMI_SIGNAL_ROWS(ROW)       \
    SHMEMI_ATOMIC_ROWS(ROW)       \
    SHMEMI_FENCE_ROWS(ROW)        \
    SHMEMI_QUIET_ROWS(ROW)        \
    SHMEMI_PE_QUIET_ROWS(ROW)

/* Those whose function takes no context. */
#define SHMEMI_ROWS_WITHOUT_CTX(ROW) \
    SHMEMI_SETUP_ROWS(ROW)           \
    SHMEMI_JOB_ROWS(ROW)             \
    SHMEMI_HEAP_ROWS(ROW)            \
    SHMEMI_POINTER_ROWS(ROW)         \
    SHMEMI_TEAM_ROWS(ROW)            \
    SHMEMI_TEAM_QUERY_ROWS(ROW)      \
    SHMEMI_CONTEXT_ROWS(ROW)         \
    SHMEMI_BARRIER_ROWS(ROW)         \
    SHMEMI_LOCK_ROWS(ROW)            \
    SHMEMI_OWN_SIGNAL_ROWS(ROW)      \
    SHMEMI_WAIT_ROWS(ROW)            \
    SHMEMI_COLLECTIVE_ROWS(ROW)      \
    SHMEMI_COMPLEX_ROWS(ROW)         \
    SHMEMI_LONG_DOUBLE_ROWS(ROW)     \
    SHMEMI_ACTIVE_SET_ROWS(ROW)      \
    SHMEMI_OLD_SYNC_ROWS(ROW)        \
    SHMEMI_OLD_WAIT_UNTIL_ROWS(ROW)

/* Those that exist as shmemx_NAME, on the host and in a thread. */
#define SHMEMI_EXTENSION_ROWS(ROW)                \
    SHMEMI_HALF_TYPES(SHMEMI_TYPED_RMA_ROWS, ROW) \
    SHMEMI_FLOATS(SHMEMI_FLOAT_ADD_ROWS, ROW)     \
    SHMEMI_SIGNAL_OP_ROWS(ROW)

/* Those that exist as shmemx_NAME_on_stream. */
#define SHMEMI_STREAM_ROWS(ROW)                           \
    SHMEMI_UNTYPED_RMA_ROWS(ROW)                          \
    SHMEMI_RMA_TYPES(SHMEMI_STREAMED_ROWS, ROW)           \
    SHMEMI_HALF_TYPES(SHMEMI_STREAMED_ROWS, ROW)          \
    SHMEMI_SIGNAL_ROWS(ROW)                               \
    SHMEMI_SIGNAL_OP_ROWS(ROW)                            \
    SHMEMI_STREAMED_ATOMIC_ROWS(ROW)                      \
    SHMEMI_SIGNAL_WAIT_ROW(ROW, VOID, void)               \
    SHMEMI_WAIT_TYPES(SHMEMI_STREAMED_ONE_WAIT_ROW, ROW)  \
    SHMEMI_WAIT_TYPES(SHMEMI_STREAMED_ALL_WAIT_ROWS, ROW) \
    SHMEMI_COLLECTIVE_ROWS(ROW)                           \
    SHMEMI_MORE_COLLECTIVE_ROWS(ROW)                      \
    SHMEMI_COMPLEX_ROWS(ROW)                              \
    SHMEMI_MORE_STREAMED_ROWS(ROW)                        \
    SHMEMI_RMSNORM_ROWS(ROW)                              \
    SHMEMI_FLUSH_ROWS(ROW)                                \
    SHMEMI_QUIET_ROWS(ROW)                                \
    SHMEMI_BARRIER_ROWS(ROW)

/* Those that exist as shmemx_NAME_warp and shmemx_NAME_block. */
#define SHMEMI_SCOPE_ROWS(ROW)                    \
    SHMEMI_UNTYPED_RMA_ROWS(ROW)                  \
    SHMEMI_GPU_RMA_TYPES(SHMEMI_SCOPED_ROWS, ROW) \
    SHMEMI_HALF_TYPES(SHMEMI_SCOPED_ROWS, ROW)    \
    SHMEMI_PACKET_ROWS(ROW)                       \
    SHMEMI_COLLECTIVE_ROWS(ROW)                   \
    SHMEMI_MORE_COLLECTIVE_ROWS(ROW)              \
    SHMEMI_BARRIER_ROWS(ROW)

/* clang-format on */

#endif
