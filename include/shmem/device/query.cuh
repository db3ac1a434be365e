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
    return state().my_pe;
}

template <class Scope> SHMEMI_FAST int n_pes(const char *call)
{
    require_binding(call);
    return state().n_pes;
}

// The fence puts it after all that this thread has received, also by packets.
template <class Scope> SHMEMI_FAST int job_status(const char *call)
{
    require_binding(call);
    if (state().job_status)
        fence_acquire();
    return current_job_status();
}

// Null for SHMEM_TEAM_INVALID. The host fills in the table while kernels may be running.
SHMEMI_FAST const shmemi_team_desc *desc_of(const char *call, shmem_team_t handle)
{
    require_binding(call);
    if (handle == SHMEM_TEAM_WORLD)
        return &state().world;
    if (handle == SHMEM_TEAM_INVALID)
        return nullptr;
    uintptr_t slot = (uintptr_t)handle % SHMEMI_HANDLE_PLACES - 1;
    if (slot >= SHMEMI_TEAM_SLOTS ||
        shmemi_load_acquire(&state().control->teams[slot].handle) != (uintptr_t)handle)
        fault(call, SHMEMI_FAULT_TEAM, (uintptr_t)handle);
    return &state().control->teams[slot].desc;
}

SHMEMI_FAST const shmemi_level *team_of(const char *call, shmem_team_t handle)
{
    const shmemi_team_desc *desc = desc_of(call, handle);
    return desc ? &desc->levels[SHMEMI_WHOLE_TEAM] : nullptr;
}

template <class Scope> SHMEMI_FAST int team_my_pe(const char *call, shmem_team_t handle)
{
    const shmemi_level *team = team_of(call, handle);
    return team ? team->rank : -1;
}

template <class Scope> SHMEMI_FAST int team_n_pes(const char *call, shmem_team_t handle)
{
    const shmemi_level *team = team_of(call, handle);
    return team ? team->members.size : -1;
}

template <class Scope>
SHMEMI_FAST int team_translate_pe(const char *call, shmem_team_t src_team, int src_pe,
                                  shmem_team_t dest_team)
{
    const shmemi_level *from = team_of(call, src_team), *to = team_of(call, dest_team);
    if (!from || !to || src_pe < 0 || src_pe >= from->members.size)
        return -1;
    return shmemi_rank_of(&to->members, shmemi_member(&from->members, src_pe));
}

// All inline, as even a call that is never made costs a large kernel registers.
SHMEMI_FAST void *pointer_to(const void *dest, int pe)
{
    return in_run(pe) & starts_in_heap(dest) ? copy_in_run((const char *)dest, pe)
                                             : peers_copy(dest, 1, pe);
}

template <class Scope>
SHMEMI_FAST void *team_ptr(const char *call, shmem_team_t handle, const void *dest, int pe)
{
    const shmemi_level *team = team_of(call, handle);
    if (!team)
        return nullptr;
    if ((unsigned)pe >= (unsigned)team->members.size)
        fault(call, SHMEMI_FAULT_TEAM_PE, pe, team->members.size);
    return pointer_to(dest, shmemi_member(&team->members, pe));
}

template <class Scope> SHMEMI_FAST void *ptr(const char *call, const void *dest, int pe)
{
    check_pe(call, pe);
    return pointer_to(dest, pe);
}

} // namespace shmemi

#endif
