// What a kernel can ask about the job. Any thread may call these at any time.
#ifndef SHMEMI_QUERY_CUH
#define SHMEMI_QUERY_CUH

#include "../constants.h"
#include "address.cuh"

namespace shmemi
{

template <class Scope> SHMEMI_FAST int my_pe(const char *call)
{
    require_binding(call);
    return state.my_pe;
}

template <class Scope> SHMEMI_FAST int n_pes(const char *call)
{
    require_binding(call);
    return state.n_pes;
}

SHMEMI_FAST int by_team(const char *call, shmem_team_t team, int of_world, int of_node)
{
    require_binding(call);
    if (team == SHMEM_TEAM_WORLD)
        return of_world;
    if (team == SHMEMI_TEAM_NODE)
        return of_node;
    if (team != SHMEM_TEAM_INVALID)
        fault(call, SHMEMI_FAULT_TEAM, (uintptr_t)team, 0);
    return -1;
}

template <class Scope> SHMEMI_FAST int team_my_pe(const char *call, shmem_team_t team)
{
    return by_team(call, team, state.my_pe, state.node_pe);
}

template <class Scope> SHMEMI_FAST int team_n_pes(const char *call, shmem_team_t team)
{
    return by_team(call, team, state.n_pes, state.node_size);
}

template <class Scope> SHMEMI_FAST void *ptr(const char *call, const void *dest, int pe)
{
    check_pe(call, pe);
    return mapped_address(dest, 1, pe);
}

} // namespace shmemi

#endif
