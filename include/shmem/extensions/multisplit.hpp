// Multisplit: a stable partition of keys, or of key-value pairs, into one run per target. It is
// local to the caller, needs C++17, and is not part of shmemx.h, since CUB is slow to compile.
//
// target_of(key) returns an integer from 0 to parts - 1. It is called twice for each key, and must
// give the same answer. dest gets the runs, packed in the order of their targets, and `counts` gets
// their `parts` lengths: the source and send_counts of shmemx_alltoallv. No dest overlaps a source.
//
// Keys with any other target are in no count. They follow the last run, and the call reports them.
//
// Each call returns 0. Otherwise it has printed why, and returns -1.
#ifndef SHMEMX_MULTISPLIT_HPP
#define SHMEMX_MULTISPLIT_HPP

#include "../detail/words.h"

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace shmemi::multisplit
{

struct NoValue {
};

template <class Key, class Value> struct Job {
    static constexpr bool has_values = !std::is_same_v<Value, NoValue>;

    Key *dest_keys;
    Value *dest_values;
    size_t *counts;
    const Key *keys;
    const Value *values;
    size_t nelems;
    int parts;
};

// In one write, so that the lines of different PEs do not mix.
inline int refuse(const char *call, const std::string &cause)
{
    std::fputs(("shmem: " + std::string(call) + ": " + cause + "\n").c_str(), stderr);
    return -1;
}

template <class A, class B> bool overlap(const A *a, const B *b, size_t nelems)
{
    auto first = reinterpret_cast<uintptr_t>(a), second = reinterpret_cast<uintptr_t>(b);
    return first < second + nelems * sizeof(B) && second < first + nelems * sizeof(A);
}

// Null if the arguments are good.
template <class Key, class Value> const char *flaw_of(const Job<Key, Value> &job)
{
    if (job.parts < 1)
        return "parts must be at least 1";
    if (!job.counts)
        return "counts is NULL";
    if (job.nelems == 0)
        return nullptr;
    if (!job.dest_keys || !job.keys || (job.has_values && (!job.dest_values || !job.values)))
        return "a source or dest is NULL";
    if (overlap(job.dest_keys, job.keys, job.nelems) ||
        (job.has_values && (overlap(job.dest_values, job.values, job.nelems) ||
                            overlap(job.dest_values, job.keys, job.nelems) ||
                            overlap(job.dest_keys, job.values, job.nelems) ||
                            overlap(job.dest_keys, job.dest_values, job.nelems))))
        return "a dest overlaps another buffer; a multisplit cannot work in place";
    return nullptr;
}

// Run number `parts` takes the strays. A negative target converts to a huge one.
template <class Target> SHMEMI_INLINE unsigned run_of(Target target, int parts)
{
    static_assert(std::is_integral_v<Target> || std::is_enum_v<Target>,
                  "a multisplit's function must return an integer");
    auto wide = static_cast<uint64_t>(target);
    return wide < static_cast<uint64_t>(parts) ? static_cast<unsigned>(wide) : parts;
}

template <class Key, class Value, class TargetOf>
int on_host(const char *call, const Job<Key, Value> &job, TargetOf &target_of)
{
    if (const char *flaw = flaw_of(job))
        return refuse(call, flaw);

    std::vector<size_t> cursors(static_cast<size_t>(job.parts) + 1);
    for (size_t i = 0; i < job.nelems; i++)
        cursors[run_of(target_of(job.keys[i]), job.parts)]++;
    std::copy_n(cursors.begin(), job.parts, job.counts);
    size_t strays = cursors.back(), start = 0;
    for (size_t &cursor : cursors)
        start += std::exchange(cursor, start);

    for (size_t i = 0; i < job.nelems; i++) {
        size_t place = cursors[run_of(target_of(job.keys[i]), job.parts)]++;
        if (place >= job.nelems)
            return refuse(call, "the function gave two targets for one key");
        job.dest_keys[place] = job.keys[i];
        if constexpr (Job<Key, Value>::has_values)
            job.dest_values[place] = job.values[i];
    }
    if (strays == 0)
        return 0;
    return refuse(call, std::to_string(strays) + " of " + std::to_string(job.nelems) +
                            " keys have a target outside 0 to " + std::to_string(job.parts - 1));
}

} // namespace shmemi::multisplit

// On host memory.
template <class Key, class TargetOf>
int shmemx_multisplit(Key *dest, size_t *counts, const Key *keys, size_t nelems, int parts,
                      TargetOf target_of)
{
    namespace inner = shmemi::multisplit;
    inner::Job<Key, inner::NoValue> job = {dest, nullptr, counts, keys, nullptr, nelems, parts};
    return inner::on_host("shmemx_multisplit", job, target_of);
}

template <class Key, class Value, class TargetOf>
int shmemx_multisplit_pairs(Key *dest_keys, Value *dest_values, size_t *counts, const Key *keys,
                            const Value *values, size_t nelems, int parts, TargetOf target_of)
{
    namespace inner = shmemi::multisplit;
    inner::Job<Key, Value> job = {dest_keys, dest_values, counts, keys, values, nelems, parts};
    return inner::on_host("shmemx_multisplit_pairs", job, target_of);
}

#ifdef __CUDACC__
#include <cub/device/device_scan.cuh>

// A counting sort. Each warp takes one slice of the keys, and has a cursor for each run. With the
// cursors ordered by run and then by slice, a scan of their tallies is where each starts to write.
namespace shmemi::multisplit
{

using Cursor = unsigned long long;

constexpr unsigned lanes = 32, all_lanes = ~0u, block_threads = 256;

struct Slices {
    size_t count, length, cursors;

    // Enough to fill a GPU, but long enough that the cursors stay small beside the keys.
    Slices(size_t nelems, int parts)
    {
        size_t runs = static_cast<size_t>(parts) + 1;
        count = std::clamp<size_t>(nelems / std::max<size_t>(512, 4 * runs), 1, 8192);
        length = (nelems / count / lanes + 1) * lanes;
        cursors = runs * count;
    }
};

enum class Pass {
    tally,
    place
};

template <Pass pass, class Key, class Value, class TargetOf>
__global__ void __launch_bounds__(block_threads)
    sweep(Job<Key, Value> job, TargetOf target_of, Slices slices, Cursor *cursors)
{
    unsigned lane = threadIdx.x % lanes;
    size_t slice = (blockIdx.x * block_threads + threadIdx.x) / lanes;
    size_t end = (slice + 1) * slices.length;
    end = end < job.nelems ? end : job.nelems;

    // The loop is uniform in a warp, and empty in those beyond the last slice.
    for (size_t first = slice * slices.length; first < end; first += lanes) {
        size_t i = first + lane;
        unsigned active = __ballot_sync(all_lanes, i < end);
        if (i < end) {
            Key key = job.keys[i];
            unsigned run = run_of(target_of(key), job.parts);
            unsigned alike = __match_any_sync(active, run);
            unsigned ahead = __popc(alike & ((1u << lane) - 1));
            Cursor start = 0;
            if (ahead == 0)
                start = atomicAdd(&cursors[run * slices.count + slice], Cursor(__popc(alike)));
            if constexpr (pass == Pass::place) {
                size_t place = __shfl_sync(active, start, __ffs(alike) - 1) + ahead;
                // False only if the function changed its answer.
                if (place < job.nelems) {
                    job.dest_keys[place] = key;
                    if constexpr (Job<Key, Value>::has_values)
                        job.dest_values[place] = job.values[i];
                }
            }
        }
        // Orders this round's additions before the next's, which keeps the partition stable.
        __syncwarp();
    }
}

template <class Key, class Value>
__global__ void measure_runs(Job<Key, Value> job, Slices slices, const Cursor *starts, int *status)
{
    size_t run = static_cast<size_t>(blockIdx.x) * block_threads + threadIdx.x;
    size_t parts = job.parts;
    if (run < parts)
        job.counts[run] = starts[(run + 1) * slices.count] - starts[run * slices.count];
    if (run == 0)
        *status = starts[parts * slices.count] == job.nelems ? 0 : -1;
}

// With no storage it only sets `nbytes`.
inline cudaError_t scan(void *storage, size_t &nbytes, Cursor *cursors, const Slices &slices,
                        cudaStream_t stream)
{
    return cub::DeviceScan::ExclusiveSum(storage, nbytes, cursors, cursors, slices.cursors, stream);
}

inline unsigned blocks_for(size_t threads)
{
    return static_cast<unsigned>((threads + block_threads - 1) / block_threads);
}

// The storage holds the cursors, then what the scan needs.
template <class Key, class Value, class TargetOf>
cudaError_t enqueue(const Job<Key, Value> &job, TargetOf target_of, void *storage,
                    size_t storage_bytes, int *status, cudaStream_t stream)
{
    Slices slices(job.nelems, job.parts);
    auto cursors = static_cast<Cursor *>(storage);
    size_t cursor_bytes = slices.cursors * sizeof(Cursor),
           scan_bytes = storage_bytes - cursor_bytes;
    unsigned blocks = blocks_for(slices.count * lanes);

    if (cudaError_t error = cudaMemsetAsync(cursors, 0, cursor_bytes, stream))
        return error;
    sweep<Pass::tally><<<blocks, block_threads, 0, stream>>>(job, target_of, slices, cursors);
    if (cudaError_t error = scan(cursors + slices.cursors, scan_bytes, cursors, slices, stream))
        return error;
    measure_runs<<<blocks_for(job.parts), block_threads, 0, stream>>>(job, slices, cursors, status);
    sweep<Pass::place><<<blocks, block_threads, 0, stream>>>(job, target_of, slices, cursors);
    return cudaGetLastError();
}

// 0 after a message.
inline size_t storage_size(const char *call, size_t nelems, int parts)
{
    if (parts < 1) {
        refuse(call, "parts must be at least 1");
        return 0;
    }
    Slices slices(nelems, parts);
    size_t scan_bytes = 0;
    if (cudaError_t error = scan(nullptr, scan_bytes, nullptr, slices, nullptr)) {
        refuse(call, cudaGetErrorString(error));
        return 0;
    }
    return slices.cursors * sizeof(Cursor) + scan_bytes;
}

template <class Key, class Value, class TargetOf>
int on_stream(const char *call, const Job<Key, Value> &job, TargetOf target_of, void *storage,
              size_t storage_bytes, int *status, cudaStream_t stream)
{
    if (const char *flaw = flaw_of(job))
        return refuse(call, flaw);
    if (!status)
        return refuse(call, "status is NULL; pass an int in GPU or pinned memory");
    if (!storage || reinterpret_cast<uintptr_t>(storage) % alignof(Cursor) != 0)
        return refuse(call, "storage is NULL, or not aligned to 8 bytes");
    size_t needed = storage_size(call, job.nelems, job.parts);
    if (needed == 0)
        return -1;
    if (storage_bytes < needed)
        return refuse(call, "storage has " + std::to_string(storage_bytes) + " of the " +
                                std::to_string(needed) +
                                " bytes needed; ask shmemx_multisplit_storage_size");
    cudaError_t error = enqueue(job, target_of, storage, storage_bytes, status, stream);
    return error == cudaSuccess ? 0 : refuse(call, cudaGetErrorString(error));
}

} // namespace shmemi::multisplit

// The bytes of GPU memory that a stream call needs for up to nelems keys or pairs. 0 on failure.
inline size_t shmemx_multisplit_storage_size(size_t nelems, int parts)
{
    return shmemi::multisplit::storage_size("shmemx_multisplit_storage_size", nelems, parts);
}

// On a stream, with a __device__ function. They never block or allocate, and can be captured in a
// graph. Every buffer is in memory that kernels can reach. When the stream gets there, `*status`
// becomes 0, or -1 if a target was out of range.
template <class Key, class TargetOf>
int shmemx_multisplit_on_stream(Key *dest, size_t *counts, const Key *keys, size_t nelems,
                                int parts, TargetOf target_of, void *storage, size_t storage_bytes,
                                int *status, cudaStream_t stream)
{
    namespace inner = shmemi::multisplit;
    inner::Job<Key, inner::NoValue> job = {dest, nullptr, counts, keys, nullptr, nelems, parts};
    return inner::on_stream("shmemx_multisplit_on_stream", job, target_of, storage, storage_bytes,
                            status, stream);
}

template <class Key, class Value, class TargetOf>
int shmemx_multisplit_pairs_on_stream(Key *dest_keys, Value *dest_values, size_t *counts,
                                      const Key *keys, const Value *values, size_t nelems,
                                      int parts, TargetOf target_of, void *storage,
                                      size_t storage_bytes, int *status, cudaStream_t stream)
{
    namespace inner = shmemi::multisplit;
    inner::Job<Key, Value> job = {dest_keys, dest_values, counts, keys, values, nelems, parts};
    return inner::on_stream("shmemx_multisplit_pairs_on_stream", job, target_of, storage,
                            storage_bytes, status, stream);
}
#endif

#endif
