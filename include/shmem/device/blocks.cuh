// Getting a block of another PE's buffer, for the collectives that only move data.
#ifndef SHMEMI_BLOCKS_CUH
#define SHMEMI_BLOCKS_CUH

#include "strided.cuh"
#include "team.cuh"

namespace shmemi
{

// Several scopes can share a call, each with its part.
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

// Only the library's own kernels divide calls.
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

// A get of exchange.h, from symmetric buffers.
template <class Scope, bool Strided>
SHMEMI_FAST void run_get(const char *call, const shmemi_team_desc *desc,
                         const shmemi_exchange_args &args, const shmemi_pull &get, Part part)
{
    const shmemi_copy &block = args.block;
    int pe = shmemi_member(&desc->levels[SHMEMI_WHOLE_TEAM].members, get.rank);
    char *dest = block.dest + get.dest_at;
    const char *source = (get.from_dest ? block.dest : block.source) + get.source_at;
    if (!Strided) {
        get_part<Scope>(call, dest, source, get.nbytes, pe, part);
        return;
    }
    shmemi_range rows = part_of(block.rows, 1, part);
    ibget<Scope>(call, dest + rows.first * block.dest_pitch,
                 source + rows.first * block.source_pitch, block.dest_pitch, block.source_pitch,
                 block.width, rows.count, 1, pe);
}

} // namespace shmemi

#endif
