// Collective launches and the grid sync. All PEs use one GPU, so their grids must fit together.
#include "gpu.cuh"
#include "host/refusal.h"

#include <cooperative_groups.h>
#include <string>

const unsigned MOST_THREADS = 1 << 20, SENT = 2048, ROUNDS_PER_EXCHANGE = 50;

// It carries on from launch to launch, whatever their shapes.
struct Tally {
    unsigned rounds, blocks, threads, shared_bytes;
};

struct State {
    Tally tally;
    shmemx_grid_sync_t sync;
    uint64_t signal;
    unsigned inbox[SENT], cells[MOST_THREADS];
};

struct OurSync {
    static __device__ void sync(State *state) { shmemx_grid_sync(&state->sync); }
};

struct CudasSync {
    static __device__ void sync(State *) { cooperative_groups::this_grid().sync(); }
};

static __device__ unsigned cell(unsigned round, int pe, unsigned index)
{
    return (unsigned)scramble(((uint64_t)round * 64 + pe) * MOST_THREADS + index);
}

// The first block sends what the last ones wrote, and the last block waits for all.
template <class Sync>
__device__ void exchange(State *state, unsigned round, unsigned rank, unsigned size, unsigned block)
{
    unsigned count = min(size, SENT), first = size - count;
    if (rank < block)
        shmemx_uint_put_signal_block(state->inbox, state->cells + first, count, &state->signal,
                                     round + 1, SHMEM_SIGNAL_SET, pe_after(1));
    if (rank == size - 1)
        shmem_signal_wait_until(&state->signal, SHMEM_CMP_EQ, round + 1);
    Sync::sync(state);
    KERNEL_CHECK(state->inbox[rank % count] == cell(round, pe_before(1), first + rank % count));
    Sync::sync(state);
    if (rank == 0)
        shmem_sync_all();
}

template <class Sync> __global__ void __launch_bounds__(1024) iterate(State *state, unsigned rounds)
{
    cooperative_groups::grid_group grid = cooperative_groups::this_grid();
    KERNEL_CHECK(grid.is_valid());
    if (!grid.is_valid())
        return;
    unsigned rank = grid.thread_rank(), size = grid.size(), block = size / grid.num_blocks();
    unsigned start = state->tally.rounds, shared_bytes;
    for (unsigned round = start; round < start + rounds; round++) {
        // A late writer, whom a sync that lets blocks through early would miss.
        unsigned late = scramble(round) % size, other = (rank + late) % size;
        if (rank == late)
            delay_us(5);
        state->cells[rank] = cell(round, shmem_my_pe(), rank);
        Sync::sync(state);
        KERNEL_CHECK(state->cells[other] == cell(round, shmem_my_pe(), other));
        if (round % ROUNDS_PER_EXCHANGE == 0)
            exchange<Sync>(state, round, rank, size, block);
        Sync::sync(state);
    }
    asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(shared_bytes));
    if (rank == 0)
        state->tally = {start + rounds, size / block, block, shared_bytes};
}

struct Launch {
    dim3 grid, block;
    size_t shared_bytes = 0;
    const void *kernel = (const void *)iterate<OurSync>;
};

static State *state;
static cudaStream_t stream;
static unsigned rounds_run;

static int attribute(cudaDeviceAttr which)
{
    int value;
    CUDA(cudaDeviceGetAttribute(&value, which, 0));
    return value;
}

static unsigned volume(dim3 shape)
{
    return shape.x * shape.y * shape.z;
}

static int query(const Launch &shape, int *most)
{
    return shmemx_collective_launch_query_gridsize(shape.kernel, shape.block, nullptr,
                                                   shape.shared_bytes, most);
}

static unsigned largest_grid(const Launch &shape)
{
    const auto mps_enabled = (cudaDeviceAttr)133; // CUDA 12.0 has no name for it
    int most, each, sharers = attribute(mps_enabled) ? shmem_n_pes() : 1;
    CUDA(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, shape.kernel, volume(shape.block),
                                                       shape.shared_bytes));
    CHECK_EQ(query(shape, &most), 0);
    CHECK_EQ(most, attribute(cudaDevAttrMultiProcessorCount) / sharers * each);
    CHECK(most > 0 && most * volume(shape.block) <= MOST_THREADS);
    return most;
}

static int launch(const Launch &shape, unsigned rounds)
{
    void *args[] = {&state, &rounds};
    return shmemx_collective_launch(shape.kernel, shape.grid, shape.block, args, shape.shared_bytes,
                                    stream);
}

// The barrier keeps a PE's next grid from taking room that another's last one needs.
static Tally finish(unsigned rounds)
{
    Tally tally;
    finish_kernels();
    copy_now(&tally, &state->tally, sizeof tally);
    CHECK_EQ(tally.rounds, rounds_run += rounds);
    shmem_barrier_all();
    return tally;
}

static void check_launch(const Launch &shape, unsigned rounds = 2 * ROUNDS_PER_EXCHANGE)
{
    unsigned blocks = volume(shape.grid) ? volume(shape.grid) : largest_grid(shape);
    CHECK_EQ(launch(shape, rounds), 0);
    Tally tally = finish(rounds);
    CHECK_EQ(tally.blocks, blocks);
    CHECK_EQ(tally.threads, volume(shape.block));
    CHECK_EQ(tally.shared_bytes, shape.shared_bytes);
}

static void check_graph(const Launch &shape)
{
    Graph graph(stream, [&] { CHECK_EQ(launch(shape, ROUNDS_PER_EXCHANGE), 0); });
    finish(0);
    for (int i = 0; i < 10; i++) {
        graph.launch(stream);
        CHECK_EQ(finish(ROUNDS_PER_EXCHANGE).blocks, largest_grid(shape));
    }
}

static void check_refusals()
{
    int most;
    unsigned largest = largest_grid({0, 256});
    std::string remedy = "launch at most " + std::to_string(largest) + "\n";
    CHECK_REFUSED(launch({largest + 1, 256}, 1), remedy.c_str());
    CHECK_REFUSED(launch({{1, largest / 2 + 1, 2}, 256}, 1), "cannot be resident");
    CHECK_REFUSED(launch({{1 << 16, 1 << 15, 2}, 256}, 1), "cannot be resident");
    CHECK_REFUSED(launch({0, 256, MIB}, 1), "shmemx_collective_launch: ");
    CHECK_REFUSED(launch({1, 0}, 1), "a block of 0 x 1 x 1 threads is not valid");
    CHECK_REFUSED(launch({1, {32, 16, 3}}, 1), "a block of 32 x 16 x 3 threads is not valid");
    CHECK_REFUSED(query({1, {1 << 16, 1 << 16}}, &most), "threads is not valid");
    Launch no_kernel = {1, 32, 0, (const void *)volume};
    CHECK_REFUSED(launch(no_kernel, 1), "is not a __global__ function");
    CHECK_REFUSED(query(no_kernel, &most), "is not a __global__ function");
    // CUDA remembers that it did not know the kernel.
    cudaGetLastError();
    finish(0);
}

int main()
{
    const void *with_groups = (const void *)iterate<CudasSync>;
    shmem_init();
    CUDA(cudaSetDevice(0));
    state = (State *)shmem_calloc(1, sizeof(State));
    stream = new_stream();
    check_refusals();
    check_launch({1, 1});
    check_launch({7, 33});
    check_launch({{3, 2, 5}, {8, 4, 2}});
    check_launch({largest_grid({0, 256}), 256}, 2000);
    check_launch({2, 1024});
    check_launch({0, 1024});
    check_launch({{5, 0, 2}, 32});
    check_launch({0, 64, 40 * KIB});
    check_launch({0, 256, 0, with_groups});
    check_graph({0, 256});
    check_graph({0, 256, 0, with_groups});
    shmem_finalize();
    return 0;
}
