/* Reading a file as people save it. */
#ifndef SHMEMI_PLANS_TEXT_H
#define SHMEMI_PLANS_TEXT_H

#include "plans/plan.h"

/* The caller frees *text, after a failure too. It ends in a NUL, and may be too long. */
shmemi_status shmemi_plan_read_file(const char *path, char **text, size_t *nbytes);

/* Checks the length and the encoding. *start is past any byte-order mark. */
shmemi_status shmemi_plan_check_text(const char *text, size_t nbytes, size_t *start);

#endif
