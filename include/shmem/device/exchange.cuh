// Collectives that only move data; collectives.h gives the contract. Between two syncs each PE gets
// what it needs, so nobody writes to another's buffer, but in an alltoall in place.
#ifndef SHMEMI_EXCHANGE_CUH
#define SHMEMI_EXCHANGE_CUH

#include "strided.cuh"
#include "team.cuh"

namespace shmemi
{

// Several scopes can share a job, each with its part.
struct Part {
    unsigned index, count;
};

template <class Scope>
SHMEMI_RARE void get_bytes(const char *call, char *dest, const char *source, size_t nbytes, int pe)
{
    SHMEMI_USE_ABI(get_bytes<Scope>);
    Scope::sync();
    if (is_near<Scope>(source, dest, nbytes, pe))
        copy<Scope, PeerSource>(dest, as_global(copy_in_run(source, pe)), nbytes, Scope::rank(),
                                Scope::size());
    else
        transfer_slowly<Scope, SHMEMI_RING_GET>(call, source, dest, nbytes, pe, false);
    Scope::sync();
}

// Only the library's own kernels divide jobs.
SHMEMI_FAST shmemi_range part_of(size_t count, size_t unit, Part part)
{
    return SHMEMI_INTERNAL_UNIT && part.count > 1
               ? shmemi_slice(count, unit, part.index, part.count)
               : shmemi_range{0, count};
}

template <class Scope>
SHMEMI_FAST void get_part(const char *call, char *dest, const char *source, size_t nbytes, int pe,
                          Part part)
{
    shmemi_range mine = part_of(nbytes, 4096, part);
    if (mine.count && (dest != source || pe != state().my_pe))
        get_bytes<Scope>(call, dest + mine.first, source + mine.first, mine.count, pe);
}

// Each PE starts at another sender.
template <class Scope, bool Strided>
SHMEMI_RARE void get_block(const char *call, const shmemi_team_view *view,
                           const shmemi_even_job &job, unsigned turn, Part part)
{
    SHMEMI_USE_ABI(get_block<Scope, Strided>);
    const shmemi_copy &block = job.block;
    const shmemi_level &team = view->levels[SHMEMI_WHOLE_TEAM];
    int sender = (team.rank + turn) % job.senders;
    int pe = shmemi_member(&team.members, job.first_sender + sender);
    char *dest = block.dest + sender * job.dest_step;
    if (!Strided) {
        get_part<Scope>(call, dest, job.form == SHMEMI_FROM_OWN_BLOCKS ? dest : block.source,
                        block.width, pe, part);
        return;
    }
    shmemi_range rows = part_of(block.rows, 1, part);
    ibget<Scope>(call, dest + rows.first * block.dest_pitch,
                 block.source + rows.first * block.source_pitch, block.dest_pitch,
                 block.source_pitch, block.width, rows.count, 1, pe);
}

template <class Scope, bool Strided>
SHMEMI_FAST void get_blocks(const char *call, const shmemi_team_view *view,
                            const shmemi_even_job &job, Part part)
{
#pragma unroll 1
    for (int turn = 0; turn < job.senders; turn++)
        get_block<Scope, Strided>(call, view, job, turn, part);
    if (!view->flat)
        quiet_together<Scope>(call);
}

// Returns the bytes that are left over.
template <class Word>
SHMEMI_FAST size_t swap_words(char *ours, char *theirs, size_t nbytes, unsigned rank, unsigned size)
{
    if (((uintptr_t)ours | (uintptr_t)theirs) % sizeof(Word) != 0)
        return nbytes;
    Word *here = as_global((Word *)ours), *there = as_global((Word *)theirs);
#pragma unroll 1
    for (size_t i = rank; i < nbytes / sizeof(Word); i += size) {
        Word own = here[i], other = there[i];
        here[i] = other, there[i] = own;
    }
    return nbytes % sizeof(Word);
}

SHMEMI_RARE void swap_mapped(char *ours, char *theirs, size_t nbytes, unsigned rank, unsigned size)
{
    SHMEMI_USE_ABI(swap_mapped);
    size_t left = swap_words<uint4>(ours, theirs, nbytes, rank, size);
    left = swap_words<uint32_t>(ours + nbytes - left, theirs + nbytes - left, left, rank, size);
    swap_words<uint8_t>(ours + nbytes - left, theirs + nbytes - left, left, rank, size);
}

// By way of the team's buffers, so for one scope only.
template <class Scope>
SHMEMI_RARE void swap_far(const char *call, const shmemi_team_view *view, char *ours, char *theirs,
                          size_t nbytes, int pe)
{
    SHMEMI_USE_ABI(swap_far<Scope>);
    size_t tile = 0;
    keep_in_memory(call, view, ours, theirs, nbytes, pe, tile);
#pragma unroll 1
    for (; nbytes; ours += tile, theirs += tile, nbytes -= tile) {
        tile = ::min(nbytes, (size_t)2 * view->lanes * view->chunk_bytes);
        get_bytes<Scope>(call, view->buffers, theirs, tile, pe);
        quiet_together<Scope>(call);
        Scope::sync();
        transfer_slowly<Scope, SHMEMI_RING_PUT>(call, theirs, ours, tile, pe, true);
        get_bytes<Scope>(call, ours, view->buffers, tile, state().my_pe);
    }
}

template <class Scope>
SHMEMI_RARE void swap_block(const char *call, const shmemi_team_view *view,
                            const shmemi_even_job &job, int step, Part part)
{
    SHMEMI_USE_ABI(swap_block<Scope>);
    const shmemi_level &team = view->levels[SHMEMI_WHOLE_TEAM];
    int rank = shmemi_rank_at(team.rank, team.members.size, step), pe = neighbour(team, step);
    shmemi_range half = shmemi_half_to_swap(job.block.width, team.rank, rank);
    shmemi_range mine = part_of(half.count, 4096, part);
    char *ours = job.block.dest + rank * job.dest_step + half.first + mine.first;
    char *theirs = ours + (ptrdiff_t)(team.rank - rank) * (ptrdiff_t)job.dest_step;
    if (is_mapped(pe))
        swap_mapped(ours, theirs + distance_to(pe), mine.count, Scope::rank(), Scope::size());
    else
        swap_far<Scope>(call, view, ours, theirs, mine.count, pe);
}

template <class Scope>
SHMEMI_FAST void swap_blocks(const char *call, const shmemi_team_view *view,
                             const shmemi_even_job &job, Part part)
{
#pragma unroll 1
    for (int step = 1; step < job.senders; step++)
        swap_block<Scope>(call, view, job, step, part);
    if (!view->flat)
        quiet_together<Scope>(call);
}

template <class Scope>
SHMEMI_RARE void exchange_evenly(const char *call, const shmemi_team_view *view,
                                 OnStack<const shmemi_even_job> job_at, uint32_t digest)
{
    SHMEMI_USE_ABI(exchange_evenly<Scope>);
    const shmemi_even_job &job = *job_at;
    keep_in_memory(digest);
    sync_team<Scope>(call, view, digest);
    if (job.form == SHMEMI_BY_SWAPPING)
        swap_blocks<Scope>(call, view, job, {0, 1});
    else
        get_blocks<Scope, false>(call, view, job, {0, 1});
    sync_team<Scope>(call, view, digest);
}

// A root that is not mapped by all would be a bottleneck.
template <class Scope>
SHMEMI_RARE void broadcast_by_tree(const char *call, const shmemi_team_view *view,
                                   OnStack<const shmemi_even_job> job_at, uint32_t digest)
{
    SHMEMI_USE_ABI(broadcast_by_tree<Scope>);
    const shmemi_even_job &job = *job_at;
    const shmemi_copy &block = job.block;
    Scope::sync();
    if (view->levels[SHMEMI_WHOLE_TEAM].rank == job.first_sender && block.dest != block.source)
        copy_ragged<OwnSource>(block.dest, block.source, block.width, Scope::rank(), Scope::size());
    const int second_phase = 1;
    Walk walk = {call,
                 view,
                 SHMEMI_BY_TREE,
                 SHMEMI_TO_ALL,
                 false,
                 0,
                 job.first_sender,
                 block.dest,
                 nullptr,
                 block.width,
                 1,
                 in_sequence(view, digest),
                 second_phase,
                 0,
                 {},
                 nullptr,
                 0,
                 0,
                 0};
    walk_on<Scope>(walk);
}

// A call's arguments. There are too many for registers.
struct ExchangeCall {
    const char *call;
    const shmemi_team_view *view;
    char *dest;
    const char *source;
    size_t nelems, element;
};

// False if there is nothing to move.
SHMEMI_RARE bool check_blocks(OnStack<const ExchangeCall> given_at, shmemi_even_kind kind, int root)
{
    SHMEMI_USE_ABI(check_blocks);
    const ExchangeCall &given = *given_at;
    int size = given.view->levels[SHMEMI_WHOLE_TEAM].members.size;
    if ((unsigned)root >= (unsigned)size)
        fault(given.call, SHMEMI_FAULT_TEAM_PE, root, size);
    size_t all = checked_bytes(given.call, given.nelems,
                               given.element * (kind == SHMEMI_BROADCAST ? 1 : size));
    check_buffers(given.call, given.dest, all, given.source,
                  kind == SHMEMI_ALLTOALL ? all : given.nelems * given.element);
    if (shmemi_blocks_overlap(&given.view->levels[SHMEMI_WHOLE_TEAM], kind, root, given.dest,
                              given.source, given.nelems * given.element))
        fault(given.call, SHMEMI_FAULT_OVERLAP, (uintptr_t)given.dest);
    return given.nelems > 0;
}

template <class Scope>
SHMEMI_RARE void exchange_blocks(OnStack<const ExchangeCall> given_at, shmemi_even_kind kind,
                                 int root)
{
    SHMEMI_USE_ABI(exchange_blocks<Scope>);
    const ExchangeCall &given = *given_at;
    if (!check_blocks(given, kind, root)) {
        count_empty_call<Scope>(given.view);
        return;
    }
    begin_call<Scope>(given.call, given.view);
    size_t nbytes = given.nelems * given.element;
    const shmemi_even_job job = shmemi_even_job_for(
        &given.view->levels[SHMEMI_WHOLE_TEAM], kind,
        {given.dest, given.source, nbytes, 1, nbytes, nbytes}, root, location_of(nullptr));
    bool by_tree = kind == SHMEMI_BROADCAST && !given.view->flat;
    uint32_t digest = digest_of(even_exchange + kind, nbytes,
                                shmemi_mix(by_tree ? location_of(given.dest) : job.buffers,
                                           (uint64_t)given.element << 32 | root));
    if (by_tree)
        broadcast_by_tree<Scope>(given.call, given.view, job, digest);
    else
        exchange_evenly<Scope>(given.call, given.view, job, digest);
    end_call<Scope>(given.view);
}

template <class Scope>
SHMEMI_FAST int move_blocks(const char *call, shmem_team_t team, shmemi_even_kind kind, void *dest,
                            const void *source, size_t nelems, size_t element, int root)
{
    const shmemi_team_view *view = view_of(call, team);
    if (!view)
        return -1;
    const ExchangeCall given = {call, view, (char *)dest, (const char *)source, nelems, element};
    exchange_blocks<Scope>(given, kind, root);
    return 0;
}

template <class Scope>
SHMEMI_FAST int broadcast(const char *call, shmem_team_t team, void *dest, const void *source,
                          size_t nelems, size_t element, int root)
{
    return move_blocks<Scope>(call, team, SHMEMI_BROADCAST, dest, source, nelems, element, root);
}

template <class Scope>
SHMEMI_FAST int fcollect(const char *call, shmem_team_t team, void *dest, const void *source,
                         size_t nelems, size_t element)
{
    return move_blocks<Scope>(call, team, SHMEMI_FCOLLECT, dest, source, nelems, element, 0);
}

template <class Scope>
SHMEMI_FAST int alltoall(const char *call, shmem_team_t team, void *dest, const void *source,
                         size_t nelems, size_t element)
{
    return move_blocks<Scope>(call, team, SHMEMI_ALLTOALL, dest, source, nelems, element, 0);
}

SHMEMI_RARE void check_rows_apart(const char *call, OnStack<const shmemi_copy> rows_at, size_t rows)
{
    SHMEMI_USE_ABI(check_rows_apart);
    if (shmemi_rows_overlap(&*rows_at, rows))
        fault(call, SHMEMI_FAULT_OVERLAP, (uintptr_t)(*rows_at).dest);
}

template <class Scope>
SHMEMI_LARGE void exchange_strided(OnStack<const ExchangeCall> given_at, ptrdiff_t dst,
                                   ptrdiff_t sst)
{
    SHMEMI_KEEP_LIMIT(exchange_strided<Scope>);
    const ExchangeCall &given = *given_at;
    size_t all =
        checked_bytes(given.call, given.nelems, given.view->levels[SHMEMI_WHOLE_TEAM].members.size);
    size_t dest_pitch = pitch_of(given.call, dst, 1, all, given.element);
    size_t source_pitch = pitch_of(given.call, sst, 1, all, given.element);
    keep_in_memory(dest_pitch, source_pitch);
    size_t dest_bytes = extent_of(given.call, dest_pitch, all, given.element);
    size_t source_bytes = extent_of(given.call, source_pitch, all, given.element);
    check_buffers(given.call, given.dest, dest_bytes, given.source, source_bytes);
    const shmemi_copy block = {given.dest,   given.source, given.element,
                               given.nelems, dest_pitch,   source_pitch};
    check_rows_apart(given.call, block, all);
    const shmemi_even_job job = shmemi_even_job_for(
        &given.view->levels[SHMEMI_WHOLE_TEAM], SHMEMI_ALLTOALL, block, 0, location_of(nullptr));
    uint32_t digest =
        digest_of(even_exchange + SHMEMI_ALLTOALL, given.nelems * given.element, job.buffers);
    keep_in_memory(digest);
    begin_call<Scope>(given.call, given.view);
    sync_team<Scope>(given.call, given.view, digest);
    get_blocks<Scope, true>(given.call, given.view, job, {0, 1});
    sync_team<Scope>(given.call, given.view, digest);
    end_call<Scope>(given.view);
}

template <class Scope>
SHMEMI_FAST int alltoalls(const char *call, shmem_team_t team, void *dest, const void *source,
                          ptrdiff_t dst, ptrdiff_t sst, size_t nelems, size_t element)
{
    const shmemi_team_view *view = view_of(call, team);
    if (!view)
        return -1;
    const ExchangeCall given = {call, view, (char *)dest, (const char *)source, nelems, element};
    keep_in_memory(given);
    if (nelems == 0 || (dst == 1 && sst == 1))
        exchange_blocks<Scope>(given, SHMEMI_ALLTOALL, 0);
    else
        exchange_strided<Scope>(given, dst, sst);
    return 0;
}

// Uneven exchanges

SHMEMI_FAST bool receives(const shmemi_uneven_job &job, int rank)
{
    return job.only_receiver < 0 || job.only_receiver == rank;
}

template <class Scope>
SHMEMI_RARE void send_runs(const char *call, const shmemi_team_view *view,
                           const shmemi_uneven_job &job)
{
    SHMEMI_USE_ABI(send_runs<Scope>);
    const shmemi_level &team = view->levels[SHMEMI_WHOLE_TEAM];
    if ((unsigned)(team.rank - job.first_sender) >= (unsigned)job.senders)
        return;
    bool per_rank = shmemi_sends_apart(&job);
    struct {
        shmemi_run run;
        int summed;
    } kept = {{location_of(job.source), job.send_counts ? job.send_counts[0] : job.count, 0}, 0};
    int rank = Scope::rank(), size = Scope::size();
    keep_in_memory(call, kept, rank, size);
#pragma unroll 1
    for (; rank < team.members.size; rank += size) {
        for (; per_rank && kept.summed < rank; kept.run.count = job.send_counts[++kept.summed])
            kept.run.source_at += kept.run.count * job.element;
        if (receives(job, rank))
            transfer_slowly<Thread, SHMEMI_RING_PUT>(
                call, &view->runs[team.rank - job.first_sender], &kept.run, 2 * sizeof(uint64_t),
                shmemi_member(&team.members, rank), true);
    }
}

// The checked bytes of its source that this PE sends.
SHMEMI_RARE size_t sent_bytes_of(const char *call, const shmemi_level &team,
                                 const shmemi_uneven_job &job)
{
    SHMEMI_USE_ABI(sent_bytes_of);
    if (job.only_sender >= 0 && job.only_sender != team.rank)
        return 0;
    uint64_t total = job.send_counts ? job.send_counts[0] : job.count;
#pragma unroll 1
    for (int rank = 1; shmemi_sends_apart(&job) && rank < team.members.size; rank++)
        total = shmemi_add_counts(total, job.send_counts[rank]);
    size_t nbytes = checked_bytes(call, total, job.element);
    check_buffer(call, job.source, nbytes);
    return nbytes;
}

SHMEMI_RARE void check_runs_apart(const char *call, const shmemi_team_view *view,
                                  const shmemi_uneven_job &job, size_t sent_bytes)
{
    SHMEMI_USE_ABI(check_runs_apart);
    if (shmemi_runs_overlap(&job, view->runs, view->levels[SHMEMI_WHOLE_TEAM].rank,
                            location_of(job.source), sent_bytes))
        fault(call, SHMEMI_FAULT_OVERLAP, (uintptr_t)job.dest);
}

SHMEMI_RARE void place_runs(const char *call, const shmemi_team_view *view,
                            const shmemi_uneven_job &job)
{
    SHMEMI_USE_ABI(place_runs);
    const shmemi_level &team = view->levels[SHMEMI_WHOLE_TEAM];
    bool is_first = job.only_sender >= 0 || job.first_sender == 0;
    uint64_t total = 0;
    if (receives(job, team.rank))
        total = view->head->received = shmemi_place_runs(&job, view->runs, job.recv_counts,
                                                         is_first ? 0 : view->head->received);
    if (job.status)
        *job.status = total > job.capacity ? -1 : 0;
    else if (total > job.capacity)
        fault(call, SHMEMI_FAULT_CAPACITY, total, job.capacity);
}

// Afterwards the area has the runs of the job's senders, with their places.
template <class Scope>
SHMEMI_RARE void announce_runs(const char *call, const shmemi_team_view *view,
                               const shmemi_uneven_job &job, uint32_t digest)
{
    SHMEMI_USE_ABI(announce_runs<Scope>);
    size_t sent_bytes = 0;
    keep_in_memory(digest, sent_bytes);
    Scope::sync();
    if (Scope::rank() == 0)
        sent_bytes = sent_bytes_of(call, view->levels[SHMEMI_WHOLE_TEAM], job);
    send_runs<Scope>(call, view, job);
    if (!view->flat)
        quiet_together<Scope>(call);
    sync_team<Scope>(call, view, digest);
    if (Scope::rank() == 0) {
        place_runs(call, view, job);
        if (receives(job, view->levels[SHMEMI_WHOLE_TEAM].rank))
            check_runs_apart(call, view, job, sent_bytes);
    }
    Scope::sync();
}

template <class Scope>
SHMEMI_LARGE void get_run(const char *call, const shmemi_uneven_job &job, const shmemi_run &run,
                          int pe, Part part)
{
    SHMEMI_KEEP_LIMIT(get_run<Scope>);
    if (run.count)
        get_part<Scope>(call, job.dest + run.dest_first * job.element,
                        state().segments[SHMEMI_DEVICE_HEAP] + run.source_at,
                        run.count * job.element, pe, part);
}

template <class Scope>
SHMEMI_FAST void get_runs(const char *call, const shmemi_team_view *view,
                          const shmemi_uneven_job &job, Part part)
{
    int turn = 0;
    keep_in_memory(call, view, turn);
#pragma unroll 1
    for (; turn < job.senders && receives(job, view->levels[SHMEMI_WHOLE_TEAM].rank); turn++) {
        const shmemi_level &team = view->levels[SHMEMI_WHOLE_TEAM];
        int sender = (team.rank + (unsigned)turn) % job.senders;
        get_run<Scope>(call, job, view->runs[sender],
                       shmemi_member(&team.members, job.first_sender + sender), part);
    }
    if (!view->flat)
        quiet_together<Scope>(call);
}

// Every rank's runs, as many at a time as the area holds.
template <class Scope>
SHMEMI_LARGE void exchange_runs(OnStack<const ExchangeCall> given_at,
                                OnStack<shmemi_uneven_job> job_at)
{
    SHMEMI_KEEP_LIMIT(exchange_runs<Scope>);
    const ExchangeCall &given = *given_at;
    shmemi_uneven_job &job = *job_at;
    keep_in_memory(job);
    begin_call<Scope>(given.call, given.view);
    while (shmemi_next_senders(&job, given.view)) {
        announce_runs<Scope>(given.call, given.view, job,
                             digest_of(uneven_exchange, job.element, 0));
        get_runs<Scope>(given.call, given.view, job, {0, 1});
        sync_team<Scope>(given.call, given.view, digest_of(uneven_exchange, job.element, 0));
    }
    end_call<Scope>(given.view);
}

template <class Scope> SHMEMI_LARGE void collect_runs(OnStack<const ExchangeCall> given_at)
{
    SHMEMI_KEEP_LIMIT(collect_runs<Scope>);
    const ExchangeCall &given = *given_at;
    check_buffers(given.call, given.dest, given.dest != nullptr, given.source,
                  checked_bytes(given.call, given.nelems, given.element));
    // Each get checks that its own bytes end within the heap.
    size_t room = given.dest ? state().segment_limits[SHMEMI_DEVICE_HEAP] : 0;
    shmemi_uneven_job job = {given.dest,
                             given.source,
                             room / given.element,
                             given.element,
                             nullptr,
                             nullptr,
                             given.nelems,
                             nullptr,
                             -1,
                             -1,
                             0,
                             0};
    exchange_runs<Scope>(given, job);
}

template <class Scope>
SHMEMI_FAST int collect(const char *call, shmem_team_t team, void *dest, const void *source,
                        size_t nelems, size_t element)
{
    const shmemi_team_view *view = view_of(call, team);
    if (!view)
        return -1;
    const ExchangeCall given = {call, view, (char *)dest, (const char *)source, nelems, element};
    keep_in_memory(given);
    collect_runs<Scope>(given);
    return 0;
}

} // namespace shmemi

#endif
