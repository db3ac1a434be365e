/* What a reduction computes, for host and device alike. */
#ifndef SHMEMI_REDUCTION_H
#define SHMEMI_REDUCTION_H

#include "standard.h"

typedef enum {
    SHMEMI_SUM,
    SHMEMI_PROD,
    SHMEMI_MIN,
    SHMEMI_MAX,
    SHMEMI_AND,
    SHMEMI_OR,
    SHMEMI_XOR
} shmemi_operator;

/* The dtypes, by TYPENAME, that a SHMEMI_DTYPE does not describe. */
enum {
    SHMEMI_DTYPE_, /* of a generic name in a kernel, which goes by the type itself */
    SHMEMI_DTYPE_float = 16,
    SHMEMI_DTYPE_double,
    SHMEMI_DTYPE_half,
    SHMEMI_DTYPE_bfloat16,
    SHMEMI_DTYPE_complexf,
    SHMEMI_DTYPE_complexd,
    SHMEMI_DTYPE_longdouble
};

/* Who gets which part of the result. */
typedef enum {
    SHMEMI_TO_ALL,
    SHMEMI_SCATTERED, /* the source has a block for each rank */
    SHMEMI_TO_ROOT,
    SHMEMI_INSCAN,
    SHMEMI_EXSCAN
} shmemi_reduce_mode;

typedef enum {
    SHMEMI_UNSCALED,
    SHMEMI_TIMES,
    SHMEMI_OVER
} shmemi_scaling;

/* A standard operator. A sum is scaled in its accumulator's type, before it is rounded. */
typedef struct {
    int dtype;
    shmemi_operator op;
    shmemi_scaling scaling;
    double scale;
} shmemi_operation;

/* The least of a team's buffers holds one element of this size. */
#define SHMEMI_MOST_ELEMENT_BYTES 2048

#endif
