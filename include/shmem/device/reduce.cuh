// Reductions and scans; collectives.h gives the contract. Packets and slices take the ranks in
// order, so they serve every mode and operator.
#ifndef SHMEMI_REDUCE_CUH
#define SHMEMI_REDUCE_CUH

#include "packet.cuh"
#include "reducers.cuh"
#include "team.cuh"

namespace shmemi
{

template <class Item>
SHMEMI_FAST void check_items(const char *call, const shmemi_level &team, shmemi_reduce_mode mode,
                             const void *dest, size_t dest_bytes, const void *source,
                             size_t source_bytes)
{
    if (!((((uintptr_t)dest | (uintptr_t)source) % alignof(Item) == 0) & in_heap(dest, dest_bytes) &
          in_heap(source, source_bytes)))
        check_buffers(call, dest, dest_bytes, source, source_bytes, alignof(Item));
    if (shmemi_reduction_overlaps(&team, mode, dest, source, dest_bytes))
        fault(call, SHMEMI_FAULT_OVERLAP, (uintptr_t)dest);
}

// With the buffers, so that two calls that the PEs make in different orders differ.
template <class Reducer>
SHMEMI_FAST uint32_t digest_of(const Reducer &reducer, shmemi_reduce_mode mode, const void *dest,
                               const void *source, size_t nelems)
{
    uint64_t buffers =
        location_of(source) + (mode == SHMEMI_SCATTERED ? 0 : location_of(dest) << 28);
    return digest_of(4 * reducer.tag() + mode, nelems, buffers);
}

// Packets

// A flag has the round, from 1, below a digest of the call.
const unsigned round_bits = 20, most_rounds = 1 << (round_bits - 1);

// Whether a mapped sender is in a sync that we have not begun. Its packets would have come before.
SHMEMI_RARE bool is_in_next_sync(const shmemi_team_desc *desc, const shmemi_packet *place)
{
    SHMEMI_USE_ABI(is_in_next_sync);
    const shmemi_level &team = desc->levels[SHMEMI_WHOLE_TEAM];
    unsigned index = (unsigned)((const char *)place - desc->packets) / desc->packet_bytes;
    int step = shmemi_rank_at(team.rank, team.members.size, -(int)(index % team.members.size));
    return desc->flat && shmemi_load_acquire(&desc->head->arrivals[step]) >> SHMEMI_DIGEST_BITS >
                             shmemi_load_relaxed(&desc->head->syncs);
}

// The network writes a flag byte by byte, so another digest counts only if it stays.
SHMEMI_RARE void spin_for_round(const char *call, const shmemi_team_desc *desc,
                                const shmemi_packet *place, uint32_t flag)
{
    SHMEMI_USE_ABI(spin_for_round);
    const unsigned most_odd_looks = 4096;
    unsigned odd_looks = 0;
    keep_in_memory(call, desc, place, flag, odd_looks);
    for (Spin spin;;) {
        if (spin.turns % 256 == 255 && is_in_next_sync(desc, place))
            odd_looks = most_odd_looks;
        LoadedPacket packet(place);
        if (packet.has(flag))
            return;
        odd_looks += packet.low_flag != flag && (packet.low_flag ^ flag) % (1 << round_bits) == 0;
        if (odd_looks < most_odd_looks && !is_overdue(spin))
            continue;
        const shmemi_members &members = desc->levels[SHMEMI_WHOLE_TEAM].members;
        unsigned index = (unsigned)((const char *)place - desc->packets) / desc->packet_bytes;
        fault(call,
              odd_looks < most_odd_looks ? SHMEMI_FAULT_BARRIER_TIMEOUT : SHMEMI_FAULT_DISAGREEMENT,
              shmemi_member(&members, index % members.size));
    }
}

// Rounds repeat, so both parities are wiped long before. No peer writes these
// places again until it has our next packets.
SHMEMI_RARE void wipe_packets(char *places, size_t nbytes, unsigned rank, unsigned size)
{
    SHMEMI_USE_ABI(wipe_packets);
#pragma unroll 1
    for (size_t i = rank; i < nbytes / sizeof(uint64_t); i += size)
        ((uint64_t *)places)[i] = 0;
    fence_release();
}

// One unit of every rank's, of which `left` bytes or more exist, from element `first` on. This PE's
// is `own_word(k)` for each k. If a packet is slow to come, it returns its place with nothing done,
// so that the wait holds no sums.
template <class Reducer, class OwnWord>
SHMEMI_FAST const shmemi_packet *
combine_packets(const shmemi_team_desc *desc, const shmemi_reduce_args &args,
                const Reducer &reducer, OwnWord own_word, const char *packets, uint32_t flag,
                size_t first, unsigned left)
{
    typedef typename Reducer::Item Item;
    const int items = sizeof(Item) % 8 == 0   ? 1
                      : sizeof(Item) % 4 == 0 ? 2
                      : sizeof(Item) % 2 == 0 ? 4
                                              : 8;
    const unsigned item = sizeof(Item);
    const int words = items * sizeof(Item) / 8;
    const shmemi_level &team = desc->levels[SHMEMI_WHOLE_TEAM];
    int end =
        args.mode < SHMEMI_INSCAN ? team.members.size : team.rank + (args.mode == SHMEMI_INSCAN);
    uint64_t own[words] = {};
#pragma unroll
    for (int k = 0; k < words; k++)
        if (8 * k < left)
            own[k] = own_word(k);

    typename Reducer::Accumulator accumulators[items] = {};
    if (items > 4) {
        keep_in_memory(accumulators);
        keep_in_memory(own);
    }
    // A scan also awaits the ranks that it does not need, as that keeps them within one round.
#pragma unroll 1
    for (int rank = 0; rank < team.members.size; rank++, packets += desc->packet_bytes) {
        uint64_t data[words];
#pragma unroll
        for (int k = 0; k < words; k++) {
            data[k] = own[k];
            if (rank != team.rank && 8 * k < left &&
                !receive_quickly((const shmemi_packet *)packets + k, flag, data[k]))
                return (const shmemi_packet *)packets + k;
        }
        Item values[items];
        memcpy((void *)values, data, sizeof data);
#pragma unroll
        for (int i = 0; i < items; i++)
            if (rank < end && i * item < left)
                accumulators[i] = rank == 0 ? reducer.widen(values[i])
                                            : reducer(accumulators[i], reducer.widen(values[i]));
    }
#pragma unroll
    for (int i = 0; i < items; i++)
        if (i * item < left && first + i - args.kept.first < args.kept.count)
            ((Item *)args.dest)[first + i - args.kept.first] = reducer.narrow(accumulators[i]);
    return nullptr;
}

SHMEMI_FAST uint32_t next_flag(const shmemi_team_desc *desc, uint32_t digest)
{
    uint32_t round = shmemi_load_relaxed(&desc->head->packet_rounds) % most_rounds + 1;
    return in_sequence(desc, digest) >> (32 + round_bits) << round_bits | round;
}

// A peer can be one round ahead, so there are two sets of places.
SHMEMI_FAST char *places_for(const shmemi_team_desc *desc, uint32_t flag)
{
    return desc->packets +
           flag % 2 * desc->levels[SHMEMI_WHOLE_TEAM].members.size * desc->packet_bytes;
}

template <class Scope> SHMEMI_FAST void end_round(const shmemi_team_desc *desc, uint32_t flag)
{
    if (Scope::rank() == 0)
        shmemi_store_relaxed(&desc->head->packet_rounds, flag);
    if ((flag + 1) % (most_rounds / 2) < 2)
        wipe_packets(places_for(desc, flag),
                     desc->levels[SHMEMI_WHOLE_TEAM].members.size * desc->packet_bytes,
                     Scope::rank(), Scope::size());
}

// Up to 8 bytes of aligned elements, as a packet's data.
template <class Item> SHMEMI_FAST uint64_t read_items(const void *source, unsigned nelems)
{
    uint64_t data = 0;
#pragma unroll
    for (unsigned i = 0; (i + 1) * sizeof(Item) <= 8; i++)
        if (i == 0 || i < nelems) {
            Item item = ((const Item *)source)[i]; // memcpy would load it byte by byte
            memcpy((char *)&data + i * sizeof item, (const void *)&item, sizeof item);
        }
    return data;
}

// One thread's round for what fits into one packet, such as a norm, in a mapped team.
template <class Reducer>
SHMEMI_FAST void reduce_word(const char *call, const shmemi_team_desc *desc, void *dest,
                             const void *source, unsigned nelems, const Reducer &reducer)
{
    const shmemi_level &team = desc->levels[SHMEMI_WHOLE_TEAM];
    unsigned nbytes = nelems * sizeof(typename Reducer::Item);
    check_items<typename Reducer::Item>(call, team, SHMEMI_TO_ALL, dest, nbytes, source, nbytes);
    uint32_t flag = next_flag(desc, digest_of(reducer, SHMEMI_TO_ALL, dest, source, nelems));
    uint64_t data = read_items<typename Reducer::Item>(as_global(source), nelems);
    occupy(&desc->head->caller);
    uint32_t callers = callers_in(&desc->head->caller);
    char *mine = places_for(desc, flag) + team.rank * desc->packet_bytes;
#pragma unroll 1
    for (int step = 1; step < team.members.size; step++)
        store_packet((shmemi_packet *)(mine + distance_to(neighbour(team, step))), data, flag);
    require_one(call, callers);
    const shmemi_reduce_args args = {desc,
                                     (char *)dest,
                                     (const char *)source,
                                     nelems,
                                     {0, nelems},
                                     SHMEMI_TO_ALL,
                                     SHMEMI_ALGO_PACKETS,
                                     false,
                                     0};
    auto own_word = [&](int) { return data; };
    while (const shmemi_packet *late = combine_packets(desc, args, reducer, own_word,
                                                       places_for(desc, flag), flag, 0, nbytes))
        spin_for_round(call, desc, late, flag);
    end_round<Thread>(desc, flag);
    vacate(&desc->head->caller);
}

// That hides the check's load behind others, but on older GPUs it takes too many registers.
#if __CUDA_ARCH__ >= 900
const bool packets_check_callers = true;
#else
const bool packets_check_callers = false;
#endif

// Every PE sends every other its elements.
template <class Scope, class Reducer>
SHMEMI_LARGE void reduce_by_packets(const char *call, const shmemi_team_desc *desc,
                                    const shmemi_reduce_args &args, Reducer reducer)
{
    SHMEMI_KEEP_LIMIT(reduce_by_packets<Scope, Reducer>);
    const size_t item = sizeof(typename Reducer::Item);
    const unsigned unit = shmemi_packet_unit(item) * item;
    const shmemi_level &team = desc->levels[SHMEMI_WHOLE_TEAM];
    unsigned nbytes;
#pragma unroll 1
    for (size_t at = 0; at < args.count * item; at += nbytes) {
        nbytes = ::min((size_t)(desc->packet_bytes / (2 * unit) * unit), args.count * item - at);
        Scope::sync();
        uint32_t callers = callers_in(&desc->head->caller), flag = next_flag(desc, args.digest);
        if (packets_check_callers)
            require_one(call, callers);
#pragma unroll 1
        for (int step = 1; step < team.members.size; step++) {
            char *mine = places_for(desc, flag) + team.rank * desc->packet_bytes;
            int pe = neighbour(team, step);
            if (in_run(pe) || is_mapped(pe))
                write_packets((shmemi_packet *)(mine + distance_to(pe)), args.source + at, nbytes,
                              flag, {Scope::rank(), Scope::size(), false});
            else
                far_packets(call, (shmemi_packet *)mine, args.source + at, nbytes, flag, pe,
                            Scope::rank(), Scope::size());
        }
        Scope::sync();
#pragma unroll 1
        for (unsigned byte = Scope::rank() * unit; byte < nbytes;) {
            auto own_word = [&](int k) {
                return read_data(args.source + at + byte + 8 * k, nbytes - byte - 8 * k);
            };
            const shmemi_packet *late =
                combine_packets(desc, args, reducer, own_word, places_for(desc, flag) + 2 * byte,
                                flag, (at + byte) / item, nbytes - byte);
            if (late)
                spin_for_round(call, desc, late, flag);
            else
                byte += Scope::size() * unit;
        }
        Scope::sync();
        end_round<Scope>(desc, flag);
    }
    Scope::sync(); // any of these threads may make the next call alone
}

// Slices

template <class T, int Count> struct alignas(Count > 1 ? Count * sizeof(T) : alignof(T)) Vector {
    T items[Count];
};

template <int Count, class Reducer>
SHMEMI_FAST void store_accumulators(char *dest, const Reducer &reducer,
                                    const typename Reducer::Accumulator *accumulators)
{
    Vector<typename Reducer::Item, Count> vector;
#pragma unroll
    for (int i = 0; i < Count; i++)
        vector.items[i] = reducer.narrow(accumulators[i]);
    *(decltype(vector) *)as_global(dest) = vector;
}

// `count` vectors, at these places on every PE. One thread reads an element everywhere and then
// writes it, so the buffers may be the same.
template <int Count, class Reducer>
SHMEMI_FAST void reduce_vectors(const shmemi_members &members, shmemi_reduce_mode mode,
                                const Reducer reducer, char *dest, const char *source, size_t count,
                                unsigned rank, unsigned size)
{
    typedef Vector<typename Reducer::Item, Count> Items;
    auto distance = [&](int of_rank) { return distance_to(shmemi_member(&members, of_rank)); };
#pragma unroll 1
    for (size_t at = rank * sizeof(Items); at < count * sizeof(Items); at += size * sizeof(Items)) {
        typename Reducer::Accumulator accumulators[Count] = {};
        Items next = *(const Items *)as_global(source + at + distance(0));
#pragma unroll 1
        for (int r = 0; r < members.size; r++) {
            Items current = next;
            if (r + 1 < members.size)
                next = *(const Items *)as_global(source + at + distance(r + 1));
            if (mode == SHMEMI_EXSCAN)
                store_accumulators<Count>(dest + at + distance(r), reducer, accumulators);
#pragma unroll
            for (int i = 0; i < Count; i++)
                accumulators[i] = r == 0
                                      ? reducer.widen(current.items[i])
                                      : reducer(accumulators[i], reducer.widen(current.items[i]));
            if (mode == SHMEMI_INSCAN)
                store_accumulators<Count>(dest + at + distance(r), reducer, accumulators);
        }
        if (mode == SHMEMI_SCATTERED)
            store_accumulators<Count>(dest + at, reducer, accumulators);
#pragma unroll 1
        for (int r = 0; mode == SHMEMI_TO_ALL && r < members.size; r++)
            store_accumulators<Count>(dest + at + distance(r), reducer, accumulators);
    }
}

// This PE's share of a mapped team's reduction, between two syncs.
template <int MostItems, class Reducer>
SHMEMI_FAST void reduce_flat_inline(const shmemi_reduce_args &args, const Reducer &reducer,
                                    unsigned rank, unsigned size)
{
    const size_t item = sizeof(typename Reducer::Item);
    const int per_vector = 16 % item != 0 ? 1 : 16 / item < MostItems ? 16 / item : MostItems;
    const shmemi_members &members = args.desc->levels[SHMEMI_WHOLE_TEAM].members;
    shmemi_range slice = shmemi_own_slice(&args);
    const char *source = args.source + slice.first * item;
    char *dest = args.dest + (slice.first - args.kept.first) * item;
    size_t done = 0;
    if (per_vector > 1 && ((uintptr_t)source | (uintptr_t)dest) % 16 == 0) {
        reduce_vectors<per_vector>(members, args.mode, reducer, dest, source,
                                   slice.count / per_vector, rank, size);
        done = slice.count / per_vector * per_vector;
    }
    reduce_vectors<1>(members, args.mode, reducer, dest + done * item, source + done * item,
                      slice.count - done, rank, size);
}

template <class Scope, class Reducer>
SHMEMI_LARGE void reduce_flat(const shmemi_reduce_args &args, Reducer reducer)
{
    SHMEMI_KEEP_LIMIT(reduce_flat<Scope, Reducer>);
    // More of the narrow ones at once would take too many of the caller's registers.
    reduce_flat_inline<4>(args, reducer, Scope::rank(), Scope::size());
}

// Steps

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

// Chunk by chunk in the lane's buffers, which hold sums. Lane 0 of 1 does it all.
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

template <class Scope, class Reducer>
SHMEMI_FAST void run_reduction(const char *call, shmemi_reduce_args &args, const Reducer &reducer,
                               int lane, int lanes)
{
    const shmemi_team_desc *desc = args.desc;
    shmemi_algorithm algorithm = args.algorithm;
    keep_in_memory(args);
    if (algorithm == SHMEMI_ALGO_PACKETS) {
        reduce_by_packets<Scope>(call, desc, args, reducer);
    } else if (algorithm == SHMEMI_ALGO_FLAT) {
        sync_team<Scope>(call, args.desc, args.digest);
        reduce_flat<Scope>(args, reducer);
        sync_team<Scope>(call, args.desc, args.digest);
    } else {
        reduce_by_steps<Scope>(call, args, reducer, lane, lanes);
    }
}

template <class Scope, class Reducer>
SHMEMI_LARGE void reduce_any(const char *call, const shmemi_team_desc *desc, void *dest,
                             const void *source, size_t nelems, Reducer reducer,
                             shmemi_reduce_mode mode, bool commutative)
{
    SHMEMI_KEEP_LIMIT(reduce_any<Scope, Reducer>);
    typedef typename Reducer::Item Item;
    if (nelems == 0) {
        count_empty_call<Scope>(desc);
        return;
    }
    size_t nbytes = checked_bytes(call, nelems, sizeof(Item));
    size_t source_bytes =
        mode == SHMEMI_SCATTERED
            ? checked_bytes(call, nbytes, desc->levels[SHMEMI_WHOLE_TEAM].members.size)
            : nbytes;
    check_items<Item>(call, desc->levels[SHMEMI_WHOLE_TEAM], mode, dest, nbytes, source,
                      source_bytes);
    shmemi_reduce_args args =
        shmemi_reduce_args_for(desc, dest, source, nelems, sizeof(Item), mode, commutative,
                               shmemi_fits_packets(desc, sizeof(Item)));
    args.digest = digest_of(reducer, mode, dest, source, nelems);
    begin_call<Scope>(call, desc, args.algorithm != SHMEMI_ALGO_PACKETS || !packets_check_callers);
    run_reduction<Scope>(call, args, reducer, 0, 1);
    end_call<Scope>(args.desc);
}

template <class Item>
SHMEMI_FAST bool is_one_packet(const shmemi_team_desc *desc, size_t nelems, shmemi_reduce_mode mode)
{
    return 8 % sizeof(Item) == 0 && mode == SHMEMI_TO_ALL &&
           (nelems - 1 < 8 / sizeof(Item)) & desc->flat & shmemi_chooses_packets(&desc->tuning, 8);
}

template <class Scope, class Reducer>
SHMEMI_FAST int checked_reduction(const char *call, shmem_team_t team, void *dest,
                                  const void *source, size_t nelems, const Reducer &reducer,
                                  shmemi_reduce_mode mode, bool commutative)
{
    dest = pinned(dest), source = pinned(source), nelems = pinned_size<Scope>(nelems);
    const shmemi_team_desc *desc = desc_of(call, team);
    if (!desc)
        return -1;
    if (!is_one_packet<typename Reducer::Item>(desc, nelems, mode)) {
        reduce_any<Scope>(call, desc, dest, source, nelems, reducer, mode, commutative);
        return 0;
    }
    Scope::sync();
    if (Scope::rank() == 0)
        reduce_word(call, desc, dest, source, nelems, reducer);
    Scope::sync();
    return 0;
}

template <class Scope, class T>
SHMEMI_FAST int reduce(const char *call, shmem_team_t team, T *dest, const T *source, size_t nelems,
                       int, shmemi_operator op, shmemi_reduce_mode mode)
{
    StandardReducer<T> reducer;
    reducer.op = op;
    return checked_reduction<Scope>(call, team, dest, source, nelems, reducer, mode, true);
}

template <class Scope, class T, class Op>
SHMEMI_FAST int reduce_with(const char *call, shmem_team_t team, T *dest, const T *source,
                            size_t nelems, Op op, bool commutative)
{
    return checked_reduction<Scope>(call, team, dest, source, nelems, UsersReducer<T, Op>{op},
                                    SHMEMI_TO_ALL, commutative);
}

} // namespace shmemi

#endif
