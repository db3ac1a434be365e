#include "common/log.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MESSAGE_BYTES 1024
#define UNANSWERED_ABORT_NS (2 * SHMEMI_SECOND)

static shmemi_log_config current = {.pe = -1};
static atomic_bool dying;
static _Thread_local char failure[MESSAGE_BYTES];

void shmemi_log_configure(shmemi_log_config config)
{
    current = config;
}

/* One write per line, so that the lines of different PEs do not mix. From glibc 2.37 on, fprintf
 * writes to stderr in pieces of 128 bytes. */
__attribute__((format(printf, 2, 0))) static void print(const char *subject, const char *format,
                                                        va_list arguments)
{
    char text[MESSAGE_BYTES], line[2 * MESSAGE_BYTES];
    vsnprintf(text, sizeof text, format, arguments);
    if (current.pe < 0)
        snprintf(line, sizeof line, "shmem: %s: %s\n", subject, text);
    else
        snprintf(line, sizeof line, "shmem: PE %d: %s: %s\n", current.pe, subject, text);
    fputs(line, stderr);
}

void shmemi_debug(const char *format, ...)
{
    if (!current.debug)
        return;
    va_list arguments;
    va_start(arguments, format);
    print("debug", format, arguments);
    va_end(arguments);
}

void shmemi_inform(const char *subject, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print(subject, format, arguments);
    va_end(arguments);
}

void shmemi_set_failure(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char text[MESSAGE_BYTES];
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    memcpy(failure, text, strlen(text) + 1);
}

const char *shmemi_failure(void)
{
    return failure;
}

static void *exit_unanswered(void *status)
{
    shmemi_sleep(UNANSWERED_ABORT_NS);
    _exit((int)(intptr_t)status);
}

void shmemi_abort(void (*abort_job)(int status), int status)
{
    pthread_t thread;
    if (abort_job) {
        pthread_create(&thread, NULL, exit_unanswered, (void *)(intptr_t)status);
        abort_job(status);
    }
    _exit(status);
}

void shmemi_park_if_dying(void)
{
    while (dying)
        pause();
}

/* The first PE ends the job. If it has not in good time, the others speak after all. */
static void yield_to_reporter(void)
{
    uint64_t first = 0, now = shmemi_now_ns();
    if (!__atomic_compare_exchange_n(current.reported_at, &first, now, false, __ATOMIC_RELAXED,
                                     __ATOMIC_RELAXED))
        shmemi_sleep(SHMEMI_JOB_END_NS -
                     shmemi_min(now - shmemi_min(first, now), SHMEMI_JOB_END_NS));
}

void shmemi_die(const char *call, const char *format, ...)
{
    if (atomic_exchange(&dying, true))
        shmemi_park_if_dying();
    if (!current.forked)
        fflush(stdout);
    if (!current.debug && current.reported_at)
        yield_to_reporter();

    va_list arguments;
    va_start(arguments, format);
    print(call, format, arguments);
    va_end(arguments);
    fflush(stderr);
    if (current.debug)
        shmemi_sleep(SHMEMI_SECOND); /* in a hang, what each PE waits for shows the cycle */
    shmemi_abort(current.abort_job, EXIT_FAILURE);
}

void *shmemi_new(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);
    if (!memory)
        shmemi_die("calloc", "out of host memory for the library's own tables");
    return memory;
}
