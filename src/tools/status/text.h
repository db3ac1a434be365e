#ifndef STATUS_TEXT_H
#define STATUS_TEXT_H

#include "tools/status/jobs.h"

void status_print_text(const status_job *job);

#endif
