#include "transport/ucx/mute.h"

#include "common/revocation.h"

#include <pthread.h>
#include <stdbool.h>
#include <string.h>
#include <ucs/debug/log_def.h>

static _Thread_local bool is_muted;

static ucs_log_func_rc_t filter(const char *file, unsigned line, const char *function,
                                ucs_log_level_t level, const ucs_log_component_config_t *component,
                                const char *format, va_list arguments)
{
    (void)line, (void)function, (void)component, (void)format, (void)arguments;
    /* Shared memory may be the first to find a peer dead, by failing to attach it. */
    bool is_of_failure = shmemi_survives() && (shmemi_guarded_job_status() || strstr(file, "mm_"));
    return (is_muted || is_of_failure) &&
                   (level == UCS_LOG_LEVEL_ERROR || level == UCS_LOG_LEVEL_WARN)
               ? UCS_LOG_FUNC_RC_STOP
               : UCS_LOG_FUNC_RC_CONTINUE;
}

static void install(void)
{
    ucs_log_push_handler(filter);
}

void shmemi_mute_ucx_after_failures(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install);
}

void shmemi_mute_ucx(void)
{
    shmemi_mute_ucx_after_failures();
    is_muted = true;
}

static void watch_forks(void)
{
    pthread_atfork(shmemi_mute_ucx, shmemi_unmute_ucx, shmemi_unmute_ucx);
}

/* The handlers before a fork run newest first, so ours comes before UCX's. */
void shmemi_mute_ucx_at_forks(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
}

void shmemi_unmute_ucx(void)
{
    is_muted = false;
}
