/* For calls that print why they fail and return, so that one job can try many. */
#ifndef TEST_REFUSAL_H
#define TEST_REFUSAL_H

#include "check.h"

#include <unistd.h>

static FILE *overheard;
static int real_stderr;

static inline void start_overhearing(void)
{
    overheard = tmpfile();
    real_stderr = dup(STDERR_FILENO);
    CHECK(overheard && real_stderr >= 0 && dup2(fileno(overheard), STDERR_FILENO) >= 0);
}

static inline void check_refused(const char *file, int line, int result, const char *reason)
{
    char message[1024] = "";
    CHECK(dup2(real_stderr, STDERR_FILENO) >= 0 && close(real_stderr) == 0);
    CHECK(pread(fileno(overheard), message, sizeof message - 1, 0) >= 0);
    fclose(overheard);
    if (result != 0 && strstr(message, reason))
        return;
    fprintf(stderr, "the call returned %d and said: %s\n", result, message);
    check_failed(file, line, reason);
}

#define CHECK_REFUSED(call, reason) \
    (start_overhearing(), check_refused(__FILE__, __LINE__, call, reason))

#endif
