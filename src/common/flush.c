#include "common/flush.h"

#include "common/basics.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <unistd.h>

#define LOCK_PATIENCE_MS 100

/* glibc's list of streams, which is in its ABI but in no header. */
void _IO_list_lock(void);
void _IO_list_unlock(void);
FILE *_IO_iter_begin(void);
FILE *_IO_iter_next(FILE *stream);

static bool flush_under_lock(FILE *stream)
{
    for (int waited = 0; waited < LOCK_PATIENCE_MS; waited++) {
        if (ftrylockfile(stream) == 0) {
            fflush_unlocked(stream);
            funlockfile(stream);
            return true;
        }
        shmemi_sleep(SHMEMI_MS);
    }
    return false;
}

static void flush_all(bool despite_locks)
{
    _IO_list_lock();
    for (FILE *stream = _IO_iter_begin(); stream; stream = _IO_iter_next(stream))
        if (__fpending(stream) && !flush_under_lock(stream) && despite_locks && __fpending(stream))
            fflush_unlocked(stream);
    _IO_list_unlock();
}

void shmemi_flush_streams(void)
{
    flush_all(false);
}

void shmemi_flush_and_exit(int status)
{
    flush_all(true); /* a lock's holder may be parked for good */
    _exit(status);
}
