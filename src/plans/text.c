/* The text of a plan or of a matrix. */
#include "plans/text.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

shmemi_status shmemi_plan_read_file(const char *path, char **text, size_t *nbytes)
{
    *text = shmemi_new(SHMEMX_PLAN_MAX_BYTES + 2, 1);
    FILE *file = fopen(path, "rbe");
    if (!file)
        return shmemi_fail("%s", strerror(errno));
    *nbytes = fread(*text, 1, SHMEMX_PLAN_MAX_BYTES + 1, file);
    shmemi_status status = ferror(file) ? shmemi_fail("%s", strerror(errno)) : SHMEMI_OK;
    fclose(file);
    return status;
}

shmemi_status shmemi_plan_check_text(const char *text, size_t nbytes, size_t *start)
{
    if (nbytes > SHMEMX_PLAN_MAX_BYTES)
        return shmemi_fail("it is longer than the limit of %d bytes", SHMEMX_PLAN_MAX_BYTES);
    if (nbytes >= 2 &&
        (!memcmp(text, "\xff\xfe", 2) || !memcmp(text, "\xfe\xff", 2) || memchr(text, '\0', 2)))
        return shmemi_fail("it is in UTF-16 or UTF-32, or is not text; save it as UTF-8");
    *start = nbytes >= 3 && !memcmp(text, "\xef\xbb\xbf", 3) ? 3 : 0;
    return SHMEMI_OK;
}
