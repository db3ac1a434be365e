// What a block of flat.cuh reads and writes in a round, and how it copies.
#ifndef SHMEMI_MOVES_CUH
#define SHMEMI_MOVES_CUH

#include "pageable.cuh"
#include "turn.cuh"

namespace shmemi
{

// What a block knows of each rank: its offer, and a round's accesses as addresses.
struct Moves {
    shmemi_offer offers[SHMEMI_MAX_FLAT_PES];
    const char *sources[SHMEMI_MAX_FLAT_PES];
    char *dests[SHMEMI_MAX_FLAT_PES];
    size_t nbytes[SHMEMI_MAX_FLAT_PES];
};

// The threads that share some work.
struct Crew {
    unsigned rank, size;
};

SHMEMI_FAST void copy_move(char *dest, const char *source, size_t nbytes, Crew crew)
{
    const int depth = 4;
    if (__builtin_expect(low_bits(dest, source, 0) % 16 != 0, false))
        return copy_ragged<OwnSource>(dest, source, nbytes, crew.rank, crew.size);
    if (crew.rank < nbytes % 16)
        dest[nbytes - 1 - crew.rank] = source[nbytes - 1 - crew.rank];
    uint4 *to = (uint4 *)dest + crew.rank;
    const uint4 *from = (const uint4 *)source + crew.rank;
#pragma unroll 1
    for (ptrdiff_t left = nbytes / 16 - crew.rank; left > 0; left -= depth * crew.size) {
        uint4 loaded[depth];
        unsigned now = ::min(left, (ptrdiff_t)(depth * crew.size));
#pragma unroll
        for (int k = 0; k < depth; k++, from += crew.size)
            if (k * crew.size < now)
                loaded[k] = *from;
#pragma unroll
        for (int k = 0; k < depth; k++, to += crew.size)
            if (k * crew.size < now)
                *to = loaded[k];
    }
}

// The warps are dealt to the moves, so all links are busy at once.
SHMEMI_FAST void copy_moves(const Moves &moves, int first, int count, Crew crew)
{
    const unsigned warps = crew.size / 32, each = ::max(warps / count, 1u);
#pragma unroll 1
    for (unsigned share = crew.rank / 32; share < each * count; share += warps) {
        int move = first + share % count;
        copy_move(as_global(moves.dests[move]), as_global(moves.sources[move]), moves.nbytes[move],
                  {share / count * 32 + crew.rank % 32, 32 * each});
    }
}

// By every thread, of which the first ones have a move each. Returns whether all are aligned.
SHMEMI_FAST bool set_moves(Moves &moves, bool has_one, const char *source, char *dest,
                           size_t nbytes)
{
    if (has_one) {
        moves.sources[threadIdx.x] = source;
        moves.dests[threadIdx.x] = dest;
        moves.nbytes[threadIdx.x] = nbytes;
    }
    return __syncthreads_and(!has_one || nbytes == 0 || low_bits(dest, source, 0) % 16 == 0);
}

SHMEMI_FAST const shmemi_level &team_in(const shmemi_flat_call &call)
{
    return call.desc.levels[SHMEMI_WHOLE_TEAM];
}

SHMEMI_FAST bool stages(const shmemi_offer &offer)
{
    return (offer.source == SHMEMI_STAGED) | (offer.dest == SHMEMI_STAGED);
}

// Copies a round's parts of a buffer into the lane's room, or out of it. What only this PE uses
// stays where it is, if it can.
template <bool MayBePageable>
SHMEMI_FAST void stage(const shmemi_flat_call &call, const shmemi_round &round, bool is_dest,
                       char *room, Moves &moves)
{
    const int me = team_in(call).rank, ranks = team_in(call).members.size,
              part = pinned((int)threadIdx.x);
    int reach = is_dest ? call.reaches.dest : call.reaches.source;
    bool has_parts = call.is_sliced || (is_dest ? shmemi_dest_has_blocks(call.kind)
                                                : shmemi_source_has_blocks(call.kind));
    shmemi_access access = shmemi_access_of(&call, &round, is_dest, me, part);
    bool is_wanted =
        has_parts ? part < ranks && (part != me || reach != SHMEMI_USABLE) : part == me;
    char *users = (is_dest ? call.dest : (char *)call.source) + access.at;
    char *staged = room + access.staged_at;
    if (MayBePageable && reach == SHMEMI_HOST_ONLY) {
        if (is_wanted && access.nbytes)
            move_by_host(SHMEMI_ON_STREAM, is_dest ? SHMEMI_RING_GET : SHMEMI_RING_PUT, staged,
                         users, access.nbytes, state().my_pe);
    } else {
        set_moves(moves, part < ranks, is_dest ? staged : users, is_dest ? users : staged,
                  is_wanted ? access.nbytes : 0);
        copy_moves(moves, has_parts ? 0 : me, has_parts ? ranks : 1, {(unsigned)part, blockDim.x});
    }
    __syncthreads();
}

// Where an access goes, once its rank has made an offer.
struct Address {
    char *in_room, *past_offer;
    bool is_offered; // else it is in a buffer of ours

    __device__ __forceinline__ char *given(uint64_t offered) const
    {
        return !is_offered || offered == SHMEMI_STAGED ? in_room : past_offer + offered;
    }
};

SHMEMI_FAST Address address_of(const shmemi_flat_call &call, const shmemi_access &access,
                               bool is_dest, char *room)
{
    bool is_ours = access.rank == team_in(call).rank;
    ptrdiff_t distance = distance_to(&call.desc, access.rank);
    char *fixed = is_ours && (is_dest ? call.reaches.dest : call.reaches.source) == SHMEMI_USABLE
                      ? (is_dest ? call.dest : (char *)call.source) + access.at
                      : room + access.staged_at + distance;
    return {pinned(fixed), pinned(call.heap + access.at + distance), !is_ours};
}

// A round's accesses for the rank of a thread's number. They need no offer, so they can be worked
// out before the meeting.
struct Move {
    Address source, dest;
    size_t nbytes;
};

template <class Work>
SHMEMI_FAST Move move_for(const shmemi_flat_call &call, const shmemi_round &round, char *room)
{
    const int rank = pinned((int)threadIdx.x);
    if (rank >= team_in(call).members.size)
        return {};
    shmemi_access read = shmemi_read_for(&call, &round, rank),
                  write = shmemi_write_for(&call, &round, rank);
    return {read.rank == rank ? address_of(call, read, false, room) : Address(),
            address_of(call, write, true, room),
            pinned(Work::reduces ? read.nbytes : write.nbytes)};
}

// By every thread.
template <class Work>
SHMEMI_FAST void work_on(const shmemi_flat_call &call, const shmemi_round &round, const Move &move,
                         const shmemi_offer &theirs, Moves &moves, const Work &work, Crew crew)
{
    char *source = move.source.given(theirs.source), *dest = move.dest.given(theirs.dest);
    bool is_aligned = set_moves(moves, (int)threadIdx.x < team_in(call).members.size, source, dest,
                                !Work::reduces && source == dest ? 0 : move.nbytes);
    work.run(call, round, moves, is_aligned, {(unsigned)pinned((int)crew.rank), crew.size});
}

} // namespace shmemi

#endif
