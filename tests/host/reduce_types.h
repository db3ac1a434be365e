/* The specification's types for reductions, beyond RMA_TYPES and in the manner of types.h. */
#ifndef TEST_REDUCE_TYPES_H
#define TEST_REDUCE_TYPES_H

#include "types.h"

__extension__ typedef float _Complex complex_float;
__extension__ typedef double _Complex complex_double;

/* clang-format off */
#define COMPLEX_TYPES(X) X(complexf, complex_float) X(complexd, complex_double)

#define BITWISE_REDUCE_TYPES(X)                                                        \
    BITWISE_TYPES(X) X(uchar, unsigned char) X(ushort, unsigned short) X(size, size_t) \
    X(int8, int8_t) X(int16, int16_t) X(uint8, uint8_t) X(uint16, uint16_t)

#define OLD_BITWISE_REDUCE_TYPES(X) OLD_AMO_TYPES(X) X(short, short)
#define OLD_REAL_REDUCE_TYPES(X) \
    OLD_BITWISE_REDUCE_TYPES(X) X(float, float) X(double, double) X(longdouble, long double)
/* clang-format on */

#endif
