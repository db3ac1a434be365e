/* Teams. Host and kernel:
 *
 *     int shmem_team_my_pe(shmem_team_t team);
 *     int shmem_team_n_pes(shmem_team_t team);
 *
 * Both give -1 for SHMEM_TEAM_INVALID.
 */
#ifndef SHMEM_TEAMS_H
#define SHMEM_TEAMS_H

#include "constants.h"
#include "detail/emit.h"

SHMEMI_TEAM_QUERY_ROWS(SHMEMI_HOST_AND_THREAD)

#endif
