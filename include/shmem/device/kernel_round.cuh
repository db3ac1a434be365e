// A round of packets by the threads of a user's kernel.
#ifndef SHMEMI_KERNEL_ROUND_CUH
#define SHMEMI_KERNEL_ROUND_CUH

#include "rounds.cuh"

namespace shmemi
{

// More loads in flight would take a kernel past 64 registers.
const int kernel_depth = spares_registers ? 3 : 4;

// The compiler would otherwise hold the world's constants throughout a caller's loop.
SHMEMI_FAST const shmemi_team_desc *desc_for_collective(const char *call, shmem_team_t handle)
{
    return spares_registers ? pinned(desc_of(call, handle)) : desc_of(call, handle);
}

// What is computed from these stays where they are made. Ahead of a call it would take registers
// that the call must keep, of which there are few.
SHMEMI_FAST Blocks pinned_blocks(const Call &given, shmemi_collective_kind kind)
{
    return blocks_of(kind, pinned(given.dest), given.source, pinned((int)given.nbytes()),
                     given.root);
}

SHMEMI_FAST Words words_of(const Blocks &blocks)
{
    return Words(0, (blocks.nbytes + 7) / 8);
}

// After a sync that follows the last look at a packet.
template <class Scope> SHMEMI_FAST void wipe_if_due(const Round &round)
{
    if (is_due_for_wiping(round.flag)) {
        wipe_places(round.desc, round.places(0), 0, ~0u, Scope::rank(), Scope::size());
        Scope::sync();
    }
}

// attempt(round, blocks, index) receives.
//
// In a mapped team, few threads are faster by syncs, and so are left to go there if `may_decline`.
// They count the round all the same. A peer with more threads then finds them in the sync, and
// follows. The result is whether the call is done.
template <class Scope, class Attempt>
SHMEMI_FAST bool run_round(const Call &given, uint32_t digest, shmemi_collective_kind kind,
                           bool may_decline, Attempt attempt)
{
    Scope::sync();
    const NextRound next(given.name, given.desc, digest);
    const Blocks blocks = pinned_blocks(given, kind);
    const unsigned rank = Scope::rank(), size = Scope::size();
    bool takes_part =
        !(may_decline & given.desc->flat) |
        (words_of(blocks).count <= given.desc->tuning.choices[kind].words_per_thread * size);
    uint32_t callers = 0;
    if (takes_part) {
        if (shmemi_source_has_blocks(kind))
            send_near<kernel_depth>(next, blocks, words_of(blocks), rank, size);
        else
            send_near_to_all<2>(next, blocks, rank, size);
        if (rank == 0) {
            occupy(&given.desc->head->caller);
            callers = callers_in(&given.desc->head->caller);
        }
        send_far(next.round(), blocks, rank, size);
    }
    Scope::sync();
    if (Scope::rank() == 0)
        counter_at(&given.desc->head->packet_rounds) = next.counted + SHMEMI_PER_KERNEL;
    const Round round = next.round();
    bool is_done =
        takes_part && keep_receiving(round, may_decline ? until_peer_goes_on : 0, Scope::rank(),
                                     [&](unsigned &index) {
                                         return attempt(round, pinned_blocks(given, kind), index);
                                     });
    require_one(given.name, callers);
    if (Scope::rank() == 0)
        vacate(&given.desc->head->caller);
    is_done = Scope::all(is_done);
    wipe_if_due<Scope>(round);
    return is_done;
}

} // namespace shmemi

#endif
