/* The report for people. */
#ifndef CHECK_TEXT_H
#define CHECK_TEXT_H

#include "tools/check/findings.h"

#include <stdio.h>

void check_print_text(FILE *out, const check_results *results, const check_findings *findings);

#endif
