/* Puts and gets from the host. */
#ifndef SHMEMI_RMA_RMA_H
#define SHMEMI_RMA_RMA_H

#include "host/job/state.h"

typedef void shmemi_bulk_fn(const char *call, shmemi_ctx *ctx, void *dest, const void *source,
                            size_t nelems, size_t element, int pe);
shmemi_bulk_fn shmemi_put, shmemi_put_nbi, shmemi_get, shmemi_get_nbi;
void shmemi_p(const char *call, shmemi_ctx *ctx, void *dest, const void *value, size_t element,
              int pe);
void shmemi_g(const char *call, shmemi_ctx *ctx, const void *source, size_t element, int pe,
              void *result);

#endif
