#ifndef SHMEMI_TEAM_WARNINGS_H
#define SHMEMI_TEAM_WARNINGS_H

#include "host/job/control.h"
#include "host/node/slow_paths.h"

/* Collective. For each slow path that is new to the job, the lowest PE that takes it warns. */
void shmemi_warn_of_slow_paths(const shmemi_call_signature *signature);
/* Whether this PE was that one. */
bool shmemi_has_warned_of(shmemi_slow_cause cause);
void shmemi_warnings_close(void);

#endif
