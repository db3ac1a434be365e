#include "host/rma/channel.h"

#include "common/basics.h"

#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void shmemi_channels_open(shmemi_channel *server)
{
    SHMEMI_DEFAULT_CTX->handle = SHMEM_CTX_DEFAULT;
    SHMEMI_DEFAULT_CTX->size = shmemi_state.job.n_pes;
    SHMEMI_DEFAULT_CTX->channel = server;
    shmemi_state.channels[0] = server;
    shmemi_state.channel_count = 1;
}

void shmemi_channels_close(void)
{
    while (shmemi_state.channel_count > 1)
        shmemi_channel_close(shmemi_state.channels[--shmemi_state.channel_count]);
}

static int count_users(const shmemi_channel *channel)
{
    int users = 0;
    for (int place = 0; place < SHMEMI_CTX_PLACES; place++)
        users += shmemi_state.contexts[place].channel == channel;
    return users;
}

/* Channels are costly and peers remember them, so they are kept for reuse, and shared once there
 * can be no more. */
static shmemi_channel *pick_channel(void)
{
    int count = shmemi_state.channel_count;
    shmemi_channel *quietest = shmemi_state.channels[0], *opened;
    for (int i = 1; i < count; i++)
        if (count_users(shmemi_state.channels[i]) < count_users(quietest))
            quietest = shmemi_state.channels[i];
    if (count_users(quietest) == 0 || count == SHMEMI_MAX_CHANNELS)
        return quietest;
    if (shmemi_transport_add_channel(count, &opened)) {
        shmemi_debug("a context shares a channel: %s", shmemi_failure());
        return quietest;
    }
    shmemi_state.channels[count] = opened;
    shmemi_state.channel_count++;
    return opened;
}

shmemi_channel *shmemi_ctx_channel(shmemi_ctx *ctx)
{
    if (SHMEMI_UNLIKELY(!ctx->channel)) {
        pthread_mutex_lock(&lock);
        if (!ctx->channel)
            ctx->channel = pick_channel();
        pthread_mutex_unlock(&lock);
    }
    return ctx->channel;
}
