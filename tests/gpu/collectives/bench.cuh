// Runs trials on one stream. Kernels fill and check the same two buffers around each call, so
// nothing but the collectives themselves keeps the PEs in step.
#ifndef TEST_BENCH_CUH
#define TEST_BENCH_CUH

#include "buffers.cuh"
#include "reference.cuh"

#include <algorithm>

const int GUARD_ELEMENTS = 32, CHECKING_THREADS = 256;

struct Mismatch {
    enum Place {
        NOWHERE,
        DEST,
        SOURCE,
        COUNTS,
        STATUS
    };
    int place;
    Trial trial;
    ptrdiff_t index;
    Bytes got, expected;
};

template <class Body> __device__ void for_each_guarded(size_t extent, Body body)
{
    ptrdiff_t first = (int)(blockIdx.x * blockDim.x + threadIdx.x) - GUARD_ELEMENTS;
#pragma unroll 1
    for (ptrdiff_t i = first; i < ptrdiff_t(extent + GUARD_ELEMENTS); i += gridDim.x * blockDim.x)
        body(i);
}

static __device__ void store(byte *buffer, ptrdiff_t index, Type type, Bytes bytes)
{
    for (unsigned i = 0; i < type.size; i++)
        buffer[index * type.size + i] = bytes.at(i);
}

static __device__ Bytes load(const byte *buffer, ptrdiff_t index, Type type)
{
    Bytes bytes = {};
    for (unsigned i = 0; i < type.size; i++) {
        uint64_t part = (uint64_t)buffer[index * type.size + i] << i % 8 * 8;
        bytes.low |= i < 8 ? part : 0;
        bytes.high |= i < 8 ? 0 : part;
    }
    return bytes;
}

// Now and then a PE is late, so the others would see its old buffers if they did not wait.
static __device__ void dawdle(const Trial &trial, int chance)
{
    if (scramble(trial.salt + (trial.replay << 16)) % (4 * trial.size) == chance + 4 * trial.rank)
        delay_us(200);
}

static __global__ void __launch_bounds__(CHECKING_THREADS) fill(Trial trial)
{
    Extras *extras = trial.extras;
    trial.replay = extras->replay;
    dawdle(trial, 0);
    if (trial.salt % trial.size == trial.rank)
        delay_us(trial.late_us);
    for_each_guarded(source_extent(trial), [&](ptrdiff_t i) {
        store(trial.source, i, trial.type, source_element(trial, i));
    });
    if (trial.dest != trial.source)
        for_each_guarded(dest_extent(trial), [&](ptrdiff_t i) {
            store(trial.dest, i, trial.type, untouched(trial.type));
        });
    int to = threadIdx.x;
    if (blockIdx.x > 0 || to >= MOST_PES)
        return;
    extras->send_counts[to] =
        trial.run_length(trial.rank, trial.shape == GATHERV ? trial.root : to);
    extras->recv_counts[to] = NO_COUNT;
    if (to == 0)
        extras->status = trial.has_counts() ? NO_COUNT : 0;
}

static __global__ void __launch_bounds__(CHECKING_THREADS) inspect(Trial trial, Mismatch *first)
{
    auto compare = [&](int place, ptrdiff_t index, Bytes got, Bytes expected) {
        if ((got.low != expected.low || got.high != expected.high) &&
            atomicCAS(&first->place, Mismatch::NOWHERE, place) == Mismatch::NOWHERE)
            *first = {place, trial, index, got, expected};
    };
    const Extras *extras = trial.extras;
    trial.replay = extras->replay;
    for_each_guarded(dest_extent(trial), [&](ptrdiff_t i) {
        compare(Mismatch::DEST, i, load(trial.dest, i, trial.type), dest_element(trial, i));
    });
    if (trial.dest != trial.source)
        for_each_guarded(source_extent(trial), [&](ptrdiff_t i) {
            compare(Mismatch::SOURCE, i, load(trial.source, i, trial.type),
                    source_element(trial, i));
        });
    int from = threadIdx.x;
    if (blockIdx.x > 0 || from >= MOST_PES)
        return;
    compare(Mismatch::COUNTS, from, {extras->recv_counts[from]}, {received_count(trial, from)});
    compare(Mismatch::STATUS, 0, {(unsigned)extras->status}, {(unsigned)final_status(trial)});
}

static __global__ void count_replay(Extras *extras)
{
    extras->replay++;
}

static int failures;

static const char *algorithm()
{
    const char *name = getenv("SHMEM_REDUCE_ALGORITHM");
    return name ? name : "auto";
}

static void report(const Mismatch &mismatch)
{
    const char *places[] = {"", "dest", "source", "recv_counts", "status"};
    const Trial &trial = mismatch.trial;
    fprintf(
        stderr,
        "PE %d: %s from %s by %s, rank %d of %d, root %d, count %zu, %d times, salt %u, replay %u, "
        "dest %p, source %p: %s[%td] is %lx:%lx, expected %lx:%lx\n",
        shmem_my_pe(), trial.name, trial.scope ? trial.scope : "the host", algorithm(), trial.rank,
        trial.size, trial.root, trial.count, trial.times, trial.salt, trial.replay, trial.dest,
        trial.source, places[mismatch.place], mismatch.index, mismatch.got.high, mismatch.got.low,
        mismatch.expected.high, mismatch.expected.low);
    failures++;
}

static size_t footprint(const Trial &trial)
{
    return std::max(source_extent(trial), dest_extent(trial)) * trial.type.size;
}

static bool uses_network()
{
    return shmem_team_n_pes(SHMEM_TEAM_SHARED) < shmem_n_pes();
}

// All PEs plan the same trials, even those outside the team, so that their salts agree.
class Bench
{
  public:
    cudaStream_t stream;
    Extras *extras;
    Memory memories = SHIFTED; // outside kernels, buffers are in the kinds before this one
    unsigned late_us = 0;      // one PE comes that late to each call

    Bench() : dests(BUFFER_BYTES), sources(BUFFER_BYTES), first(zeroed<Mismatch>(1))
    {
        extras = zeroed<Extras>(1);
        stream = new_stream();
    }

    ~Bench() { CUDA(cudaStreamDestroy(stream)); }

    // The salt picks the root, the buffers' alignment, and whether they are the same.
    Trial plan(const Collective &collective, shmem_team_t team, size_t count)
    {
        Trial trial = {collective, team, shmem_team_my_pe(team), shmem_team_n_pes(team)};
        uint64_t random = test_seed() << 32 | ++trials;
        trial.salt = random_below(&random, UINT32_MAX);
        trial.root = random_below(&random, std::max(trial.size, 1));
        bool aligned = random_below(&random, 2);
        // The network moves strided elements slowly.
        trial.count = trial.shape == ALLTOALLS && uses_network() ? count % 67 : count;
        trial.dest = place(trial, dests, aligned, &random);
        trial.source = place(trial, sources, aligned, &random);
        bool may_share = trial.shape >= REDUCE
                             ? trial.shape != REDUCE_SCATTER && trial.shape != REDUCE_ROOT
                             : trial.shape == ALLTOALL || trial.shape == BROADCAST;
        if (may_share && random_below(&random, 3) == 0)
            trial.dest = trial.source;
        trial.late_us = late_us;
        trial.capacity = dest_extent(trial);
        bool repeatable =
            trial.dest != trial.source || (trial.shape == REDUCE && !trial.type.is_floating());
        trial.times = trial.scope && repeatable && count <= 128 && random_below(&random, 2) ? 4 : 1;
        trial.extras = extras;
        trial.stream = stream;
        return trial;
    }

    void prepare(const Trial &trial)
    {
        CHECK(trial.size <= MOST_PES && footprint(trial) + 3 * MARGIN <= BUFFER_BYTES);
        fill<<<blocks_for(trial), CHECKING_THREADS, 0, stream>>>(for_kernels(trial));
        copy_pageable(trial, true);
    }

    void verify(const Trial &trial)
    {
        copy_pageable(trial, false);
        inspect<<<blocks_for(trial), CHECKING_THREADS, 0, stream>>>(for_kernels(trial), first);
    }

    void run(const Trial &trial)
    {
        if (trial.team == SHMEM_TEAM_INVALID)
            return;
        prepare(trial);
        trial.start(trial);
        verify(trial);
    }

    void run(const Collective &collective, shmem_team_t team, size_t count)
    {
        run(plan(collective, team, count));
    }

    // Reports the first mismatch since the last call. The job goes on, and fails in the end.
    void settle()
    {
        CUDA(cudaGetLastError());
        CUDA(cudaStreamSynchronize(stream));
        Mismatch mismatch = download(first, 1)[0];
        if (mismatch.place == Mismatch::NOWHERE)
            return;
        report(mismatch);
        upload(first, {Mismatch()});
    }

  private:
    static const size_t MARGIN = KIB, BUFFER_BYTES = MOST_STREAM_BYTES + 8 * KIB;
    Buffers dests, sources;
    Mismatch *first;
    unsigned trials = 0;

    // The host's memory is slow to fill, and slower still to move by elements.
    byte *place(const Trial &trial, Buffers &buffers, bool aligned, uint64_t *random) const
    {
        size_t most_on_host = trial.shape == ALLTOALLS ? KIB : 512 * KIB;
        Memory end = trial.scope || trial.shape == SHIFT ? SHIFTED
                     : footprint(trial) > most_on_host   ? std::min(memories, PINNED)
                                                         : memories;
        size_t offset = random_below(random, 8) * trial.type.size;
        return buffers.in(draw_memory(random, end)) + MARGIN + (aligned ? 0 : offset);
    }

    Trial for_kernels(Trial trial)
    {
        trial.dest = sources.for_kernels(dests.for_kernels(trial.dest));
        trial.source = sources.for_kernels(trial.source);
        return trial;
    }

    void copy_pageable(const Trial &trial, bool inwards)
    {
        auto copy = [&](byte *given, byte *reached, size_t extent) {
            size_t guard = GUARD_ELEMENTS * trial.type.size;
            // CUDA may read pageable memory at once.
            if (given != reached && !inwards)
                CUDA(cudaStreamSynchronize(stream));
            if (given != reached)
                CUDA(cudaMemcpyAsync(
                    (inwards ? given : reached) - guard, (inwards ? reached : given) - guard,
                    extent * trial.type.size + 2 * guard, cudaMemcpyDefault, stream));
        };
        copy(trial.dest, for_kernels(trial).dest, dest_extent(trial));
        copy(trial.source, for_kernels(trial).source, source_extent(trial));
    }

    static int blocks_for(const Trial &trial)
    {
        return std::min<size_t>(1 + footprint(trial) / KIB, 64);
    }
};

#endif
