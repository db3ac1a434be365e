/* What a reduction computes, and by which algorithm, for host and device alike. */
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

/* The kinds of number, by TYPENAME, that a SHMEMI_KIND does not describe. */
enum {
    SHMEMI_KIND_, /* of a generic name in a kernel, which goes by the type itself */
    SHMEMI_KIND_float = 16,
    SHMEMI_KIND_double,
    SHMEMI_KIND_half,
    SHMEMI_KIND_bfloat16,
    SHMEMI_KIND_complexf,
    SHMEMI_KIND_complexd,
    SHMEMI_KIND_longdouble
};

/* Who gets which part of the result. */
typedef enum {
    SHMEMI_TO_ALL,
    SHMEMI_SCATTERED, /* the source has a block for each rank */
    SHMEMI_INSCAN,
    SHMEMI_EXSCAN
} shmemi_reduce_mode;

typedef enum {
    SHMEMI_BEST_ALGORITHM,
    SHMEMI_BY_PACKETS,
    SHMEMI_BY_SLICES,
    SHMEMI_BY_DOUBLING,
    SHMEMI_BY_HALVING,
    SHMEMI_BY_TREE
} shmemi_algorithm;

/* The least of a team's buffers holds one element of this size. */
#define SHMEMI_MOST_ELEMENT_BYTES 2048

#endif
