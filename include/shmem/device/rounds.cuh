// A collective in one trip: every PE writes packets to every other, with no sync before or after.
//
// A packet carries its own flag, so nothing needs a fence. Each PE has two sets of places, which
// the rounds use in turn. A PE that has no data for a peer sends it one empty packet, so all hear
// from all in every round. Nobody can then be two rounds ahead, and write to places that are still
// read.
#ifndef SHMEMI_ROUNDS_CUH
#define SHMEMI_ROUNDS_CUH

#include "../detail/collective.h"
#include "lanes.cuh"
#include "packet.cuh"
#include "reducers.cuh"

namespace shmemi
{

// A flag has the round, from 1, below a digest of the call.
const unsigned round_bits = 20, most_rounds = 1 << (round_bits - 1);

struct Round {
    const char *call;
    const shmemi_team_desc *desc;
    uint32_t flag;

    __device__ __forceinline__ const shmemi_level &team() const
    {
        return desc->levels[SHMEMI_WHOLE_TEAM];
    }
    __device__ __forceinline__ shmemi_packet *places(int sender) const
    {
        return (shmemi_packet *)(desc->packets +
                                 (flag % 2 * team().members.size + sender) * desc->packet_bytes);
    }
};

// What a round is worked out from. Senders do that after their first loads, so that those are under
// way with the counters'.
struct NextRound {
    const char *call;
    const shmemi_team_desc *desc;
    uint32_t digest;
    uint32_t empty_calls;
    uint64_t counted; // the team's rounds before this one

    __device__ __forceinline__ NextRound(const char *called, const shmemi_team_desc *team,
                                         uint32_t calls_digest)
        : call(called), desc(team), digest(calls_digest),
          empty_calls(counter_at(&team->head->empty_calls)),
          counted(counter_at(&team->head->packet_rounds))
    {
    }
    __device__ __forceinline__ Round round() const
    {
        uint32_t number = (uint32_t)(pinned((size_t)counted) / SHMEMI_PER_KERNEL) % most_rounds + 1;
        uint32_t upper = in_sequence(digest, pinned((int)empty_calls)) >> round_bits << round_bits;
        return {call, desc, (uint32_t)pinned((int)(upper | number))};
    }
};

// The words of a block that some threads deal with. They number the words of all ranks' blocks
// together, with room for a power of two in each.
struct Words {
    unsigned first, count, shift;

    __device__ __forceinline__ Words(unsigned first_word, unsigned words)
        : first(first_word), count(words)
    {
        shift = 32 - __clz((int)::max(words, 1u) - 1);
    }
    __device__ __forceinline__ unsigned within(unsigned index) const
    {
        return index & ((1u << shift) - 1);
    }
};

// Blocks of `nbytes`. A step is 0 in a buffer that has just one.
struct Blocks {
    char *dest;
    const char *source;
    unsigned nbytes, dest_step, source_step;
    shmemi_collective_kind kind;
    int root;
};

SHMEMI_FAST Blocks blocks_of(shmemi_collective_kind kind, void *dest, const void *source,
                             unsigned nbytes, int root)
{
    return {(char *)dest,
            (const char *)source,
            nbytes,
            shmemi_dest_has_blocks(kind) ? nbytes : 0,
            shmemi_source_has_blocks(kind) ? nbytes : 0,
            kind,
            root};
}

// The data of one packet, where `left` bytes remain of the buffer. These are shorter than
// read_data() and write_data(), since a caller has several of each.

SHMEMI_FAST uint64_t read_word(const char *source, unsigned left)
{
    if ((left >= 8) & ((uintptr_t)source % 8 == 0))
        return *(const uint64_t *)source;
    if ((left == 4) & ((uintptr_t)source % 4 == 0))
        return *(const uint32_t *)source;
    uint64_t data = 0;
#pragma unroll 1
    for (int i = ::min(left, 8u) - 1; i >= 0; i--)
        data = data << 8 | (uint8_t)source[i];
    return data;
}

SHMEMI_FAST void write_word(char *dest, unsigned left, uint64_t data)
{
    if (__builtin_expect((left >= 8) & ((uintptr_t)dest % 8 == 0), true)) {
        *(uint64_t *)dest = data;
    } else if ((left == 4) & ((uintptr_t)dest % 4 == 0)) {
        *(uint32_t *)dest = data;
    } else {
#pragma unroll 1
        for (int i = ::min(left, 8u) - 1; i >= 0; i = pinned(i - 1))
            dest[i] = (char)(data >> 8 * i);
    }
}

// Some threads' sending over the network. It stays in local memory.
struct FarRound {
    Round round;
    Blocks blocks;
    unsigned rank, size;
};

SHMEMI_RARE void post_packets(OnStack<const FarRound> far_at, int step)
{
    SHMEMI_USE_ABI(post_packets);
    const FarRound &far = *far_at;
    const Blocks &blocks = far.blocks;
    const shmemi_level &team = far.round.team();
    int to = shmemi_rank_at(team.rank, team.members.size, step);
    if (far.round.desc->distances[to] != SHMEMI_UNMAPPED)
        return;
    bool has_data = shmemi_sends(blocks.kind, blocks.root, team.rank) &&
                    shmemi_receives(blocks.kind, blocks.root, to);
    const char *source =
        has_data ? blocks.source + to * blocks.source_step : (char *)far.round.desc->head;
    unsigned nbytes = has_data ? blocks.nbytes : 1;
    int pe = shmemi_member(&team.members, to);
    compiler_barrier();
    far_packets(far.round.call, far.round.places(team.rank), source, nbytes, far.round.flag, pe,
                far.rank, far.size);
}

// A PE's block for itself goes straight to dest. That of a reduction goes by packets too, so that
// receiving reads no buffer that it may have overwritten.
template <int Depth>
SHMEMI_FAST void send_near(const NextRound &next, const Blocks &blocks, Words words, unsigned rank,
                           unsigned size)
{
    const int me = shmemi_rank_in(next.desc);
    bool sends = shmemi_sends(blocks.kind, blocks.root, me);
    bool whole = ((uintptr_t)blocks.source | blocks.nbytes) % 8 == 0;
    if (!sends)
        words = Words(words.first, 1);
    unsigned total = shmemi_size_of(next.desc) << words.shift;
    auto has_data = [&](unsigned index) {
        return sends & (words.within(index) < words.count) &
               shmemi_receives(blocks.kind, blocks.root, index >> words.shift);
    };
    auto source_of = [&](unsigned index) {
        return as_global(blocks.source + ((index >> words.shift) * blocks.source_step +
                                          8 * (words.first + words.within(index))));
    };
    uint64_t data[Depth] = {};
    auto load = [&](unsigned index) {
#pragma unroll
        for (unsigned k = 0; k < Depth && index < total; k++, index += size)
            if (whole & has_data(index))
                data[k] = *(const uint64_t *)source_of(index);
    };
    load(rank);
    const Round round = next.round();
#pragma unroll 1
    for (unsigned first = rank; first < total; load(first += Depth * size)) {
#pragma unroll
        for (unsigned k = 0, index = first; k < Depth && index < total; k++, index += size) {
            unsigned to = index >> words.shift, word = words.first + words.within(index);
            if (!whole && has_data(index))
                data[k] = read_word(source_of(index), blocks.nbytes - 8 * word);
            bool stays = (blocks.kind < SHMEMI_REDUCE) & (to == me);
            char *place = (char *)(round.places(me) + word) + distance_to(round.desc, to);
            store_packet_if((has_data(index) | (word == 0)) & !stays &
                                (round.desc->distances[to] != SHMEMI_UNMAPPED),
                            (shmemi_packet *)place, data[k], round.flag);
            if (stays & has_data(index))
                write_word(as_global(blocks.dest + (me * blocks.dest_step + 8 * word)),
                           blocks.nbytes - 8 * word, data[k]);
        }
    }
}

// The same for a source of one block, in fewer instructions where a thread has several peers.
template <int Depth>
SHMEMI_FAST void send_near_to_all(const NextRound &next, const Blocks &blocks, unsigned rank,
                                  unsigned size)
{
    const int me = shmemi_rank_in(next.desc), ranks = shmemi_size_of(next.desc);
    const bool sends = shmemi_sends(blocks.kind, blocks.root, me);
    const bool keeps_own = blocks.kind < SHMEMI_REDUCE;
    const unsigned end = sends ? blocks.nbytes : 1, stride = 8 * size;
    uint64_t data[Depth] = {};
    auto load = [&](unsigned at) {
#pragma unroll
        for (unsigned k = 0; k < Depth && sends && at < end; k++, at += stride)
            data[k] = read_word(as_global(blocks.source + at), end - at);
    };
    load(8 * rank);
    const Round round = next.round();
#pragma unroll 1
    for (unsigned at = 8 * rank; at < end; load(at += Depth * stride)) {
        char *places = (char *)round.places(me) + 2 * at;
#pragma unroll 1
        for (int to = 0; to < ranks; to++) {
            bool is_wanted =
                (!keeps_own | (to != me)) & (round.desc->distances[to] != SHMEMI_UNMAPPED);
            char *there = places + distance_to(round.desc, to);
#pragma unroll
            for (unsigned k = 0; k < Depth; k++)
                store_packet_if(is_wanted & (at + k * stride < end),
                                (shmemi_packet *)(there + 2 * k * stride), data[k], round.flag);
        }
#pragma unroll
        for (unsigned k = 0, to = at; k < Depth && keeps_own && sends && to < end;
             k++, to += stride)
            write_word(as_global(blocks.dest + (me * blocks.dest_step + to)), end - to, data[k]);
    }
}

SHMEMI_FAST void send_far(const Round &round, const Blocks &blocks, unsigned rank, unsigned size)
{
    if (__builtin_expect(round.desc->flat, true))
        return;
    const FarRound far = {round, blocks, rank, size};
#pragma unroll 1
    for (int step = 1; step < far.round.team().members.size; step++)
        post_packets(far, step);
}

// As is_in_next_sync(), for a lane, whose offer does not wait for the packets before it.
SHMEMI_FAST bool is_in_next_lane(const shmemi_team_desc *desc, int sender)
{
    uint64_t calls = shmemi_load_relaxed(&desc->lane_flags[shmemi_rank_in(desc)].calls);
    return (shmemi_load_acquire(&desc->lane_flags[sender].offer.source) >> SHMEMI_OFFER_BITS) %
               16 ==
           (calls + 1) % 16;
}

// For a user's kernel, whose peers may choose syncs in place of this round.
const unsigned until_peer_goes_on = ~0u;
const unsigned without_spinning = ~0u - 1;

// False if the caller is to stop waiting. The network writes a flag byte by byte, so another digest
// counts only if it stays. So does a sender's going on, where that is no choice.
SHMEMI_RARE bool spin_for_round(const char *call, const shmemi_team_desc *desc,
                                const shmemi_packet *place, uint32_t flag, unsigned patience)
{
    SHMEMI_USE_ABI(spin_for_round);
    const unsigned most_odd_looks = 4096;
    unsigned odd_looks = 0, since = 0;
    int sender =
        (unsigned)((const char *)place - desc->packets) / desc->packet_bytes % shmemi_size_of(desc);
    keep_in_memory(call, desc, place, flag, patience, odd_looks, since, sender);
    for (Spin spin;;) {
        bool asks = spin.turns % 16 == 15 && desc->flat && sender != shmemi_rank_in(desc);
        bool is_in_sync = asks && is_in_next_sync(desc, sender);
        bool is_gone = is_in_sync || (asks && is_in_next_lane(desc, sender));
        LoadedPacket packet(place);
        if (packet.has(flag))
            return true;
        if (patience == until_peer_goes_on ? is_in_sync : is_fed_up(desc, patience, spin, since))
            return false;
        odd_looks +=
            is_gone ? 16
                    : packet.low_flag != flag && (packet.low_flag ^ flag) % (1 << round_bits) == 0;
        if (spin.turns % 256 == 255)
            require_one(call, callers_in(&desc->head->caller));
        if (odd_looks >= most_odd_looks && !current_job_status())
            fault(call, SHMEMI_FAULT_DISAGREEMENT, pe_of(desc, sender));
        if (is_due(spin) && gives_up(call, SHMEMI_AWAITING_ARRIVAL, pe_of(desc, sender)))
            return false;
    }
}

// Packets that are looked at together, so that they cost one round trip.
template <int Count> struct Batch {
    uint4 packets[Count];

    __device__ __forceinline__ uint64_t data(int k) const
    {
        uint64_t word;
        asm("mov.b64 %0, {%1, %2};" : "=l"(word) : "r"(packets[k].x), "r"(packets[k].z));
        return word;
    }
    // Looks once at those that are wanted, and returns the last that is missing, or -1.
    template <class Places, class Wanted>
    __device__ __forceinline__ int look(uint32_t flag, Places place_of, Wanted is_wanted)
    {
#pragma unroll
        for (int k = 0; k < Count; k++) {
            uint4 &packet = packets[k] = {0, flag, 0, flag};
            const shmemi_packet *place = place_of(k);
            if (k == 0 || is_wanted(k))
                asm volatile("{\n.reg .b64 a, b;\nld.relaxed.sys.global.v2.b64 {a, b}, [%4];\n"
                             "mov.b64 {%0, %1}, a;\nmov.b64 {%2, %3}, b;\n}"
                             : "=r"(packet.x), "=r"(packet.y), "=r"(packet.z), "=r"(packet.w)
                             : "l"(place)
                             : "memory");
        }
        if (Count > 1)
            set_apart();
        int missing = -1;
#pragma unroll
        for (int k = 0; k < Count; k++)
            missing = (packets[k].y == flag) & (packets[k].w == flag) ? missing : k;
        return missing;
    }
};

// An attempt gives up after this many looks in vain.
const int most_round_looks = 32;

// Calls attempt(index) until that returns no late packet. An attempt goes on from that index of the
// thread's, and makes no call, so that nothing of its own is held across a wait. False if it has
// stopped waiting.
template <class Attempt>
SHMEMI_FAST bool keep_receiving(const Round &round, unsigned patience, unsigned rank,
                                Attempt attempt)
{
    unsigned index = rank;
#pragma unroll 1
    while (const shmemi_packet *late = attempt(index))
        if (patience == without_spinning ||
            !spin_for_round(round.call, round.desc, late, round.flag, patience))
            return false;
    return true;
}

// These two are such attempts.

// The empty packets are numbered after those with data. A number that stands for no packet, or for
// no new one, repeats its neighbour's.
template <int Depth>
SHMEMI_FAST const shmemi_packet *receive_round(const Round &round, const Blocks &blocks,
                                               Words words, unsigned size, unsigned &next)
{
    const unsigned me = round.team().rank, peers = round.team().members.size - 1;
    const bool from_all = shmemi_dest_has_blocks(blocks.kind);
    const unsigned senders = !shmemi_receives(blocks.kind, blocks.root, me) ? 0
                             : from_all                                     ? peers
                                                                            : blocks.root != me;
    const unsigned with_data = senders << words.shift;
    const unsigned total = with_data + (senders < peers && words.first == 0 ? peers : 0);
    auto sender_of = [&](unsigned index) {
        unsigned peer = index < with_data ? index >> words.shift : index - with_data;
        return (index < with_data) & !from_all ? blocks.root : peer + (peer >= me);
    };
    int looks = 0;
#pragma unroll 1
    while (next < total) {
        const unsigned first = pinned((int)next);
        auto place_of = [&](int k) {
            unsigned index = ::min(first + k * size, total - 1);
            unsigned word = words.first + ::min(words.within(index), words.count - 1);
            return round.places(sender_of(index)) + (index < with_data ? word : 0);
        };
        Batch<Depth> batch;
        int missing = batch.look(round.flag, place_of, [&](int) { return first + size < total; });
        if (missing >= 0) {
            if (++looks == most_round_looks)
                return place_of(missing);
            continue;
        }
#pragma unroll
        for (unsigned k = 0, index = first; k < Depth && index < with_data; k++, index += size) {
            unsigned at = 8 * (words.first + words.within(index));
            if (words.within(index) < words.count)
                write_word(as_global(blocks.dest + (sender_of(index) * blocks.dest_step + at)),
                           blocks.nbytes - at, batch.data(k));
        }
        next += Depth * size;
    }
    return nullptr;
}

// The items that a thread combines at once.
template <class Item, int Width> struct Unit {
    static const int items = Width * SHMEMI_PACKET_UNIT(sizeof(Item));
    static const int words = items * sizeof(Item) / 8;
};

// Combines the unit at `word` of the ranks below `end`, of which `left` bytes or more exist. A scan
// also awaits the other ranks. If a packet is slow to come, it returns that place with nothing
// done, so that the wait holds no accumulators.
template <int MostDepth, int Width, class Reducer, int Words>
SHMEMI_FAST const shmemi_packet *combine_unit(const Round &round, const Reducer &reducer, int ranks,
                                              int end, unsigned word, unsigned left,
                                              uint64_t (&result)[Words])
{
    typedef typename Reducer::Item Item;
    const int items = Unit<Item, Width>::items, depth = Words > 2 * Width ? 1 : MostDepth / Words;
    const unsigned apart = round.desc->packet_bytes;
    const char *places = (const char *)(round.places(0) + word);
    typename Reducer::Accumulator sums[items] = {};
    Item values[items];
#pragma unroll 1
    for (int first = 0; first < ranks; first += depth, places += depth * apart) {
        auto place_of = [&](int k) {
            return (const shmemi_packet *)(places + k / Words * apart) + k % Words;
        };
        auto is_wanted = [&](int k) {
            return (first + k / Words < ranks) & (8 * (k % Words) < left);
        };
        Batch<depth * Words> batch;
        int missing;
        if (!comes_quickly(
                [&] { return (missing = batch.look(round.flag, place_of, is_wanted)) < 0; },
                most_round_looks))
            return place_of(missing);
#pragma unroll
        for (int k = 0; k < depth && first + k < end; k++) {
            uint64_t data[Words];
#pragma unroll
            for (int i = 0; i < Words; i++)
                data[i] = batch.data(k * Words + i);
            memcpy((void *)values, data, sizeof values);
            accumulate(reducer, sums, values, k == 0 && first == 0,
                       Reducer::takes_any_bits ? items : left / sizeof(Item));
        }
    }
    conclude(reducer, values, sums);
    memcpy(result, (const void *)values, sizeof result);
    return nullptr;
}

// store(at, left, data) takes each word of the result, with its byte and those that remain. No
// element is stored before every rank has sent it.
template <int Depth, int Width = 1, class Reducer, class Store>
SHMEMI_FAST const shmemi_packet *
combine_round(const Round &round, const Reducer &reducer, shmemi_reduce_mode mode, unsigned nbytes,
              Words words, unsigned size, unsigned &next, Store store)
{
    const unsigned unit = Unit<typename Reducer::Item, Width>::words;
    int end = mode < SHMEMI_INSCAN ? round.team().members.size
                                   : round.team().rank + (mode == SHMEMI_INSCAN);
#pragma unroll 1
    for (; next * unit < words.count; next += size) {
        unsigned word = words.first + next * unit;
        uint64_t result[unit] = {};
        const shmemi_packet *late = combine_unit<Depth, Width>(
            round, reducer, round.team().members.size, end, word, nbytes - 8 * word, result);
        if (__builtin_expect(late != nullptr, false))
            return late;
#pragma unroll
        for (unsigned k = 0, at = 8 * (words.first + pinned((int)next) * unit); k < unit;
             k++, at += 8)
            if (k == 0 || at < nbytes)
                store(at, nbytes - at, result[k]);
    }
    return nullptr;
}

// Rounds repeat, so both sets of places are wiped long before. No peer writes these places again
// until it has our next packets.
SHMEMI_FAST bool is_due_for_wiping(uint32_t flag)
{
    return __builtin_expect((flag + 1) % (most_rounds / 2) < 2, false);
}

// Of every sender, the places from `first` up to `end`.
SHMEMI_RARE void wipe_places(const shmemi_team_desc *desc, shmemi_packet *places, unsigned first,
                             unsigned end, unsigned rank, unsigned size)
{
    SHMEMI_USE_ABI(wipe_places);
    unsigned each = desc->packet_bytes / sizeof *places;
#pragma unroll 1
    for (int left = shmemi_size_of(desc); left > 0; left--, places += each)
#pragma unroll 1
        for (unsigned i = first + rank; i < ::min(end, each); i += size)
            places[i] = {};
    fence_release();
}

} // namespace shmemi

#endif
