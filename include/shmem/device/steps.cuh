// Running the patterns of schedule.h in a kernel.
#ifndef SHMEMI_STEPS_CUH
#define SHMEMI_STEPS_CUH

#include "team.cuh"

namespace shmemi
{

// A walk through the steps of an algorithm. It stays in local memory, to spare registers.
struct Walk {
    const char *call;
    const shmemi_team_desc *desc;
    shmemi_algorithm algorithm;
    shmemi_reduce_mode mode;
    bool by_domains;
    int lane, root;
    char *work, *scratch;
    size_t count, element;
    uint64_t digest; // in sequence
    int phase, index;
    // Of the current step.
    shmemi_step step;
    shmemi_step_flags *flags;
    uint64_t number;
    int to, from;
};

SHMEMI_RARE void take_step(OnStack<Walk> walk_at, shmemi_pattern pattern, int rank, int size)
{
    SHMEMI_USE_ABI(take_step);
    Walk &walk = *walk_at;
    walk.step = shmemi_step_of(pattern, rank, size, walk.root, walk.index++, walk.count);
}

SHMEMI_RARE bool find_step(OnStack<Walk> walk_at, bool leads)
{
    SHMEMI_USE_ABI(find_step);
    Walk &walk = *walk_at;
    for (;; walk.phase++, walk.index = 0) {
        shmemi_phase phase =
            shmemi_phase_of(walk.algorithm, walk.mode, walk.by_domains, walk.phase);
        if (phase.level < 0)
            return false;
        const shmemi_level &level = walk.desc->levels[phase.level];
        compiler_barrier();
        if (level.rank < 0 || walk.index == shmemi_step_count(phase.pattern, level.members.size))
            continue;
        take_step(walk, phase.pattern, level.rank, level.members.size);
        walk.to = neighbour(level, walk.step.to);
        walk.from = neighbour(level, walk.step.from);
        walk.flags = &walk.desc->flags[walk.lane][phase.level];
        if (leads) {
            walk.number = shmemi_load_relaxed(&walk.flags->steps) + 1;
            shmemi_store_relaxed(&walk.flags->steps, walk.number);
        }
        return true;
    }
}

SHMEMI_FAST void await_room(const Walk &walk)
{
    await_agreement(walk.call, shmemi_flag_at(walk.flags->ready, walk.step.to),
                    shmemi_ready_value(walk.number, walk.digest), walk.to);
}

template <class Scope> SHMEMI_RARE void send_range(OnStack<Walk> walk_at)
{
    SHMEMI_USE_ABI(send_range<Scope>);
    Walk &walk = *walk_at;
    const shmemi_step &step = walk.step;
    char *source = walk.work + step.sent.first * walk.element;
    char *dest = source + (step.action == SHMEMI_STORE ? 0 : walk.scratch - walk.work);
    size_t nbytes = step.sent.count * walk.element;
    if (is_mapped(walk.to)) {
        copy_ragged<OwnSource>(dest + distance_to(walk.to), source, nbytes, Scope::rank(),
                               Scope::size());
        Scope::sync();
        keep_in_memory(walk);
        if (Scope::rank() == 0)
            shmemi_store_release((uint64_t *)((char *)shmemi_flag_at(walk.flags->landed, -step.to) +
                                              distance_to(walk.to)),
                                 walk.number);
    } else if (Scope::rank() == 0) {
        post_with_flag(walk.call, dest, source, nbytes,
                       shmemi_flag_at(walk.flags->landed, -step.to), walk.number, walk.to);
    }
}

// Goes on until the scratch buffer holds a range for the caller to take in. False at the end.
template <class Scope> SHMEMI_RARE bool walk_on(OnStack<Walk> walk_at)
{
    SHMEMI_USE_ABI(walk_on<Scope>);
    Walk &walk = *walk_at;
    const shmemi_step &step = walk.step;
    for (Scope::sync(); find_step(walk, Scope::rank() == 0);) {
        if (Scope::rank() == 0 && step.from)
            notify(walk.call, shmemi_flag_at(walk.flags->ready, -step.from),
                   shmemi_ready_value(walk.number, walk.digest), walk.from);
        if (Scope::rank() == 0 && step.to)
            await_room(walk);
        Scope::sync();
        if (step.to)
            send_range<Scope>(walk);
        if (Scope::rank() == 0 && step.from)
            await_arrival(walk.call, shmemi_flag_at(walk.flags->landed, step.from), walk.number,
                          walk.from);
        Scope::sync();
        if (step.from && step.action != SHMEMI_STORE)
            return true;
    }
    return false;
}

} // namespace shmemi

#endif
