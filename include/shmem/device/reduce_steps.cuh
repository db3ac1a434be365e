// Reducing by doubling, by Rabenseifner's algorithm or along a tree.
#ifndef SHMEMI_REDUCE_STEPS_CUH
#define SHMEMI_REDUCE_STEPS_CUH

#include "reducers.cuh"
#include "steps.cuh"

namespace shmemi
{

template <class Scope, class Reducer>
SHMEMI_LARGE void take_in(OnStack<Walk> walk_at, Reducer reducer)
{
    SHMEMI_KEEP_LIMIT(take_in<Scope, Reducer>);
    const Walk &walk = *walk_at;
    typedef typename Reducer::Accumulator Accumulator;
    Accumulator *own = (Accumulator *)walk.work + walk.step.received.first;
    const Accumulator *incoming = (const Accumulator *)walk.scratch + walk.step.received.first;
    shmemi_action action = walk.step.action;
#pragma unroll 1
    for (unsigned i = Scope::rank(), count = walk.step.received.count; i < count;
         i += Scope::size()) {
        Accumulator mine = own[i], theirs = incoming[i];
        bool appends = action == SHMEMI_APPEND;
        own[i] = action == SHMEMI_REPLACE
                     ? theirs
                     : reducer(appends ? mine : theirs, appends ? theirs : mine);
    }
}

// Chunk by chunk in the lane's buffers, which hold accumulators. Lane 0 of 1 does it all.
template <class Scope, class Reducer>
SHMEMI_LARGE void reduce_by_steps(const char *call, const shmemi_reduce_args &args, Reducer reducer,
                                  int lane, int lanes)
{
    SHMEMI_KEEP_LIMIT(reduce_by_steps<Scope, Reducer>);
    typedef typename Reducer::Item Item;
    typedef typename Reducer::Accumulator Accumulator;
    size_t first = lane * (args.desc->chunk_bytes / sizeof(Accumulator));
    Walk walk;
    walk.call = call, walk.desc = args.desc, walk.lane = lane, walk.root = 0;
    walk.algorithm = args.algorithm, walk.mode = args.mode, walk.by_domains = args.by_domains;
    walk.work = args.desc->buffers + 2 * lane * args.desc->chunk_bytes;
    walk.scratch = walk.work + args.desc->chunk_bytes;
    walk.element = sizeof(Accumulator), walk.digest = in_sequence(args.desc, args.digest);
    keep_in_memory(walk, first, lanes);
    Scope::sync();
#pragma unroll 1
    for (; first < args.count; first += lanes * (args.desc->chunk_bytes / sizeof(Accumulator))) {
        walk.count = ::min(args.desc->chunk_bytes / sizeof(Accumulator), args.count - first);
        walk.phase = walk.index = 0;
#pragma unroll 1
        for (unsigned i = Scope::rank(); i < walk.count; i += Scope::size())
            ((Accumulator *)walk.work)[i] = reducer.widen(((const Item *)args.source)[first + i]);
        while (walk_on<Scope>(walk))
            take_in<Scope>(walk, reducer);
        shmemi_range kept = shmemi_kept_of(&args, first, walk.count);
        bool is_empty =
            args.mode == SHMEMI_EXSCAN && args.desc->levels[SHMEMI_WHOLE_TEAM].rank == 0;
        Item *dest = (Item *)args.dest + (kept.first - args.kept.first);
        const Accumulator *accumulators = (const Accumulator *)walk.work + (kept.first - first);
#pragma unroll 1
        for (unsigned i = Scope::rank(); i < (unsigned)kept.count; i += Scope::size())
            dest[i] = reducer.narrow(is_empty ? Accumulator() : accumulators[i]);
        Scope::sync();
    }
}

} // namespace shmemi

#endif
