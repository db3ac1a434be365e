// Collectives that only move data; collectives.h gives the contract. Between two syncs each PE gets
// what it needs, so nobody writes to another's buffer, but in an alltoall in place.
#ifndef SHMEMI_EXCHANGE_CUH
#define SHMEMI_EXCHANGE_CUH

#include "strided.cuh"
#include "team.cuh"

namespace shmemi
{

// A call's arguments. There are too many for registers.
struct ExchangeCall {
    const char *call;
    const shmemi_team_view *view;
    char *dest;
    const char *source;
    size_t nelems, element;
};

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
SHMEMI_FAST void get_from_sender(const char *call, const shmemi_team_view *view,
                                 const shmemi_even_job &job, unsigned turn, Part part)
{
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
SHMEMI_RARE void get_block(const char *call, const shmemi_team_view *view,
                           const shmemi_even_job &job, unsigned turn, Part part)
{
    SHMEMI_USE_ABI(get_block<Scope, Strided>);
    get_from_sender<Scope, Strided>(call, view, job, turn, part);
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

// What is left of this PE's half of the swap with another.
struct Swap {
    const char *call;
    const shmemi_team_view *view;
    const shmemi_even_job *job;
    char *ours, *theirs;
    size_t nbytes;
    int pe, step;
};

// Swaps the whole words, if they are aligned.
template <class Word>
SHMEMI_RARE void swap_words(OnStack<Swap> swap_at, unsigned rank, unsigned size)
{
    SHMEMI_USE_ABI(swap_words<Word>);
    Swap &swap = *swap_at;
    if (((uintptr_t)swap.ours | (uintptr_t)swap.theirs) % sizeof(Word) != 0)
        return;
    size_t nbytes = swap.nbytes / sizeof(Word) * sizeof(Word);
    Word *ours = as_global((Word *)swap.ours);
    ptrdiff_t apart = swap.theirs + distance_to(swap.pe) - swap.ours;
    swap.ours += nbytes, swap.theirs += nbytes, swap.nbytes -= nbytes;
#pragma unroll 1
    for (ours += rank; compiler_barrier(), (char *)ours < swap.ours; ours += size) {
        Word *theirs = (Word *)((char *)ours + apart), own = *ours, other = *theirs;
        *ours = other, *theirs = own;
    }
}

template <class Scope> SHMEMI_RARE void swap_mapped(OnStack<Swap> swap)
{
    SHMEMI_USE_ABI(swap_mapped<Scope>);
    swap_words<uint4>(swap, Scope::rank(), Scope::size());
    swap_words<uint32_t>(swap, Scope::rank(), Scope::size());
    swap_words<uint8_t>(swap, Scope::rank(), Scope::size());
}

// By way of the team's buffers, so for one scope only.
template <class Scope> SHMEMI_RARE void swap_far(OnStack<Swap> swap_at)
{
    SHMEMI_USE_ABI(swap_far<Scope>);
    Swap &swap = *swap_at;
    unsigned tile = ::min(swap.nbytes, (size_t)2 * swap.view->lanes * swap.view->chunk_bytes);
    transfer_slowly<Scope, SHMEMI_RING_GET>(swap.call, swap.theirs, swap.view->buffers, tile,
                                            swap.pe, true);
    Scope::sync();
    transfer_slowly<Scope, SHMEMI_RING_PUT>(swap.call, swap.theirs, swap.ours, tile, swap.pe, true);
    Scope::sync();
    transfer_slowly<Scope, SHMEMI_RING_GET>(swap.call, swap.view->buffers, swap.ours, tile,
                                            state().my_pe, true);
    Scope::sync();
    swap.ours += tile, swap.theirs += tile, swap.nbytes -= tile;
}

SHMEMI_RARE void plan_swap(OnStack<Swap> swap_at, Part part)
{
    SHMEMI_USE_ABI(plan_swap);
    Swap &swap = *swap_at;
    const shmemi_even_job &job = *swap.job;
    const shmemi_level &team = swap.view->levels[SHMEMI_WHOLE_TEAM];
    int rank = shmemi_rank_at(team.rank, team.members.size, swap.step);
    swap.pe = shmemi_member(&team.members, rank);
    compiler_barrier();
    shmemi_range half = shmemi_half_to_swap(job.block.width, team.rank, rank);
    shmemi_range mine = part_of(half.count, 4096, part);
    swap.nbytes = mine.count;
    swap.ours = job.block.dest + rank * job.dest_step + half.first + mine.first;
    swap.theirs = swap.ours + (ptrdiff_t)(team.rank - rank) * (ptrdiff_t)job.dest_step;
}

template <class Scope> SHMEMI_RARE void complete_swaps(OnStack<Swap> swap)
{
    SHMEMI_USE_ABI(complete_swaps<Scope>);
    if (!(*swap).view->flat)
        quiet_together<Scope>((*swap).call);
}

template <class Scope>
SHMEMI_FAST void swap_blocks(const char *call, const shmemi_team_view *view,
                             const shmemi_even_job &job, Part part)
{
    Swap swap = {call, view, &job, nullptr, nullptr, 0, 0, 1};
#pragma unroll 1
    for (; swap.step < swap.job->senders; swap.step++) {
        plan_swap(swap, part);
        if (is_mapped(swap.pe))
            swap_mapped<Scope>(swap);
        while (swap.nbytes)
            swap_far<Scope>(swap);
    }
    complete_swaps<Scope>(swap);
}

template <class Scope>
SHMEMI_RARE void swap_alone(const char *call, const shmemi_team_view *view,
                            OnStack<const shmemi_even_job> job_at)
{
    SHMEMI_USE_ABI(swap_alone<Scope>);
    swap_blocks<Scope>(call, view, *job_at, {0, 1});
}

// As get_blocks(), with one frame less on the stack.
template <class Scope>
SHMEMI_RARE void get_alone(OnStack<const ExchangeCall> given_at,
                           OnStack<const shmemi_even_job> job_at)
{
    SHMEMI_USE_ABI(get_alone<Scope>);
    const ExchangeCall &given = *given_at;
    int turn = 0;
    keep_in_memory(turn);
#pragma unroll 1
    for (; turn < (*job_at).senders; turn++)
        get_from_sender<Scope, false>(given.call, given.view, *job_at, turn, {0, 1});
    if (!given.view->flat)
        quiet_together<Scope>(given.call);
}

// A root that is not mapped by all would be a bottleneck.
template <class Scope>
SHMEMI_RARE void broadcast_by_tree(const char *call, const shmemi_team_view *view,
                                   OnStack<const shmemi_even_job> job_at, uint32_t digest)
{
    SHMEMI_USE_ABI(broadcast_by_tree<Scope>);
    const shmemi_even_job &job = *job_at;
    const shmemi_copy &block = job.block;
    const int second_phase = 1;
    Scope::sync();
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
    keep_in_memory(walk);
    if (view->levels[SHMEMI_WHOLE_TEAM].rank == job.first_sender && block.dest != block.source)
        copy_ragged<OwnSource>(block.dest, block.source, block.width, Scope::rank(), Scope::size());
    walk_on<Scope>(walk);
}

SHMEMI_RARE void check_blocks_apart(OnStack<const ExchangeCall> given_at, shmemi_even_kind kind,
                                    int root)
{
    SHMEMI_USE_ABI(check_blocks_apart);
    const ExchangeCall &given = *given_at;
    if (shmemi_blocks_overlap(&given.view->levels[SHMEMI_WHOLE_TEAM], kind, root, given.dest,
                              given.source, given.nelems * given.element))
        fault(given.call, SHMEMI_FAULT_OVERLAP, (uintptr_t)given.dest);
}

SHMEMI_RARE void check_blocks(OnStack<const ExchangeCall> given_at, shmemi_even_kind kind, int root)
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
}

// Returns the call's digest.
SHMEMI_RARE uint32_t plan_blocks(OnStack<const ExchangeCall> given_at, shmemi_even_kind kind,
                                 int root, OnStack<shmemi_even_job> job_at)
{
    SHMEMI_USE_ABI(plan_blocks);
    const ExchangeCall &given = *given_at;
    shmemi_even_job &job = *job_at;
    keep_in_memory(kind, root);
    size_t nbytes = given.nelems * given.element;
    job = shmemi_even_job_for(&given.view->levels[SHMEMI_WHOLE_TEAM], kind,
                              {given.dest, given.source, nbytes, 1, nbytes, nbytes}, root,
                              location_of(nullptr));
    compiler_barrier();
    bool by_tree = kind == SHMEMI_BROADCAST && !given.view->flat;
    return digest_of(even_exchange + kind, job.block.width,
                     shmemi_mix(by_tree ? shmemi_mix(0, location_of(given.dest)) : job.buffers,
                                (uint64_t)given.element << 32 | root));
}

SHMEMI_RARE uint32_t prepare_blocks(OnStack<const ExchangeCall> given, shmemi_even_kind kind,
                                    int root, OnStack<shmemi_even_job> job)
{
    SHMEMI_USE_ABI(prepare_blocks);
    check_blocks(given, kind, root);
    check_blocks_apart(given, kind, root);
    return plan_blocks(given, kind, root, job);
}

template <class Scope>
SHMEMI_RARE void exchange_blocks(OnStack<const ExchangeCall> given_at, shmemi_even_kind kind,
                                 int root)
{
    SHMEMI_USE_ABI(exchange_blocks<Scope>);
    const ExchangeCall &given = *given_at;
    shmemi_even_job job;
    uint32_t digest = prepare_blocks(given, kind, root, job);
    keep_in_memory(digest);
    if (given.nelems == 0) {
        count_empty_call<Scope>(given.view);
        return;
    }
    begin_call<Scope>(given.call, given.view);
    if (job.senders == 1 && !given.view->flat) {
        broadcast_by_tree<Scope>(given.call, given.view, job, digest);
    } else {
        sync_team<Scope>(given.call, given.view, digest);
        if (job.form == SHMEMI_BY_SWAPPING)
            swap_alone<Scope>(given.call, given.view, job);
        else
            get_alone<Scope>(given, job);
        sync_team<Scope>(given.call, given.view, digest);
    }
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

SHMEMI_RARE bool rows_overlap(OnStack<const shmemi_copy> rows_at, size_t rows)
{
    SHMEMI_USE_ABI(rows_overlap);
    return shmemi_rows_overlap(&*rows_at, rows);
}

// Describes the first block.
SHMEMI_RARE void check_rows(OnStack<const ExchangeCall> given_at, ptrdiff_t dst, ptrdiff_t sst,
                            OnStack<shmemi_copy> block_at)
{
    SHMEMI_USE_ABI(check_rows);
    const ExchangeCall &given = *given_at;
    shmemi_copy &block = *block_at;
    size_t all =
        checked_bytes(given.call, given.nelems, given.view->levels[SHMEMI_WHOLE_TEAM].members.size);
    block = {given.dest, given.source, given.element, given.nelems, 0, 0};
    keep_in_memory(all, sst);
    block.dest_pitch = pitch_of(given.call, dst, 1, all, given.element);
    block.source_pitch = pitch_of(given.call, sst, 1, all, given.element);
    compiler_barrier();
    size_t dest_bytes = extent_of(given.call, block.dest_pitch, all, given.element);
    size_t source_bytes = extent_of(given.call, block.source_pitch, all, given.element);
    check_buffers(given.call, given.dest, dest_bytes, given.source, source_bytes);
    if (rows_overlap(block, all))
        fault(given.call, SHMEMI_FAULT_OVERLAP, (uintptr_t)given.dest);
}

// Returns the call's digest.
SHMEMI_RARE uint32_t plan_rows(const shmemi_team_view *view, OnStack<shmemi_even_job> job_at)
{
    SHMEMI_USE_ABI(plan_rows);
    shmemi_even_job &job = *job_at;
    job = shmemi_even_job_for(&view->levels[SHMEMI_WHOLE_TEAM], SHMEMI_ALLTOALL, job.block, 0,
                              location_of(nullptr));
    return digest_of(even_exchange + SHMEMI_ALLTOALL, job.block.rows * job.block.width,
                     job.buffers);
}

template <class Scope>
SHMEMI_LARGE void exchange_strided(OnStack<const ExchangeCall> given_at, ptrdiff_t dst,
                                   ptrdiff_t sst)
{
    SHMEMI_KEEP_LIMIT(exchange_strided<Scope>);
    const ExchangeCall &given = *given_at;
    shmemi_even_job job;
    check_rows(given, dst, sst, job.block);
    uint32_t digest = plan_rows(given.view, job);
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

SHMEMI_RARE bool run_overlaps(const shmemi_team_view *view, const shmemi_uneven_job &job,
                              int sender, size_t sent_bytes)
{
    SHMEMI_USE_ABI(run_overlaps);
    return shmemi_run_overlaps(&job, view->runs, sender, view->levels[SHMEMI_WHOLE_TEAM].rank,
                               location_of(job.source), sent_bytes);
}

SHMEMI_RARE void check_runs_apart(const char *call, const shmemi_team_view *view,
                                  const shmemi_uneven_job &job, size_t sent_bytes)
{
    SHMEMI_USE_ABI(check_runs_apart);
    keep_in_memory(call, view, sent_bytes);
#pragma unroll 1
    for (int sender = 0; sender < job.senders; sender++)
        if (run_overlaps(view, job, sender, sent_bytes))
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
