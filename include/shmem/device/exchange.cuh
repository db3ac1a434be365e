// Collectives that move equal blocks; collectives.h gives the contract. Between two syncs each PE
// gets what it needs, so nobody writes to another's buffer, but in an alltoall in place.
#ifndef SHMEMI_EXCHANGE_CUH
#define SHMEMI_EXCHANGE_CUH

#include "steps.cuh"
#include "strided.cuh"
#include "swap.cuh"

namespace shmemi
{

// Each PE starts at another sender.
template <class Scope, bool Strided>
SHMEMI_FAST void get_from_sender(const char *call, const shmemi_team_desc *desc,
                                 const shmemi_exchange_args &args, unsigned turn, Part part)
{
    const shmemi_copy &block = args.block;
    const shmemi_level &team = desc->levels[SHMEMI_WHOLE_TEAM];
    int sender = (team.rank + turn) % args.senders;
    int pe = shmemi_member(&team.members, args.first_sender + sender);
    char *dest = block.dest + sender * args.dest_step;
    if (!Strided) {
        get_part<Scope>(call, dest, args.form == SHMEMI_FROM_OWN_BLOCKS ? dest : block.source,
                        block.width, pe, part);
        return;
    }
    shmemi_range rows = part_of(block.rows, 1, part);
    ibget<Scope>(call, dest + rows.first * block.dest_pitch,
                 block.source + rows.first * block.source_pitch, block.dest_pitch,
                 block.source_pitch, block.width, rows.count, 1, pe);
}

template <class Scope, bool Strided>
SHMEMI_RARE void get_block(const char *call, const shmemi_team_desc *desc,
                           const shmemi_exchange_args &args, unsigned turn, Part part)
{
    SHMEMI_USE_ABI(get_block<Scope, Strided>);
    get_from_sender<Scope, Strided>(call, desc, args, turn, part);
}

template <class Scope, bool Strided>
SHMEMI_FAST void get_blocks(const char *call, const shmemi_team_desc *desc,
                            const shmemi_exchange_args &args, Part part)
{
#pragma unroll 1
    for (int turn = 0; turn < args.senders; turn++)
        get_block<Scope, Strided>(call, desc, args, turn, part);
    if (!desc->flat)
        quiet_together<Scope>(call);
}

// As get_blocks(), with one frame less on the stack.
template <class Scope>
SHMEMI_RARE void get_alone(OnStack<const ExchangeCall> given_at,
                           OnStack<const shmemi_exchange_args> args_at)
{
    SHMEMI_USE_ABI(get_alone<Scope>);
    const ExchangeCall &given = *given_at;
    int turn = 0;
    keep_in_memory(turn);
#pragma unroll 1
    for (; turn < (*args_at).senders; turn++)
        get_from_sender<Scope, false>(given.call, given.desc, *args_at, turn, {0, 1});
    if (!given.desc->flat)
        quiet_together<Scope>(given.call);
}

SHMEMI_FAST bool broadcasts_by_tree(const shmemi_team_desc *desc)
{
    return shmemi_choose_broadcast(&desc->tuning) == SHMEMI_ALGO_TREE;
}

template <class Scope>
SHMEMI_RARE void broadcast_by_tree(const char *call, const shmemi_team_desc *desc,
                                   OnStack<const shmemi_exchange_args> args_at, uint32_t digest)
{
    SHMEMI_USE_ABI(broadcast_by_tree<Scope>);
    const shmemi_exchange_args &args = *args_at;
    const shmemi_copy &block = args.block;
    const int second_phase = 1;
    Scope::sync();
    Walk walk = {call,
                 desc,
                 SHMEMI_ALGO_TREE,
                 SHMEMI_TO_ALL,
                 false,
                 0,
                 args.first_sender,
                 block.dest,
                 nullptr,
                 block.width,
                 1,
                 in_sequence(desc, digest),
                 second_phase,
                 0,
                 {},
                 nullptr,
                 0,
                 0,
                 0};
    keep_in_memory(walk);
    if (desc->levels[SHMEMI_WHOLE_TEAM].rank == args.first_sender && block.dest != block.source)
        copy_ragged<OwnSource>(block.dest, block.source, block.width, Scope::rank(), Scope::size());
    walk_on<Scope>(walk);
}

SHMEMI_RARE void check_blocks_apart(OnStack<const ExchangeCall> given_at, shmemi_exchange_kind kind,
                                    int root)
{
    SHMEMI_USE_ABI(check_blocks_apart);
    const ExchangeCall &given = *given_at;
    if (shmemi_blocks_overlap(&given.desc->levels[SHMEMI_WHOLE_TEAM], kind, root, given.dest,
                              given.source, given.nelems * given.element))
        fault(given.call, SHMEMI_FAULT_OVERLAP, (uintptr_t)given.dest);
}

SHMEMI_RARE void check_blocks(OnStack<const ExchangeCall> given_at, shmemi_exchange_kind kind,
                              int root)
{
    SHMEMI_USE_ABI(check_blocks);
    const ExchangeCall &given = *given_at;
    int size = given.desc->levels[SHMEMI_WHOLE_TEAM].members.size;
    if ((unsigned)root >= (unsigned)size)
        fault(given.call, SHMEMI_FAULT_TEAM_PE, root, size);
    size_t all = checked_bytes(given.call, given.nelems,
                               given.element * (kind == SHMEMI_BROADCAST ? 1 : size));
    check_buffers(given.call, given.dest, all, given.source,
                  kind == SHMEMI_ALLTOALL ? all : given.nelems * given.element);
}

// Returns the call's digest.
SHMEMI_RARE uint32_t plan_blocks(OnStack<const ExchangeCall> given_at, shmemi_exchange_kind kind,
                                 int root, OnStack<shmemi_exchange_args> args_at)
{
    SHMEMI_USE_ABI(plan_blocks);
    const ExchangeCall &given = *given_at;
    shmemi_exchange_args &args = *args_at;
    keep_in_memory(kind, root);
    size_t nbytes = given.nelems * given.element;
    args = shmemi_exchange_args_for(&given.desc->levels[SHMEMI_WHOLE_TEAM], kind,
                                    {given.dest, given.source, nbytes, 1, nbytes, nbytes}, root,
                                    location_of(nullptr));
    compiler_barrier();
    bool by_tree = kind == SHMEMI_BROADCAST && broadcasts_by_tree(given.desc);
    return digest_of(exchange_call + kind, args.block.width,
                     shmemi_mix(by_tree ? shmemi_mix(0, location_of(given.dest)) : args.buffers,
                                (uint64_t)given.element << 32 | root));
}

SHMEMI_RARE uint32_t prepare_blocks(OnStack<const ExchangeCall> given, shmemi_exchange_kind kind,
                                    int root, OnStack<shmemi_exchange_args> args)
{
    SHMEMI_USE_ABI(prepare_blocks);
    check_blocks(given, kind, root);
    check_blocks_apart(given, kind, root);
    return plan_blocks(given, kind, root, args);
}

template <class Scope>
SHMEMI_RARE void exchange_blocks(OnStack<const ExchangeCall> given_at, shmemi_exchange_kind kind,
                                 int root)
{
    SHMEMI_USE_ABI(exchange_blocks<Scope>);
    const ExchangeCall &given = *given_at;
    shmemi_exchange_args args;
    uint32_t digest = prepare_blocks(given, kind, root, args);
    keep_in_memory(digest);
    if (given.nelems == 0) {
        count_empty_call<Scope>(given.desc);
        return;
    }
    begin_call<Scope>(given.call, given.desc);
    if (args.senders == 1 && broadcasts_by_tree(given.desc)) {
        broadcast_by_tree<Scope>(given.call, given.desc, args, digest);
    } else {
        sync_team<Scope>(given.call, given.desc, digest);
        if (args.form == SHMEMI_BY_SWAPPING)
            swap_alone<Scope>(given.call, given.desc, args);
        else
            get_alone<Scope>(given, args);
        sync_team<Scope>(given.call, given.desc, digest);
    }
    end_call<Scope>(given.desc);
}

template <class Scope>
SHMEMI_FAST int move_blocks(const char *call, shmem_team_t team, shmemi_exchange_kind kind,
                            void *dest, const void *source, size_t nelems, size_t element, int root)
{
    const shmemi_team_desc *desc = desc_of(call, team);
    if (!desc)
        return -1;
    const ExchangeCall given = {call, desc, (char *)dest, (const char *)source, nelems, element};
    exchange_blocks<Scope>(given, kind, root);
    return 0;
}

template <class Scope>
SHMEMI_FAST int broadcast(const char *call, shmem_team_t team, void *dest, const void *source,
                          size_t nelems, size_t element, int root)
{
    return move_blocks<Scope>(call, team, SHMEMI_BROADCAST, dest, source, nelems, element, root);
}

template <class Scope>
SHMEMI_FAST int fcollect(const char *call, shmem_team_t team, void *dest, const void *source,
                         size_t nelems, size_t element)
{
    return move_blocks<Scope>(call, team, SHMEMI_FCOLLECT, dest, source, nelems, element, 0);
}

template <class Scope>
SHMEMI_FAST int alltoall(const char *call, shmem_team_t team, void *dest, const void *source,
                         size_t nelems, size_t element)
{
    return move_blocks<Scope>(call, team, SHMEMI_ALLTOALL, dest, source, nelems, element, 0);
}

} // namespace shmemi

#endif
