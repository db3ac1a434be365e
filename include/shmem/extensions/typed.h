/* More types and operations, on the host and from one thread of a kernel. Each has the contract of
 * its standard kin.
 *
 *     shmemx_half_put, shmemx_bfloat16_put, and every other typed call of rma.h and signaling.h
 *     shmemx_float_atomic_add, _fetch_add and _fetch_add_nbi, and the same for double
 *     void shmemx_signal_op(uint64_t *sig_addr, uint64_t signal, int sig_op, int pe);
 *
 * On the device heap, a float add takes subnormal numbers as zero.
 */
#ifndef SHMEMX_TYPED_H
#define SHMEMX_TYPED_H

#include "../detail/emit.h"

#ifdef __CUDACC__
#include <cuda_bf16.h>
#include <cuda_fp16.h>
typedef __half shmemx_half_t;
typedef __nv_bfloat16 shmemx_bfloat16_t;
#else
typedef struct {
    uint16_t bits;
} shmemx_half_t;
typedef struct {
    uint16_t bits;
} shmemx_bfloat16_t;
#endif

SHMEMI_EXTENSION_ROWS(SHMEMI_EXTENSION)

#endif
