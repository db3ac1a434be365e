/* Teams as the library sees them. */
#ifndef SHMEMI_TEAM_TEAM_H
#define SHMEMI_TEAM_TEAM_H

#include <shmem/constants.h>
#include <shmem/detail/members.h>

void shmemi_teams_open(void);
void shmemi_teams_close(void);
/* At binding, between two syncs of all PEs: SHMEM_TEAM_SHARED keeps only these. */
void shmemi_narrow_shared_team(const char *call, shmemi_members island);
/* Once a GPU is bound. Later changes follow by themselves. */
void shmemi_teams_show_to_kernels(const char *call);
int shmemi_team_split_strided(const char *call, shmem_team_t parent_team, int start, int stride,
                              int size, const shmem_team_config_t *config, long config_mask,
                              shmem_team_t *new_team);
int shmemi_team_split_2d(const char *call, shmem_team_t parent_team, int xrange,
                         const shmem_team_config_t *xaxis_config, long xaxis_mask,
                         shmem_team_t *xaxis_team, const shmem_team_config_t *yaxis_config,
                         long yaxis_mask, shmem_team_t *yaxis_team);
void shmemi_team_destroy(const char *call, shmem_team_t handle);
int shmemi_team_my_pe(const char *call, shmem_team_t handle);
int shmemi_team_n_pes(const char *call, shmem_team_t handle);
int shmemi_team_translate_pe(const char *call, shmem_team_t src_team, int src_pe,
                             shmem_team_t dest_team);
int shmemi_team_get_config(const char *call, shmem_team_t handle, long config_mask,
                           shmem_team_config_t *config);
void *shmemi_team_ptr(const char *call, shmem_team_t handle, const void *dest, int pe);

#endif
