/* Where a team's collectives work, and how its PEs lie on nodes. */
#ifndef SHMEMI_VIEW_H
#define SHMEMI_VIEW_H

#include "common/basics.h"
#include "host/team/team.h"

/* The work areas of all slots. The world's is largest, and then those that splits take first. */
#define SHMEMI_WORK_AREAS_BYTES (36 * SHMEMI_MIB)

/* For a host collective. */
const shmemi_team_desc *shmemi_team_desc_of(const char *call, shmemi_team *team);
/* Sets the team's gpu_desc, and the lists in its work area. `pes` is the team's own list on the
 * GPU. */
void shmemi_lay_out_on_gpu(const char *call, shmemi_team *team, const int *pes);
/* Leaves the work areas of a team that is being destroyed ready for the next. */
void shmemi_clear_work_areas(const char *call, shmemi_team *team);
void shmemi_work_areas_close(void);

#endif
