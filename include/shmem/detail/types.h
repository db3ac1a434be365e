/* The type tables. Each calls X(TYPENAME, TYPE, ...) once per type. */
#ifndef SHMEMI_TYPES_H
#define SHMEMI_TYPES_H

#include <stddef.h>
#include <stdint.h>

/* clang-format off */

/* The standard RMA types that exist in device code. */
#define SHMEMI_GPU_RMA_TYPES(X, ...)               \
    X(float, float, __VA_ARGS__)                   \
    X(double, double, __VA_ARGS__)                 \
    X(char, char, __VA_ARGS__)                     \
    X(schar, signed char, __VA_ARGS__)             \
    X(short, short, __VA_ARGS__)                   \
    X(int, int, __VA_ARGS__)                       \
    X(long, long, __VA_ARGS__)                     \
    X(longlong, long long, __VA_ARGS__)            \
    X(uchar, unsigned char, __VA_ARGS__)           \
    X(ushort, unsigned short, __VA_ARGS__)         \
    X(uint, unsigned int, __VA_ARGS__)             \
    X(ulong, unsigned long, __VA_ARGS__)           \
    X(ulonglong, unsigned long long, __VA_ARGS__)  \
    X(int8, int8_t, __VA_ARGS__)                   \
    X(int16, int16_t, __VA_ARGS__)                 \
    X(int32, int32_t, __VA_ARGS__)                 \
    X(int64, int64_t, __VA_ARGS__)                 \
    X(uint8, uint8_t, __VA_ARGS__)                 \
    X(uint16, uint16_t, __VA_ARGS__)               \
    X(uint32, uint32_t, __VA_ARGS__)               \
    X(uint64, uint64_t, __VA_ARGS__)               \
    X(size, size_t, __VA_ARGS__)                   \
    X(ptrdiff, ptrdiff_t, __VA_ARGS__)

/* The standard RMA types that do not. */
#define SHMEMI_CPU_RMA_TYPES(X, ...) \
    X(longdouble, long double, __VA_ARGS__)

/* X(SIZE, bytes, ...) for shmem_putSIZE and its kin. */
#define SHMEMI_RMA_SIZES(X, ...) \
    X(mem, 1, __VA_ARGS__)       \
    X(8, 1, __VA_ARGS__)         \
    X(16, 2, __VA_ARGS__)        \
    X(32, 4, __VA_ARGS__)        \
    X(64, 8, __VA_ARGS__)        \
    X(128, 16, __VA_ARGS__)

/* clang-format on */

#endif
