/* Making and destroying contexts. */
#ifndef SHMEMI_TEAM_CONTEXT_H
#define SHMEMI_TEAM_CONTEXT_H

#include "host/job/state.h"

void shmemi_contexts_quiet_all(const char *call);
void shmemi_contexts_destroy_of(const char *call, const shmemi_team *team);
/* After the team has lost members. */
void shmemi_contexts_resize_of(const shmemi_team *team);
int shmemi_team_create_ctx(const char *call, shmem_team_t handle, long options, shmem_ctx_t *ctx);
void shmemi_ctx_destroy(const char *call, shmem_ctx_t handle);
int shmemi_ctx_get_team(const char *call, shmem_ctx_t handle, shmem_team_t *team);
void shmemi_ctx_session_start(const char *call, shmem_ctx_t handle, long options,
                              const shmem_ctx_session_config_t *config, long config_mask);
void shmemi_ctx_session_stop(const char *call, shmem_ctx_t handle);

#endif
