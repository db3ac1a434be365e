// The sets of threads that make a call together.
#ifndef SHMEMI_SCOPE_CUH
#define SHMEMI_SCOPE_CUH

#include "unit.cuh"

namespace shmemi
{

// Also keeps the compiler from moving the caller's typed accesses across our untyped ones.
SHMEMI_FAST void compiler_barrier()
{
    asm volatile("" ::: "memory");
}

SHMEMI_FAST void fence_acq_rel()
{
    asm volatile("fence.acq_rel.sys;" ::: "memory");
}

// Where it exists, the one-way fence lets earlier loads overlap it.
SHMEMI_FAST void fence_release()
{
#if __CUDA_ARCH__ >= 900 && __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1208
    asm volatile("fence.release.sys;" ::: "memory");
#else
    fence_acq_rel();
#endif
}

SHMEMI_FAST void fence_seq_cst()
{
    asm volatile("fence.sc.sys;" ::: "memory");
}

struct Thread {
    SHMEMI_FAST unsigned rank() { return 0; }
    SHMEMI_FAST unsigned size() { return 1; }
    SHMEMI_FAST unsigned full_size() { return 1; }
    SHMEMI_FAST void sync() { compiler_barrier(); }
};

struct Block {
    SHMEMI_FAST unsigned rank()
    {
        return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
    }
    SHMEMI_FAST unsigned size() { return blockDim.x * blockDim.y * blockDim.z; }
    SHMEMI_FAST unsigned full_size() { return size(); }
    SHMEMI_FAST void sync() { __syncthreads(); }
};

// The last warp of a block may be short. The full size is a constant, which saves registers.
struct Warp {
    SHMEMI_FAST unsigned rank() { return Block::rank() % 32; }
    SHMEMI_FAST unsigned size() { return ::min(32u, Block::size() - Block::rank() / 32 * 32); }
    SHMEMI_FAST unsigned full_size() { return 32; }
    SHMEMI_FAST void sync() { __syncwarp(); }
};

} // namespace shmemi

#endif
