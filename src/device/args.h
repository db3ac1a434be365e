/* The library's kernels, and what they are given. The host has checked all of it. */
#ifndef SHMEMI_DEVICE_ARGS_H
#define SHMEMI_DEVICE_ARGS_H

#include <shmem/detail/atomic.h>
#include <shmem/detail/message.h>
#include <shmem/detail/state.h>

/* By dtype, plus 8. */
#define SHMEMI_GPU_DTYPES (8 + SHMEMI_DTYPE_longdouble)

/* Beside each, its arguments. */
typedef enum {
    SHMEMI_KERNEL_COPY,          /* shmemi_copy_args, between buffers that the GPU reaches */
    SHMEMI_KERNEL_POST,          /* shmemi_post_args */
    SHMEMI_KERNEL_P,             /* shmemi_p_args */
    SHMEMI_KERNEL_SIGNAL,        /* shmemi_signal_args */
    SHMEMI_KERNEL_ATOMIC,        /* shmemi_atomic_args */
    SHMEMI_KERNEL_PUT_SIGNAL,    /* shmemi_put_signal_args */
    SHMEMI_KERNEL_WAIT,          /* shmemi_wait_args */
    SHMEMI_KERNEL_FLUSH,         /* none */
    SHMEMI_KERNEL_QUIET,         /* none */
    SHMEMI_KERNEL_SYNC_ALL,      /* a shmemi_turn, which the launch adds */
    SHMEMI_KERNEL_BARRIER_ALL,   /* likewise */
    SHMEMI_KERNEL_PLAN_ANNOUNCE, /* shmemi_plan_args */
    SHMEMI_KERNEL_PLAN_LAY_OUT,  /* likewise */
    SHMEMI_KERNEL_PLAN_MOVE,     /* likewise */

    /* The rest are launched only by the device's own code. */
    SHMEMI_KERNEL_COPY_ROWS,    /* shmemi_copy_args */
    SHMEMI_KERNEL_CLAIMED_COPY, /* shmemi_claimed_copy_args */
    SHMEMI_KERNEL_AMO_HELPER,   /* shmemi_amo_helper_args, one warp */
    SHMEMI_KERNEL_PERSISTENT,   /* shmemi_persistent_args */
    /* These begin with the team's descriptor in GPU memory. */
    SHMEMI_KERNEL_TEAM_SYNC, /* turn, bool complete; one warp */
    SHMEMI_KERNEL_EMPTY,     /* turn; one thread */
    SHMEMI_KERNEL_STAGE,     /* turn, shmemi_stage_args; one thread */
    SHMEMI_KERNEL_AGREE,     /* turn, shmemi_stream_exchange; one thread */
    SHMEMI_KERNEL_EXCHANGE,  /* likewise; one block, or one for each lane that has a piece */
    SHMEMI_KERNEL_GETS,      /* shmemi_exchange_args, int phase */
    SHMEMI_KERNEL_ANNOUNCE,  /* turn, shmemi_alltoallv_args; one block */
    SHMEMI_KERNEL_ALLTOALLV, /* shmemi_alltoallv_args, unsigned patience */
    SHMEMI_KERNEL_MESSAGES,  /* turn, shmemi_stream_messages, unsigned patience */
    /* The rest come in families; see below. */
    SHMEMI_KERNEL_FAMILIES
} shmemi_kernel;

/* The members of a shmemi_reduce_kernels. */
enum {
    SHMEMI_BY_PACKETS,
    SHMEMI_BY_LANES,
    SHMEMI_BY_ROWS,
    SHMEMI_BY_GRID,
    SHMEMI_BY_STEPS,
    SHMEMI_FAMILY_SIZE
};

/* A family reduces a dtype, and takes a shmemi_operation; or copies, and takes nothing; or sums the
 * rows of a dtype, and takes a shmemi_rmsnorm. One that widens is like the first, with only a grid.
 */
#define SHMEMI_REDUCING(dtype) (8 + (dtype))
#define SHMEMI_COPYING SHMEMI_REDUCING(SHMEMI_DTYPE_)
#define SHMEMI_NORMING(dtype) (SHMEMI_GPU_DTYPES + (dtype)-SHMEMI_DTYPE_float)
#define SHMEMI_WIDENING(dtype) \
    (SHMEMI_NORMING(SHMEMI_DTYPE_bfloat16 + 1) + (dtype)-SHMEMI_DTYPE_half)
#define SHMEMI_FAMILIES SHMEMI_WIDENING(SHMEMI_DTYPE_bfloat16 + 1)
#define SHMEMI_KERNEL_OF(family, member) \
    (SHMEMI_KERNEL_FAMILIES + (family)*SHMEMI_FAMILY_SIZE + (member))
#define SHMEMI_KERNELS SHMEMI_KERNEL_OF(SHMEMI_FAMILIES, 0)

typedef struct {
    void *dest, *new_residual;
    const void *residual, *weight;
    uint32_t width;
    float epsilon;
} shmemi_rmsnorm;

/* Between pageable memory and the work area. */
typedef struct {
    char *area, *pageable;
    size_t nbytes;
    bool inwards;
} shmemi_stage_args;

/* An exchange on any path. */
typedef struct {
    shmemi_exchange_args args;
    shmemi_offer offer;
    size_t piece;  /* if the PEs' offers differ */
    bool is_large; /* if they do not, grids do the gets */
    bool source_is_pageable, dest_is_pageable;
} shmemi_stream_exchange;

typedef struct {
    int count, lanes;
    shmemi_message messages[SHMEMI_MOST_MESSAGES];
} shmemi_stream_messages;

/* Each block copies one tile. Several rows are shared by the whole grid instead. */
typedef struct {
    shmemi_copy copy;
    size_t tile; /* set by the launch */
} shmemi_copy_args;

typedef struct {
    shmemi_copy_args tiled;
    shmemi_claim claim;
} shmemi_claimed_copy_args;

/* The helper ends when `goal` entries have been applied or the AMO queue is barred, and then stores
 * `number` in `finished`. */
typedef struct {
    shmemi_amo_queue *queue;
    shmemi_amo_replies *replies;
    uint64_t goal, number;
    uint64_t *finished;
} shmemi_amo_helper_args;

/* A transfer through the ring, of one row or more. Its place is the host if the GPU need not touch
 * the local buffer, and else the slot. */
typedef struct {
    shmemi_ring_rows rows;
    bool blocking;
} shmemi_post_args;

/* One block puts up to this much before a signal. */
#define SHMEMI_MOST_FUSED_BYTES ((size_t)32 << 10)

/* A put and its signal, at the addresses where the peer's are mapped. */
typedef struct {
    void *dest;
    const void *source;
    uint64_t *word, signal;
    uint32_t nbytes;
    shmemi_atomic_op op;
} shmemi_put_signal_args;

/* The addresses of the rest are symmetric. */

typedef struct {
    void *dest;
    uint64_t value[2];
    size_t nbytes;
    int pe;
} shmemi_p_args;

/* After a fence. */
typedef struct {
    uint64_t *sig_addr, signal;
    int sig_op, pe;
} shmemi_signal_args;

/* Likewise. */
typedef struct {
    const void *dest;
    void *fetch; /* or NULL */
    shmemi_atomic_request atomic;
    int pe;
} shmemi_atomic_args;

typedef struct {
    const char *start; /* or NULL */
    bool pageable;
} shmemi_wait_array;

typedef struct {
    const char *ivars;
    size_t nelems;
    shmemi_wait_array status, values;
    uint64_t value; /* if there are no `values` */
    int dtype, cmp;
    char call[64];
} shmemi_wait_args;

#endif
