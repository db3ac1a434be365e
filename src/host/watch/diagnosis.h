/* From all PEs' statuses to some lines that say who waits for whom. It needs no running job. */
#ifndef SHMEMI_WATCH_DIAGNOSIS_H
#define SHMEMI_WATCH_DIAGNOSIS_H

#include "host/job/status.h"

#include <stdio.h>

/* Each line begins with the prefix, and causes come first. Waits shorter than `least_ns` count as
 * progress. */
void shmemi_diagnose(FILE *out, const char *prefix, const shmemi_pe_status *pes, int n_pes,
                     uint64_t least_ns);

#endif
