/* What the kernels behind stream calls are given. The host has checked all of it. */
#ifndef SHMEMI_DEVICE_ARGS_H
#define SHMEMI_DEVICE_ARGS_H

#include <shmem/detail/atomic.h>
#include <shmem/detail/ring.h>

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
