/* Questions about the job and the library. */
#include "host/cores.h"
#include "host/misuse.h"

#include <shmem/shmemx.h>

int shmemi_my_pe(const char *call)
{
    shmemi_check_initialized(call);
    return shmemi_state.job.my_pe;
}

int shmemi_n_pes(const char *call)
{
    shmemi_check_initialized(call);
    return shmemi_state.job.n_pes;
}

static int by_team(const char *call, shmem_team_t team, int of_world, int of_node)
{
    shmemi_check_initialized(call);
    if (team == SHMEM_TEAM_WORLD)
        return of_world;
    if (team == SHMEMX_TEAM_NODE)
        return of_node;
    if (team != SHMEM_TEAM_INVALID)
        shmemi_misuse_team(call, team);
    return -1;
}

int shmemi_team_my_pe(const char *call, shmem_team_t team)
{
    return by_team(call, team, shmemi_state.job.my_pe, shmemi_state.job.node_pe);
}

int shmemi_team_n_pes(const char *call, shmem_team_t team)
{
    return by_team(call, team, shmemi_state.job.n_pes, shmemi_state.job.node_size);
}

void *shmemi_ptr(const char *call, const void *dest, int pe)
{
    shmemi_check_pe(call, pe);
    shmemi_segment_id segment = shmemi_segment_of(dest, 1);
    return segment == SHMEMI_SEGMENTS ? NULL : shmemi_mapped(segment, dest, pe);
}

void shmem_info_get_version(int *major, int *minor)
{
    *major = SHMEM_MAJOR_VERSION;
    *minor = SHMEM_MINOR_VERSION;
}

void shmem_info_get_name(char *name)
{
    memcpy(name, SHMEM_VENDOR_STRING, sizeof SHMEM_VENDOR_STRING);
}
