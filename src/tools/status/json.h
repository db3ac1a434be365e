#ifndef STATUS_JSON_H
#define STATUS_JSON_H

#include "tools/status/jobs.h"

/* All that have been surveyed. */
void status_print_json(const status_job *jobs);

#endif
