// The stream's multisplit against a stable sort, and in a graph with an alltoallv.
#define SHMEM_NO_DEVICE_API
#include "splitting.hpp"

#include <shmem/extensions/multisplit.hpp>
#include <shmemx.h>

#define CUDA(call) CHECK_EQ(call, cudaSuccess)

static cudaStream_t stream;

// GPU memory, with one more element that must stay as it is.
template <class T> struct Array {
    size_t count;
    T *data;

    explicit Array(size_t length) : count(length)
    {
        CUDA(cudaMalloc(&data, (count + 1) * sizeof(T)));
        CUDA(cudaMemsetAsync(data, 0x5a, (count + 1) * sizeof(T), stream));
    }
    Array(const Array &) = delete;
    ~Array() { cudaFree(data); }

    void write(const std::vector<T> &values)
    {
        CUDA(cudaMemcpyAsync(data, values.data(), count * sizeof(T), cudaMemcpyHostToDevice,
                             stream));
        CUDA(cudaStreamSynchronize(stream));
    }

    std::vector<T> read() const
    {
        std::vector<T> values(count + 1);
        CUDA(cudaStreamSynchronize(stream));
        CUDA(cudaMemcpyAsync(values.data(), data, (count + 1) * sizeof(T), cudaMemcpyDeviceToHost,
                             stream));
        CUDA(cudaStreamSynchronize(stream));
        CHECK(values.back() == static_cast<T>(0x5a5a5a5a5a5a5a5a));
        values.pop_back();
        return values;
    }
};

static void matches_a_sort(size_t count, int parts, Remainder target_of)
{
    std::vector<uint64_t> source = random_keys(count, parts);
    std::vector<uint32_t> numbers(count);
    std::iota(numbers.begin(), numbers.end(), 0);
    Split wanted = split_by_sorting(source, parts, target_of);

    Array<uint64_t> keys(count), dest(count), paired(count);
    Array<uint32_t> indices(count), origins(count);
    Array<size_t> counts(parts), pair_counts(parts);
    Array<char> storage(shmemx_multisplit_storage_size(count, parts));
    Array<int> status(2);
    keys.write(source);
    indices.write(numbers);

    CHECK_EQ(shmemx_multisplit_on_stream(dest.data, counts.data, keys.data, count, parts, target_of,
                                         storage.data, storage.count, status.data, stream),
             0);
    CHECK_EQ(shmemx_multisplit_pairs_on_stream(
                 paired.data, origins.data, pair_counts.data, keys.data, indices.data, count, parts,
                 target_of, storage.data, storage.count, status.data + 1, stream),
             0);
    CHECK(counts.read() == wanted.counts && pair_counts.read() == wanted.counts);
    CHECK(dest.read() == wanted.keys && paired.read() == wanted.keys);
    CHECK(origins.read() == wanted.origins);
    CHECK(status.read() == std::vector<int>(2, wanted.status));
    CHECK(!storage.read().empty());
}

static void refuses_bad_arguments()
{
    Array<uint64_t> keys(8), dest(8);
    Array<size_t> counts(2);
    Array<char> storage(shmemx_multisplit_storage_size(8, 2));
    Array<int> status(1);
    auto split = [&](char *memory, size_t nbytes, int *outcome) {
        return shmemx_multisplit_on_stream(dest.data, counts.data, keys.data, 8, 2, Remainder{2, 0},
                                           memory, nbytes, outcome, stream);
    };
    CHECK_EQ(split(storage.data, storage.count - 1, status.data), -1);
    CHECK_EQ(split(storage.data + 1, storage.count, status.data), -1);
    CHECK_EQ(split(nullptr, storage.count, status.data), -1);
    CHECK_EQ(split(storage.data, storage.count, nullptr), -1);
    CHECK_EQ(shmemx_multisplit_storage_size(8, 0), 0);
}

// Each replay has other keys, and so other counts, which the host never passes on.
static void replays_with_an_alltoallv()
{
    const size_t count = 20000;
    int me = shmem_my_pe(), pes = shmem_n_pes();
    Remainder owner = {pes, 0};
    auto runs = static_cast<uint64_t *>(
        shmem_malloc_with_hints(count * sizeof(uint64_t), SHMEMX_MALLOC_DEVICE));
    Array<uint64_t> keys(count), received(count * pes);
    Array<size_t> send_counts(pes), recv_counts(pes);
    Array<char> storage(shmemx_multisplit_storage_size(count, pes));
    Array<int> status(2);

    cudaGraph_t graph;
    cudaGraphExec_t replay;
    CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
    CHECK_EQ(shmemx_multisplit_on_stream(runs, send_counts.data, keys.data, count, pes, owner,
                                         storage.data, storage.count, status.data, stream),
             0);
    CHECK_EQ(shmemx_alltoallv_on_stream(SHMEM_TEAM_WORLD, received.data, received.count,
                                        recv_counts.data, runs, send_counts.data, sizeof(uint64_t),
                                        status.data + 1, stream),
             0);
    CUDA(cudaStreamEndCapture(stream, &graph));
    CUDA(cudaGraphInstantiateWithFlags(&replay, graph, 0));

    for (int round = 0; round < 5; round++) {
        std::vector<uint64_t> wanted;
        std::vector<size_t> wanted_counts(pes);
        for (int pe = 0; pe < pes; pe++)
            for (uint64_t key : random_keys(count, round * pes + pe))
                if (owner(key) == me) {
                    wanted.push_back(key);
                    wanted_counts[pe]++;
                }
        keys.write(random_keys(count, round * pes + me));
        CUDA(cudaGraphLaunch(replay, stream));
        CHECK(status.read() == std::vector<int>(2, 0));
        CHECK(recv_counts.read() == wanted_counts);
        CHECK(std::equal(wanted.begin(), wanted.end(), received.read().begin()));
    }
    CUDA(cudaGraphExecDestroy(replay));
    CUDA(cudaGraphDestroy(graph));
    shmem_free(runs);
}

int main()
{
    shmem_init();
    shmemx_device_init();
    CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    if (shmem_n_pes() == 1) {
        for_each_split(matches_a_sort);
        matches_a_sort(4500007, 5, Remainder{5, 0}); // the slices grow once there are enough
        refuses_bad_arguments();
    }
    replays_with_an_alltoallv();
    shmem_finalize();
}
