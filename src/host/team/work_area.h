/* Where a team's collectives work, and how its PEs lie on nodes. */
#ifndef SHMEMI_TEAM_WORK_AREA_H
#define SHMEMI_TEAM_WORK_AREA_H

#include "host/job/state.h"

/* For a host collective. */
const shmemi_team_desc *shmemi_team_desc_of(const char *call, shmemi_team *team);
/* Sets the team's gpu_desc, and the lists in its work area. `pes` is the team's own list on the
 * GPU. */
void shmemi_lay_out_on_gpu(const char *call, shmemi_team *team, const int *pes);
/* Leaves the work areas of a team that is being destroyed ready for the next. */
void shmemi_clear_work_areas(const char *call, shmemi_team *team);
void shmemi_work_areas_close(void);

#endif
