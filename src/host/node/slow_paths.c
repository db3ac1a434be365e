#include "host/node/slow_paths.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static char texts[SHMEMI_SLOW_CAUSES][768];

void shmemi_note_slow_path(shmemi_slow_cause cause, const char *format, ...)
{
    if (*texts[cause])
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(texts[cause], sizeof *texts, format, arguments);
    va_end(arguments);
}

const char *shmemi_slow_path(shmemi_slow_cause cause)
{
    return *texts[cause] ? texts[cause] : NULL;
}

void shmemi_forget_slow_paths(void)
{
    memset(texts, 0, sizeof texts);
}
