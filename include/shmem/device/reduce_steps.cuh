// Reducing chunk by chunk in the work area, on any path.
#ifndef SHMEMI_REDUCE_STEPS_CUH
#define SHMEMI_REDUCE_STEPS_CUH

#include "fold.cuh"
#include "pageable.cuh"
#include "steps.cuh"

namespace shmemi
{

// A step's ranks are folded like a mapped team's: those of a level, or the two of a pair.
struct Incoming {
    Fold fold;
    char *own, *slots;
    unsigned slot_bytes, nbytes;
    int rank;
};

SHMEMI_FAST Incoming find_incoming(const Walk &walk)
{
    Incoming found;
    const shmemi_level &level = walk.desc->levels[walk.phase.level];
    shmemi_range range = walk.step.received;
    found.slots = walk.work + walk.desc->chunk_bytes;
    if (walk.phase.pattern == SHMEMI_SCATTERING) {
        bool scans = walk.chunk.mode >= SHMEMI_INSCAN;
        found.fold = fold_for(level, scans ? walk.chunk.mode : SHMEMI_SCATTERED, 0);
        found.slot_bytes = shmemi_slot_bytes(&walk.chunk, walk.phase.level);
        found.rank = level.rank;
        range = shmemi_slice_in(walk.desc, &walk.chunk, walk.phase.level, level.rank);
    } else {
        found.rank = walk.step.action != SHMEMI_APPEND;
        found.fold = {walk.step.action == SHMEMI_REPLACE ? 1 : 2, found.rank, 1, SHMEMI_SCATTERED};
        found.slots += range.first * walk.chunk.element;
        found.slot_bytes = 0;
    }
    found.own = walk.work + range.first * walk.chunk.element;
    found.nbytes = range.count * walk.chunk.element;
    return found;
}

template <class Scope, class Reducer>
SHMEMI_LARGE void take_in(OnStack<Walk> walk_at, Reducer reducer)
{
    SHMEMI_KEEP_LIMIT(take_in<Scope, Reducer>);
    const Incoming found = find_incoming(*walk_at);
    auto buffer_of = [=](int rank) {
        return rank == found.rank ? found.own : found.slots + rank * found.slot_bytes;
    };
    fold_bytes<Scope::is_deep ? 4 : 1, Scope::is_deep ? 4 : 1>(
        found.fold, OnAccumulators<Reducer>{reducer}, buffer_of, buffer_of, found.nbytes,
        ((uintptr_t)found.own | (uintptr_t)found.slots | found.slot_bytes) % 16 == 0, Scope::rank(),
        Scope::size());
}

// dest[i] = convert(source[i]), with several loads in flight where registers allow.
template <class Scope, class To, class From, class Convert>
SHMEMI_FAST void convert_all(To *dest, const From *source, unsigned count, Convert convert)
{
    const int depth = Scope::is_deep && sizeof(From) <= 16 ? 8 : 1;
    const unsigned size = Scope::size();
#pragma unroll 1
    for (unsigned first = Scope::rank(); first < count; first += depth * size) {
        From loaded[depth] = {};
#pragma unroll
        for (int k = 0; k < depth; k++)
            if (first + k * size < count)
                loaded[k] = source[first + k * size];
#pragma unroll
        for (int k = 0; k < depth; k++)
            if (first + k * size < count)
                dest[first + k * size] = convert(loaded[k]);
    }
}

// A reduction's progress through its chunks. It stays in local memory.
struct Chunks {
    Walk walk;
    shmemi_chunking cut;
    size_t first;   // element of the source or, with blocks, of each
    unsigned count; // from there on
    shmemi_outcome kept;
};

// False after the last.
SHMEMI_RARE bool find_chunk(OnStack<Chunks> chunks_at, OnStack<const shmemi_reduce_args> args_at,
                            size_t index)
{
    SHMEMI_USE_ABI(find_chunk);
    const shmemi_reduce_args &args = *args_at;
    Chunks &chunks = *chunks_at;
    shmemi_chunk &chunk = chunks.walk.chunk;
    shmemi_range range =
        shmemi_part(chunk.has_blocks ? args.kept.count : args.count, chunks.cut.most, index);
    if (range.count == 0)
        return false;
    chunks.first = range.first;
    chunks.count = range.count;
    chunks.walk.phase_index = chunks.walk.step_index = 0;
    compiler_barrier();
    shmemi_size_chunk(&chunk, &chunks.cut, chunks.count);
    compiler_barrier();
    chunks.kept = shmemi_outcome_of(&args, &chunk, chunks.first, chunks.count);
    return true;
}

SHMEMI_RARE void plan_chunks(OnStack<Chunks> chunks_at, OnStack<const shmemi_reduce_args> args_at,
                             unsigned element)
{
    SHMEMI_USE_ABI(plan_chunks);
    const shmemi_reduce_args &args = *args_at;
    Chunks &chunks = *chunks_at;
    chunks.walk.desc = args.desc;
    chunks.walk.digest = in_sequence(args.desc, args.digest);
    chunks.walk.chunk = shmemi_chunk_for(&args, element);
    compiler_barrier();
    chunks.cut = shmemi_chunking_of(args.desc, &chunks.walk.chunk);
}

template <class Scope, class Reducer>
SHMEMI_FAST void load_chunk(const Chunks &chunks, const shmemi_reduce_args &args,
                            const Reducer &reducer, shmemi_reach reach)
{
    typedef typename Reducer::Item Item;
    const Walk &walk = chunks.walk;
    int pieces = walk.chunk.has_blocks ? shmemi_size_of(args.desc) : 1;
#pragma unroll 1
    for (int piece = 0; piece < pieces; piece++) {
        char *items = (char *)args.source + (piece * args.kept.count + chunks.first) * sizeof(Item);
        char *scratch = walk.work + args.desc->chunk_bytes;
        bool is_staged = Scope::is_deep && reach != SHMEMI_USABLE;
        if (is_staged)
            copy_own(walk.call, scratch, items, chunks.count * sizeof(Item), true,
                     reach == SHMEMI_HOST_ONLY);
        convert_all<Scope>((typename Reducer::Accumulator *)walk.work +
                               (piece ? shmemi_piece_at(args.desc, &walk.chunk, piece) : 0),
                           (const Item *)(is_staged ? scratch : items), chunks.count,
                           [&](const Item &item) { return reducer.widen(item); });
    }
}

template <class Scope, class Reducer>
SHMEMI_FAST void store_chunk(const Chunks &chunks, const shmemi_reduce_args &args,
                             const Reducer &reducer, shmemi_reach reach)
{
    typedef typename Reducer::Item Item;
    typedef typename Reducer::Accumulator Accumulator;
    const Walk &walk = chunks.walk;
    char *items = args.dest + chunks.kept.in_dest * sizeof(Item);
    char *scratch = walk.work + args.desc->chunk_bytes;
    bool is_staged = Scope::is_deep && reach != SHMEMI_USABLE;
    bool is_empty = args.mode == SHMEMI_EXSCAN && shmemi_rank_in(args.desc) == 0;
    convert_all<Scope>((Item *)(is_staged ? scratch : items),
                       (const Accumulator *)walk.work + chunks.kept.in_chunk, chunks.kept.count,
                       [&](const Accumulator &sum) {
                           const Accumulator sums[] = {is_empty ? Accumulator() : sum};
                           Item item;
                           conclude(reducer, &item, sums);
                           return item;
                       });
    if (is_staged)
        copy_own(walk.call, scratch, items, chunks.kept.count * sizeof(Item), false,
                 reach == SHMEMI_HOST_ONLY);
}

// `args` is in local memory. The chunks take the first `lanes` lanes in turn. These threads do
// every `stride`th from `index` on. Only a stream's, which are deep, may have buffers that are not
// usable.
template <class Scope, class Reducer>
SHMEMI_FAST void reduce_by_steps(const char *call, const shmemi_reduce_args &args, Reducer reducer,
                                 shmemi_reaches reaches, unsigned lanes, unsigned stride,
                                 size_t index)
{
    Chunks chunks;
    Walk &walk = chunks.walk;
    walk.call = call;
    keep_in_memory(chunks);
    Scope::sync();
    plan_chunks(chunks, args, sizeof(typename Reducer::Accumulator));
    // Lane after lane, since a peer with more blocks may have room for only the first few.
#pragma unroll 1
    for (;;) {
        if (!find_chunk(chunks, args, index)) {
            if (!Scope::is_deep || (index = (unsigned)index % lanes + stride) >= lanes)
                return;
            continue;
        }
        walk.lane = Scope::is_deep ? (unsigned)index % lanes : 0;
        walk.work = args.desc->buffers + 2 * walk.lane * args.desc->chunk_bytes;
        load_chunk<Scope>(chunks, args, reducer, reaches.source);
        while (walk_on<Scope>(walk))
            take_in<Scope>(walk, reducer);
        store_chunk<Scope>(chunks, args, reducer, reaches.dest);
        Scope::sync();
        index += lanes;
    }
}

} // namespace shmemi

#endif
