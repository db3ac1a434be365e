// The functions that only NVSHMEM's calls need in a kernel.
#ifndef SHMEMI_NV_DEVICE_CUH
#define SHMEMI_NV_DEVICE_CUH

#include "../../device/query.cuh"
#include "constants.h"

namespace shmemi
{

SHMEMI_FAST shmem_team_t team_numbered(const char *call, nvshmem_team_t number)
{
    if (number >= NVSHMEM_TEAM_INVALID && number < SHMEMI_PREDEFINED_TEAMS)
        return (shmem_team_t)(uintptr_t)(number + 1);
    require_binding(call);
    uint64_t handle = (unsigned)number < SHMEMI_TEAM_SLOTS
                          ? shmemi_load_acquire(&state().control->teams[number].handle)
                          : 0;
    if (!handle)
        fault(call, SHMEMI_FAULT_TEAM, (unsigned)number);
    return (shmem_team_t)handle;
}

template <class Scope>
SHMEMI_FAST int numbered_translate_pe(const char *call, nvshmem_team_t from, int pe,
                                      nvshmem_team_t to)
{
    return team_translate_pe<Scope>(call, team_numbered(call, from), pe, team_numbered(call, to));
}

template <class Scope>
SHMEMI_FAST __attribute__((noreturn)) void global_exit(const char *call, int status)
{
    fault(call, SHMEMI_FAULT_GLOBAL_EXIT, (unsigned)status);
}

} // namespace shmemi

#endif
