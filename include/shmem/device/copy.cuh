// The copy behind every put and get to a mapped peer. `size` threads share it, and each passes its
// `rank`. It touches no byte outside either buffer, and gives a warp work only once those before it
// have 16 bytes a thread.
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
    SHMEMI_FAST void drop_stale_lines() { fence_acquire(); }
};

SHMEMI_FAST unsigned low_bits(const void *dest, const void *source, size_t nbytes)
{
    return (unsigned)(uintptr_t)dest | (unsigned)(uintptr_t)source | (unsigned)nbytes;
}

template <class Source, class Word>
SHMEMI_FAST void copy_words(char *dest, const char *source, unsigned nbytes, unsigned rank,
                            unsigned size)
{
#pragma unroll 1
    for (unsigned i = rank; i < nbytes / sizeof(Word); i += size)
        ((Word *)dest)[i] = Source::load((const Word *)source + i);
}

// The first warp copies a few bytes, in the widest words that fit, so no aligned word is torn.
template <class Source>
SHMEMI_FAST void copy_edge(char *dest, const char *source, unsigned nbytes, unsigned rank,
                           unsigned size)
{
    if (rank >= 32)
        return;
    size = ::min(size, 32u);
    unsigned bits = low_bits(dest, source, nbytes);
    if (bits % 8 == 0)
        copy_words<Source, uint64_t>(dest, source, nbytes, rank, size);
    else if (bits % 4 == 0)
        copy_words<Source, uint32_t>(dest, source, nbytes, rank, size);
    else if (bits % 2 == 0)
        copy_words<Source, uint16_t>(dest, source, nbytes, rank, size);
    else
        copy_words<Source, uint8_t>(dest, source, nbytes, rank, size);
}

// Aligned words are copied in runs. `Lanes` threads take a run together, `Depth` words each, and
// load them all before they store any: bandwidth is the bytes in flight over the memory's latency.
// The places within a run are constants, which spares registers.
template <int Lanes, int Depth> SHMEMI_FAST unsigned first_word(unsigned rank)
{
    return rank / Lanes * Lanes * Depth + rank % Lanes;
}

// A thread's part of a run. `left` words remain from its first on.
template <class Source, int Lanes, int Depth, class Word>
SHMEMI_FAST void copy_run(Word *dest, const Word *source, int left = Lanes * Depth)
{
    Word values[Depth] = {};
#pragma unroll
    for (int k = 0; k < Depth; k++)
        if (k * Lanes < left)
            values[k] = Source::load(source + k * Lanes);
#pragma unroll
    for (int k = 0; k < Depth; k++)
        if (k * Lanes < left)
            dest[k * Lanes] = values[k];
}

// One run for each warp covers all bytes.
template <class Source, int Lanes, int Depth, class Word>
SHMEMI_FAST void copy_few(void *dest, const void *source, unsigned nbytes, unsigned rank)
{
    unsigned first = first_word<Lanes, Depth>(rank);
    int left = nbytes / sizeof(Word) - first;
    if (left > 0)
        copy_run<Source, Lanes, Depth>((Word *)dest + first, (const Word *)source + first, left);
}

// Whether a copy is of whole words of that size, and of at most `each` bytes for each thread.
template <class Scope>
SHMEMI_FAST bool has_few(unsigned word, unsigned each, const void *dest, const void *source,
                         size_t nbytes, unsigned size)
{
    return (low_bits(dest, source, nbytes) % word == 0) & (nbytes <= each * size) &
           (size % Scope::lanes == 0);
}

// More threads than this have enough in flight with two vectors each.
const unsigned MOST_FEW_THREADS = 256;

// A call costs a block the most, since every warp pays for each instruction. So it takes two runs
// inline, and a large block nearly any number.
template <class Scope>
SHMEMI_FAST bool is_short(const void *dest, const void *source, size_t nbytes, unsigned size)
{
    unsigned each = !Scope::has_many_warps                       ? 32
                    : !Scope::is_deep && size > MOST_FEW_THREADS ? 1 << 20
                                                                 : 64;
    return has_few<Scope>(16, each, dest, source, nbytes, size);
}

template <class Scope, class Source>
SHMEMI_FAST void copy_short(void *dest, const void *source, unsigned nbytes, unsigned rank,
                            unsigned size)
{
    const int lanes = Scope::lanes;
    if (!Scope::has_many_warps)
        return copy_few<Source, lanes, 2, uint4>(dest, source, nbytes, rank);
    unsigned first = first_word<lanes, 2>(rank);
    int left = nbytes / 16 - first, stride = 2 * size;
    uint4 *to = (uint4 *)dest + first;
    const uint4 *from = (const uint4 *)source + first;
#pragma unroll 1
    for (; left > lanes; left -= stride, to += stride, from += stride)
        copy_run<Source, lanes, 2>(to, from);
    if (left > 0)
        *to = Source::load(from);
}

// A short warp takes no part.
template <class Source, int Lanes, int Depth>
SHMEMI_FAST void copy_vectors(uint4 *dest, const uint4 *source, size_t count, unsigned rank,
                              unsigned size)
{
    unsigned first = first_word<Lanes, Depth>(rank), stride = size / Lanes * Lanes * Depth;
    if (first >= stride)
        return;
    dest += first;
    source += first;
    ptrdiff_t left = count - first;
#pragma unroll 1
    for (; left > Lanes * (Depth - 1); left -= stride, dest += stride, source += stride)
        copy_run<Source, Lanes, Depth>(dest, source);
    if (left > 0)
        copy_run<Source, Lanes, Depth - 1>(dest, source, left);
}

template <class Source>
SHMEMI_RARE void copy_by_many(uint4 *dest, const uint4 *source, size_t count, unsigned rank,
                              unsigned size)
{
    SHMEMI_USE_ABI(copy_by_many<Source>);
    copy_vectors<Source, 32, 2>(dest, source, count, rank, size);
}

// Brings a run of 2 * Sectors vectors a thread into the multiprocessor's cache. A word fetches its
// whole sector, so a register here has eight times the bytes in flight that it has in a copy. The
// prefetch instructions stop at the second-level cache.
template <int Lanes, int Sectors> SHMEMI_FAST void cache_run(const uint4 *source, int left)
{
    int second = Lanes > 1 ? Warp::rank() + 1 : 1;
    unsigned words = 0;
#pragma unroll
    for (int k = 0; k < Sectors; k++)
        if (second + 2 * Lanes * k < left)
            words |= source[second + 2 * Lanes * k].x;
    // The assembler drops a load that nothing depends on.
    if (words == 0x9e3779b9)
        __nanosleep(0);
}

// Few threads have too little in flight with two vectors each, so they go through the cache.
template <int Lanes, int Sectors>
SHMEMI_RARE void copy_by_few(uint4 *dest, const uint4 *source, size_t count, unsigned rank,
                             unsigned size)
{
    SHMEMI_USE_ABI(copy_by_few<Lanes, Sectors>);
    const int run = 2 * Sectors * Lanes;
    unsigned first = first_word<Lanes, 2 * Sectors>(rank), stride = size / Lanes * run;
    if (first >= stride)
        return;
    dest += first;
    source += first;
    ptrdiff_t left = count - first;
#pragma unroll 1
    for (; left > run - Lanes; left -= stride, dest += stride, source += stride) {
        cache_run<Lanes, Sectors>(source, run);
#pragma unroll 1
        for (int at = 0; at < run; at += 2 * Lanes)
            copy_run<OwnSource, Lanes, 2>(dest + at, source + at);
    }
    if (left <= 0)
        return;
    cache_run<Lanes, Sectors>(source, left);
#pragma unroll 1
    for (int rest = left; rest > 0; rest -= 2 * Lanes, dest += 2 * Lanes, source += 2 * Lanes)
        copy_run<OwnSource, Lanes, 2>(dest, source, rest);
}

// The runs of four sectors are those of a deep copy. A lone warp has all runs, of any length.
template <class Source, int Lanes, bool InDeepRuns = false>
SHMEMI_FAST void copy_aligned(uint4 *dest, const uint4 *source, size_t count, unsigned rank,
                              unsigned size)
{
    if (!InDeepRuns && Lanes > 1 && size > MOST_FEW_THREADS) {
        copy_by_many<Source>(dest, source, count, rank, size);
    } else {
        Source::drop_stale_lines();
        if (Lanes == 1 || size == Lanes)
            copy_by_few<Lanes, 8>(dest, source, count, rank, size);
        else
            copy_by_few<Lanes, 4>(dest, source, count, rank, size);
    }
}

// The 16 bytes that start `Words` words and `bits` bits into a pair of vectors.
template <int Words> SHMEMI_FAST uint4 shifted(uint4 low, uint4 high, unsigned bits)
{
    const unsigned all[] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w},
                   *w = all + Words;
    return make_uint4(__funnelshift_r(w[0], w[1], bits), __funnelshift_r(w[1], w[2], bits),
                      __funnelshift_r(w[2], w[3], bits), __funnelshift_r(w[3], w[4], bits));
}

// Each vector is loaded by two threads, and the cache serves the second.
template <int Words, int Depth>
SHMEMI_FAST void copy_shifted_by(unsigned bits, uint4 *dest, const uint4 *source, ptrdiff_t left,
                                 unsigned size)
{
#pragma unroll 1
    for (; Depth > 1 && left > (Depth - 1) * size; left -= Depth * size) {
        uint4 low[Depth], high[Depth];
#pragma unroll
        for (int k = 0; k < Depth; k++, source += size)
            low[k] = source[0], high[k] = source[1];
#pragma unroll
        for (int k = 0; k < Depth; k++, dest += size)
            *dest = shifted<Words>(low[k], high[k], bits);
    }
#pragma unroll 1
    for (; left > 0; left -= size, source += size, dest += size) {
        if (Depth == 1 && left > 2 * size)
            asm volatile("prefetch.L2 [%0];" ::"l"(source + 2 * size));
        *dest = shifted<Words>(source[0], source[1], bits);
    }
}

// Whole vectors, of which those of `dest` are aligned.
struct Middle {
    char *dest;
    const char *source;
    size_t nbytes;

    __device__ __forceinline__ bool is_shifted() const { return (uintptr_t)source % 16 != 0; }
};

// A shifted middle reads all of each vector that its source lies in, so the edges cover those.
SHMEMI_FAST Middle middle_of(char *dest, const char *source, size_t nbytes)
{
    if (nbytes < 64)
        return {dest + nbytes, source + nbytes, 0};
    unsigned head = -(uintptr_t)dest % 16, shift = (uintptr_t)(source + head) % 16;
    unsigned edge = shift > head ? head + 16 : head, least_tail = (16 - shift) % 16;
    return {dest + edge, source + edge, (nbytes - edge - least_tail) / 16 * 16};
}

template <class Source, int Depth>
SHMEMI_FAST void copy_shifted(const Middle &middle, unsigned rank, unsigned size)
{
    Source::drop_stale_lines();
    unsigned shift = (uintptr_t)middle.source % 16;
    uint4 *to = (uint4 *)middle.dest + rank;
    const uint4 *from = (const uint4 *)(middle.source - shift) + rank;
    ptrdiff_t left = middle.nbytes / 16 - rank;
    if (shift < 4)
        copy_shifted_by<0, Depth>(shift * 8, to, from, left, size);
    else if (shift < 8)
        copy_shifted_by<1, Depth>(shift * 8, to, from, left, size);
    else if (shift < 12)
        copy_shifted_by<2, Depth>(shift * 8, to, from, left, size);
    else
        copy_shifted_by<3, Depth>(shift * 8, to, from, left, size);
}

// Any alignment: edges around a middle that is stored, and loaded, in aligned vectors.
template <class Source, bool ButShifted = false>
SHMEMI_RARE void copy_ragged(char *dest, const char *source, size_t nbytes, unsigned rank,
                             unsigned size)
{
    SHMEMI_USE_ABI(copy_ragged<Source, ButShifted>);
    Middle rest = middle_of(dest, source, nbytes);
    unsigned edge = rest.dest - dest, tail = nbytes - edge - rest.nbytes;
    keep_in_memory(rest);
    copy_edge<Source>(dest, source, edge, rank, size);
    compiler_barrier();
    copy_edge<Source>(rest.dest + rest.nbytes, rest.source + rest.nbytes, tail, rank, size);
    compiler_barrier();
    if (rest.nbytes == 0)
        return;
    if (rest.is_shifted()) {
        if (!ButShifted)
            copy_shifted<Source, 1>(rest, rank, size);
    } else if (size >= 32) {
        copy_aligned<Source, 32>((uint4 *)rest.dest, (const uint4 *)rest.source, rest.nbytes / 16,
                                 rank, size);
    } else {
        copy_aligned<Source, 1>((uint4 *)rest.dest, (const uint4 *)rest.source, rest.nbytes / 16,
                                rank, size);
    }
}

template <class Scope, class Source, bool Lean = !Scope::is_deep>
SHMEMI_FAST void copy_long(void *dest, const void *source, size_t nbytes, unsigned rank,
                           unsigned size)
{
    nbytes = pinned(nbytes);
    uint4 *to = (uint4 *)dest;
    const uint4 *from = (const uint4 *)source;
    if ((low_bits(dest, source, nbytes) % 16 != 0) | (size < Scope::lanes)) {
        Middle middle = middle_of((char *)dest, (const char *)source, nbytes);
        if (!Lean && middle.is_shifted())
            copy_shifted<Source, 3>(middle, rank, size);
        copy_ragged<Source, !Lean>((char *)dest, (const char *)source, nbytes, rank, size);
    } else if (!Lean) {
        copy_vectors<Source, Scope::lanes, 8>(to, from, nbytes / 16, rank, size);
    } else {
        copy_aligned<Source, Scope::lanes, Scope::is_deep>(to, from, nbytes / 16, rank, size);
    }
}

// All but a short copy of vectors.
template <class Scope, class Source, bool Lean = !Scope::is_deep>
SHMEMI_FAST void copy_otherwise(void *dest, const void *source, size_t nbytes, unsigned rank,
                                unsigned size)
{
    if (Scope::lanes > 1)
        rank = pinned((int)rank), size = pinned((int)size);
    if (!has_few<Scope>(4, 16, dest, source, nbytes, size))
        copy_long<Scope, Source, Lean>(dest, source, nbytes, rank, size);
    else if (low_bits(dest, source, nbytes) % 8 == 0)
        copy_few<Source, Scope::lanes, 2, uint64_t>(dest, source, nbytes, rank);
    else
        copy_few<Source, Scope::lanes, 4, uint32_t>(dest, source, nbytes, rank);
}

// Which thread moves which byte depends on the arguments alone. It must, since some threads of a
// call can get here by a slower path than others while the heap grows. That path is always `Lean`:
// it stays within 32 registers.
template <class Scope, class Source, bool Lean = !Scope::is_deep>
SHMEMI_FAST void copy(void *dest, const void *source, size_t nbytes, unsigned rank, unsigned size)
{
    if (is_short<Scope>(dest, source, nbytes, size))
        copy_short<Scope, Source>(dest, source, nbytes, rank, size);
    else
        copy_otherwise<Scope, Source, Lean>(dest, source, nbytes, rank, size);
}

} // namespace shmemi

#endif
