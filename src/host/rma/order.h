/* Fence and quiet on the host. */
#ifndef SHMEMI_RMA_ORDER_H
#define SHMEMI_RMA_ORDER_H

#include "host/job/state.h"

/* Completes what the context has sent to that world PE over the network. */
void shmemi_complete_pe(const char *call, shmemi_ctx *ctx, int pe);
/* A barrier's quiet: of the default context, and of every other that is not private. */
void shmemi_quiet_shared(const char *call);
void shmemi_fence(const char *call, shmemi_ctx *ctx);
void shmemi_quiet(const char *call, shmemi_ctx *ctx);
void shmemi_pe_quiet(const char *call, shmemi_ctx *ctx, const int *target_pes, size_t npes);

#endif
