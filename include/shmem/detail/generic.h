/* How generic.h turns a table of distinct types into a generic name. A name comes with its leading
 * underscore, which keeps it from being a macro of the program's. */
#ifndef SHMEMI_GENERIC_H
#define SHMEMI_GENERIC_H

#include "types.h"

/* clang-format off */
#ifdef __cplusplus

/* Each overload is the typed function itself, under another name. */
#define SHMEMI_REDECLARE(declaration, symbol) \
    extern "C++" __attribute__((__visibility__("default"))) declaration __asm__(#symbol);
#define SHMEMI_OVERLOAD(generic, typed) SHMEMI_REDECLARE(__typeof__(typed) generic, typed)
#define SHMEMI_HOST_OVERLOAD(N, T, name) SHMEMI_OVERLOAD(shmem##name, shmem_##N##name)
#define SHMEMI_CTX_OVERLOAD(N, T, name) SHMEMI_OVERLOAD(shmem##name, shmem_ctx_##N##name)

#if !defined(SHMEMI_DEVICE_API)
#define SHMEMI_TYPED_OVERLOAD SHMEMI_HOST_OVERLOAD
#elif !defined(__CUDA_ARCH__)
#define SHMEMI_TYPED_OVERLOAD(N, T, name) \
    SHMEMI_REDECLARE(__host__ __device__ __typeof__(shmem_##N##name) shmem##name, shmem_##N##name)
#else
/* The GPU's pass needs definitions instead: a type's rows without its TYPENAME. */
#define SHMEMI_TYPED_OVERLOAD(N, T, name)
#define SHMEMI_NAMELESS(shape, ret, name, params, fn, args) \
    SHMEMI_ON_BOTH(shape, ret, shmem##name, params, fn, args)
#define SHMEMI_NAMELESS_ON_HOST(shape, ret, name, params, fn, args) \
    ret shmem##name SHMEMI_ALONE params;
#define SHMEMI_GENERIC_ROWS(N, T, ROWS, ROW) ROWS(, T, ROW)
#define SHMEMI_GENERIC_COLLECTIVES(N, T, ROW)                                        \
    SHMEMI_TYPED_MOVING_ROWS(N, T, ROW) SHMEMI_FLOAT_OPS(N, T, SHMEMI_ALLREDUCE, ROW) \
    SHMEMI_FLOAT_SCANS(N, T, ROW)
#define SHMEMI_GENERIC_BITWISE(N, T, ROW) SHMEMI_BITWISE_OPS(N, T, SHMEMI_ALLREDUCE, ROW)
#endif

#define SHMEMI_OLD_OVERLOADS(table, name) SHMEMI_##table##_TYPES(SHMEMI_HOST_OVERLOAD, name)
#define SHMEMI_OVERLOADS(table, name) SHMEMI_##table##_TYPES(SHMEMI_TYPED_OVERLOAD, name)
#define SHMEMI_CTX_OVERLOADS(table, name)               \
    SHMEMI_##table##_TYPES(SHMEMI_TYPED_OVERLOAD, name) \
    SHMEMI_##table##_TYPES(SHMEMI_CTX_OVERLOAD, name)

#define SHMEMI_VOLATILE_WAITS(N, T, unused)                                                     \
    SHMEMI_REDECLARE(void shmem_##N##_wait(volatile T *, T), shmem_##N##_wait)                  \
    SHMEMI_REDECLARE(void shmem_##N##_wait_until(volatile T *, int, T), shmem_##N##_wait_until) \
    SHMEMI_REDECLARE(void shmem_wait_until(volatile T *, int, T), shmem_##N##_wait_until)

#else

#define SHMEMI_FIRST(first, ...) first
#define SHMEMI_SECOND_OF(first, second, ...) second
#define SHMEMI_FIFTH(first, second, third, fourth, fifth, ...) fifth

#define SHMEMI_CASES(T, function) , T *: function, const T *: function, volatile T *: function
#define SHMEMI_TYPED_CASES(N, T, name) SHMEMI_CASES(T, shmem_##N##name)
#define SHMEMI_CTX_CASES(N, T, name) SHMEMI_CASES(T, shmem_ctx_##N##name)

#define SHMEMI_GENERIC(table, name, ...)    \
    _Generic((SHMEMI_FIRST(__VA_ARGS__, ~)) \
             SHMEMI_##table##_TYPES(SHMEMI_TYPED_CASES, name))(__VA_ARGS__)

#define SHMEMI_TEAM_GENERIC(table, name, ...)   \
    _Generic((SHMEMI_SECOND_OF(__VA_ARGS__, ~)) \
             SHMEMI_##table##_TYPES(SHMEMI_TYPED_CASES, name))(__VA_ARGS__)

/* The inner selection is compiled even without a context, so it needs a default. That is no
 * function, which makes an unsupported type an error. */
#define SHMEMI_CTX_GENERIC(table, name, ...)                                           \
    _Generic((SHMEMI_FIRST(__VA_ARGS__, ~)),                                           \
             shmem_ctx_t: _Generic((SHMEMI_SECOND_OF(__VA_ARGS__, ~)),                 \
                                   default: "this call does not take that type"        \
                                   SHMEMI_##table##_TYPES(SHMEMI_CTX_CASES, name))     \
             SHMEMI_##table##_TYPES(SHMEMI_TYPED_CASES, name))(__VA_ARGS__)

#endif
/* clang-format on */

#endif
