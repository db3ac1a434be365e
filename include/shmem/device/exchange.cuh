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
    const shmemi_team_desc *desc;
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
SHMEMI_FAST void get_from_sender(const char *call, const shmemi_team_desc *desc,
                                 const shmemi_exchange_args &args, unsigned turn, Part part)
{
    const shmemi_copy &block = args.block;
    const shmemi_level &team = desc->levels[SHMEMI_WHOLE_TEAM];
    int sender = (team.rank + turn) % args.senders;
    int pe = shmemi_member(&team.members, args.first_sender + sender);
    char *dest = block.dest + sender * args.dest_step;
    if (!Strided) {
        get_part<Scope>(call, dest, args.form == SHMEMI_FROM_OWN_BLOCKS ? dest : block.source,
                        block.width, pe, part);
        return;
    }
    shmemi_range rows = part_of(block.rows, 1, part);
    ibget<Scope>(call, dest + rows.first * block.dest_pitch,
                 block.source + rows.first * block.source_pitch, block.dest_pitch,
                 block.source_pitch, block.width, rows.count, 1, pe);
}

template <class Scope, bool Strided>
SHMEMI_RARE void get_block(const char *call, const shmemi_team_desc *desc,
                           const shmemi_exchange_args &args, unsigned turn, Part part)
{
    SHMEMI_USE_ABI(get_block<Scope, Strided>);
    get_from_sender<Scope, Strided>(call, desc, args, turn, part);
}

template <class Scope, bool Strided>
SHMEMI_FAST void get_blocks(const char *call, const shmemi_team_desc *desc,
                            const shmemi_exchange_args &args, Part part)
{
#pragma unroll 1
    for (int turn = 0; turn < args.senders; turn++)
        get_block<Scope, Strided>(call, desc, args, turn, part);
    if (!desc->flat)
        quiet_together<Scope>(call);
}

// What is left of this PE's half of the swap with another.
struct Swap {
    const char *call;
    const shmemi_team_desc *desc;
    const shmemi_exchange_args *args;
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
    unsigned tile = ::min(swap.nbytes, (size_t)2 * swap.desc->lanes * swap.desc->chunk_bytes);
    transfer_slowly<Scope, SHMEMI_RING_GET>(swap.call, swap.theirs, swap.desc->buffers, tile,
                                            swap.pe, true);
    Scope::sync();
    transfer_slowly<Scope, SHMEMI_RING_PUT>(swap.call, swap.theirs, swap.ours, tile, swap.pe, true);
    Scope::sync();
    transfer_slowly<Scope, SHMEMI_RING_GET>(swap.call, swap.desc->buffers, swap.ours, tile,
                                            state().my_pe, true);
    Scope::sync();
    swap.ours += tile, swap.theirs += tile, swap.nbytes -= tile;
}

SHMEMI_RARE void plan_swap(OnStack<Swap> swap_at, Part part)
{
    SHMEMI_USE_ABI(plan_swap);
    Swap &swap = *swap_at;
    const shmemi_exchange_args &args = *swap.args;
    const shmemi_level &team = swap.desc->levels[SHMEMI_WHOLE_TEAM];
    int rank = shmemi_rank_at(team.rank, team.members.size, swap.step);
    swap.pe = shmemi_member(&team.members, rank);
    compiler_barrier();
    shmemi_range half = shmemi_half_to_swap(args.block.width, team.rank, rank);
    shmemi_range mine = part_of(half.count, 4096, part);
    swap.nbytes = mine.count;
    swap.ours = args.block.dest + rank * args.dest_step + half.first + mine.first;
    swap.theirs = swap.ours + (ptrdiff_t)(team.rank - rank) * (ptrdiff_t)args.dest_step;
}

template <class Scope> SHMEMI_RARE void complete_swaps(OnStack<Swap> swap)
{
    SHMEMI_USE_ABI(complete_swaps<Scope>);
    if (!(*swap).desc->flat)
        quiet_together<Scope>((*swap).call);
}

template <class Scope>
SHMEMI_FAST void swap_blocks(const char *call, const shmemi_team_desc *desc,
                             const shmemi_exchange_args &args, Part part)
{
    Swap swap = {call, desc, &args, nullptr, nullptr, 0, 0, 1};
#pragma unroll 1
    for (; swap.step < swap.args->senders; swap.step++) {
        plan_swap(swap, part);
        if (is_mapped(swap.pe))
            swap_mapped<Scope>(swap);
        while (swap.nbytes)
            swap_far<Scope>(swap);
    }
    complete_swaps<Scope>(swap);
}

template <class Scope>
SHMEMI_RARE void swap_alone(const char *call, const shmemi_team_desc *desc,
                            OnStack<const shmemi_exchange_args> args_at)
{
    SHMEMI_USE_ABI(swap_alone<Scope>);
    swap_blocks<Scope>(call, desc, *args_at, {0, 1});
}

// As get_blocks(), with one frame less on the stack.
template <class Scope>
SHMEMI_RARE void get_alone(OnStack<const ExchangeCall> given_at,
                           OnStack<const shmemi_exchange_args> args_at)
{
    SHMEMI_USE_ABI(get_alone<Scope>);
    const ExchangeCall &given = *given_at;
    int turn = 0;
    keep_in_memory(turn);
#pragma unroll 1
    for (; turn < (*args_at).senders; turn++)
        get_from_sender<Scope, false>(given.call, given.desc, *args_at, turn, {0, 1});
    if (!given.desc->flat)
        quiet_together<Scope>(given.call);
}

SHMEMI_FAST bool broadcasts_by_tree(const shmemi_team_desc *desc)
{
    return shmemi_choose_broadcast(&desc->tuning) == SHMEMI_ALGO_TREE;
}

template <class Scope>
SHMEMI_RARE void broadcast_by_tree(const char *call, const shmemi_team_desc *desc,
                                   OnStack<const shmemi_exchange_args> args_at, uint32_t digest)
{
    SHMEMI_USE_ABI(broadcast_by_tree<Scope>);
    const shmemi_exchange_args &args = *args_at;
    const shmemi_copy &block = args.block;
    const int second_phase = 1;
    Scope::sync();
    Walk walk = {call,
                 desc,
                 SHMEMI_ALGO_TREE,
                 SHMEMI_TO_ALL,
                 false,
                 0,
                 args.first_sender,
                 block.dest,
                 nullptr,
                 block.width,
                 1,
                 in_sequence(desc, digest),
                 second_phase,
                 0,
                 {},
                 nullptr,
                 0,
                 0,
                 0};
    keep_in_memory(walk);
    if (desc->levels[SHMEMI_WHOLE_TEAM].rank == args.first_sender && block.dest != block.source)
        copy_ragged<OwnSource>(block.dest, block.source, block.width, Scope::rank(), Scope::size());
    walk_on<Scope>(walk);
}

SHMEMI_RARE void check_blocks_apart(OnStack<const ExchangeCall> given_at, shmemi_exchange_kind kind,
                                    int root)
{
    SHMEMI_USE_ABI(check_blocks_apart);
    const ExchangeCall &given = *given_at;
    if (shmemi_blocks_overlap(&given.desc->levels[SHMEMI_WHOLE_TEAM], kind, root, given.dest,
                              given.source, given.nelems * given.element))
        fault(given.call, SHMEMI_FAULT_OVERLAP, (uintptr_t)given.dest);
}

SHMEMI_RARE void check_blocks(OnStack<const ExchangeCall> given_at, shmemi_exchange_kind kind,
                              int root)
{
    SHMEMI_USE_ABI(check_blocks);
    const ExchangeCall &given = *given_at;
    int size = given.desc->levels[SHMEMI_WHOLE_TEAM].members.size;
    if ((unsigned)root >= (unsigned)size)
        fault(given.call, SHMEMI_FAULT_TEAM_PE, root, size);
    size_t all = checked_bytes(given.call, given.nelems,
                               given.element * (kind == SHMEMI_BROADCAST ? 1 : size));
    check_buffers(given.call, given.dest, all, given.source,
                  kind == SHMEMI_ALLTOALL ? all : given.nelems * given.element);
}

// Returns the call's digest.
SHMEMI_RARE uint32_t plan_blocks(OnStack<const ExchangeCall> given_at, shmemi_exchange_kind kind,
                                 int root, OnStack<shmemi_exchange_args> args_at)
{
    SHMEMI_USE_ABI(plan_blocks);
    const ExchangeCall &given = *given_at;
    shmemi_exchange_args &args = *args_at;
    keep_in_memory(kind, root);
    size_t nbytes = given.nelems * given.element;
    args = shmemi_exchange_args_for(&given.desc->levels[SHMEMI_WHOLE_TEAM], kind,
                                    {given.dest, given.source, nbytes, 1, nbytes, nbytes}, root,
                                    location_of(nullptr));
    compiler_barrier();
    bool by_tree = kind == SHMEMI_BROADCAST && broadcasts_by_tree(given.desc);
    return digest_of(exchange_call + kind, args.block.width,
                     shmemi_mix(by_tree ? shmemi_mix(0, location_of(given.dest)) : args.buffers,
                                (uint64_t)given.element << 32 | root));
}

SHMEMI_RARE uint32_t prepare_blocks(OnStack<const ExchangeCall> given, shmemi_exchange_kind kind,
                                    int root, OnStack<shmemi_exchange_args> args)
{
    SHMEMI_USE_ABI(prepare_blocks);
    check_blocks(given, kind, root);
    check_blocks_apart(given, kind, root);
    return plan_blocks(given, kind, root, args);
}

template <class Scope>
SHMEMI_RARE void exchange_blocks(OnStack<const ExchangeCall> given_at, shmemi_exchange_kind kind,
                                 int root)
{
    SHMEMI_USE_ABI(exchange_blocks<Scope>);
    const ExchangeCall &given = *given_at;
    shmemi_exchange_args args;
    uint32_t digest = prepare_blocks(given, kind, root, args);
    keep_in_memory(digest);
    if (given.nelems == 0) {
        count_empty_call<Scope>(given.desc);
        return;
    }
    begin_call<Scope>(given.call, given.desc);
    if (args.senders == 1 && broadcasts_by_tree(given.desc)) {
        broadcast_by_tree<Scope>(given.call, given.desc, args, digest);
    } else {
        sync_team<Scope>(given.call, given.desc, digest);
        if (args.form == SHMEMI_BY_SWAPPING)
            swap_alone<Scope>(given.call, given.desc, args);
        else
            get_alone<Scope>(given, args);
        sync_team<Scope>(given.call, given.desc, digest);
    }
    end_call<Scope>(given.desc);
}

template <class Scope>
SHMEMI_FAST int move_blocks(const char *call, shmem_team_t team, shmemi_exchange_kind kind,
                            void *dest, const void *source, size_t nelems, size_t element, int root)
{
    const shmemi_team_desc *desc = desc_of(call, team);
    if (!desc)
        return -1;
    const ExchangeCall given = {call, desc, (char *)dest, (const char *)source, nelems, element};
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
        checked_bytes(given.call, given.nelems, given.desc->levels[SHMEMI_WHOLE_TEAM].members.size);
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
SHMEMI_RARE uint32_t plan_rows(const shmemi_team_desc *desc, OnStack<shmemi_exchange_args> args_at)
{
    SHMEMI_USE_ABI(plan_rows);
    shmemi_exchange_args &args = *args_at;
    args = shmemi_exchange_args_for(&desc->levels[SHMEMI_WHOLE_TEAM], SHMEMI_ALLTOALL, args.block,
                                    0, location_of(nullptr));
    return digest_of(exchange_call + SHMEMI_ALLTOALL, args.block.rows * args.block.width,
                     args.buffers);
}

template <class Scope>
SHMEMI_LARGE void exchange_strided(OnStack<const ExchangeCall> given_at, ptrdiff_t dst,
                                   ptrdiff_t sst)
{
    SHMEMI_KEEP_LIMIT(exchange_strided<Scope>);
    const ExchangeCall &given = *given_at;
    shmemi_exchange_args args;
    check_rows(given, dst, sst, args.block);
    uint32_t digest = plan_rows(given.desc, args);
    keep_in_memory(digest);
    begin_call<Scope>(given.call, given.desc);
    sync_team<Scope>(given.call, given.desc, digest);
    get_blocks<Scope, true>(given.call, given.desc, args, {0, 1});
    sync_team<Scope>(given.call, given.desc, digest);
    end_call<Scope>(given.desc);
}

template <class Scope>
SHMEMI_FAST int alltoalls(const char *call, shmem_team_t team, void *dest, const void *source,
                          ptrdiff_t dst, ptrdiff_t sst, size_t nelems, size_t element)
{
    const shmemi_team_desc *desc = desc_of(call, team);
    if (!desc)
        return -1;
    const ExchangeCall given = {call, desc, (char *)dest, (const char *)source, nelems, element};
    keep_in_memory(given);
    if (nelems == 0 || (dst == 1 && sst == 1))
        exchange_blocks<Scope>(given, SHMEMI_ALLTOALL, 0);
    else
        exchange_strided<Scope>(given, dst, sst);
    return 0;
}

// Alltoallv and its kin

SHMEMI_FAST bool receives(const shmemi_alltoallv_args &args, int rank)
{
    return args.only_receiver < 0 || args.only_receiver == rank;
}

template <class Scope>
SHMEMI_RARE void send_blocks(const char *call, const shmemi_team_desc *desc,
                             const shmemi_alltoallv_args &args)
{
    SHMEMI_USE_ABI(send_blocks<Scope>);
    const shmemi_level &team = desc->levels[SHMEMI_WHOLE_TEAM];
    if ((unsigned)(team.rank - args.first_sender) >= (unsigned)args.senders)
        return;
    bool per_rank = shmemi_sends_apart(&args);
    struct {
        shmemi_sent_block block;
        int summed;
    } kept = {{location_of(args.source), args.send_counts ? args.send_counts[0] : args.count, 0},
              0};
    int rank = Scope::rank(), size = Scope::size();
    keep_in_memory(call, kept, rank, size);
#pragma unroll 1
    for (; rank < team.members.size; rank += size) {
        for (; per_rank && kept.summed < rank; kept.block.count = args.send_counts[++kept.summed])
            kept.block.source_at += kept.block.count * args.element;
        if (receives(args, rank))
            transfer_slowly<Thread, SHMEMI_RING_PUT>(
                call, &desc->blocks[team.rank - args.first_sender], &kept.block,
                2 * sizeof(uint64_t), shmemi_member(&team.members, rank), true);
    }
}

// The checked bytes of its source that this PE sends.
SHMEMI_RARE size_t sent_bytes_of(const char *call, const shmemi_level &team,
                                 const shmemi_alltoallv_args &args)
{
    SHMEMI_USE_ABI(sent_bytes_of);
    if (args.only_sender >= 0 && args.only_sender != team.rank)
        return 0;
    uint64_t total = args.send_counts ? args.send_counts[0] : args.count;
#pragma unroll 1
    for (int rank = 1; shmemi_sends_apart(&args) && rank < team.members.size; rank++)
        total = shmemi_add_counts(total, args.send_counts[rank]);
    size_t nbytes = checked_bytes(call, total, args.element);
    check_buffer(call, args.source, nbytes);
    return nbytes;
}

SHMEMI_RARE bool sent_block_overlaps(const shmemi_team_desc *desc,
                                     const shmemi_alltoallv_args &args, int sender,
                                     size_t sent_bytes)
{
    SHMEMI_USE_ABI(sent_block_overlaps);
    return shmemi_sent_block_overlaps(&args, desc->blocks, sender,
                                      desc->levels[SHMEMI_WHOLE_TEAM].rank,
                                      location_of(args.source), sent_bytes);
}

SHMEMI_RARE void check_sent_apart(const char *call, const shmemi_team_desc *desc,
                                  const shmemi_alltoallv_args &args, size_t sent_bytes)
{
    SHMEMI_USE_ABI(check_sent_apart);
    keep_in_memory(call, desc, sent_bytes);
#pragma unroll 1
    for (int sender = 0; sender < args.senders; sender++)
        if (sent_block_overlaps(desc, args, sender, sent_bytes))
            fault(call, SHMEMI_FAULT_OVERLAP, (uintptr_t)args.dest);
}

SHMEMI_RARE void place_blocks(const char *call, const shmemi_team_desc *desc,
                              const shmemi_alltoallv_args &args)
{
    SHMEMI_USE_ABI(place_blocks);
    const shmemi_level &team = desc->levels[SHMEMI_WHOLE_TEAM];
    bool is_first = args.only_sender >= 0 || args.first_sender == 0;
    uint64_t total = 0;
    if (receives(args, team.rank))
        total = desc->head->received = shmemi_place_blocks(&args, desc->blocks, args.recv_counts,
                                                           is_first ? 0 : desc->head->received);
    if (args.status)
        *args.status = total > args.capacity ? -1 : 0;
    else if (total > args.capacity)
        fault(call, SHMEMI_FAULT_CAPACITY, total, args.capacity);
}

// Afterwards the work area has the blocks of the job's senders, with their places.
template <class Scope>
SHMEMI_RARE void announce_blocks(const char *call, const shmemi_team_desc *desc,
                                 const shmemi_alltoallv_args &args, uint32_t digest)
{
    SHMEMI_USE_ABI(announce_blocks<Scope>);
    size_t sent_bytes = 0;
    keep_in_memory(digest, sent_bytes);
    Scope::sync();
    if (Scope::rank() == 0)
        sent_bytes = sent_bytes_of(call, desc->levels[SHMEMI_WHOLE_TEAM], args);
    send_blocks<Scope>(call, desc, args);
    if (!desc->flat)
        quiet_together<Scope>(call);
    sync_team<Scope>(call, desc, digest);
    if (Scope::rank() == 0) {
        place_blocks(call, desc, args);
        if (receives(args, desc->levels[SHMEMI_WHOLE_TEAM].rank))
            check_sent_apart(call, desc, args, sent_bytes);
    }
    Scope::sync();
}

template <class Scope>
SHMEMI_LARGE void get_sent_block(const char *call, const shmemi_alltoallv_args &args,
                                 const shmemi_sent_block &block, int pe, Part part)
{
    SHMEMI_KEEP_LIMIT(get_sent_block<Scope>);
    if (block.count)
        get_part<Scope>(call, args.dest + block.dest_first * args.element,
                        state().segments[SHMEMI_DEVICE_HEAP] + block.source_at,
                        block.count * args.element, pe, part);
}

template <class Scope>
SHMEMI_FAST void get_sent_blocks(const char *call, const shmemi_team_desc *desc,
                                 const shmemi_alltoallv_args &args, Part part)
{
    int turn = 0;
    keep_in_memory(call, desc, turn);
#pragma unroll 1
    for (; turn < args.senders && receives(args, desc->levels[SHMEMI_WHOLE_TEAM].rank); turn++) {
        const shmemi_level &team = desc->levels[SHMEMI_WHOLE_TEAM];
        int sender = (team.rank + (unsigned)turn) % args.senders;
        get_sent_block<Scope>(call, args, desc->blocks[sender],
                              shmemi_member(&team.members, args.first_sender + sender), part);
    }
    if (!desc->flat)
        quiet_together<Scope>(call);
}

// Every rank's blocks, as many at a time as the work area holds.
template <class Scope>
SHMEMI_LARGE void run_alltoallv(OnStack<const ExchangeCall> given_at,
                                OnStack<shmemi_alltoallv_args> args_at)
{
    SHMEMI_KEEP_LIMIT(run_alltoallv<Scope>);
    const ExchangeCall &given = *given_at;
    shmemi_alltoallv_args &args = *args_at;
    keep_in_memory(args);
    begin_call<Scope>(given.call, given.desc);
    while (shmemi_next_senders(&args, given.desc)) {
        announce_blocks<Scope>(given.call, given.desc, args,
                               digest_of(alltoallv_call, args.element, 0));
        get_sent_blocks<Scope>(given.call, given.desc, args, {0, 1});
        sync_team<Scope>(given.call, given.desc, digest_of(alltoallv_call, args.element, 0));
    }
    end_call<Scope>(given.desc);
}

template <class Scope> SHMEMI_LARGE void collect_blocks(OnStack<const ExchangeCall> given_at)
{
    SHMEMI_KEEP_LIMIT(collect_blocks<Scope>);
    const ExchangeCall &given = *given_at;
    check_buffers(given.call, given.dest, given.dest != nullptr, given.source,
                  checked_bytes(given.call, given.nelems, given.element));
    // Each get checks that its own bytes end within the heap.
    size_t room = given.dest ? state().segment_limits[SHMEMI_DEVICE_HEAP] : 0;
    shmemi_alltoallv_args args = {given.dest,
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
    run_alltoallv<Scope>(given, args);
}

template <class Scope>
SHMEMI_FAST int collect(const char *call, shmem_team_t team, void *dest, const void *source,
                        size_t nelems, size_t element)
{
    const shmemi_team_desc *desc = desc_of(call, team);
    if (!desc)
        return -1;
    const ExchangeCall given = {call, desc, (char *)dest, (const char *)source, nelems, element};
    keep_in_memory(given);
    collect_blocks<Scope>(given);
    return 0;
}

} // namespace shmemi

#endif
