/* The exported functions of signatures.h. Each is one call into cores.h. */
#include "host/cores.h"

#include <shmem/shmemx.h>

/* clang-format off */
#define DEFINE(shape, ret, name, params, core, args) \
    ret shmem_##name SHMEMI_ALONE params             \
        SHMEMI_BODY_##shape(ret, shmemi_##core, __func__ SHMEMI_MORE args)

#define DEFINE_ON_DEFAULT_CTX(shape, ret, name, params, core, args) \
    ret shmem_##name SHMEMI_ALONE params                            \
        SHMEMI_BODY_##shape(ret, shmemi_##core, __func__, &shmemi_state.default_ctx SHMEMI_MORE args)

#define DEFINE_ON_STREAM(shape, ret, name, params, core, args)                    \
    ret shmemx_##name##_on_stream SHMEMI_THEN(params, struct CUstream_st *stream) \
        SHMEMI_BODY_##shape(ret, shmemi_##core##_on_stream, __func__, stream SHMEMI_MORE args)

SHMEMI_JOB_ROWS(DEFINE)
SHMEMI_TEAM_QUERY_ROWS(DEFINE)
SHMEMI_POINTER_ROWS(DEFINE)
SHMEMI_BARRIER_ROWS(DEFINE)

SHMEMI_FENCE_ROWS(DEFINE_ON_DEFAULT_CTX)
SHMEMI_QUIET_ROWS(DEFINE_ON_DEFAULT_CTX)
SHMEMI_BULK_ROWS(DEFINE_ON_DEFAULT_CTX)
SHMEMI_CPU_RMA_TYPES(SHMEMI_TYPED_BULK_ROWS, DEFINE_ON_DEFAULT_CTX)
SHMEMI_GPU_RMA_TYPES(SHMEMI_ELEMENT_ROWS, DEFINE_ON_DEFAULT_CTX)
SHMEMI_CPU_RMA_TYPES(SHMEMI_ELEMENT_ROWS, DEFINE_ON_DEFAULT_CTX)

SHMEMI_QUIET_ROWS(DEFINE_ON_STREAM)
SHMEMI_BARRIER_ROWS(DEFINE_ON_STREAM)
SHMEMI_BULK_ROWS(DEFINE_ON_STREAM)
SHMEMI_CPU_RMA_TYPES(SHMEMI_TYPED_BULK_ROWS, DEFINE_ON_STREAM)
/* clang-format on */
