// Reducing in one trip: every PE sends every other its elements, as packets.
#ifndef SHMEMI_REDUCE_PACKETS_CUH
#define SHMEMI_REDUCE_PACKETS_CUH

#include "packet.cuh"
#include "reduce_checks.cuh"

namespace shmemi
{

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
// so that the wait holds no accumulators.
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

} // namespace shmemi

#endif
