/* The specification's types, as X(TYPENAME, TYPE). They are listed here on purpose: the library's
 * own tables could not show a missing row. */
#ifndef TEST_TYPES_H
#define TEST_TYPES_H

/* clang-format off */
#define BITWISE_TYPES(X)                                                        \
    X(uint, unsigned) X(ulong, unsigned long) X(ulonglong, unsigned long long)  \
    X(int32, int32_t) X(int64, int64_t) X(uint32, uint32_t) X(uint64, uint64_t)

#define AMO_TYPES(X)                                                  \
    BITWISE_TYPES(X) X(int, int) X(long, long) X(longlong, long long) \
    X(size, size_t) X(ptrdiff, ptrdiff_t)

#define EXTENDED_TYPES(X) AMO_TYPES(X) X(float, float) X(double, double)

#define WAIT_TYPES(X) AMO_TYPES(X) X(short, short) X(ushort, unsigned short)

#define RMA_TYPES(X)                                                                 \
    EXTENDED_TYPES(X) X(longdouble, long double) X(char, char) X(schar, signed char) \
    X(uchar, unsigned char) X(short, short) X(ushort, unsigned short)                \
    X(int8, int8_t) X(int16, int16_t) X(uint8, uint8_t) X(uint16, uint16_t)

#define OLD_AMO_TYPES(X) X(int, int) X(long, long) X(longlong, long long)
#define OLD_EXTENDED_TYPES(X) OLD_AMO_TYPES(X) X(float, float) X(double, double)
/* clang-format on */

#endif
