/* The emitters that give a row of signatures.h NVSHMEM's name.
 *
 * On the host, such a name stands for a symbol of the library, which exports no name of NVSHMEM's
 * and so can share a process with it. In a kernel it is a wrapper of its own around the function.
 */
#ifndef SHMEMI_NV_EMIT_H
#define SHMEMI_NV_EMIT_H

#include "../../detail/emit.h"
#include "constants.h"

#ifdef SHMEMI_DEVICE_API
#include "device.cuh"
#define SHMEMI_NV_ANYWHERE __host__ __device__
#else
#define SHMEMI_NV_ANYWHERE
#endif

/* clang-format off */

#define SHMEMI_NV_ALIAS(ret, function, params, symbol) \
    SHMEMI_DECLARE(ret function params __asm__(#symbol))

/* One of src/host/api/nvshmem.c. */
#define SHMEMI_NV_OWN(ret, function, params) \
    SHMEMI_NV_ALIAS(ret, function, params, shmemi_##function)

#if defined(SHMEMI_DEVICE_API) && defined(__CUDA_ARCH__)
#define SHMEMI_NV_ON_BOTH(symbol, ...) SHMEMI_ON_BOTH(__VA_ARGS__)
#else
#define SHMEMI_NV_ON_BOTH(symbol, shape, ret, function, params, fn, args) \
    SHMEMI_NV_ALIAS(SHMEMI_NV_ANYWHERE ret, function, SHMEMI_ALONE params, symbol)
#endif

#define SHMEMI_NV_PLAIN(shape, ret, name, ...) \
    SHMEMI_NV_ON_BOTH(shmem_##name, shape, ret, nvshmem_##name, __VA_ARGS__)

#define SHMEMI_NV_EXTENSION(shape, ret, name, ...) \
    SHMEMI_NV_ON_BOTH(shmemx_##name, shape, ret, nvshmemx_##name, __VA_ARGS__)

/* An extension here, and a plain call there. */
#define SHMEMI_NV_PROMOTED(shape, ret, name, ...) \
    SHMEMI_NV_ON_BOTH(shmemx_##name, shape, ret, nvshmem_##name, __VA_ARGS__)

#define SHMEMI_NV_STREAM(shape, ret, name, params, fn, args) \
    SHMEMI_NV_ALIAS(ret, nvshmemx_##name##_on_stream,          \
                    SHMEMI_THEN(params, struct CUstream_st *stream), shmemx_##name##_on_stream)

#ifdef SHMEMI_DEVICE_API
#define SHMEMI_NV_DEVICE(...) __VA_ARGS__
#else
#define SHMEMI_NV_DEVICE(...)
#endif

#define SHMEMI_NV_SCOPES(shape, ret, name, ...)                                            \
    SHMEMI_NV_DEVICE(SHMEMI_DEFINE(Warp, shape, ret, nvshmemx_##name##_warp, __VA_ARGS__) \
                     SHMEMI_DEFINE(Block, shape, ret, nvshmemx_##name##_block, __VA_ARGS__))

/* A transfer has all five origins. */
#define SHMEMI_NV_TRANSFER(...) \
    SHMEMI_NV_PLAIN(__VA_ARGS__) SHMEMI_NV_STREAM(__VA_ARGS__) SHMEMI_NV_SCOPES(__VA_ARGS__)

/* Rows that begin with a team, and return an int. Pasting onto the first token of their lists gives
 * "nvshmem_team_t team" and "handle_of_team". */
#define SHMEMI_NV_NUMBERED(empty, ...) (nv##__VA_ARGS__)
#define SHMEMI_NV_NUMBERED_STREAM(empty, ...) (nv##__VA_ARGS__, struct CUstream_st *stream)
#define SHMEMI_NV_HANDLE(empty, ...) handle_of_##__VA_ARGS__

#define SHMEMI_NV_TEAM_DEFINE(Scope, function, params, fn, args)                \
    static __device__ __forceinline__ int function SHMEMI_NV_NUMBERED params      \
    {                                                                             \
        shmem_team_t handle_of_team = shmemi::team_numbered(#function, team);     \
        return shmemi::fn<shmemi::Scope>(#function, SHMEMI_NV_HANDLE args);     \
    }

#define SHMEMI_NV_TEAM_SCOPES(name, ...)                                               \
    SHMEMI_NV_DEVICE(SHMEMI_NV_TEAM_DEFINE(Warp, nvshmemx_##name##_warp, __VA_ARGS__) \
                     SHMEMI_NV_TEAM_DEFINE(Block, nvshmemx_##name##_block, __VA_ARGS__))

/* The host passes its parameters on, and a row does not list their names. */
#define SHMEMI_NV_NAMES_team_my_pe
#define SHMEMI_NV_NAMES_team_n_pes
#define SHMEMI_NV_NAMES_reduce , dest, source, nelems
#define SHMEMI_NV_NAMES_collect SHMEMI_NV_NAMES_reduce
#define SHMEMI_NV_NAMES_fcollect SHMEMI_NV_NAMES_reduce
#define SHMEMI_NV_NAMES_alltoall SHMEMI_NV_NAMES_reduce
#define SHMEMI_NV_NAMES_broadcast SHMEMI_NV_NAMES_reduce, PE_root
#define SHMEMI_NV_NAMES_alltoalls , dest, source, dst, sst, nelems

#ifdef __CUDACC_RTC__
#define SHMEMI_NV_FORWARD(...)
#else
#define SHMEMI_NV_FORWARD(where, function, ours, symbol, theirs, names)        \
    SHMEMI_NV_ALIAS(where int, shmemi_##function, ours, symbol)                \
    static inline where int function theirs                                    \
    {                                                                          \
        return shmemi_##function(shmemi_nvshmem_team(#function, team) names);  \
    }
#endif

#if defined(SHMEMI_DEVICE_API) && defined(__CUDA_ARCH__)
#define SHMEMI_NV_TEAM_ON_BOTH(symbol, ...) __host__ SHMEMI_NV_TEAM_DEFINE(Thread, __VA_ARGS__)
#define SHMEMI_NV_TEAM_OWN(...) __host__ SHMEMI_NV_TEAM_DEFINE(Thread, __VA_ARGS__)
#else
#define SHMEMI_NV_TEAM_ON_BOTH(symbol, function, params, fn, args)             \
    SHMEMI_NV_FORWARD(SHMEMI_NV_ANYWHERE, function, SHMEMI_ALONE params, symbol, \
                      SHMEMI_NV_NUMBERED params, SHMEMI_NV_NAMES_##fn)
#define SHMEMI_NV_TEAM_OWN(function, params, fn, args) \
    SHMEMI_NV_OWN(SHMEMI_NV_ANYWHERE int, function, SHMEMI_NV_NUMBERED params)
#endif

/* All five origins. The library has `prefix` and `ours` where NVSHMEM has nvshmem_ and `name`. */
#define SHMEMI_NV_COLLECTIVE_AS(prefix, ours, name, params, fn, args)                           \
    SHMEMI_NV_TEAM_ON_BOTH(prefix##ours, nvshmem_##name, params, fn, args)                      \
    SHMEMI_NV_FORWARD(, nvshmemx_##name##_on_stream,                                              \
                      SHMEMI_THEN(params, struct CUstream_st *stream), shmemx_##ours##_on_stream, \
                      SHMEMI_NV_NUMBERED_STREAM params, SHMEMI_MORE(SHMEMI_NV_NAMES_##fn, stream)) \
    SHMEMI_NV_TEAM_SCOPES(name, params, fn, args)

#define SHMEMI_NV_COLLECTIVE(shape, ret, name, ...) \
    SHMEMI_NV_COLLECTIVE_AS(shmem_, name, name, __VA_ARGS__)

#define SHMEMI_NV_PROMOTED_COLLECTIVE(shape, ret, name, ...) \
    SHMEMI_NV_COLLECTIVE_AS(shmemx_, name, name, __VA_ARGS__)

/* A FORM for the operators' tables, and its emitter: the two names part after "reduce". */
#define SHMEMI_NV_SCATTER_FORM(ROW, stem, T, dtype, op) \
    SHMEMI_REDUCE_ROW(ROW, stem##reduce, T, dtype, op, SHMEMI_SCATTERED)
#define SHMEMI_NV_SCATTER(shape, ret, name, ...) \
    SHMEMI_NV_COLLECTIVE_AS(shmemx_, name##_scatter, name##scatter, __VA_ARGS__)

/* clang-format on */

/* The handle of a team's number. It ends the job if that team is not live. */
SHMEMI_DECLARE(SHMEMI_NV_ANYWHERE shmem_team_t shmemi_nvshmem_team(const char *call,
                                                                   nvshmem_team_t team))

#endif
