/* Contexts, on the host. Each orders and completes its own transfers.
 *
 *     int shmem_ctx_create(long options, shmem_ctx_t *ctx);
 *     int shmem_team_create_ctx(shmem_team_t team, long options, shmem_ctx_t *ctx);
 *     void shmem_ctx_destroy(shmem_ctx_t ctx);
 *     int shmem_ctx_get_team(shmem_ctx_t ctx, shmem_team_t *team);
 *     void shmem_ctx_session_start(shmem_ctx_t ctx, long options,
 *                                  const shmem_ctx_session_config_t *config, long config_mask);
 *     void shmem_ctx_session_stop(shmem_ctx_t ctx);
 *
 * A PE can have 1,024 besides the default. Small transfers are batched with or without a session,
 * and stopping one sends its batches at once.
 */
#ifndef SHMEM_CONTEXTS_H
#define SHMEM_CONTEXTS_H

#include "detail/emit.h"

SHMEMI_CONTEXT_ROWS(SHMEMI_HOST)

#endif
