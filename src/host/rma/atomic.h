/* Atomics and signals from the host. */
#ifndef SHMEMI_RMA_ATOMIC_H
#define SHMEMI_RMA_ATOMIC_H

#include "host/job/state.h"

/* `value` and `cond` may be NULL where the operation has none. */
void shmemi_atomic(const char *call, shmemi_ctx *ctx, shmemi_atomic_op op, void *dest,
                   const void *value, size_t width, int pe);
void shmemi_fetch(const char *call, shmemi_ctx *ctx, shmemi_atomic_op op, const void *dest,
                  const void *value, const void *cond, size_t width, int pe, void *result);
void shmemi_fetch_nbi(const char *call, shmemi_ctx *ctx, shmemi_atomic_op op, const void *dest,
                      const void *value, const void *cond, size_t width, int pe, void *fetch);
uint64_t shmemi_signal_fetch(const char *call, const uint64_t *sig_addr);
void shmemi_signal_op(const char *call, shmemi_ctx *ctx, uint64_t *sig_addr, uint64_t signal,
                      int sig_op, int pe);
void shmemi_put_signal(const char *call, shmemi_ctx *ctx, void *dest, const void *source,
                       size_t nelems, size_t element, uint64_t *sig_addr, uint64_t signal,
                       int sig_op, int pe, bool blocking);

#endif
