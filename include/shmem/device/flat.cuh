// Running flat.h's schedule: in lanes that each have their own flags, or in a grid between two
// syncs.
//
// A lane's blocks meet several times. First they tell each other where their buffers are. Then each
// round's work follows a meeting, and is followed by one. A meeting is a store to every peer and a
// wait for every peer, by a thread for each.
#ifndef SHMEMI_FLAT_CUH
#define SHMEMI_FLAT_CUH

#include "lanes.cuh"
#include "moves.cuh"

namespace shmemi
{

// What a thread waits for in a meeting, from the rank of its own number.
struct Meeting {
    const shmemi_lane_flags *flags;
    uint64_t number; // the lane's calls, above the count of this call's meetings
    uint32_t tag;    // of an offer: a digest of the call, above the lowest bits of the lane's calls

    __device__ __forceinline__ bool is_first() const { return (uint32_t)number == 0; }

    // Acquire: pairs with announce(). Each word of an offer has the tag, so they may come apart.
    __device__ __forceinline__ bool is_met(shmemi_offer &offer) const
    {
        if (!is_first())
            return (int64_t)(shmemi_load_acquire(&flags->meeting) - number) >= 0;
        asm volatile("ld.relaxed.sys.global.v2.u64 {%0, %1}, [%2];"
                     : "=l"(offer.source), "=l"(offer.dest)
                     : "l"(&flags->offer)
                     : "memory");
        if ((offer.source >> SHMEMI_OFFER_BITS != tag) | (offer.dest >> SHMEMI_OFFER_BITS != tag))
            return false;
        fence_acquire();
        return true;
    }
};

// False if it is fed up, or gives up. Otherwise the caller looks again.
SHMEMI_RARE bool spin_for_meeting(const shmemi_team_desc *desc, Meeting meeting, unsigned patience)
{
    SHMEMI_USE_ABI(spin_for_meeting);
    unsigned since = 0;
    keep_in_memory(desc, meeting, patience, since);
    shmemi_offer offer = {};
    for (Spin spin;;) {
        bool is_gone =
            spin.turns % 16 == 14 && meeting.is_first() && is_in_next_sync(desc, threadIdx.x);
        if (meeting.is_met(offer))
            return true;
        uint32_t tag = offer.source >> SHMEMI_OFFER_BITS;
        bool differs =
            is_gone || (meeting.is_first() && tag != meeting.tag && (tag ^ meeting.tag) % 16 == 0);
        if (is_fed_up(desc, patience, spin, since))
            return false;
        if (differs && !current_job_status())
            fault(SHMEMI_ON_STREAM, SHMEMI_FAULT_DISAGREEMENT, pe_of(desc, threadIdx.x));
        if (is_due(spin) &&
            gives_up(SHMEMI_ON_STREAM, SHMEMI_AWAITING_ARRIVAL, pe_of(desc, threadIdx.x)))
            return false;
    }
}

// After a sync of the block, so the release covers what all its threads have read and written.
//
// An offer of a source that is not staged needs no release. The kernels before this one have ended,
// which leaves their writes in this GPU's memory, and that is where peers' accesses go.
SHMEMI_FAST void announce(const shmemi_flat_call &call, const Meeting &meeting,
                          shmemi_lane_flags *ours_there)
{
    if (!meeting.is_first())
        return shmemi_store_release(&ours_there->meeting, meeting.number);
    if (call.offer.source == SHMEMI_STAGED)
        fence_release();
    uint64_t tag = (uint64_t)meeting.tag << SHMEMI_OFFER_BITS;
    asm volatile("st.relaxed.sys.global.v2.u64 [%0], {%1, %2};" ::"l"(&ours_there->offer),
                 "l"(call.offer.source | tag), "l"(call.offer.dest | tag)
                 : "memory");
}

// How the rounds go, given all offers.
enum Way {
    by_pulling,
    by_pushing,
    in_rounds
};

// By every thread, of which the first ones have the offer of a rank each.
SHMEMI_FAST Way learn_offers(const shmemi_flat_call &call, const shmemi_offer &theirs, Moves &moves)
{
    if ((int)threadIdx.x < team_in(call).members.size)
        moves.offers[threadIdx.x] = theirs;
    return __syncthreads_or(stages(theirs)) ? in_rounds
           : call.kind == SHMEMI_FCOLLECT && __syncthreads_and(theirs.dest < SHMEMI_NOT_SHARED)
               ? by_pushing
               : by_pulling;
}

SHMEMI_FAST shmemi_round round_of(const shmemi_flat_call &call, int lane, Way way, unsigned index)
{
    const shmemi_cut &cut = way == in_rounds ? call.staged : call.whole;
    shmemi_range share = shmemi_part(call.nbytes, call.whole.nbytes, pinned(lane));
    shmemi_range range = shmemi_part(share.count, cut.nbytes, index);
    return {{share.first + range.first, range.count}, cut.slice, way == by_pushing};
}

SHMEMI_FAST shmemi_lane_flags &flags_of(const shmemi_flat_call &call, int lane, int rank)
{
    return call.desc.lane_flags[pinned(lane) * team_in(call).members.size + rank];
}

SHMEMI_FAST char *room_of(const shmemi_flat_call &call, int lane)
{
    return call.desc.buffers + pinned(lane) * call.lane_room;
}

// A Work with an epilogue overloads these two, which are for the rows in that range of the source.
// The second takes the first's result.

struct NothingLoaded {
};

template <class Work>
SHMEMI_FAST NothingLoaded load_ahead(const Work &, const shmemi_flat_call &, shmemi_range)
{
    return {};
}

template <class Work, class Loaded>
SHMEMI_FAST void finish_rows(const Work &, const shmemi_flat_call &, shmemi_range, const char *,
                             Loaded)
{
}

SHMEMI_FAST const char *sums_of(const shmemi_flat_call &call, shmemi_range range, const char *room)
{
    return call.offer.dest == SHMEMI_STAGED ? room : call.dest + range.first;
}

// Which of its lane's calls this is, and the tag of its offers.
struct LaneCall {
    uint32_t number, tag;
};

SHMEMI_FAST LaneCall next_in_lane(const shmemi_flat_call &call, int lane)
{
    const uint32_t calls = counter_at(&flags_of(call, lane, team_in(call).rank).calls);
    const uint32_t empty_calls = counter_at(&call.desc.head->empty_calls);
    set_apart();
    return {calls + 1, in_sequence(call.turn.digest, empty_calls) >> 16 << 4 | (calls + 1) % 16};
}

// By every thread, and true if await(meeting) has seen the thread's rank come. With `is_new`, this
// PE has not yet announced that meeting. After the first, `theirs` has that rank's offer.
template <class Await>
SHMEMI_FAST bool meet_in_lane(const shmemi_flat_call &call, int lane, LaneCall current,
                              unsigned count, bool is_new, shmemi_offer &theirs, Await await)
{
    const int me = team_in(call).rank, peer = pinned((int)threadIdx.x);
    if (peer >= team_in(call).members.size || peer == me)
        return true;
    const Meeting meeting = {&flags_of(call, lane, peer), (uint64_t)current.number << 32 | count,
                             current.tag};
    if (is_new)
        announce(call, meeting,
                 (shmemi_lane_flags *)((char *)&flags_of(call, lane, me) +
                                       distance_to(&call.desc, peer)));
    bool is_met = await(meeting);
    theirs = {theirs.source & SHMEMI_STAGED, theirs.dest & SHMEMI_STAGED};
    return is_met;
}

// Before the meeting that begins a round: what the one before has left goes out, and its own comes
// in.
template <class Work>
SHMEMI_FAST void change_rounds(const shmemi_flat_call &call, const Work &work, Moves &moves,
                               int lane, Way way, unsigned index)
{
#pragma unroll 1
    for (int is_dest = index > 0; is_dest >= 0; is_dest--) {
        shmemi_round round = round_of(call, lane, is_dest ? way : in_rounds, index - is_dest);
        char *room = room_of(call, lane);
        if (is_dest && Work::has_epilogue)
            finish_rows(work, call, round.range, sums_of(call, round.range, room),
                        load_ahead(work, call, round.range));
        else if (round.range.count &&
                 (is_dest ? call.offer.dest : call.offer.source) == SHMEMI_STAGED)
            stage<true>(call, round, is_dest, room, moves);
    }
}

// The progress is the number of meetings that this PE has announced.
template <class Work>
SHMEMI_FAST bool run_flat_lane(const shmemi_flat_call &call, const Work &work, Moves &moves,
                               int lane, unsigned &progress, unsigned patience)
{
    const LaneCall current = next_in_lane(call, lane);
    Way way = by_pulling;
#pragma unroll 1
    for (unsigned count = 0;; count++) {
        bool is_new = count >= progress, has_rank = (int)threadIdx.x < team_in(call).members.size;
        if (is_new && count % 2 == 1) {
            shmemi_round round = round_of(call, lane, way, count / 2);
            work_on(call, round, move_for<Work>(call, round, room_of(call, lane)),
                    moves.offers[has_rank ? threadIdx.x : 0], moves, work,
                    {threadIdx.x, blockDim.x});
            __syncthreads();
        } else if (is_new && (Work::has_epilogue || stages(call.offer))) {
            change_rounds(call, work, moves, lane, way, count / 2);
        }
        if (count > 1 && count % 2 == 0 &&
            (way != in_rounds || round_of(call, lane, way, count / 2).range.count == 0))
            break;
        shmemi_offer theirs = call.offer;
        auto await = [&](const Meeting &meeting) {
            while (!comes_quickly([&] { return meeting.is_met(theirs); }))
                if (!spin_for_meeting(&call.desc, meeting, patience))
                    return false;
            return true;
        };
        if (count == 0 && progress > 1) {
            theirs = has_rank ? flags_of(call, lane, threadIdx.x).seen : theirs;
        } else if (!__syncthreads_and(
                       meet_in_lane(call, lane, current, count, is_new, theirs, await))) {
            progress = count + 1;
            return false;
        }
        if (count > 0)
            continue;
        // All peers' blocks of this lane have had room, so the next kernel cannot keep them out.
        if (patience != 0)
            admit_next_kernel();
        if (has_rank)
            flags_of(call, lane, threadIdx.x).seen = theirs;
        way = learn_offers(call, theirs, moves);
        if (call.is_large && way != in_rounds)
            break;
    }
    if (threadIdx.x == 0)
        counter_at(&flags_of(call, lane, team_in(call).rank).calls) = current.number;
    return true;
}

const unsigned lane_is_done = ~0u;

// The same for the usual call, which has a block for each lane, one round, and peers that come
// soon. Any other goes on above, from the progress that this returns.
//
// Each acquire empties the multiprocessor's cache, so this keeps nothing on the stack. Its first
// part overlaps the kernel before.
template <class Work>
SHMEMI_FAST unsigned begin_flat_lane(const shmemi_flat_call &call, const Work &work, Moves &moves)
{
    const int lane = blockIdx.x, most_looks = 256;
    const bool has_room = call.staged.nbytes == call.whole.nbytes;
    auto lets_push = [](const shmemi_offer &offer) {
        return (offer.source != SHMEMI_STAGED) & (offer.dest < SHMEMI_NOT_SHARED);
    };
    const Way way = !Work::reduces && call.kind == SHMEMI_FCOLLECT && lets_push(call.offer)
                        ? by_pushing
                        : by_pulling;
    const bool has_rank = (int)threadIdx.x < team_in(call).members.size;
    __shared__ Move planned[SHMEMI_MAX_FLAT_PES];
    if (has_rank)
        planned[threadIdx.x] =
            move_for<Work>(call, round_of(call, lane, way, 0), room_of(call, lane));
    uint32_t claimed = claim_turn(&call.desc, call.turn);
    if (__builtin_expect(
            call.is_large | (call.lanes != gridDim.x) | (stages(call.offer) & !has_room) |
                (call.reaches.source == SHMEMI_HOST_ONLY) | (call.reaches.dest == SHMEMI_HOST_ONLY),
            false)) {
        check_turn(claimed);
        return 0;
    }
    const LaneCall current = next_in_lane(call, lane);
    shmemi_offer theirs = call.offer;
    auto await = [&](const Meeting &meeting) {
        return comes_quickly([&] { return meeting.is_met(theirs); }, most_looks);
    };
    if (call.offer.source == SHMEMI_STAGED)
        stage<false>(call, round_of(call, lane, way, 0), false, room_of(call, lane), moves);
    bool goes_on = meet_in_lane(call, lane, current, 0, true, theirs, await);
    goes_on = __syncthreads_and(
        goes_on & (way == by_pushing ? lets_push(theirs) : has_room | !stages(theirs)));
    check_turn(claimed);
    if (__builtin_expect(!goes_on, false))
        return 1;
    admit_next_kernel();
    if (has_rank)
        moves.offers[threadIdx.x] = theirs;
    const shmemi_range range = round_of(call, lane, way, 0).range;
    const auto loaded = load_ahead(work, call, range);
    work_on(call, round_of(call, lane, way, 0), planned[has_rank ? threadIdx.x : 0], theirs, moves,
            work, {threadIdx.x, blockDim.x});
    __syncthreads();
    if (__builtin_expect(
            !__syncthreads_and(meet_in_lane(call, lane, current, 1, true, theirs, await)), false)) {
        if (has_rank)
            flags_of(call, lane, threadIdx.x).seen = moves.offers[threadIdx.x];
        return 2;
    }
    if (threadIdx.x == 0)
        counter_at(&flags_of(call, lane, team_in(call).rank).calls) = current.number;
    if (Work::has_epilogue)
        finish_rows(work, call, range, sums_of(call, range, room_of(call, lane)), loaded);
    else if (call.offer.dest == SHMEMI_STAGED)
        stage<false>(call, round_of(call, lane, way, 0), true, room_of(call, lane), moves);
    return lane_is_done;
}

// A Work has run(call, round, moves, is_aligned, crew), and says whether it reduces and whether it
// has an epilogue.

// For a function that a kernel calls, whose arguments are otherwise slow to read. By every thread.
SHMEMI_FAST const shmemi_flat_call &in_shared_memory(const shmemi_flat_call *given)
{
    __shared__ shmemi_flat_call call;
#pragma unroll 1
    for (unsigned i = threadIdx.x; i < sizeof call / 8; i += blockDim.x)
        ((uint64_t *)&call)[i] = ((const uint64_t *)given)[i];
    __syncthreads();
    return call;
}

SHMEMI_FAST Moves &blocks_moves()
{
    __shared__ Moves moves;
    return moves;
}

template <class Work>
SHMEMI_RARE void finish_flat_lanes(const shmemi_flat_call *given, const Work *work, unsigned begun)
{
    const shmemi_flat_call &call = in_shared_memory(given);
    const Work own = *work;
    run_lanes(
        &call.desc, &call.desc.head->exits, call.lanes, call.patience,
        [&](int lane, unsigned &progress, unsigned patience) {
            return run_flat_lane(call, own, blocks_moves(), lane, progress, patience);
        },
        begun);
}

// Static, since each translation unit has its own state.
template <class Work>
static __global__ void SHMEMI_LANE_BOUNDS
lanes_kernel(const __grid_constant__ shmemi_flat_call call, const __grid_constant__ Work work)
{
    unsigned begun = begin_flat_lane(call, work, blocks_moves());
    if (__builtin_expect(begun == lane_is_done, true))
        count_exit(&call.desc.head->exits, gridDim.x);
    else
        finish_flat_lanes(&call, &work, begun);
    end_turn(&call.desc, call.turn);
}

// It waits for nobody, so it may have any size. On a stream it follows the lanes' first meeting,
// and for a host call the buffers are symmetric.
template <class Work>
static __global__ void SHMEMI_GRID_BOUNDS grid_kernel(const __grid_constant__ shmemi_flat_call call,
                                                      const __grid_constant__ Work work,
                                                      shmemi_claim ours)
{
    Moves &moves = blocks_moves();
    await_previous_kernel();
    if (ours.claims && !begin_claimed(ours))
        return;
    shmemi_offer theirs = call.offer;
    if (!ours.claims && (int)threadIdx.x < team_in(call).members.size)
        theirs = has_given_up() ? shmemi_offer{SHMEMI_STAGED, SHMEMI_STAGED}
                                : call.desc.lane_flags[threadIdx.x].seen;
    Way way = learn_offers(call, theirs, moves);
    if (way == in_rounds)
        return;
    const shmemi_round round = {{0, call.nbytes}, call.whole.slice, way == by_pushing};
    work_on(call, round, move_for<Work>(call, round, nullptr), theirs, moves, work,
            {blockIdx.x * blockDim.x + threadIdx.x, gridDim.x * blockDim.x});
    if (ours.claims)
        finish_claimed(ours);
}

} // namespace shmemi

#endif
