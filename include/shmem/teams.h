/* Teams, on the host. There are 1,024 places besides the predefined teams, and a new team needs one
 * that is free on all its members.
 *
 *     int shmem_team_split_strided(shmem_team_t parent_team, int start, int stride, int size,
 *                                  const shmem_team_config_t *config, long config_mask,
 *                                  shmem_team_t *new_team);
 *     int shmem_team_split_2d(shmem_team_t parent_team, int xrange, ...);
 *     void shmem_team_destroy(shmem_team_t team);
 *     int shmem_team_get_config(shmem_team_t team, long config_mask, shmem_team_config_t *config);
 *
 * Any thread of a kernel can also ask these of a live team. They order nothing, and give -1 or NULL
 * for SHMEM_TEAM_INVALID.
 *
 *     int shmem_team_my_pe(shmem_team_t team);
 *     int shmem_team_n_pes(shmem_team_t team);
 *     int shmem_team_translate_pe(shmem_team_t src_team, int src_pe, shmem_team_t dest_team);
 *     void *shmem_team_ptr(shmem_team_t team, const void *dest, int pe);
 */
#ifndef SHMEM_TEAMS_H
#define SHMEM_TEAMS_H

#include "detail/emit.h"

SHMEMI_TEAM_ROWS(SHMEMI_HOST)
SHMEMI_TEAM_QUERY_ROWS(SHMEMI_HOST_AND_THREAD)

#endif
