/* Strided puts and gets. */
#ifndef SHMEMI_RMA_STRIDED_H
#define SHMEMI_RMA_STRIDED_H

#include "host/rma/copy.h"

typedef void shmemi_strided_fn(const char *call, shmemi_ctx *ctx, void *dest, const void *source,
                               ptrdiff_t dst, ptrdiff_t sst, size_t bsize, size_t nblocks,
                               size_t element, int pe);
shmemi_strided_fn shmemi_ibput, shmemi_ibget;

/* False if there is nothing to move. */
bool shmemi_describe_strided(const char *call, const shmemi_ctx *ctx, shmemi_verb verb, void *dest,
                             const void *source, ptrdiff_t dst, ptrdiff_t sst, size_t bsize,
                             size_t nblocks, size_t element, int pe, shmemi_strided *args);

#endif
