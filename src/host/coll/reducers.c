#include "host/coll/reducers.h"

#include <complex.h>
#include <shmem/detail/halves.h>
#include <shmem/detail/signatures.h>

/* clang-format off */
#define DEFINE_COMBINE(name, T, result)                                              \
    static void name(void *restrict left, const void *restrict right, size_t count, void *unused) \
    {                                                                                \
        (void)unused;                                                                \
        for (size_t i = 0; i < count; i++) {                                         \
            T a = ((T *)left)[i], b = ((const T *)right)[i];                         \
            ((T *)left)[i] = (T)(result);                                            \
        }                                                                            \
    }

/* Integers wrap, which only unsigned ones do in C. The factor keeps narrow ones from becoming int. */
#define DEFINE_ARITHMETIC(N, T, one) \
    DEFINE_COMBINE(N##_sum, T, a + b) DEFINE_COMBINE(N##_prod, T, (one) * a * b)
#define DEFINE_ORDER(N, T) \
    DEFINE_COMBINE(N##_min, T, b < a ? b : a) DEFINE_COMBINE(N##_max, T, a < b ? b : a)
/* A NaN on either side wins, so the order of combining does not matter. */
#define DEFINE_REAL(N, T) DEFINE_ARITHMETIC(N, T, 1)                 \
    DEFINE_COMBINE(N##_min, T, ((b < a) | (b != b)) ? b : a)           \
    DEFINE_COMBINE(N##_max, T, ((a < b) | (b != b)) ? b : a)
#define DEFINE_INTEGERS(BITS, bytes, unused)                                         \
    DEFINE_ARITHMETIC(u##BITS, uint##BITS##_t, 1u)                                   \
    DEFINE_ORDER(u##BITS, uint##BITS##_t) DEFINE_ORDER(i##BITS, int##BITS##_t)       \
    DEFINE_COMBINE(u##BITS##_and, uint##BITS##_t, a & b)                             \
    DEFINE_COMBINE(u##BITS##_or, uint##BITS##_t, a | b)                              \
    DEFINE_COMBINE(u##BITS##_xor, uint##BITS##_t, a ^ b)

/* By the formula that kernels use. C's own differs where a part is infinite. */
#define DEFINE_COMPLEX(N, re, im)                      \
    DEFINE_COMBINE(N##_sum, shmemi_##N, a + b)         \
    DEFINE_COMBINE(N##_prod, shmemi_##N,               \
        __builtin_complex(re(a) * re(b) - im(a) * im(b), re(a) * im(b) + im(a) * re(b)))

#define DEFINE_SCALING(T)                                                             \
    static void scale_##T(void *sums, size_t count, const shmemi_operation *operation) \
    {                                                                                 \
        T scale = (T)operation->scale;                                                \
        for (size_t i = 0; i < count && operation->scaling == SHMEMI_TIMES; i++)      \
            ((T *)sums)[i] *= scale;                                                  \
        for (size_t i = 0; i < count && operation->scaling == SHMEMI_OVER; i++)       \
            ((T *)sums)[i] /= scale;                                                  \
    }

#define DEFINE_CONVERSIONS(N)                                          \
    static void widen_##N(void *accumulators, const void *items, size_t count) \
    {                                                                  \
        for (size_t i = 0; i < count; i++)                             \
            ((float *)accumulators)[i] = shmemi_widen_##N(((const uint16_t *)items)[i]); \
    }                                                                  \
    static void narrow_##N(void *items, const void *accumulators, size_t count) \
    {                                                                  \
        for (size_t i = 0; i < count; i++)                             \
            ((uint16_t *)items)[i] = shmemi_narrow_##N(((const float *)accumulators)[i]); \
    }

#define INTEGER_SIZES(X) X(8, 1, ~) X(16, 2, ~) X(32, 4, ~) X(64, 8, ~)

INTEGER_SIZES(DEFINE_INTEGERS)
DEFINE_REAL(float, float)
DEFINE_REAL(double, double)
DEFINE_REAL(longdouble, long double)
DEFINE_COMPLEX(complexf, crealf, cimagf)
DEFINE_COMPLEX(complexd, creal, cimag)
DEFINE_SCALING(float)
DEFINE_SCALING(double)
DEFINE_CONVERSIONS(half)
DEFINE_CONVERSIONS(bfloat16)

#define REAL(N) {N##_sum, N##_prod, N##_min, N##_max}
#define INTEGER(N, BITS) \
    {u##BITS##_sum, u##BITS##_prod, N##_min, N##_max, u##BITS##_and, u##BITS##_or, u##BITS##_xor}
#define INTEGERS(BITS, bytes, unused)                 \
    [8 - (bytes)] = {bytes, INTEGER(i##BITS, BITS)}, \
    [8 + (bytes)] = {bytes, INTEGER(u##BITS, BITS)},

/* By dtype, plus 8. */
static const struct {
    size_t accumulator_size;
    __typeof__(float_sum) *by_operator[SHMEMI_XOR + 1];
} dtypes[] = {
    INTEGER_SIZES(INTEGERS)
    [8 + SHMEMI_DTYPE_float] = {sizeof(float), REAL(float)},
    [8 + SHMEMI_DTYPE_half] = {sizeof(float), REAL(float)},
    [8 + SHMEMI_DTYPE_bfloat16] = {sizeof(float), REAL(float)},
    [8 + SHMEMI_DTYPE_double] = {sizeof(double), REAL(double)},
    [8 + SHMEMI_DTYPE_longdouble] = {sizeof(long double), REAL(longdouble)},
    [8 + SHMEMI_DTYPE_complexf] = {sizeof(shmemi_complexf), {complexf_sum, complexf_prod}},
    [8 + SHMEMI_DTYPE_complexd] = {sizeof(shmemi_complexd), {complexd_sum, complexd_prod}},
};
/* clang-format on */

shmemi_reducer shmemi_standard_reducer(shmemi_operation operation)
{
    int dtype = operation.dtype;
    size_t size = dtypes[8 + dtype].accumulator_size;
    shmemi_reducer reducer = {size, size, .combine = dtypes[8 + dtype].by_operator[operation.op],
                              .operation = operation};
    if (dtype == SHMEMI_DTYPE_half || dtype == SHMEMI_DTYPE_bfloat16) {
        reducer.item_size = sizeof(uint16_t);
        reducer.widen = dtype == SHMEMI_DTYPE_half ? widen_half : widen_bfloat16;
        reducer.narrow = dtype == SHMEMI_DTYPE_half ? narrow_half : narrow_bfloat16;
    }
    return reducer;
}

const void *shmemi_conclude(const shmemi_reducer *reducer, void *accumulators, void *room,
                            size_t count)
{
    if (reducer->operation.scaling != SHMEMI_UNSCALED)
        (reducer->accumulator_size == sizeof(float) ? scale_float : scale_double)(
            accumulators, count, &reducer->operation);
    if (!reducer->narrow)
        return accumulators;
    reducer->narrow(room, accumulators, count);
    return room;
}
