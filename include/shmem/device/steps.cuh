// Walking through the steps of walk.h in a kernel.
#ifndef SHMEMI_STEPS_CUH
#define SHMEMI_STEPS_CUH

#include "../detail/walk.h"
#include "team.cuh"

namespace shmemi
{

// It stays in local memory, to spare registers.
struct Walk {
    const char *call;
    const shmemi_team_desc *desc;
    shmemi_chunk chunk;
    char *work;
    uint64_t digest; // in sequence
    // Of the current step.
    shmemi_phase phase;
    shmemi_step step;
    shmemi_step_flags *flags;
    uint64_t number;
    // Of the current leg.
    shmemi_leg leg;
    int to, from; // PEs
    // These are narrow, since a kernel's stack has little room.
    int step_index;
    int16_t lane, phase_index, legs, leg_index;
    uint8_t to_flag, from_flag; // of theirs here
    uint8_t flag_at_to, flag_at_from;
};

SHMEMI_RARE void take_step(OnStack<Walk> walk_at, int rank, int size)
{
    SHMEMI_USE_ABI(take_step);
    Walk &walk = *walk_at;
    walk.step = shmemi_step_of(walk.phase.pattern, rank, size, walk.chunk.root, walk.step_index,
                               walk.chunk.count);
}

SHMEMI_RARE bool find_step(OnStack<Walk> walk_at)
{
    SHMEMI_USE_ABI(find_step);
    Walk &walk = *walk_at;
    for (;; walk.phase_index++, walk.step_index = 0) {
        walk.phase = shmemi_phase_of(&walk.chunk, walk.phase_index);
        if (walk.phase.level < 0)
            return false;
        compiler_barrier();
        if (walk.step_index == shmemi_steps_in(walk.desc, walk.phase))
            continue;
        const shmemi_level &level = walk.desc->levels[walk.phase.level];
        if (walk.phase.pattern < SHMEMI_SCATTERING)
            take_step(walk, level.rank, level.members.size);
        walk.step_index++;
        walk.legs = shmemi_leg_count(walk.desc, walk.phase);
        walk.flags = &walk.desc->flags[walk.phase.level * walk.desc->lanes + walk.lane];
        walk.number = walk.flags->steps + 1;
        return true;
    }
}

// Apart from the rest of the leg, since both would take too many registers.
SHMEMI_RARE int sender_of_slice(OnStack<Walk> walk_at)
{
    SHMEMI_USE_ABI(sender_of_slice);
    const Walk &walk = *walk_at;
    return shmemi_leg_of_slices(walk.desc, &walk.chunk, walk.phase, walk.leg_index).from;
}

SHMEMI_RARE void take_leg(OnStack<Walk> walk_at)
{
    SHMEMI_USE_ABI(take_leg);
    Walk &walk = *walk_at;
    if (walk.phase.pattern < SHMEMI_SCATTERING) {
        walk.leg = shmemi_leg_of_step(walk.desc, &walk.chunk, &walk.step);
        return;
    }
    shmemi_leg leg = shmemi_leg_of_slices(walk.desc, &walk.chunk, walk.phase, walk.leg_index);
    walk.leg = {leg.to, 0, leg.source_at, leg.dest_at, leg.nbytes};
    walk.leg.from = sender_of_slice(walk_at);
}

// False after the last.
SHMEMI_RARE bool find_leg(OnStack<Walk> walk_at, int index)
{
    SHMEMI_USE_ABI(find_leg);
    Walk &walk = *walk_at;
    if ((walk.leg_index = index) >= walk.legs)
        return false;
    take_leg(walk);
    const shmemi_level &level = walk.desc->levels[walk.phase.level];
    walk.to = neighbour(level, walk.leg.to);
    walk.from = neighbour(level, walk.leg.from);
    compiler_barrier();
    walk.to_flag = shmemi_flag_index(walk.leg.to, level.members.size);
    walk.flag_at_to = shmemi_flag_index(-walk.leg.to, level.members.size);
    walk.from_flag = shmemi_flag_index(walk.leg.from, level.members.size);
    walk.flag_at_from = shmemi_flag_index(-walk.leg.from, level.members.size);
    return true;
}

// In these three, a scope's threads divide the legs, except where they copy.

template <class Scope> SHMEMI_RARE void await_room(OnStack<Walk> walk_at)
{
    SHMEMI_USE_ABI(await_room<Scope>);
    Walk &walk = *walk_at;
    for (bool more = find_leg(walk, Scope::rank()); more;
         more = find_leg(walk, walk.leg_index + Scope::size()))
        if (walk.leg.from)
            notify(walk.call, &walk.flags->ready[walk.flag_at_from],
                   shmemi_ready_value(walk.number, walk.digest), walk.from);
    for (bool more = find_leg(walk, Scope::rank()); more;
         more = find_leg(walk, walk.leg_index + Scope::size()))
        if (walk.leg.to)
            await_agreement(walk.call, &walk.flags->ready[walk.to_flag],
                            shmemi_ready_value(walk.number, walk.digest), walk.to);
}

// The sync passes all threads' stores on to the one that releases them.
template <class Scope> SHMEMI_RARE void send_legs(OnStack<Walk> walk_at)
{
    SHMEMI_USE_ABI(send_legs<Scope>);
    Walk &walk = *walk_at;
    const shmemi_leg &leg = walk.leg;
    for (bool more = find_leg(walk, 0); more; more = find_leg(walk, walk.leg_index + 1))
        if (leg.to && is_mapped(walk.to))
            copy_ragged<OwnSource>(walk.work + leg.dest_at + distance_to(walk.to),
                                   walk.work + leg.source_at, leg.nbytes, Scope::rank(),
                                   Scope::size());
    Scope::sync();
    for (bool more = find_leg(walk, Scope::rank()); more;
         more = find_leg(walk, walk.leg_index + Scope::size())) {
        uint64_t *flag = &walk.flags->landed[walk.flag_at_to];
        if (leg.to && is_mapped(walk.to))
            shmemi_store_release((uint64_t *)((char *)flag + distance_to(walk.to)), walk.number);
        else if (leg.to)
            post_with_flag(walk.call, walk.work + leg.dest_at, walk.work + leg.source_at,
                           leg.nbytes, flag, walk.number, walk.to);
    }
}

template <class Scope> SHMEMI_RARE void await_legs(OnStack<Walk> walk_at)
{
    SHMEMI_USE_ABI(await_legs<Scope>);
    Walk &walk = *walk_at;
    for (bool more = find_leg(walk, Scope::rank()); more;
         more = find_leg(walk, walk.leg_index + Scope::size()))
        if (walk.leg.from)
            await_arrival(walk.call, &walk.flags->landed[walk.from_flag], walk.number, walk.from);
}

// Goes on until the scratch buffer holds something for the caller to take in. False at the end.
template <class Scope> SHMEMI_FAST bool walk_on(Walk &walk)
{
    for (Scope::sync(); find_step(walk);) {
        if (shmemi_asks_for_room(walk.phase))
            await_room<Scope>(walk);
        Scope::sync();
        if (Scope::rank() == 0)
            walk.flags->steps = walk.number;
        send_legs<Scope>(walk);
        await_legs<Scope>(walk);
        Scope::sync();
        if (walk.phase.pattern < SHMEMI_SCATTERING
                ? walk.step.from && walk.step.action != SHMEMI_STORE
                : walk.phase.pattern == SHMEMI_SCATTERING)
            return true;
    }
    return false;
}

// On symmetric buffers.
template <class Scope>
SHMEMI_FAST void broadcast_by_tree(const char *call, const shmemi_team_desc *desc, char *dest,
                                   const char *source, size_t nbytes, int root, int lane,
                                   uint32_t digest)
{
    Walk walk;
    walk.call = call, walk.desc = desc, walk.lane = lane, walk.work = dest;
    walk.chunk = shmemi_tree_from(root, nbytes);
    walk.digest = in_sequence(desc, digest);
    walk.phase_index = 1, walk.step_index = 0;
    keep_in_memory(walk);
    if (shmemi_rank_in(walk.desc) == walk.chunk.root && walk.work != source)
        copy_ragged<OwnSource>(walk.work, source, walk.chunk.count, Scope::rank(), Scope::size());
    walk_on<Scope>(walk);
}

} // namespace shmemi

#endif
