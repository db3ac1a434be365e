// An alltoall in place, in a user's kernel: each pair of PEs swaps its blocks, and each does half
// of that.
#ifndef SHMEMI_SWAP_CUH
#define SHMEMI_SWAP_CUH

#include "team.cuh"

namespace shmemi
{

// What is left of this PE's half of the swap with another.
struct Swap {
    const char *call;
    const shmemi_team_desc *desc;
    const Call *given;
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

// By way of the team's buffers.
template <class Scope> SHMEMI_RARE void swap_far(OnStack<Swap> swap_at)
{
    SHMEMI_USE_ABI(swap_far<Scope>);
    Swap &swap = *swap_at;
    unsigned tile = ::min(swap.nbytes, shmemi_buffer_bytes(swap.desc));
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

SHMEMI_RARE void plan_swap(OnStack<Swap> swap_at)
{
    SHMEMI_USE_ABI(plan_swap);
    Swap &swap = *swap_at;
    const Call &given = *swap.given;
    const shmemi_level &team = swap.desc->levels[SHMEMI_WHOLE_TEAM];
    int rank = shmemi_rank_at(team.rank, team.members.size, swap.step);
    swap.pe = shmemi_member(&team.members, rank);
    compiler_barrier();
    shmemi_range half = shmemi_slice(given.nbytes(), SHMEMI_LINE, team.rank > rank, 2);
    swap.nbytes = half.count;
    swap.ours = given.dest + rank * given.nbytes() + half.first;
    swap.theirs = swap.ours + (ptrdiff_t)(team.rank - rank) * (ptrdiff_t)given.nbytes();
}

template <class Scope> SHMEMI_RARE void complete_swaps(OnStack<Swap> swap)
{
    SHMEMI_USE_ABI(complete_swaps<Scope>);
    if (!(*swap).desc->flat)
        quiet_together<Scope>((*swap).call);
}

template <class Scope> SHMEMI_RARE void swap_blocks(OnStack<const Call> given_at)
{
    SHMEMI_USE_ABI(swap_blocks<Scope>);
    Swap swap = {(*given_at).name, (*given_at).desc, &*given_at, nullptr, nullptr, 0, 0, 1};
#pragma unroll 1
    for (; swap.step < shmemi_size_of(swap.desc); swap.step++) {
        plan_swap(swap);
        if (is_mapped(swap.pe))
            swap_mapped<Scope>(swap);
        while (swap.nbytes)
            swap_far<Scope>(swap);
    }
    complete_swaps<Scope>(swap);
}

} // namespace shmemi

#endif
