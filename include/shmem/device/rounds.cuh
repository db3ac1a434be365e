// A collective in one trip: every PE writes packets to every other, with no sync before or after.
//
// A packet carries its own flag, so nothing needs a fence. Each PE has two sets of places, which
// the rounds use in turn. A PE that has no data for a peer sends it one empty packet, so all hear
// from all in every round. Nobody can then be two rounds ahead, and write to places that are still
// read.
#ifndef SHMEMI_ROUNDS_CUH
#define SHMEMI_ROUNDS_CUH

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
    uint64_t counted; // the team's rounds before this one
    uint32_t digest;  // in sequence

    __device__ __forceinline__ Round(const char *called, const shmemi_team_desc *team,
                                     uint32_t calls_digest)
        : call(called), desc(team), counted(counter_at(&team->head->packet_rounds)),
          digest(in_sequence(team, calls_digest) >> 32)
    {
    }
    __device__ __forceinline__ const shmemi_level &team() const
    {
        return desc->levels[SHMEMI_WHOLE_TEAM];
    }
    // Not worked out ahead, so that the caller's loads are under way with the counters'.
    __device__ __forceinline__ uint32_t flag() const
    {
        return pinned((int)digest) >> round_bits << round_bits |
               ((uint32_t)(pinned((size_t)counted) / SHMEMI_PER_KERNEL) % most_rounds + 1);
    }
    __device__ __forceinline__ shmemi_packet *places(uint32_t flag, int sender) const
    {
        return (shmemi_packet *)(desc->packets +
                                 (flag % 2 * team().members.size + sender) * desc->packet_bytes);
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

// As read_data() and write_data(), but also quick for one aligned half of a word.

SHMEMI_FAST uint64_t read_ragged(const char *source, unsigned left)
{
    return left == 4 && (uintptr_t)source % 4 == 0 ? *(const uint32_t *)source
                                                   : read_data(source, left);
}

SHMEMI_FAST void write_word(char *dest, unsigned left, uint64_t data)
{
    if (left == 4 && (uintptr_t)dest % 4 == 0)
        *(uint32_t *)dest = data;
    else
        write_data(dest, left, data);
}

// Some threads' sending over the network. It stays in local memory.
struct FarRound {
    const char *call;
    const shmemi_team_desc *desc;
    shmemi_packet *places;
    Blocks blocks;
    uint32_t flag;
    unsigned rank, size;
};

SHMEMI_RARE void post_packets(OnStack<const FarRound> far_at, int step)
{
    SHMEMI_USE_ABI(post_packets);
    const FarRound &far = *far_at;
    const Blocks &blocks = far.blocks;
    const shmemi_level &team = far.desc->levels[SHMEMI_WHOLE_TEAM];
    int to = shmemi_rank_at(team.rank, team.members.size, step);
    if (far.desc->distances[to] != SHMEMI_UNMAPPED)
        return;
    bool has_data = shmemi_sends(blocks.kind, blocks.root, team.rank) &&
                    shmemi_receives(blocks.kind, blocks.root, to);
    const char *source =
        has_data ? blocks.source + to * blocks.source_step : (char *)far.desc->head;
    unsigned nbytes = has_data ? blocks.nbytes : 1;
    int pe = shmemi_member(&team.members, to);
    compiler_barrier();
    far_packets(far.call, far.places, source, nbytes, far.flag, pe, far.rank, far.size);
}

// A PE's block for itself goes straight to dest. That of a reduction goes by packets too, so that
// receiving reads no buffer that it may have overwritten.
template <int Depth>
SHMEMI_FAST void send_near(const Round &round, const Blocks &blocks, Words words, unsigned rank,
                           unsigned size)
{
    const shmemi_level &team = round.team();
    const int me = team.rank;
    bool sends = shmemi_sends(blocks.kind, blocks.root, me);
    bool whole = ((uintptr_t)blocks.source | blocks.nbytes) % 8 == 0;
    if (!sends)
        words = Words(words.first, 1);
    unsigned total = team.members.size << words.shift;
#pragma unroll 1
    for (unsigned first = rank; first < total; first += Depth * size) {
        uint64_t data[Depth] = {};
        auto has_data = [&](unsigned index) {
            return sends & (words.within(index) < words.count) &
                   shmemi_receives(blocks.kind, blocks.root, index >> words.shift);
        };
        auto source_of = [&](unsigned index) {
            return as_global(blocks.source + ((index >> words.shift) * blocks.source_step +
                                              8 * (words.first + words.within(index))));
        };
#pragma unroll
        for (unsigned k = 0, index = first; k < Depth && index < total; k++, index += size)
            if (whole & has_data(index))
                data[k] = *(const uint64_t *)source_of(index);
        uint32_t flag = round.flag();
#pragma unroll
        for (unsigned k = 0, index = first; k < Depth && index < total; k++, index += size) {
            unsigned to = index >> words.shift, word = words.first + words.within(index);
            if (!whole && has_data(index))
                data[k] = read_ragged(source_of(index), blocks.nbytes - 8 * word);
            bool stays = (blocks.kind < SHMEMI_REDUCE) & (to == me);
            char *place = (char *)(round.places(flag, me) + word) + distance_to(round.desc, to);
            store_packet_if((has_data(index) | (word == 0)) & !stays &
                                (round.desc->distances[to] != SHMEMI_UNMAPPED),
                            (shmemi_packet *)place, data[k], flag);
            if (stays & has_data(index))
                write_word(as_global(blocks.dest + (me * blocks.dest_step + 8 * word)),
                           blocks.nbytes - 8 * word, data[k]);
        }
    }
}

// The same for a source of one block, in fewer instructions where a thread has several peers.
SHMEMI_FAST void send_near_to_all(const Round &round, const Blocks &blocks, unsigned rank,
                                  unsigned size)
{
    const int me = round.team().rank, ranks = round.team().members.size;
    const bool sends = shmemi_sends(blocks.kind, blocks.root, me);
#pragma unroll 1
    for (unsigned at = 8 * rank; at < (sends ? blocks.nbytes : 1); at += 8 * size) {
        uint64_t data = sends ? read_ragged(as_global(blocks.source + at), blocks.nbytes - at) : 0;
        uint32_t flag = round.flag();
        char *place = (char *)(round.places(flag, me) + at / 8);
#pragma unroll 2
        for (int to = 0; to < ranks; to++) {
            store_packet_if(((blocks.kind >= SHMEMI_REDUCE) | (to != me)) &
                                (round.desc->distances[to] != SHMEMI_UNMAPPED),
                            (shmemi_packet *)(place + distance_to(round.desc, to)), data, flag);
        }
        if (sends & (blocks.kind < SHMEMI_REDUCE))
            write_word(as_global(blocks.dest + (me * blocks.dest_step + at)), blocks.nbytes - at,
                       data);
    }
}

SHMEMI_FAST void send_far(const Round &round, const Blocks &blocks, unsigned rank, unsigned size)
{
    if (__builtin_expect(round.desc->flat, true))
        return;
    uint32_t flag = round.flag();
    const FarRound far = {
        round.call, round.desc, round.places(flag, round.team().rank), blocks, flag, rank, size};
#pragma unroll 1
    for (int step = 1; step < far.desc->levels[SHMEMI_WHOLE_TEAM].members.size; step++)
        post_packets(far, step);
}

// Whether a mapped sender has gone on to a sync that we have not begun. Its packets would have come
// before.
SHMEMI_FAST bool is_in_next_sync(const shmemi_team_desc *desc, int sender)
{
    const shmemi_level &team = desc->levels[SHMEMI_WHOLE_TEAM];
    const uint64_t *arrival =
        &desc->head->arrivals[shmemi_rank_at(team.rank, team.members.size, -sender)];
    return shmemi_load_acquire(arrival) >> SHMEMI_DIGEST_BITS >
           shmemi_load_relaxed(&desc->head->syncs);
}

// The same for a lane, whose offer does not wait for the packets before it.
SHMEMI_FAST bool is_in_next_lane(const shmemi_team_desc *desc, int sender)
{
    uint64_t calls =
        shmemi_load_relaxed(&desc->lane_flags[desc->levels[SHMEMI_WHOLE_TEAM].rank].calls);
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
    int sender = (unsigned)((const char *)place - desc->packets) / desc->packet_bytes %
                 desc->levels[SHMEMI_WHOLE_TEAM].members.size;
    keep_in_memory(call, desc, place, flag, patience, odd_looks, since, sender);
    for (Spin spin;;) {
        bool asks =
            spin.turns % 16 == 15 && desc->flat && sender != desc->levels[SHMEMI_WHOLE_TEAM].rank;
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
        if (odd_looks >= most_odd_looks || is_overdue(spin))
            fault(call,
                  odd_looks < most_odd_looks ? SHMEMI_FAULT_BARRIER_TIMEOUT
                                             : SHMEMI_FAULT_DISAGREEMENT,
                  shmemi_member(&desc->levels[SHMEMI_WHOLE_TEAM].members, sender));
    }
}

// Looks at the first `wanted` of `Count` packets together, for a while. A null place stands for
// none. Returns one that is late, or null with the data of all.
template <int Count, class Places>
SHMEMI_FAST const shmemi_packet *receive_together(Places place_of, uint32_t flag,
                                                  uint64_t (&data)[Count], int wanted = Count)
{
    const shmemi_packet *late;
    comes_quickly([&] {
        uint64_t low[Count], high[Count];
#pragma unroll
        for (int k = 0; k < Count && k < wanted; k++) {
            low[k] = high[k] = (uint64_t)flag << 32;
            asm volatile("{\n.reg .pred p;\nsetp.ne.u64 p, %2, 0;\n"
                         "@p ld.relaxed.sys.global.v2.u64 {%0, %1}, [%2];\n}"
                         : "+l"(low[k]), "+l"(high[k])
                         : "l"(place_of(k))
                         : "memory");
        }
        int missing = -1;
#pragma unroll
        for (int k = 0; k < Count && k < wanted; k++) {
            data[k] = high[k] << 32 | (uint32_t)low[k];
            missing = (low[k] >> 32 == flag) & (high[k] >> 32 == flag) ? missing : k;
        }
        late = missing < 0 ? nullptr : place_of(missing);
        return missing < 0;
    });
    return late;
}

// Calls attempt(done) until that returns no late packet. An attempt goes on from what is done, and
// makes no call, so that nothing of its own is held across a wait. False if it has stopped waiting.
template <class Attempt>
SHMEMI_FAST bool keep_receiving(const Round &round, unsigned patience, Attempt attempt)
{
    unsigned done = 0;
#pragma unroll 1
    while (const shmemi_packet *late = attempt(done))
        if (patience == without_spinning ||
            !spin_for_round(round.call, round.desc, late, round.flag(), patience))
            return false;
    return true;
}

// These two are such attempts.

// The empty packets are numbered after those with data.
template <int Depth>
SHMEMI_FAST const shmemi_packet *receive_round(const Round round, const Blocks blocks, Words words,
                                               unsigned rank, unsigned size, unsigned &done)
{
    const int me = round.team().rank, ranks = round.team().members.size;
    int senders = !shmemi_receives(blocks.kind, blocks.root, me) ? 0 : blocks.dest_step ? ranks : 1;
    unsigned with_data = senders << words.shift;
    unsigned total = with_data + (senders < ranks && words.first == 0 ? ranks : 0);
    uint32_t flag = round.flag();
    auto sender_of = [&](unsigned index) {
        return index >= with_data ? index - with_data
               : blocks.dest_step ? index >> words.shift
                                  : blocks.root;
    };
    auto has_data = [&](unsigned index) {
        return (index < with_data) & (words.within(index) < words.count) & (sender_of(index) != me);
    };
#pragma unroll 1
    for (; rank + done < total; done += Depth * size) {
        const unsigned first = rank + done;
        uint64_t data[Depth];
        const shmemi_packet *late = receive_together(
            [&](int k) -> const shmemi_packet * {
                unsigned index = first + k * size;
                const shmemi_packet *places = round.places(flag, sender_of(index));
                return has_data(index) ? places + words.first + words.within(index)
                       : (index >= with_data) & (index < total) & (sender_of(index) != me)
                           ? places
                           : nullptr;
            },
            flag, data);
        if (__builtin_expect(late != nullptr, false))
            return late;
#pragma unroll
        for (unsigned k = 0, index = first; k < Depth && index < with_data; k++, index += size) {
            unsigned at = 8 * (words.first + words.within(index));
            if (has_data(index))
                write_word(as_global(blocks.dest + (sender_of(index) * blocks.dest_step + at)),
                           blocks.nbytes - at, data[k]);
        }
    }
    return nullptr;
}

// The least whole number of items that fills whole packets, times the width.
template <class Item, int Width> struct Unit {
    static const int items = Width * (sizeof(Item) % 8 == 0   ? 1
                                      : sizeof(Item) % 4 == 0 ? 2
                                      : sizeof(Item) % 2 == 0 ? 4
                                                              : 8);
    static const int words = items * sizeof(Item) / 8;
};

// Combines one unit of the ranks below `end`, of which `left` bytes or more exist. A scan also
// awaits the other ranks. If a packet is slow to come, it returns that place with nothing done, so
// that the wait holds no accumulators.
template <int MostDepth, int Width, class Reducer>
SHMEMI_FAST const shmemi_packet *combine_unit(const Round &round, uint32_t flag,
                                              const Reducer &reducer, int end, unsigned word,
                                              unsigned left, char *dest)
{
    typedef typename Reducer::Item Item;
    const int items = Unit<Item, Width>::items, words = Unit<Item, Width>::words;
    const int depth = words > 2 * Width ? 1 : MostDepth / words, ranks = round.team().members.size;
    typename Reducer::Accumulator sums[items] = {};
    Item values[items];
#pragma unroll 1
    for (int first = 0; first < ranks; first += depth) {
        uint64_t data[depth * words];
        if (const shmemi_packet *late = receive_together(
                [&](int k) -> const shmemi_packet * {
                    return k % words == 0 || 8 * (k % words) < left
                               ? round.places(flag, first + k / words) + word + k % words
                               : nullptr;
                },
                flag, data, (ranks - first) * words))
            return late;
#pragma unroll
        for (int k = 0; k < depth && first + k < end; k++) {
            memcpy((void *)values, data + k * words, sizeof values);
            accumulate(reducer, sums, values, k == 0 && first == 0, left / sizeof(Item));
        }
    }
    uint64_t result[words];
    conclude(reducer, values, sums);
    memcpy(result, (const void *)values, sizeof result);
#pragma unroll
    for (int k = 0; k < words; k++)
        if (dest && 8 * k < left)
            write_word(dest + 8 * k, left - 8 * k, result[k]);
    return nullptr;
}

// `dest` is for the first of those words, and null on a PE that gets no result. No element is
// written before every rank has sent it.
template <int Depth, int Width = 1, class Reducer>
SHMEMI_FAST const shmemi_packet *
combine_round(const Round round, const Reducer &reducer, shmemi_reduce_mode mode, char *dest,
              unsigned nbytes, Words words, unsigned rank, unsigned size, unsigned &done)
{
    const unsigned unit = Unit<typename Reducer::Item, Width>::words;
    int end = mode < SHMEMI_INSCAN ? round.team().members.size
                                   : round.team().rank + (mode == SHMEMI_INSCAN);
    uint32_t flag = round.flag();
#pragma unroll 1
    for (; rank * unit + done < words.count; done += size * unit) {
        unsigned index = rank * unit + done, word = words.first + index;
        const shmemi_packet *late = combine_unit<Depth, Width>(
            round, flag, reducer, end, word, nbytes - 8 * word, dest ? dest + 8 * index : nullptr);
        if (__builtin_expect(late != nullptr, false))
            return late;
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
    for (int left = desc->levels[SHMEMI_WHOLE_TEAM].members.size; left > 0; left--, places += each)
#pragma unroll 1
        for (unsigned i = first + rank; i < ::min(end, each); i += size)
            places[i] = {};
    fence_release();
}

// A user's checked call. It stays in local memory, so that no registers hold it across the waits.
struct KeptCall {
    const char *call;
    const shmemi_team_desc *desc;
    char *dest;
    const char *source;
    size_t nbytes; // of a block
    int root;
    uint32_t digest;

    __device__ __forceinline__ Words words() const { return Words(0, ((unsigned)nbytes + 7) / 8); }
    __device__ __forceinline__ Blocks blocks(shmemi_collective_kind kind) const
    {
        return blocks_of(kind, dest, source, nbytes, root);
    }
};

// A round by the threads of a user's kernel, where attempt(round, done) receives.
//
// In a mapped team, few threads are faster by syncs, and so are left to go there if `may_decline`.
// They count the round all the same. A peer with more threads then finds them in the sync, and
// follows. The result is whether the call is done.
template <class Scope, class Attempt>
SHMEMI_FAST bool run_round(OnStack<const KeptCall> given_at, shmemi_collective_kind kind,
                           bool may_decline, Attempt attempt)
{
    Scope::sync();
    const KeptCall &given = *given_at;
    Round round(given.call, given.desc, given.digest);
    const Blocks blocks = given.blocks(kind);
    const Words words = given.words();
    const unsigned rank = Scope::rank(), size = Scope::size();
    unsigned most = round.desc->tuning.packets_per_thread * size;
    bool takes_part =
        !(may_decline & round.desc->flat) | ((words.count - 1) * round.team().members.size < most);
    uint32_t callers = 0;
    if (takes_part) {
        if (shmemi_source_has_blocks(kind))
            send_near<1>(round, blocks, words, rank, size);
        else
            send_near_to_all(round, blocks, rank, size);
        if (rank == 0) {
            occupy(&round.desc->head->caller);
            callers = callers_in(&round.desc->head->caller);
        }
    }
    keep_in_memory(round);
    if (takes_part)
        send_far(round, given.blocks(kind), Scope::rank(), Scope::size());
    Scope::sync();
    if (Scope::rank() == 0)
        counter_at(&round.desc->head->packet_rounds) = round.counted + SHMEMI_PER_KERNEL;
    bool is_done =
        takes_part && keep_receiving(round, may_decline ? until_peer_goes_on : 0,
                                     [&](unsigned &done) { return attempt(round, done); });
    require_one(given.call, callers);
    if (Scope::rank() == 0)
        vacate(&round.desc->head->caller);
    is_done = Scope::all(is_done);
    if (is_due_for_wiping(round.flag())) {
        wipe_places(round.desc, round.places(round.flag(), 0), 0, ~0u, Scope::rank(),
                    Scope::size());
        Scope::sync();
    }
    return is_done;
}

} // namespace shmemi

#endif
