/* The emitters that turn a row of signatures.h into a declaration or a device function. */
#ifndef SHMEMI_EMIT_H
#define SHMEMI_EMIT_H

#include "signatures.h"

#ifdef __cplusplus
#define SHMEMI_EXTERN_C extern "C" __attribute__((__visibility__("default")))
#else
#define SHMEMI_EXTERN_C __attribute__((__visibility__("default")))
#endif

/* cudaStream_t points to this, so plain C needs no CUDA header. */
struct CUstream_st;

/* clang-format off */

/* A row's list, "(, a, b)" or "()", to follow something else. */
#define SHMEMI_MORE(...) __VA_ARGS__

/* A row's parameters alone: "(a, b)" or "(void)". */
#define SHMEMI_ALONE(...) (SHMEMI_PICK(__VA_ARGS__, SHMEMI_REST, SHMEMI_REST, SHMEMI_REST,       \
    SHMEMI_REST, SHMEMI_REST, SHMEMI_REST, SHMEMI_REST, SHMEMI_REST, SHMEMI_REST, \
    SHMEMI_NONE, ~)(__VA_ARGS__))
#define SHMEMI_PICK(_0, _1, _2, _3, _4, _5, _6, _7, _8, _9, choice, ...) choice
#define SHMEMI_REST(empty, ...) __VA_ARGS__
#define SHMEMI_NONE(empty) void

/* A row's parameters, then one more. */
#define SHMEMI_THEN(params, last) SHMEMI_THEN_(SHMEMI_MORE params, last)
#define SHMEMI_THEN_(...) (SHMEMI_REST(__VA_ARGS__))

/* The body of a wrapper, for each shape. */
#define SHMEMI_BODY_VOID(ret, fn, ...) { fn(__VA_ARGS__); }
#define SHMEMI_BODY_RETURN(ret, fn, ...) { return fn(__VA_ARGS__); }
#define SHMEMI_BODY_FETCH(ret, fn, ...) { ret result; fn(__VA_ARGS__, &result); return result; }

/* NVRTC allows no host function, not even its declaration. */
#ifdef __CUDACC_RTC__
#define SHMEMI_DECLARE(...)
#else
#define SHMEMI_DECLARE(...) SHMEMI_EXTERN_C __VA_ARGS__;
#endif

#define SHMEMI_HOST(shape, ret, name, params, fn, args) \
    SHMEMI_DECLARE(ret shmem_##name SHMEMI_ALONE params)

#define SHMEMI_ON_CTX(shape, ret, name, params, fn, args) \
    SHMEMI_DECLARE(ret shmem_ctx_##name(shmem_ctx_t ctx SHMEMI_MORE params))

#define SHMEMI_UNPREFIXED(shape, ret, name, params, fn, args) \
    SHMEMI_DECLARE(ret name SHMEMI_ALONE params)

#define SHMEMI_HOST_EXTENSION(shape, ret, name, params, fn, args) \
    SHMEMI_DECLARE(ret shmemx_##name SHMEMI_ALONE params)

#define SHMEMI_STREAM(shape, ret, name, params, fn, args) \
    SHMEMI_DECLARE(ret shmemx_##name##_on_stream SHMEMI_THEN(params, struct CUstream_st *stream))

#define SHMEMI_HOST_AND_THREAD(shape, ret, name, params, fn, args) \
    SHMEMI_ON_BOTH(shape, ret, shmem_##name, params, fn, args)

#define SHMEMI_EXTENSION(shape, ret, name, params, fn, args) \
    SHMEMI_ON_BOTH(shape, ret, shmemx_##name, params, fn, args)

#if defined(__CUDACC__) && !defined(SHMEM_NO_DEVICE_API)
#define SHMEMI_DEVICE_API

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 700
#error "Causeway needs sm_70 or later: name your GPU's with -arch or CMAKE_CUDA_ARCHITECTURES"
#endif

#define SHMEMI_DEFINE(Scope, shape, ret, function, params, fn, args) \
    static __device__ __forceinline__ ret function SHMEMI_ALONE params \
        SHMEMI_BODY_##shape(ret, shmemi::fn<shmemi::Scope>, #function SHMEMI_MORE args)

/* nvcc reads a file once for the GPU and once for the host. The first pass sees an inline
 * definition and the second sees the library's function, so one name serves both without -rdc. */
#ifdef __CUDA_ARCH__
#define SHMEMI_ON_BOTH(...) __host__ SHMEMI_DEFINE(Thread, __VA_ARGS__)
#else
#define SHMEMI_ON_BOTH(shape, ret, function, params, fn, args) \
    SHMEMI_DECLARE(__host__ __device__ ret function SHMEMI_ALONE params)
#endif

#define SHMEMI_THREAD(shape, ret, name, params, fn, args) \
    SHMEMI_DEFINE(Thread, shape, ret, shmemx_##name, params, fn, args)

#define SHMEMI_WARP(shape, ret, name, params, fn, args) \
    SHMEMI_DEFINE(Warp, shape, ret, shmemx_##name##_warp, params, fn, args)

#define SHMEMI_BLOCK(shape, ret, name, params, fn, args) \
    SHMEMI_DEFINE(Block, shape, ret, shmemx_##name##_block, params, fn, args)

#define SHMEMI_DEEP(shape, ret, name, ...)                                                     \
    SHMEMI_DEFINE(Deep<shmemi::Thread>, shape, ret, shmemx_##name##_deep, __VA_ARGS__)         \
    SHMEMI_DEFINE(Deep<shmemi::Warp>, shape, ret, shmemx_##name##_deep_warp, __VA_ARGS__)      \
    SHMEMI_DEFINE(Deep<shmemi::Block>, shape, ret, shmemx_##name##_deep_block, __VA_ARGS__)

/* Any threads, which pass their place among themselves. */
#define SHMEMI_THREADS(shape, ret, name, params, fn, args)                                      \
    SHMEMI_DEFINE(Threads, shape, ret, shmemx_##name##_threads,                                    \
                  (SHMEMI_MORE params, unsigned rank, unsigned size), fn,                        \
                  (SHMEMI_MORE args, rank, size))

#include "../device/alltoalls.cuh"
#include "../device/alltoallv.cuh"
#include "../device/barrier.cuh"
#include "../device/bulk.cuh"
#include "../device/grid.cuh"
#include "../device/limit.cuh"
#include "../device/packet.cuh"
#include "../device/query.cuh"
#include "../device/reduce.cuh"
#include "../device/signal.cuh"
#include "../device/strided.cuh"
#include "../device/wait.cuh"

#else
#define SHMEMI_ON_BOTH(shape, ret, function, params, fn, args) \
    SHMEMI_DECLARE(ret function SHMEMI_ALONE params)
#endif

/* clang-format on */

#endif
