/* Where a team's collectives work, and how its PEs lie on nodes. */
#ifndef SHMEMI_VIEW_H
#define SHMEMI_VIEW_H

#include "common/basics.h"
#include "host/team.h"

/* The areas of all slots. The world's is largest, and then those that splits take first. */
#define SHMEMI_AREAS_BYTES (36 * SHMEMI_MIB)

/* For a host collective. */
const shmemi_team_view *shmemi_view_of(const char *call, shmemi_team *team);
/* Sets the team's gpu_view, and the lists in its area. `pes` is the team's own list on the GPU. */
void shmemi_lay_out_on_gpu(const char *call, shmemi_team *team, const int *pes);
/* Leaves the areas of a team that is being destroyed ready for the next. */
void shmemi_clear_areas(const char *call, shmemi_team *team);
void shmemi_views_close(void);

#endif
