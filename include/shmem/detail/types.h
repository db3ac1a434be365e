/* The type tables. Each calls X(TYPENAME, TYPE, ...) once per type. The DISTINCT ones leave out
 * aliases such as int64_t, for _Generic and overloads. */
#ifndef SHMEMI_TYPES_H
#define SHMEMI_TYPES_H

#include "standard.h"

/* clang-format off */

#define SHMEMI_FLOATS(X, ...)    \
    X(float, float, __VA_ARGS__) \
    X(double, double, __VA_ARGS__)

#define SHMEMI_SIGNED_WORDS(X, ...) \
    X(int, int, __VA_ARGS__)        \
    X(long, long, __VA_ARGS__)      \
    X(longlong, long long, __VA_ARGS__)

#define SHMEMI_UNSIGNED_WORDS(X, ...)    \
    X(uint, unsigned int, __VA_ARGS__)   \
    X(ulong, unsigned long, __VA_ARGS__) \
    X(ulonglong, unsigned long long, __VA_ARGS__)

#define SHMEMI_SHORTS(X, ...)    \
    X(short, short, __VA_ARGS__) \
    X(ushort, unsigned short, __VA_ARGS__)

#define SHMEMI_CHARS(X, ...)           \
    X(char, char, __VA_ARGS__)         \
    X(schar, signed char, __VA_ARGS__) \
    X(uchar, unsigned char, __VA_ARGS__)

#define SHMEMI_EXACT_SIGNED_WORDS(X, ...) \
    X(int32, int32_t, __VA_ARGS__)        \
    X(int64, int64_t, __VA_ARGS__)

#define SHMEMI_EXACT_UNSIGNED_WORDS(X, ...) \
    X(uint32, uint32_t, __VA_ARGS__)        \
    X(uint64, uint64_t, __VA_ARGS__)

#define SHMEMI_WORD_ALIASES(X, ...)             \
    SHMEMI_EXACT_SIGNED_WORDS(X, __VA_ARGS__)   \
    SHMEMI_EXACT_UNSIGNED_WORDS(X, __VA_ARGS__) \
    X(size, size_t, __VA_ARGS__)                \
    X(ptrdiff, ptrdiff_t, __VA_ARGS__)

#define SHMEMI_NARROW_ALIASES(X, ...) \
    X(int8, int8_t, __VA_ARGS__)      \
    X(int16, int16_t, __VA_ARGS__)    \
    X(uint8, uint8_t, __VA_ARGS__)    \
    X(uint16, uint16_t, __VA_ARGS__)

/* Atomics and waits */

#define SHMEMI_DISTINCT_AMO_TYPES(X, ...) \
    SHMEMI_SIGNED_WORDS(X, __VA_ARGS__) SHMEMI_UNSIGNED_WORDS(X, __VA_ARGS__)
#define SHMEMI_AMO_TYPES(X, ...) \
    SHMEMI_DISTINCT_AMO_TYPES(X, __VA_ARGS__) SHMEMI_WORD_ALIASES(X, __VA_ARGS__)

#define SHMEMI_DISTINCT_EXTENDED_AMO_TYPES(X, ...) \
    SHMEMI_FLOATS(X, __VA_ARGS__) SHMEMI_DISTINCT_AMO_TYPES(X, __VA_ARGS__)
#define SHMEMI_EXTENDED_AMO_TYPES(X, ...) \
    SHMEMI_FLOATS(X, __VA_ARGS__) SHMEMI_AMO_TYPES(X, __VA_ARGS__)

#define SHMEMI_DISTINCT_BITWISE_AMO_TYPES(X, ...) \
    SHMEMI_UNSIGNED_WORDS(X, __VA_ARGS__) SHMEMI_EXACT_SIGNED_WORDS(X, __VA_ARGS__)
#define SHMEMI_BITWISE_AMO_TYPES(X, ...) \
    SHMEMI_DISTINCT_BITWISE_AMO_TYPES(X, __VA_ARGS__) SHMEMI_EXACT_UNSIGNED_WORDS(X, __VA_ARGS__)

#define SHMEMI_DISTINCT_WAIT_TYPES(X, ...) \
    SHMEMI_SHORTS(X, __VA_ARGS__) SHMEMI_DISTINCT_AMO_TYPES(X, __VA_ARGS__)
#define SHMEMI_WAIT_TYPES(X, ...) \
    SHMEMI_SHORTS(X, __VA_ARGS__) SHMEMI_AMO_TYPES(X, __VA_ARGS__)

#define SHMEMI_OLD_AMO_TYPES SHMEMI_SIGNED_WORDS
#define SHMEMI_OLD_EXTENDED_AMO_TYPES(X, ...) \
    SHMEMI_FLOATS(X, __VA_ARGS__) SHMEMI_SIGNED_WORDS(X, __VA_ARGS__)
#define SHMEMI_OLD_WAIT_TYPES(X, ...) \
    X(short, short, __VA_ARGS__) SHMEMI_SIGNED_WORDS(X, __VA_ARGS__)

/* Puts and gets: the types that exist in device code, and the one that does not */

#define SHMEMI_GPU_RMA_TYPES(X, ...)                           \
    SHMEMI_CHARS(X, __VA_ARGS__) SHMEMI_SHORTS(X, __VA_ARGS__) \
    SHMEMI_NARROW_ALIASES(X, __VA_ARGS__) SHMEMI_EXTENDED_AMO_TYPES(X, __VA_ARGS__)
#define SHMEMI_CPU_RMA_TYPES(X, ...) \
    X(longdouble, long double, __VA_ARGS__)

#define SHMEMI_RMA_TYPES(X, ...) \
    SHMEMI_GPU_RMA_TYPES(X, __VA_ARGS__) SHMEMI_CPU_RMA_TYPES(X, __VA_ARGS__)
#define SHMEMI_DISTINCT_GPU_RMA_TYPES(X, ...)                  \
    SHMEMI_CHARS(X, __VA_ARGS__) SHMEMI_SHORTS(X, __VA_ARGS__) \
    SHMEMI_DISTINCT_EXTENDED_AMO_TYPES(X, __VA_ARGS__)
#define SHMEMI_DISTINCT_RMA_TYPES(X, ...) \
    SHMEMI_DISTINCT_GPU_RMA_TYPES(X, __VA_ARGS__) SHMEMI_CPU_RMA_TYPES(X, __VA_ARGS__)

/* Reductions */

#ifndef __CUDACC_RTC__
__extension__ typedef float _Complex shmemi_complexf;
__extension__ typedef double _Complex shmemi_complexd;
#endif

#define SHMEMI_COMPLEXES(X, ...)              \
    X(complexf, shmemi_complexf, __VA_ARGS__) \
    X(complexd, shmemi_complexd, __VA_ARGS__)

#define SHMEMI_DISTINCT_INTEGERS(X, ...) \
    SHMEMI_CHARS(X, __VA_ARGS__) SHMEMI_SHORTS(X, __VA_ARGS__) SHMEMI_DISTINCT_AMO_TYPES(X, __VA_ARGS__)
#define SHMEMI_INTEGERS(X, ...)                                                    \
    SHMEMI_DISTINCT_INTEGERS(X, __VA_ARGS__) SHMEMI_NARROW_ALIASES(X, __VA_ARGS__) \
    SHMEMI_WORD_ALIASES(X, __VA_ARGS__)

#define SHMEMI_DISTINCT_BITWISE_TYPES(X, ...)                                   \
    X(uchar, unsigned char, __VA_ARGS__) X(ushort, unsigned short, __VA_ARGS__) \
    X(int8, int8_t, __VA_ARGS__) X(int16, int16_t, __VA_ARGS__)                 \
    SHMEMI_DISTINCT_BITWISE_AMO_TYPES(X, __VA_ARGS__)
#define SHMEMI_BITWISE_TYPES(X, ...)                                                          \
    SHMEMI_DISTINCT_BITWISE_TYPES(X, __VA_ARGS__) SHMEMI_EXACT_UNSIGNED_WORDS(X, __VA_ARGS__) \
    X(uint8, uint8_t, __VA_ARGS__) X(uint16, uint16_t, __VA_ARGS__) X(size, size_t, __VA_ARGS__)

#define SHMEMI_DISTINCT_ARITHMETIC_TYPES(X, ...) \
    SHMEMI_DISTINCT_RMA_TYPES(X, __VA_ARGS__) SHMEMI_COMPLEXES(X, __VA_ARGS__)

/* The 16-bit floats of shmemx.h. */
#define SHMEMI_HALF_TYPES(X, ...)       \
    X(half, shmemx_half_t, __VA_ARGS__) \
    X(bfloat16, shmemx_bfloat16_t, __VA_ARGS__)

/* X(SIZE, bytes, ...) for shmem_putSIZE and its kin. */
#define SHMEMI_BIT_SIZES(X, ...) \
    X(8, 1, __VA_ARGS__)         \
    X(16, 2, __VA_ARGS__)        \
    X(32, 4, __VA_ARGS__)        \
    X(64, 8, __VA_ARGS__)        \
    X(128, 16, __VA_ARGS__)
#define SHMEMI_RMA_SIZES(X, ...) \
    X(mem, 1, __VA_ARGS__) SHMEMI_BIT_SIZES(X, __VA_ARGS__)

/* clang-format on */

#endif
