/* The report for programs. docs/checking.md describes it, and shmem-plan reads it. */
#ifndef CHECK_JSON_H
#define CHECK_JSON_H

#include "tools/check/findings.h"

#include <jansson.h>
#include <stdio.h>

/* The variables that bear on the library, as they are now. */
json_t *check_settings(void);
void check_print_json(FILE *out, const check_results *results, const check_findings *findings,
                      json_t *settings);

#endif
