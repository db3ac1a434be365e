/* Contexts, and the channels that they use the network through. */
#ifndef SHMEMI_CONTEXT_H
#define SHMEMI_CONTEXT_H

#include "host/job/check.h"

void shmemi_contexts_open(shmemi_channel *server);
void shmemi_contexts_quiet_all(const char *call);
void shmemi_contexts_destroy_of(const char *call, const shmemi_team *team);
/* After the progress thread has stopped. */
void shmemi_contexts_close(void);

/* SHMEM_CTX_INVALID gives a context with no PEs. Any other handle must be live. */
static inline shmemi_ctx *shmemi_ctx_of(const char *call, shmem_ctx_t handle)
{
    uintptr_t place = (uintptr_t)handle % SHMEMI_HANDLE_PLACES;
    if (SHMEMI_UNLIKELY(place >= SHMEMI_CTX_PLACES ||
                        shmemi_state.contexts[place].handle != handle))
        shmemi_misuse_ctx(call, handle);
    return &shmemi_state.contexts[place];
}

/* The world PE that a call on this context means. */
static inline int shmemi_target_pe(const char *call, const shmemi_ctx *ctx, int pe)
{
    if (SHMEMI_UNLIKELY((unsigned)pe >= (unsigned)ctx->size))
        shmemi_misuse_ctx_pe(call, ctx, pe);
    return ctx->team ? shmemi_world_pe(ctx->team, pe) : pe;
}

/* A context gets its channel when it first needs the network. */
shmemi_channel *shmemi_ctx_channel(shmemi_ctx *ctx);

#endif
