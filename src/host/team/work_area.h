/* Where a team's collectives work, and how its PEs lie in P2P domains. */
#ifndef SHMEMI_TEAM_WORK_AREA_H
#define SHMEMI_TEAM_WORK_AREA_H

#include "host/job/state.h"
#include "host/team/tuning.h"

/* For a host collective. */
const shmemi_team_desc *shmemi_team_desc_of(const char *call, shmemi_team *team);
/* Sets the team's descriptor for the GPU, and the lists in its work area. `pes` is the team's own
 * list on the GPU. */
void shmemi_lay_out_on_gpu(const char *call, shmemi_team *team, const int *pes);
/* Leaves the work areas of a team that is being destroyed ready for the next. */
void shmemi_clear_work_areas(const char *call, shmemi_team *team);

/* For calls of another origin than the descriptor's own. */
shmemi_tuning shmemi_tuning_of(const shmemi_team_desc *desc, shmemi_origin origin);

#endif
