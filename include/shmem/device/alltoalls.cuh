// The strided alltoall.
#ifndef SHMEMI_ALLTOALLS_CUH
#define SHMEMI_ALLTOALLS_CUH

#include "exchange.cuh"

namespace shmemi
{

SHMEMI_RARE bool rows_overlap(OnStack<const shmemi_copy> rows_at, size_t rows)
{
    SHMEMI_USE_ABI(rows_overlap);
    return shmemi_rows_overlap(&*rows_at, rows);
}

// Describes the first block.
SHMEMI_RARE void check_rows(OnStack<const Call> given_at, ptrdiff_t dst, ptrdiff_t sst,
                            OnStack<shmemi_copy> block_at)
{
    SHMEMI_USE_ABI(check_rows);
    const Call &given = *given_at;
    shmemi_copy &block = *block_at;
    size_t all = checked_bytes(given.name, given.nelems, given.team().members.size);
    block = {given.dest, given.source, given.element, given.nelems, 0, 0};
    keep_in_memory(all, sst);
    block.dest_pitch = pitch_of(given.name, dst, 1, all, given.element);
    block.source_pitch = pitch_of(given.name, sst, 1, all, given.element);
    compiler_barrier();
    size_t dest_bytes = extent_of(given.name, block.dest_pitch, all, given.element);
    size_t source_bytes = extent_of(given.name, block.source_pitch, all, given.element);
    check_buffers(given.name, given.dest, dest_bytes, given.source, source_bytes);
    if (rows_overlap(block, all))
        fault(given.name, SHMEMI_FAULT_OVERLAP, (uintptr_t)given.dest);
}

// Returns the call's digest.
SHMEMI_RARE uint32_t plan_rows(const shmemi_team_desc *desc, OnStack<shmemi_exchange_args> args_at)
{
    SHMEMI_USE_ABI(plan_rows);
    shmemi_exchange_args &args = *args_at;
    args =
        shmemi_exchange_args_for(&desc->levels[SHMEMI_WHOLE_TEAM], SHMEMI_ALLTOALL, args.block, 0);
    return digest_of(exchange_call + SHMEMI_ALLTOALL, args.block.rows * args.block.width,
                     shmemi_mix(0, location_of(args.block.source)) + args.block.source_pitch);
}

SHMEMI_RARE void find_direct_get(const shmemi_team_desc *desc,
                                 OnStack<const shmemi_exchange_args> args, int index,
                                 OnStack<shmemi_pull> get)
{
    SHMEMI_USE_ABI(find_direct_get);
    *get = shmemi_get_of(desc, &*args, SHMEMI_DIRECTLY, index);
}

template <class Scope>
SHMEMI_FAST void exchange_strided(const Call &given, ptrdiff_t dst, ptrdiff_t sst)
{
    shmemi_exchange_args args;
    check_rows(given, dst, sst, args.block);
    uint32_t digest = plan_rows(given.desc, args);
    begin_call<Scope>(given.name, given.desc);
    sync_team<Scope>(given.name, given.desc, digest);
#pragma unroll 1
    for (int index = 0; index < given.team().members.size; index++) {
        shmemi_pull get;
        find_direct_get(given.desc, args, index, get);
        run_get<Scope, true>(given.name, given.desc, args, get, {0, 1});
    }
    if (!given.desc->flat)
        quiet_together<Scope>(given.name);
    sync_team<Scope>(given.name, given.desc, digest);
    end_call<Scope>(given.desc);
}

template <class Scope>
SHMEMI_FAST int alltoalls(const char *call, shmem_team_t team, void *dest, const void *source,
                          ptrdiff_t dst, ptrdiff_t sst, size_t nelems, unsigned element)
{
    if (nelems == 0 || (dst == 1 && sst == 1))
        return alltoall<Scope>(call, team, dest, source, nelems, element);
    const shmemi_team_desc *desc = desc_of(call, team);
    if (!desc)
        return -1;
    const Call given = {call, desc, (char *)dest, (const char *)source, nelems, element, 0};
    keep_in_memory(given);
    exchange_strided<Scope>(given, dst, sst);
    return 0;
}

} // namespace shmemi

#endif
