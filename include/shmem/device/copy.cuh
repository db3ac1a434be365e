// The copy behind every put and get to a mapped peer. `size` threads share it, and each passes its
// `rank`. It touches no byte outside either buffer.
#ifndef SHMEMI_COPY_CUH
#define SHMEMI_COPY_CUH

#include "scope.cuh"

namespace shmemi
{

// The caller's own memory, in any address space.
struct OwnSource {
    template <class T> SHMEMI_FAST T load(const T *source) { return *source; }
    SHMEMI_FAST void drop_stale_lines() {}
};

// Global memory that others write, so an old line in this multiprocessor's cache must not serve.
struct PeerSource {
    template <class T> SHMEMI_FAST T load(const T *source) { return *(const volatile T *)source; }
    SHMEMI_FAST uint4 load(const uint4 *source)
    {
        uint4 value;
        asm volatile("ld.volatile.global.v4.u32 {%0, %1, %2, %3}, [%4];"
                     : "=r"(value.x), "=r"(value.y), "=r"(value.z), "=r"(value.w)
                     : "l"(source));
        return value;
    }
    SHMEMI_FAST void drop_stale_lines() { fence_acq_rel(); }
};

template <class Source, class Word>
SHMEMI_FAST void copy_words(char *dest, const char *source, unsigned nbytes, unsigned rank,
                            unsigned size)
{
#pragma unroll 1
    for (unsigned i = rank; i < nbytes / sizeof(Word); i += size)
        ((Word *)dest)[i] = Source::load((const Word *)source + i);
}

// A few bytes, in the widest words that fit, so that an aligned word is never torn.
template <class Source>
SHMEMI_FAST void copy_edge(char *dest, const char *source, unsigned nbytes, unsigned rank,
                           unsigned size)
{
    unsigned bits = (unsigned)(uintptr_t)dest | (unsigned)(uintptr_t)source | nbytes;
    if (bits % 8 == 0)
        copy_words<Source, uint64_t>(dest, source, nbytes, rank, size);
    else if (bits % 4 == 0)
        copy_words<Source, uint32_t>(dest, source, nbytes, rank, size);
    else if (bits % 2 == 0)
        copy_words<Source, uint16_t>(dest, source, nbytes, rank, size);
    else
        copy_words<Source, uint8_t>(dest, source, nbytes, rank, size);
}

// A thread's part in a copy of aligned vectors, in which each warp has one run of 2 KiB. A block
// pays for an instruction once per warp, so there are few, and warps without a run skip them.
class ShortCopy
{
  public:
    // A short warp takes no run.
    SHMEMI_FAST bool suits(const void *dest, const void *source, size_t nbytes, unsigned size)
    {
        return (((uintptr_t)dest | (uintptr_t)source | nbytes) % 16 == 0) &
               (nbytes - 1 < size / 32 * RUN * 16);
    }

    __device__ __forceinline__ ShortCopy(void *dest, const void *source, unsigned nbytes,
                                         unsigned rank)
    {
        unsigned first = rank / 32 * RUN + rank % 32;
        to = (uint4 *)dest + first;
        from = (const uint4 *)source + first;
        left = nbytes / 16 - first;
    }

    template <class Source> __device__ __forceinline__ void run() const
    {
        if (__builtin_expect(left > RUN - 32, true))
            move<Source, DEPTH>(RUN);
        else if (left > 0)
            move<Source, DEPTH - 1>(left);
    }

  private:
    static const int DEPTH = 4, RUN = 32 * DEPTH;

    template <class Source, int Depth> __device__ __forceinline__ void move(int end) const
    {
        uint4 values[Depth] = {};
#pragma unroll
        for (int k = 0; k < Depth; k++)
            if (k * 32 < end)
                values[k] = Source::load(from + k * 32);
#pragma unroll
        for (int k = 0; k < Depth; k++)
            if (k * 32 < end)
                to[k * 32] = values[k];
    }

    uint4 *to;
    const uint4 *from;
    int left; // vectors from this thread's first on
};

// Bandwidth is the bytes in flight over the memory's latency, so each thread loads `Depth` vectors
// before it stores any.
template <class Source, int Depth>
SHMEMI_FAST void copy_vectors(uint4 *dest, const uint4 *source, size_t count, unsigned rank,
                              unsigned size)
{
    dest += rank;
    source += rank;
    ptrdiff_t left = count - rank;
#pragma unroll 1
    for (; left > (Depth - 1) * size; left -= Depth * size) {
        uint4 values[Depth];
#pragma unroll
        for (int k = 0; k < Depth; k++, source += size)
            values[k] = Source::load(source);
#pragma unroll
        for (int k = 0; k < Depth; k++, dest += size)
            *dest = values[k];
    }
    const int half = Depth / 2;
#pragma unroll 1
    for (int rest = left; rest > 0; rest -= half * size) {
        uint4 values[half] = {};
#pragma unroll
        for (int k = 0; k < half; k++, source += size)
            if (k * size < (unsigned)rest)
                values[k] = Source::load(source);
#pragma unroll
        for (int k = 0; k < half; k++, dest += size)
            if (k * size < (unsigned)rest)
                *dest = values[k];
    }
}

// The 16 bytes that start `shift` bytes into `low`.
SHMEMI_FAST uint4 shifted(uint4 low, uint4 high, unsigned shift)
{
    unsigned w[8] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
#pragma unroll
    for (int i = 0; i < 6; i++)
        w[i] = shift & 8 ? w[i + 2] : w[i];
#pragma unroll
    for (int i = 0; i < 5; i++)
        w[i] = shift & 4 ? w[i + 1] : w[i];
    unsigned bits = shift * 8;
    return make_uint4(__funnelshift_r(w[0], w[1], bits), __funnelshift_r(w[1], w[2], bits),
                      __funnelshift_r(w[2], w[3], bits), __funnelshift_r(w[3], w[4], bits));
}

// Each vector is loaded by two threads, and the cache serves the second.
SHMEMI_FAST void copy_shifted(uint4 *dest, const uint4 *source, unsigned shift, size_t count,
                              unsigned rank, unsigned size)
{
    const int depth = 3;
    dest += rank;
    source += rank;
    ptrdiff_t left = count - rank;
#pragma unroll 1
    for (; left > (depth - 1) * size; left -= depth * size) {
        uint4 low[depth], high[depth];
#pragma unroll
        for (int k = 0; k < depth; k++, source += size) {
            low[k] = source[0];
            high[k] = source[1];
        }
#pragma unroll
        for (int k = 0; k < depth; k++, dest += size)
            *dest = shifted(low[k], high[k], shift);
    }
#pragma unroll 1
    for (; left > 0; left -= size, source += size, dest += size)
        *dest = shifted(source[0], source[1], shift);
}

// Any alignment: edges around a middle that is stored, and loaded, in aligned vectors.
template <class Source>
SHMEMI_RARE void copy_ragged(char *dest, const char *source, size_t nbytes, unsigned rank,
                             unsigned size)
{
    if (nbytes < 64) {
        copy_edge<Source>(dest, source, nbytes, rank, size);
        return;
    }
    unsigned head = -(uintptr_t)dest % 16;
    unsigned shift = (uintptr_t)(source + head) % 16;
    // A shifted middle reads `shift` bytes before itself and the rest of a vector after.
    if (shift > head)
        head += 16;
    size_t count = (nbytes - head - (16 - shift) % 16) / 16;
    size_t tail = head + count * 16;

    copy_edge<Source>(dest, source, head, rank, size);
    copy_edge<Source>(dest + tail, source + tail, nbytes - tail, rank, size);
    uint4 *to = (uint4 *)(dest + head);
    const uint4 *from = (const uint4 *)(source + head - shift);
    if (shift == 0) {
        copy_vectors<Source, 4>(to, from, count, rank, size);
    } else {
        Source::drop_stale_lines();
        copy_shifted(to, from, shift, count, rank, size);
    }
}

template <class Scope, class Source>
SHMEMI_FAST void copy(void *dest, const void *source, size_t nbytes, unsigned rank, unsigned size)
{
    unsigned bits = (unsigned)(uintptr_t)dest | (unsigned)(uintptr_t)source;
    bool in_vectors = ((bits | nbytes) % 16 == 0) & (size == Scope::full_size());
    if (ShortCopy::suits(dest, source, nbytes, size)) {
        ShortCopy(dest, source, nbytes, rank).run<Source>();
    } else if ((nbytes == 8) & (bits % 8 == 0)) {
        if (rank == 0)
            *(uint64_t *)dest = Source::load((const uint64_t *)source);
    } else if ((nbytes == 4) & (bits % 4 == 0)) {
        if (rank == 0)
            *(uint32_t *)dest = Source::load((const uint32_t *)source);
    } else if (in_vectors) {
        copy_vectors<Source, 8>((uint4 *)dest, (const uint4 *)source, nbytes / 16, rank,
                                Scope::full_size());
    } else {
        copy_ragged<Source>((char *)dest, (const char *)source, nbytes, rank, size);
    }
}

} // namespace shmemi

#endif
