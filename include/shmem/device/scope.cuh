// The sets of threads that make a call together.
#ifndef SHMEMI_SCOPE_CUH
#define SHMEMI_SCOPE_CUH

#include "unit.cuh"

#if __CUDA_ARCH__ >= 900 && __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1208
#define SHMEMI_ONE_WAY_FENCES
#endif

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
#ifdef SHMEMI_ONE_WAY_FENCES
    asm volatile("fence.release.sys;" ::: "memory");
#else
    fence_acq_rel();
#endif
}

SHMEMI_FAST void fence_acquire()
{
#ifdef SHMEMI_ONE_WAY_FENCES
    asm volatile("fence.acquire.sys;" ::: "memory");
#else
    fence_acq_rel();
#endif
}

SHMEMI_FAST void fence_seq_cst()
{
    asm volatile("fence.sc.sys;" ::: "memory");
}

// Of a scope's threads, `lanes` run in step.
struct Thread {
    static const int lanes = 1;
    static const bool is_lone = true, has_many_warps = false;
    static const bool is_deep = false;
    SHMEMI_FAST unsigned rank() { return 0; }
    SHMEMI_FAST unsigned size() { return 1; }
    SHMEMI_FAST void sync() { compiler_barrier(); }
    // A sync that tells whether something holds for all.
    SHMEMI_FAST bool all(bool holds) { return sync(), holds; }
    SHMEMI_FAST void sync_anywhere() { sync(); }
};

// Any threads, which the caller numbers. They never wait for each other.
struct Threads : Thread {
    static const bool is_lone = false;
};

struct Block {
    static const int lanes = 32;
    static const bool is_lone = false, has_many_warps = true;
    static const bool is_deep = false;
    SHMEMI_FAST unsigned rank()
    {
        // Volatile, so that it is read again at each call rather than kept in a register.
        unsigned x, y, z;
        asm volatile("mov.u32 %0, %%tid.x;\nmov.u32 %1, %%tid.y;\nmov.u32 %2, %%tid.z;"
                     : "=r"(x), "=r"(y), "=r"(z));
        return x + blockDim.x * (y + blockDim.y * z);
    }
    SHMEMI_FAST unsigned size() { return pinned((int)(blockDim.x * blockDim.y * blockDim.z)); }
    SHMEMI_FAST void sync() { __syncthreads(); }
    SHMEMI_FAST bool all(bool holds) { return __syncthreads_and(holds); }
    // The threads may meet from different places in the code.
    SHMEMI_FAST void sync_anywhere() { asm volatile("barrier.sync 0;" ::: "memory"); }
};

// The last warp of a block may be short.
struct Warp {
    static const int lanes = 32;
    static const bool is_lone = false, has_many_warps = false;
    static const bool is_deep = false;
    SHMEMI_FAST unsigned rank()
    {
        unsigned lane;
        asm volatile("mov.u32 %0, %%laneid;" : "=r"(lane));
        return lane;
    }
    SHMEMI_FAST unsigned size() { return ::min(32u, Block::size() - Block::rank() / 32 * 32); }
    SHMEMI_FAST void sync() { __syncwarp(); }
    SHMEMI_FAST bool all(bool holds) { return sync(), __all_sync(~0u, holds); }
    SHMEMI_FAST void sync_anywhere() { sync(); }
};

// For a kernel that does little but copy, and can spare 64 registers.
template <class Scope> struct Deep : Scope {
    static const bool is_deep = true;
};

// A lone thread's size is often a constant, which selects its copy.
template <class Scope> SHMEMI_FAST size_t pinned_size(size_t nbytes)
{
    return Scope::is_lone ? nbytes : pinned(nbytes);
}

// A thread's part in a transfer. Threads cannot reach each other's local memory, so there the first
// sends alone, and each receives everything.
struct Share {
    unsigned rank, size;
    bool idle;
};

SHMEMI_FAST Share share_of(const void *local, bool sends, unsigned rank, unsigned size)
{
    if (size > 1 && __isLocal(local))
        return {0, 1, sends && rank != 0};
    return {rank, size, false};
}

// NVRTC has no standard library.
template <bool IsFirst, class First, class Second> struct Either {
    typedef First Type;
};
template <class First, class Second> struct Either<false, First, Second> {
    typedef Second Type;
};

template <size_t Width> struct Bits;
template <> struct Bits<1> {
    typedef uint8_t Word;
};
template <> struct Bits<2> {
    typedef uint16_t Word;
};
template <> struct Bits<4> {
    typedef uint32_t Word;
};
template <> struct Bits<8> {
    typedef uint64_t Word;
};

// The unsigned integer of a type's size.
template <class T> using WordOf = typename Bits<sizeof(T)>::Word;

// 0 for null.
template <class T> SHMEMI_FAST WordOf<T> bits_at(const void *value)
{
    WordOf<T> bits = 0;
    if (value)
        memcpy(&bits, (const T *)value, sizeof bits);
    return bits;
}

template <class T> SHMEMI_FAST void set_bits(T *result, WordOf<T> bits)
{
    memcpy((void *)result, &bits, sizeof bits);
}

} // namespace shmemi

#endif
