// The typed, sized and generic names, each called once in a kernel. A family's body is written
// once, for a TYPENAME with its underscore, or for none.
#include "kernels.cuh"
#include "types.h"

/* clang-format off */
#define GPU_RMA_TYPES(X)                                                                  \
    EXTENDED_TYPES(X) X(char, char) X(schar, signed char) X(uchar, unsigned char)         \
    X(short, short) X(ushort, unsigned short) X(int8, int8_t) X(int16, int16_t)           \
    X(uint8, uint8_t) X(uint16, uint16_t)
// Each inlined call takes long to compile, and one table makes every scope's names.
#define SOME_TYPES(X) X(char, char) X(float, float) X(ulonglong, unsigned long long)
#define HALF_TYPES(X) X(half, __half) X(bfloat16, __nv_bfloat16)
#define SIZES(X) X(8) X(16) X(32) X(64) X(128)
/* clang-format on */

// Each transfer goes from the start of `source` to a slot of its own in `sink`.
enum Slot {
    PUT,
    PUT_NBI,
    PUT_SIGNAL,
    PUT_SIGNAL_NBI,
    GET,
    GET_NBI,
    IPUT,
    IBPUT,
    IGET,
    IBGET,
    P,
    G,
    SLOTS
};

const size_t SLOT = 128;

// Each type has its own slots and signal.
const size_t MOST_TYPES = 32, SINK = MOST_TYPES * SLOTS * SLOT;

struct Arena {
    byte *sink, *source;
    uint64_t *signal;

    __host__ __device__ Arena next() const { return {sink + SLOTS * SLOT, source, signal + 1}; }

    template <class T> __device__ T *to(Slot slot) const { return (T *)(sink + slot * SLOT); }
};

static Arena arena;

// Out of line, so that a few kernels share one copy of the rare paths.
#define FAMILY __device__ __noinline__ void

#define STANDARD(name, ...) SCOPED(shmem, name, __VA_ARGS__)
#define EXTENSION(name, ...) SCOPED(shmemx, name, __VA_ARGS__)
#define GENERIC(name, ...) shmem_##name(__VA_ARGS__)

#define DEFINE_CONTIGUOUS(CALL, N, S)                                                         \
    template <class T, class Scope> FAMILY N##contiguous##S(Arena a, int pe)                  \
    {                                                                                         \
        const T *from = (T *)a.source;                                                        \
        const int add = SHMEM_SIGNAL_ADD;                                                     \
        CALL(N##put##S, a.to<T>(PUT), from, 3, pe);                                           \
        CALL(N##put##S##_nbi, a.to<T>(PUT_NBI), from, 3, pe);                                 \
        CALL(N##put##S##_signal, a.to<T>(PUT_SIGNAL), from, 3, a.signal, 1, add, pe);         \
        CALL(N##put##S##_signal_nbi, a.to<T>(PUT_SIGNAL_NBI), from, 3, a.signal, 2, add, pe); \
        CALL(N##get##S, a.to<T>(GET), from, 3, pe);                                           \
        CALL(N##get##S##_nbi, a.to<T>(GET_NBI), from, 3, pe);                                 \
    }

#define DEFINE_STRIDED(CALL, N, S)                                        \
    template <class T, class Scope> FAMILY N##strided##S(Arena a, int pe) \
    {                                                                     \
        const T *from = (T *)a.source;                                    \
        CALL(N##iput##S, a.to<T>(IPUT), from, 2, 3, 3, pe);               \
        CALL(N##ibput##S, a.to<T>(IBPUT), from, 4, 3, 2, 2, pe);          \
        CALL(N##iget##S, a.to<T>(IGET), from, 2, 3, 3, pe);               \
        CALL(N##ibget##S, a.to<T>(IBGET), from, 4, 3, 2, 2, pe);          \
    }

#define DEFINE_TRANSFERS(CALL, prefix, N)                 \
    DEFINE_CONTIGUOUS(CALL, N, )                          \
    DEFINE_STRIDED(CALL, N, )                             \
    template <class T> FAMILY N##single(Arena a, int pe)  \
    {                                                     \
        prefix##_##N##p(a.to<T>(P), *(T *)a.source, pe);  \
        *a.to<T>(G) = prefix##_##N##g((T *)a.source, pe); \
    }

#define DEFINE_TYPED(N, T) DEFINE_TRANSFERS(STANDARD, shmem, N##_)
#define DEFINE_HALF(N, T) DEFINE_TRANSFERS(EXTENSION, shmemx, N##_)
#define DEFINE_SIZED(S) DEFINE_CONTIGUOUS(STANDARD, , S) DEFINE_STRIDED(STANDARD, , S)

GPU_RMA_TYPES(DEFINE_TYPED)
HALF_TYPES(DEFINE_HALF)
SIZES(DEFINE_SIZED)
DEFINE_CONTIGUOUS(STANDARD, , mem)
DEFINE_TRANSFERS(GENERIC, shmem, )

static void expect(byte *dest, Slot slot, size_t element)
{
    bool gets = slot == GET || slot == GET_NBI || slot == IGET || slot == IBGET || slot == G;
    std::vector<byte> source = pattern(SLOT, gets ? pe_after(1) : pe_before(1));
    struct Shape {
        size_t dst, sst, bsize, nblocks;
    } shape = slot == IPUT || slot == IGET     ? Shape{2, 3, 1, 3}
              : slot == IBPUT || slot == IBGET ? Shape{4, 3, 2, 2}
                                               : Shape{0, 0, slot >= P ? 1u : 3u, 1};
    for (size_t row = 0; row < shape.nblocks; row++)
        memcpy(dest + row * shape.dst * element, &source[row * shape.sst * element],
               shape.bsize * element);
}

// Checks one type's slots before `end`, and goes on to the next type's.
static void verify(Arena &a, const char *name, size_t element, Slot end)
{
    std::vector<byte> expected(SLOTS * SLOT);
    for (int slot = 0; slot < end; slot++)
        expect(&expected[slot * SLOT], (Slot)slot, element);
    if (download(a.sink, SLOTS * SLOT) != expected || download(a.signal, 1)[0] != 3)
        check_failed(__FILE__, __LINE__, name);
    a = a.next();
}

#define RUN_TYPED(N, T)                            \
    N##_contiguous<T, Scope>(a, pe);               \
    N##_strided<T, Scope>(a, pe);                  \
    if constexpr (std::is_same_v<Scope, ByThread>) \
        N##_single<T>(a, pe);                      \
    a = a.next();
#define RUN_SIZED(S)                   \
    contiguous##S<void, Scope>(a, pe); \
    strided##S<void, Scope>(a, pe);    \
    a = a.next();
#define RUN_GENERIC(N, T)           \
    contiguous<T, ByThread>(a, pe); \
    strided<T, ByThread>(a, pe);    \
    single<T>(a, pe);               \
    a = a.next();
#define VERIFY_TYPED(N, T) verify(a, #N, sizeof(T), end);
#define VERIFY_SIZED(S) verify(a, #S, S / 8, P);

template <class Scope> __global__ void run_scope(Arena a, int pe)
{
    if constexpr (std::is_same_v<Scope, ByThread>) {
        GPU_RMA_TYPES(RUN_TYPED)
    } else {
        SOME_TYPES(RUN_TYPED)
    }
    HALF_TYPES(RUN_TYPED)
    SIZES(RUN_SIZED)
    contiguousmem<void, Scope>(a, pe);
}

static __global__ void run_generic(Arena a, int pe)
{
    SOME_TYPES(RUN_GENERIC)
}

static Arena launch(void (*kernel)(Arena, int), int threads, byte background)
{
    reset(arena.sink, SINK, background);
    reset(arena.signal, MOST_TYPES);
    kernel<<<1, threads>>>(arena, pe_after(1));
    finish_everywhere();
    return arena;
}

template <class Scope> static void check_scope()
{
    Arena a = launch(run_scope<Scope>, threads_of<Scope>(), 0);
    Slot end = std::is_same_v<Scope, ByThread> ? SLOTS : P;
    if constexpr (std::is_same_v<Scope, ByThread>) {
        GPU_RMA_TYPES(VERIFY_TYPED)
    } else {
        SOME_TYPES(VERIFY_TYPED)
    }
    HALF_TYPES(VERIFY_TYPED)
    SIZES(VERIFY_SIZED)
    verify(a, "mem", 1, IPUT);
}

static void check_generic()
{
    Arena a = launch(run_generic, 1, 0);
    Slot end = SLOTS;
    SOME_TYPES(VERIFY_TYPED)
}

// A line number would not tell the types, or the steps of a macro, apart.
static __device__ const char *family_name;
static __device__ int steps;

static __device__ __noinline__ void step(bool right)
{
    steps++;
    if (!right)
        printf("step %d of %s is wrong\n", steps, family_name);
    KERNEL_CHECK(right);
}

// Completes the calls before it.
template <class T> __device__ __noinline__ bool holds(T *word, T value, int pe)
{
    shmem_quiet();
    return shmem_g(word, pe) == value;
}

// All words start with every bit set, so an operation of the wrong width shows.
#define DEFINE_EXTENDED(N)                              \
    template <class T> FAMILY N##extended(T *w, int pe) \
    {                                                   \
        T old = 0;                                      \
        shmem_##N##atomic_set(w, 5, pe);                \
        step(holds<T>(w, 5, pe));                       \
        step(shmem_##N##atomic_fetch(w, pe) == 5);      \
        step(shmem_##N##atomic_swap(w, 6, pe) == 5);    \
        shmem_##N##atomic_swap_nbi(&old, w, 7, pe);     \
        step(holds<T>(w, 7, pe) && old == 6);           \
        shmem_##N##atomic_fetch_nbi(&old, w, pe);       \
        step(holds<T>(w, 7, pe) && old == 7);           \
    }

#define DEFINE_STANDARD(N)                                              \
    template <class T> FAMILY N##standard(T *w, int pe)                 \
    {                                                                   \
        T old = 0;                                                      \
        step(shmem_##N##atomic_compare_swap(w, T(-1), 5, pe) == T(-1)); \
        shmem_##N##atomic_compare_swap_nbi(&old, w, 5, 9, pe);          \
        step(holds<T>(w, 9, pe) && old == 5);                           \
        shmem_##N##atomic_inc(w, pe);                                   \
        step(holds<T>(w, 10, pe));                                      \
        step(shmem_##N##atomic_fetch_inc(w, pe) == 10);                 \
        shmem_##N##atomic_fetch_inc_nbi(&old, w, pe);                   \
        step(holds<T>(w, 12, pe) && old == 11);                         \
        shmem_##N##atomic_add(w, 6, pe);                                \
        step(holds<T>(w, 18, pe));                                      \
        step(shmem_##N##atomic_fetch_add(w, 3, pe) == 18);              \
        shmem_##N##atomic_fetch_add_nbi(&old, w, T(-2), pe);            \
        step(holds<T>(w, 19, pe) && old == 21);                         \
    }

#define DEFINE_BITWISE(N)                                       \
    template <class T> FAMILY N##bitwise(T *w, int pe)          \
    {                                                           \
        T old = 0;                                              \
        shmem_##N##atomic_and(w, 0x3c, pe);                     \
        step(holds<T>(w, 0x3c, pe));                            \
        shmem_##N##atomic_or(w, 0x0f, pe);                      \
        step(holds<T>(w, 0x3f, pe));                            \
        shmem_##N##atomic_xor(w, 0x55, pe);                     \
        step(holds<T>(w, 0x6a, pe));                            \
        step(shmem_##N##atomic_fetch_and(w, 0x0f, pe) == 0x6a); \
        step(shmem_##N##atomic_fetch_or(w, 0x33, pe) == 0x0a);  \
        step(shmem_##N##atomic_fetch_xor(w, 0xf0, pe) == 0x3b); \
        shmem_##N##atomic_fetch_and_nbi(&old, w, 0x3f, pe);     \
        step(holds<T>(w, 0x0b, pe) && old == 0xcb);             \
        shmem_##N##atomic_fetch_or_nbi(&old, w, 0x12, pe);      \
        step(holds<T>(w, 0x1b, pe) && old == 0x0b);             \
        shmem_##N##atomic_fetch_xor_nbi(&old, w, 0x31, pe);     \
        step(holds<T>(w, 0x2a, pe) && old == 0x1b);             \
    }

// How all bits compare with 1 shows the sign.
#define DEFINE_WAIT(N)                                               \
    template <class T> FAMILY N##one_wait(T *w, int)                 \
    {                                                                \
        int cmp = std::is_signed_v<T> ? SHMEM_CMP_LT : SHMEM_CMP_GT; \
        w[1] = 1;                                                    \
        shmem_##N##wait_until(w, cmp, 1);                            \
        step(shmem_##N##test(w, cmp, 1));                            \
        step(!shmem_##N##test(w + 1, cmp, 1));                       \
    }

// Only the second of the two variables holds.
#define DEFINE_SET_WAITS(N)                                                                        \
    template <class T> FAMILY N##set_waits(T *w, int)                                              \
    {                                                                                              \
        int cmp = std::is_signed_v<T> ? SHMEM_CMP_LT : SHMEM_CMP_GT, second[] = {1, 0};            \
        T ones[] = {1, 1};                                                                         \
        size_t at[5] = {};                                                                         \
        w[0] = 1;                                                                                  \
        shmem_##N##wait_until_all(w, 2, second, cmp, 1);                                           \
        shmem_##N##wait_until_all_vector(w, 2, second, cmp, ones);                                 \
        step(shmem_##N##wait_until_any(w, 2, NULL, cmp, 1) == 1);                                  \
        step(shmem_##N##wait_until_any_vector(w, 2, NULL, cmp, ones) == 1);                        \
        step(shmem_##N##wait_until_some(w, 2, at, NULL, cmp, 1) == 1 && at[0] == 1);               \
        step(shmem_##N##wait_until_some_vector(w, 2, at + 1, NULL, cmp, ones) == 1 && at[1] == 1); \
        step(shmem_##N##test_all(w, 2, second, cmp, 1));                                           \
        step(!shmem_##N##test_all_vector(w, 2, NULL, cmp, ones));                                  \
        step(shmem_##N##test_any(w, 2, NULL, cmp, 1) == 1);                                        \
        step(shmem_##N##test_any_vector(w, 2, NULL, cmp, ones) == 1);                              \
        step(shmem_##N##test_some(w, 2, at + 2, NULL, cmp, 1) == 1 && at[2] == 1);                 \
        step(shmem_##N##test_some_vector(w, 2, at + 3, NULL, cmp, ones) == 1 && at[3] == 1);       \
    }

#define TYPED_EXTENDED(N, T) DEFINE_EXTENDED(N##_)
#define TYPED_STANDARD(N, T) DEFINE_STANDARD(N##_)
#define TYPED_BITWISE(N, T) DEFINE_BITWISE(N##_)
#define TYPED_WAIT(N, T) DEFINE_WAIT(N##_)

EXTENDED_TYPES(TYPED_EXTENDED)
AMO_TYPES(TYPED_STANDARD)
BITWISE_TYPES(TYPED_BITWISE)
WAIT_TYPES(TYPED_WAIT)
DEFINE_EXTENDED()
DEFINE_STANDARD()
DEFINE_BITWISE()
DEFINE_WAIT()
DEFINE_SET_WAITS()
DEFINE_SET_WAITS(int_)
DEFINE_SET_WAITS(uint64_)

// Two fresh words.
template <class T> __device__ T *begin(Arena &a, const char *name)
{
    family_name = name;
    steps = 0;
    return (T *)(a.sink += 16);
}

#define RUN_BOTH(N, T, family)                     \
    N##_##family(begin<T>(a, #N " " #family), pe); \
    family(begin<T>(a, "generic " #N " " #family), pe);
#define RUN_EXTENDED(N, T) RUN_BOTH(N, T, extended)
#define RUN_STANDARD(N, T) RUN_BOTH(N, T, standard)
#define RUN_BITWISE(N, T) RUN_BOTH(N, T, bitwise)
#define RUN_WAIT(N, T) RUN_BOTH(N, T, one_wait)
#define RUN_SET_WAITS(N, T) RUN_BOTH(N, T, set_waits)

static __global__ void run_atomics(Arena a, int pe)
{
    EXTENDED_TYPES(RUN_EXTENDED)
    AMO_TYPES(RUN_STANDARD)
    BITWISE_TYPES(RUN_BITWISE)
}

static __global__ void run_waits(Arena a, int pe)
{
    WAIT_TYPES(RUN_WAIT)
    RUN_SET_WAITS(int, int)
    RUN_SET_WAITS(uint64, uint64_t)
}

int main(int, char **argv)
{
    shmem_init();
    // With two PEs, a put and a get would leave the same bytes.
    CHECK(shmem_n_pes() > 2);
    arena = {zeroed<byte>(SINK), zeroed<byte>(SLOT), zeroed<uint64_t>(MOST_TYPES)};
    upload(arena.source, pattern(SLOT, shmem_my_pe()));
    run_cases(argv + 1, {{"thread", check_scope<ByThread>},
                         {"warp", check_scope<ByWarp>},
                         {"block", check_scope<ByBlock>},
                         {"generic", check_generic},
                         {"atomics", [] { launch(run_atomics, 1, 0xff); }},
                         {"waits", [] { launch(run_waits, 1, 0xff); }}});
    shmem_finalize();
    return 0;
}
