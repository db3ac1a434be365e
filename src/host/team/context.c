#include "host/team/context.h"

#include "host/job/check.h"
#include "host/progress/exit.h"
#include "host/progress/progress.h"
#include "host/rma/order.h"

#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uintptr_t created;

int shmemi_team_create_ctx(const char *call, shmem_team_t handle, long options, shmem_ctx_t *ctx)
{
    const shmemi_team *team = shmemi_team_of(call, handle);
    *ctx = SHMEM_CTX_INVALID;
    pthread_mutex_lock(&lock);
    for (uintptr_t place = SHMEMI_FIRST_CREATED_CTX; team && place < SHMEMI_CTX_PLACES; place++) {
        shmemi_ctx *entry = &shmemi_state.contexts[place];
        if (entry->handle != SHMEM_CTX_INVALID)
            continue;
        entry->team = team == shmemi_world() ? NULL : team;
        entry->size = team->size;
        entry->shared = !(options & SHMEM_CTX_PRIVATE);
        if (entry->shared)
            shmemi_state.shared_ctx_end = (int)shmemi_max(shmemi_state.shared_ctx_end, place + 1);
        *ctx = (shmem_ctx_t)(++created * SHMEMI_HANDLE_PLACES + place);
        entry->handle = *ctx;
        break;
    }
    pthread_mutex_unlock(&lock);
    return *ctx == SHMEM_CTX_INVALID ? -1 : 0;
}

static void destroy(const char *call, shmemi_ctx *ctx)
{
    shmemi_quiet(call, ctx);
    pthread_mutex_lock(&lock);
    ctx->channel = NULL;
    ctx->team = NULL;
    ctx->shared = false;
    ctx->handle = SHMEM_CTX_INVALID;
    atomic_int *end = &shmemi_state.shared_ctx_end;
    while (*end > 0 && !shmemi_state.contexts[*end - 1].shared)
        --*end;
    pthread_mutex_unlock(&lock);
}

void shmemi_ctx_destroy(const char *call, shmem_ctx_t handle)
{
    if (handle == SHMEM_CTX_DEFAULT)
        shmemi_die(call, "the predefined context cannot be destroyed; pass one that you created");
    if (handle != SHMEM_CTX_INVALID && !shmemi_exit_is_in_handler())
        destroy(call, shmemi_ctx_of(call, handle));
}

void shmemi_contexts_destroy_of(const char *call, const shmemi_team *team)
{
    for (int place = SHMEMI_FIRST_CREATED_CTX; place < SHMEMI_CTX_PLACES; place++) {
        pthread_mutex_lock(&lock);
        bool belongs = shmemi_state.contexts[place].team == team;
        pthread_mutex_unlock(&lock);
        if (belongs)
            destroy(call, &shmemi_state.contexts[place]);
    }
}

void shmemi_contexts_resize_of(const shmemi_team *team)
{
    pthread_mutex_lock(&lock);
    for (int place = SHMEMI_FIRST_CREATED_CTX; place < SHMEMI_CTX_PLACES; place++)
        if (shmemi_state.contexts[place].team == team)
            shmemi_state.contexts[place].size = team->size;
    pthread_mutex_unlock(&lock);
}

void shmemi_contexts_quiet_all(const char *call)
{
    for (int place = 0; place < SHMEMI_CTX_PLACES; place++)
        if (shmemi_state.contexts[place].handle != SHMEM_CTX_INVALID)
            shmemi_quiet(call, &shmemi_state.contexts[place]);
}

int shmemi_ctx_get_team(const char *call, shmem_ctx_t handle, shmem_team_t *team)
{
    const shmemi_ctx *ctx = shmemi_ctx_of(call, handle);
    *team = handle == SHMEM_CTX_INVALID ? SHMEM_TEAM_INVALID
            : ctx->team                 ? ctx->team->handle
                                        : SHMEM_TEAM_WORLD;
    return handle == SHMEM_CTX_INVALID ? -1 : 0;
}

/* Small transfers are batched anyway, so the hints change nothing. */
void shmemi_ctx_session_start(const char *call, shmem_ctx_t handle, long options,
                              const shmem_ctx_session_config_t *config, long config_mask)
{
    (void)options, (void)config, (void)config_mask;
    shmemi_ctx_of(call, handle);
}

void shmemi_ctx_session_stop(const char *call, shmem_ctx_t handle)
{
    shmemi_channel *channel = shmemi_ctx_of(call, handle)->channel;
    if (channel)
        shmemi_progress_drive(channel);
}
