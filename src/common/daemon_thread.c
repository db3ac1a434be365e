#include "common/daemon_thread.h"

#include "common/basics.h"
#include "common/thread.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#define POLL_NS (100 * SHMEMI_MS)

static atomic_int daemons;
static atomic_bool main_ends, is_watched;
static sigset_t main_mask;
static pthread_key_t main_key;

/* Linux then withdraws this link, but goes on counting the thread. */
static bool has_main_ended(void)
{
    char link;
    return readlink("/proc/self/exe", &link, 1) < 0 && errno == ENOENT;
}

static void *exit_after_last_thread(void *unused)
{
    (void)unused;
    for (;; shmemi_sleep(POLL_NS)) {
        /* Counted before the threads, as a last one may yet start a daemon. */
        int with_main_and_this = daemons + 2;
        if (has_main_ended() && shmemi_thread_count() == with_main_and_this)
            break;
    }
    pthread_sigmask(SIG_SETMASK, &main_mask, NULL);
    exit(EXIT_SUCCESS);
}

static void watch_if_needed(void)
{
    pthread_t thread;
    if (main_ends && daemons > 0 && !atomic_exchange(&is_watched, true)) {
        shmemi_require("pthread_exit", shmemi_start_thread(&thread, exit_after_last_thread, NULL));
        pthread_detach(thread);
    }
}

shmemi_status shmemi_start_daemon_thread(void *(*run)(void *), void *argument)
{
    pthread_t thread;
    if (shmemi_start_thread(&thread, run, argument) != SHMEMI_OK)
        return SHMEMI_FAILED;
    pthread_detach(thread);
    daemons++;
    watch_if_needed();
    return SHMEMI_OK;
}

static void as_main_ends(void *unused)
{
    (void)unused;
    pthread_sigmask(SIG_SETMASK, NULL, &main_mask);
    main_ends = true;
    watch_if_needed();
}

static void begin_process(void)
{
    daemons = 0;
    main_ends = is_watched = false;
    if (gettid() == getpid())
        pthread_setspecific(main_key, &main_key);
}

/* A key's destructor runs in pthread_exit, but not in exit. */
__attribute__((constructor)) static void watch_main_thread(void)
{
    if (pthread_key_create(&main_key, as_main_ends) != 0)
        return;
    begin_process();
    pthread_atfork(NULL, NULL, begin_process);
}
