#ifndef SHMEMI_TEAM_WARNINGS_H
#define SHMEMI_TEAM_WARNINGS_H

#include "host/job/control.h"

/* Collective. For each slow path that is new to the job, the lowest PE that takes it warns. */
void shmemi_warn_of_slow_paths(const shmemi_call_signature *signature);
void shmemi_warnings_close(void);

#endif
