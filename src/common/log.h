/* Messages, and the two ways to fail. */
#ifndef SHMEMI_LOG_H
#define SHMEMI_LOG_H

#include "common/basics.h"

#include <stdbool.h>
#include <stddef.h>

#define SHMEMI_PRINTF(index) __attribute__((format(printf, index, (index) + 1)))

/* A chain of these joined by || stops at the first failure, and is again one. */
typedef enum {
    SHMEMI_OK,
    SHMEMI_FAILED
} shmemi_status;

/* How a job is ended once it has started. */
typedef struct {
    int pe;
    bool debug;
    /* Holds the time at which a PE began to report an error, so that users read one message. */
    uint64_t *reported_at;
    void (*abort_job)(int status);
    bool forked; /* the output that is buffered is the parent's */
} shmemi_log_config;

void shmemi_log_configure(shmemi_log_config config);

void shmemi_inform(const char *subject, const char *format, ...) SHMEMI_PRINTF(2);
void shmemi_debug(const char *format, ...) SHMEMI_PRINTF(1);
#define shmemi_warn(...) shmemi_inform("warning", __VA_ARGS__)

/* Records the cause where it is known, which may quote the last one. The caller that knows the
 * user's call reports it. */
void shmemi_set_failure(const char *format, ...) SHMEMI_PRINTF(1);
#define shmemi_fail(...) (shmemi_set_failure(__VA_ARGS__), SHMEMI_FAILED)

/* This thread's last recorded cause. */
const char *shmemi_failure(void);

/* Asks for the job's end, and ends this PE even if a launcher that is cut off never answers. */
_Noreturn void shmemi_abort(void (*abort_job)(int status), int status);

/* Ample time for another PE or a launcher to end a job. Open MPI's pause for a second before
 * SIGTERM, and for another before SIGKILL. */
#define SHMEMI_JOB_END_NS (5 * SHMEMI_SECOND)

/* Ends the job. `call` is the user's call, or names the background work that failed. */
_Noreturn void shmemi_die(const char *call, const char *format, ...) SHMEMI_PRINTF(2);

/* Does not return while another thread is in shmemi_die, whose status the job must end with. */
void shmemi_park_if_dying(void);

static inline void shmemi_require(const char *call, shmemi_status status)
{
    if (status != SHMEMI_OK)
        shmemi_die(call, "%s", shmemi_failure());
}

/* Zeroed memory for the library's own small structures. Ends the job if there is none. */
void *shmemi_new(size_t count, size_t size) __attribute__((malloc, returns_nonnull));

#endif
