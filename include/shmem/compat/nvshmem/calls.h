/* Transfers, atomics, waits and collectives: the calls that are ours under another name. */
#ifndef SHMEMI_NV_CALLS_H
#define SHMEMI_NV_CALLS_H

#include "emit.h"

/* Programs count on getting these headers from here, with a host compiler too. */
#ifndef __CUDACC_RTC__
#include <assert.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#if __has_include(<cuda_runtime.h>)
#define SHMEMI_NV_RUNTIME
#include <cuda.h>
#include <cuda_runtime.h>
#endif
#ifdef __CUDACC__
#include <cooperative_groups.h>
#endif
#endif
#if defined(__CUDACC__) || (defined(SHMEMI_NV_RUNTIME) && defined(__cplusplus))
#define SHMEMI_NV_HALVES
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#endif

/* clang-format off */

SHMEMI_UNTYPED_RMA_ROWS(SHMEMI_NV_TRANSFER)
SHMEMI_GPU_RMA_TYPES(SHMEMI_SCOPED_ROWS, SHMEMI_NV_TRANSFER)
SHMEMI_GPU_RMA_TYPES(SHMEMI_P_ROW, SHMEMI_NV_PLAIN)
SHMEMI_GPU_RMA_TYPES(SHMEMI_P_ROW, SHMEMI_NV_STREAM)
SHMEMI_GPU_RMA_TYPES(SHMEMI_G_ROW, SHMEMI_NV_PLAIN)
SHMEMI_POINTER_ROWS(SHMEMI_NV_PLAIN)

SHMEMI_ATOMIC_ROWS(SHMEMI_NV_PLAIN)
SHMEMI_FLOATS(SHMEMI_FLOAT_ADD_ROWS, SHMEMI_NV_EXTENSION)

SHMEMI_SIGNAL_OP_ROWS(SHMEMI_NV_EXTENSION)
SHMEMI_SIGNAL_OP_ROWS(SHMEMI_NV_STREAM)
SHMEMI_OWN_SIGNAL_ROWS(SHMEMI_NV_PLAIN)
SHMEMI_SIGNAL_WAIT_ROW(SHMEMI_NV_STREAM, VOID, void)

SHMEMI_WAIT_ROWS(SHMEMI_NV_PLAIN)
SHMEMI_WAIT_TYPES(SHMEMI_STREAMED_ONE_WAIT_ROW, SHMEMI_NV_STREAM)
SHMEMI_WAIT_TYPES(SHMEMI_STREAMED_ALL_WAIT_ROWS, SHMEMI_NV_STREAM)

SHMEMI_FENCE_ROWS(SHMEMI_NV_PLAIN)
SHMEMI_QUIET_ROWS(SHMEMI_NV_PLAIN)
SHMEMI_QUIET_ROWS(SHMEMI_NV_STREAM)

SHMEMI_UNTYPED_MOVING_ROWS(SHMEMI_NV_COLLECTIVE)
SHMEMI_GPU_RMA_TYPES(SHMEMI_TYPED_MOVING_ROWS, SHMEMI_NV_COLLECTIVE)
SHMEMI_GPU_OPS(SHMEMI_ALLREDUCE, SHMEMI_NV_COLLECTIVE)
SHMEMI_GPU_OPS(SHMEMI_NV_SCATTER_FORM, SHMEMI_NV_SCATTER)

#ifdef SHMEMI_NV_HALVES
/* shmemx.h gives a host compiler stand-ins, but these programs use CUDA's types there too. */
#define shmemx_half_t __half
#define shmemx_bfloat16_t __nv_bfloat16
#ifdef __clang__
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wreturn-type-c-linkage"
#endif

SHMEMI_HALF_TYPES(SHMEMI_TYPED_RMA_ROWS, SHMEMI_NV_PROMOTED)
SHMEMI_HALF_TYPES(SHMEMI_STREAMED_ROWS, SHMEMI_NV_STREAM)
SHMEMI_HALF_TYPES(SHMEMI_SCOPED_ROWS, SHMEMI_NV_SCOPES)
SHMEMI_HALF_TYPES(SHMEMI_TYPED_MOVING_ROWS, SHMEMI_NV_PROMOTED_COLLECTIVE)
SHMEMI_HALF_TYPES(SHMEMI_FLOAT_OPS, SHMEMI_ALLREDUCE, SHMEMI_NV_PROMOTED_COLLECTIVE)
SHMEMI_HALF_TYPES(SHMEMI_FLOAT_OPS, SHMEMI_NV_SCATTER_FORM, SHMEMI_NV_SCATTER)

#ifdef __clang__
#pragma clang diagnostic pop
#endif
#undef shmemx_half_t
#undef shmemx_bfloat16_t
#endif

/* clang-format on */

#endif
