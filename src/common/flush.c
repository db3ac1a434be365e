#include "common/flush.h"

#include <stdio.h>
#include <stdio_ext.h>

/* glibc's list of streams, which is in its ABI but in no header. */
void _IO_list_lock(void);
void _IO_list_unlock(void);
FILE *_IO_iter_begin(void);
FILE *_IO_iter_next(FILE *stream);

void shmemi_flush_for_exit(void)
{
    /* A reader holds its stream's lock, which newer versions of glibc take even here. */
    _IO_list_lock();
    for (FILE *stream = _IO_iter_begin(); stream; stream = _IO_iter_next(stream))
        if (__freading(stream))
            __fsetlocking(stream, FSETLOCKING_BYCALLER);
    _IO_list_unlock();
    fcloseall();
}
