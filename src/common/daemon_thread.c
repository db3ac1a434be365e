#include "common/daemon_thread.h"

#include "common/basics.h"
#include "common/thread.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define POLL_NS (100 * SHMEMI_MS)

static atomic_int daemons;

shmemi_status shmemi_start_daemon_thread(void *(*run)(void *), void *argument)
{
    pthread_t thread;
    if (shmemi_start_thread(&thread, run, argument) != SHMEMI_OK)
        return SHMEMI_FAILED;
    pthread_detach(thread);
    daemons++;
    return SHMEMI_OK;
}

/* Linux counts the main thread until the process ends, as a zombie once it has finished. */
static bool has_main_finished(void)
{
    char line[64] = "";
    FILE *file = fopen("/proc/self/stat", "re");
    if (!file)
        return false;
    size_t length = fread(line, 1, sizeof line - 1, file);
    fclose(file);
    const char *name_end = memrchr(line, ')', length);
    return name_end && strncmp(name_end, ") Z", 3) == 0;
}

static void *exit_after_last_thread(void *unused)
{
    for (;; shmemi_sleep(POLL_NS)) {
        int expected = daemons + 2; /* read first, and with the main thread and this one */
        bool is_main_gone = has_main_finished(); /* until then it can start threads */
        int count = shmemi_thread_count();
        if (count == 0)
            return unused; /* without /proc, leave it to the C library */
        if (is_main_gone && count == expected)
            exit(EXIT_SUCCESS);
    }
}

/* The new thread runs the exit handlers, so it keeps the program's signal mask. */
static void as_main_ends(void *unused)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, exit_after_last_thread, unused) == 0)
        pthread_detach(thread);
}

static void forget_daemons(void)
{
    daemons = 0;
}

/* A key's destructor runs in pthread_exit, but not in exit. */
__attribute__((constructor)) static void watch_main_thread(void)
{
    static pthread_key_t key;
    if (gettid() == getpid() && pthread_key_create(&key, as_main_ends) == 0) {
        pthread_setspecific(key, &key);
        pthread_atfork(NULL, NULL, forget_daemons);
    }
}
