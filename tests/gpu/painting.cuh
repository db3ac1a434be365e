// Writing and checking patterns in stream order, in any memory. Each round has new patterns, which
// the stream learns only as it runs, so a graph gets new input at each replay.
#ifndef TEST_PAINTING_CUH
#define TEST_PAINTING_CUH

#include "gpu.cuh"

#include <algorithm>
#include <chrono>
#include <functional>
#include <list>
#include <string>
#include <unistd.h>

using byte = unsigned char;

// Checked past the last row.
const size_t GUARD = 16;
// The author of a pattern that no PE sends.
const int NOBODY = 63;

struct Memory {
    std::string name;
    byte *bytes;
    bool host_only;
};

struct Rows {
    size_t width, count, pitch;
    __host__ __device__ size_t extent() const { return count * pitch + GUARD; }
};

static inline Rows plain(size_t nbytes)
{
    return {nbytes, 1, nbytes + 1};
}

// Pinned, for the host and kernels alike.
static struct Board {
    volatile unsigned round;
    volatile size_t wrong_byte; // plus 1
    volatile bool host_was_blocked;
} * board;

static cudaStream_t stream;
static __device__ unsigned gpu_round;

template <class T> static T *pinned_array(size_t count)
{
    T *memory;
    CUDA(cudaMallocHost(&memory, count * sizeof(T)));
    return memory;
}

static inline void start_painting()
{
    board = new (pinned_array<Board>(1)) Board();
    stream = new_stream();
}

// Holds up the stream until the host begins the next round.
static __global__ void gate(Board *shared)
{
    const long long patience = 5000000000;
    for (long long start = clock64(); shared->round == gpu_round;) {
        if (clock64() - start > patience) {
            shared->host_was_blocked = true;
            break;
        }
    }
    gpu_round++;
}

static inline void open_gate()
{
    board->round = board->round + 1;
}

// It polls, since UCX may have to call CUDA before the stream can finish.
static inline void finish(const std::string &what)
{
    CUDA(cudaGetLastError());
    auto late = std::chrono::steady_clock::now() + std::chrono::seconds(5);
    cudaError_t state;
    while ((state = cudaStreamQuery(stream)) == cudaErrorNotReady) {
        if (std::chrono::steady_clock::now() > late) {
            fprintf(stderr, "PE %d is stuck in: %s\n", shmem_my_pe(), what.c_str());
            late += std::chrono::hours(1);
        }
        usleep(10);
    }
    if (state != cudaSuccess || board->wrong_byte || board->host_was_blocked)
        fprintf(stderr, "PE %d failed in: %s\n", shmem_my_pe(), what.c_str());
    CUDA(state);
    CHECK(!board->host_was_blocked);
    CHECK_EQ(board->wrong_byte - 1, -1);
}

// The work is kept, as a graph may repeat it.
static inline void on_host(std::function<void()> work)
{
    static std::list<std::function<void()>> kept;
    kept.push_back(std::move(work));
    CUDA(cudaLaunchHostFunc(
        stream, [](void *item) { (*(std::function<void()> *)item)(); }, &kept.back()));
}

TEST_INLINE uint64_t salt_of(unsigned round, int author, size_t row)
{
    return scramble((uint64_t)round * (NOBODY + 1) + author) + row;
}

// It differs between PEs, so that a gap that travelled is noticed.
TEST_INLINE byte gap_byte()
{
    return 0xe0 + shmem_my_pe();
}

// With a board it checks, and without one it writes.
static inline __device__ void trace(byte *bytes, Rows rows, int author, Board *shared)
{
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < rows.extent();
         i += gridDim.x * blockDim.x) {
        size_t row = i / rows.pitch, at = i % rows.pitch;
        byte right = row < rows.count && at < rows.width
                         ? pattern_byte(salt_of(gpu_round, author, row), at)
                         : gap_byte();
        if (!shared) {
            bytes[i] = right;
        } else if (bytes[i] != right) {
            shared->wrong_byte = i + 1;
            return;
        }
    }
}

static __global__ void trace_on_gpu(byte *bytes, Rows rows, int author, Board *shared)
{
    trace(bytes, rows, author, shared);
}

static inline void paint_now(byte *bytes, Rows rows, int author)
{
    memset(bytes, gap_byte(), rows.extent());
    for (size_t row = 0; row < rows.count; row++)
        fill_pattern(bytes + row * rows.pitch, rows.width, salt_of(board->round, author, row));
}

static inline void expect_now(const byte *bytes, Rows rows, int author)
{
    static std::string right;
    right.resize(std::max(right.size(), rows.extent()));
    paint_now((byte *)right.data(), rows, author);
    if (memcmp(bytes, right.data(), rows.extent()) != 0)
        board->wrong_byte =
            std::mismatch(bytes, bytes + rows.extent(), (byte *)right.data()).first - bytes + 1;
}

static inline void trace_in_order(const Memory &memory, Rows rows, int author, bool checks)
{
    byte *bytes = memory.bytes;
    if (memory.host_only)
        on_host([=] { checks ? expect_now(bytes, rows, author) : paint_now(bytes, rows, author); });
    else
        trace_on_gpu<<<64, 256, 0, stream>>>(bytes, rows, author, checks ? board : nullptr);
}

static inline void paint(const Memory &memory, Rows rows)
{
    trace_in_order(memory, rows, shmem_my_pe(), false);
}

static inline void spoil(const Memory &memory, Rows rows)
{
    trace_in_order(memory, rows, NOBODY, false);
}

static inline void expect(const Memory &memory, Rows rows, int author)
{
    trace_in_order(memory, rows, author, true);
}

#endif
