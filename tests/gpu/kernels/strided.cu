// Random strided puts and gets from kernels. The host repeats each, and compares every byte.
#include "buffers.cuh"
#include "calls.h"

#include <algorithm>

// Each block makes one move, within a slot of its own on both sides.
const int MOVES = MOST_BUFFER_BLOCKS;
const size_t SLOT = SHARED_BYTES, ARENA = MOVES * SLOT;

// All but the first count elements.
struct Move {
    size_t element, bsize, nblocks;
    size_t local_at, local_stride, remote_at, remote_stride;
};

struct Moves {
    Move of[MOVES];
};

static Move random_move(uint64_t *state, size_t element, size_t capacity, size_t most_rows)
{
    auto below = [&](size_t bound) { return (size_t)random_below(state, bound); };
    // Rows of up to 1 KiB travel packed, and wider ones alone.
    const size_t bsizes[] = {1,
                             1,
                             2 + below(4),
                             1 + below(600 / element),
                             KIB / element + below(2),
                             KIB / element + below((capacity / 2 - KIB - 64) / element)};
    size_t bsize = bsizes[below(COUNT_OF(bsizes))];
    Move m = {element, bsize, 0, below(3), bsize + below(4), below(3), bsize + below(4)};
    size_t fit = (capacity / element - 2 - bsize) / std::max(m.local_stride, m.remote_stride) + 1;
    size_t most = std::min(fit, most_rows);
    m.nblocks = 1 + std::max(below(most), below(most));
    return m;
}

#define MOVE_SIZED(SIZE)                                                                  \
    (put && m.bsize == 1 ? SCOPED(shmem, iput##SIZE, to, from, dst, sst, n, pe)           \
     : put               ? SCOPED(shmem, ibput##SIZE, to, from, dst, sst, m.bsize, n, pe) \
     : m.bsize == 1      ? SCOPED(shmem, iget##SIZE, to, from, dst, sst, n, pe)           \
                         : SCOPED(shmem, ibget##SIZE, to, from, dst, sst, m.bsize, n, pe))

template <class Scope> __device__ void make_move(const Move &m, bool put, byte *local, byte *remote)
{
    local += m.local_at * m.element;
    remote += m.remote_at * m.element;
    byte *to = put ? remote : local, *from = put ? local : remote;
    ptrdiff_t dst = put ? m.remote_stride : m.local_stride,
              sst = put ? m.local_stride : m.remote_stride;
    size_t n = m.nblocks;
    int pe = pe_after(1);
    if (m.element == 1)
        MOVE_SIZED(8);
    else if (m.element == 2)
        MOVE_SIZED(16);
    else if (m.element == 4)
        MOVE_SIZED(32);
    else if (m.element == 8)
        MOVE_SIZED(64);
    else
        MOVE_SIZED(128);
}

// The buffer starts as a copy of `local`. On return it is spoilt, or copied back, at once.
template <class Scope>
__global__ void make_moves(Moves moves, bool put, Buffer buffer, size_t capacity, byte *local,
                           byte *remote)
{
    __align__(16) byte own[LOCAL_BYTES];
    uint4 *vectors = (uint4 *)buffer.bytes(own), *slot = (uint4 *)(local + blockIdx.x * SLOT);
    size_t count = capacity / sizeof(uint4);
    for (size_t i = buffer.first(); i < count; i += buffer.step())
        vectors[i] = slot[i];
    make_move<Scope>(moves.of[blockIdx.x], put, (byte *)vectors, remote + blockIdx.x * SLOT);
    for (size_t i = threadIdx.x; i < count; i += blockDim.x) {
        if (put)
            vectors[i] = {};
        else
            slot[i] = vectors[i];
    }
}

static std::vector<byte> contents(bool is_remote, int pe)
{
    return pattern(ARENA, 2 * pe + is_remote);
}

static void verify(const Moves &moves, bool put, const byte *dest)
{
    std::vector<byte> expected = contents(put, shmem_my_pe()), seen = download(dest, ARENA),
                      source = contents(!put, put ? pe_before(1) : pe_after(1));
    for (int i = 0; i < MOVES; i++) {
        const Move &m = moves.of[i];
        for (size_t row = 0; row < m.nblocks; row++) {
            size_t local = i * SLOT + (m.local_at + row * m.local_stride) * m.element,
                   remote = i * SLOT + (m.remote_at + row * m.remote_stride) * m.element;
            memcpy(&expected[put ? remote : local], &source[put ? local : remote],
                   m.bsize * m.element);
        }
        bool right = memcmp(&seen[i * SLOT], &expected[i * SLOT], SLOT) == 0;
        if (!right)
            fprintf(stderr, "%s of %zu x %zu x %zu bytes, with strides %zu here and %zu there\n",
                    put ? "put" : "get", m.nblocks, m.bsize, m.element, m.local_stride,
                    m.remote_stride);
        CHECK(right);
    }
}

template <class Scope>
static void check_moves(uint64_t *state, const Buffer &buffer, byte *local, byte *remote, bool put)
{
    size_t capacity = std::min(buffer.capacity, SLOT);
    // Every thread repeats a get into local memory.
    bool repeated = !put && buffer.kind == Buffer::LOCAL && threads_of<Scope>() > 1;
    Moves moves;
    for (int i = 0; i < MOVES; i++)
        moves.of[i] = random_move(state, 1 << i % 5, capacity, repeated ? 6 : i < 5 ? 1500 : 100);
    upload(local, contents(false, shmem_my_pe()));
    upload(remote, contents(true, shmem_my_pe()));
    shmem_barrier_all();
    make_moves<Scope><<<MOVES, threads_of<Scope>()>>>(moves, put, buffer, capacity, local, remote);
    finish_everywhere();
    verify(moves, put, put ? remote : local);
}

void check_strided()
{
    uint64_t state = test_seed();
    std::vector<Buffer> buffers = every_buffer();
    byte *local = gpu_array<byte>(ARENA);
    for (long heap : HEAPS) {
        byte *remote = zeroed<byte>(ARENA, heap);
        for (const Buffer &buffer : buffers)
            for (bool put : {true, false})
                for_each_scope([&](auto scope) {
                    check_moves<decltype(scope)>(&state, buffer, local, remote, put);
                });
    }
}
