// A barrier over the blocks of one grid.
#ifndef SHMEMI_GRID_CUH
#define SHMEMI_GRID_CUH

#include "address.cuh"

namespace shmemi
{

SHMEMI_RARE void spin_for_grid(const char *call, const uint64_t *arrivals, uint32_t round)
{
    SHMEMI_USE_ABI(spin_for_grid);
    keep_in_memory(call, round);
    for (Spin spin; shmemi_load_acquire(arrivals) >> 32 == round;)
        if (is_due(spin) && gives_up(call, SHMEMI_AWAITING_GRID))
            return;
}

// A round adds exactly 2^32 to the word, whatever the grid's size, so its upper half counts rounds.
SHMEMI_FAST void grid_sync(const char *call, uint64_t *arrivals)
{
    Block::sync();
    if (Block::rank() == 0) {
        require_binding(call);
        if (!arrivals)
            fault(call, SHMEMI_FAULT_NULL_BUFFER, sizeof *arrivals);
        unsigned blocks = pinned((int)gridDim.x) * gridDim.y * gridDim.z;
        bool first = (pinned((int)blockIdx.x) | blockIdx.y | blockIdx.z) == 0;
        uint64_t before;
        asm volatile("atom.release.gpu.global.add.u64 %0, [%1], %2;"
                     : "=l"(before)
                     : "l"(arrivals), "l"(first ? (1ull << 32) - (blocks - 1) : 1)
                     : "memory");
        if (!comes_quickly([&] { return shmemi_load_acquire(arrivals) >> 32 != before >> 32; }))
            spin_for_grid(call, arrivals, before >> 32);
    }
    Block::sync();
}

} // namespace shmemi

#endif
