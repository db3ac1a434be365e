// The benchmarks' kernels and stream work, timed by CUDA events.
#include "bench.h"

#include <cstdlib>

namespace
{

cudaStream_t stream;
cudaEvent_t started, ended;
__device__ bool mismatch;

void check(cudaError_t error)
{
    if (error != cudaSuccess)
        bench_fail("CUDA: %s", cudaGetErrorString(error));
}

template <class Enqueue> double time_on_stream(Enqueue enqueue)
{
    float milliseconds;
    check(cudaEventRecord(started, stream));
    enqueue();
    check(cudaGetLastError());
    check(cudaEventRecord(ended, stream));
    check(cudaEventSynchronize(ended));
    check(cudaEventElapsedTime(&milliseconds, started, ended));
    return milliseconds * 1e-3;
}

bool present()
{
    int count = 0;
    return cudaGetDeviceCount(&count) == cudaSuccess && count > 0;
}

// The library is not running yet, so the rank comes from the launcher.
void create_context()
{
    int count;
    const char *rank = getenv("OMPI_COMM_WORLD_LOCAL_RANK");
    rank = rank ? rank : getenv("SLURM_LOCALID");
    check(cudaGetDeviceCount(&count));
    check(cudaSetDevice(rank ? atoi(rank) % count : 0));
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    check(cudaEventCreate(&started));
    check(cudaEventCreate(&ended));
}

__global__ void visit_pattern(char *memory, size_t nbytes, uint64_t salt, bool write)
{
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < nbytes;
         i += gridDim.x * blockDim.x) {
        if (write)
            memory[i] = bench_pattern(salt, i);
        else if (memory[i] != bench_pattern(salt, i))
            mismatch = true;
    }
}

void fill(char *memory, size_t nbytes, uint64_t salt)
{
    visit_pattern<<<256, 1024, 0, stream>>>(memory, nbytes, salt, true);
    check(cudaStreamSynchronize(stream));
}

bool matches(const char *memory, size_t nbytes, uint64_t salt)
{
    bool wrong;
    visit_pattern<<<256, 1024, 0, stream>>>((char *)memory, nbytes, salt, false);
    check(cudaStreamSynchronize(stream));
    check(cudaMemcpyFromSymbol(&wrong, mismatch, sizeof wrong));
    return !wrong;
}

template <origin From> __device__ unsigned scope_size()
{
    return From == FROM_THREAD ? 1 : From == FROM_WARP ? 32 : blockDim.x;
}

template <origin From> __device__ void quiet_together()
{
    if (threadIdx.x % scope_size<From>() == 0)
        shmem_quiet();
    if (From == FROM_WARP)
        __syncwarp();
    if (From == FROM_BLOCK)
        __syncthreads();
}

// Evaluates the variant of a call that belongs to the scope `From`.
#define IN_SCOPE(name, ...)                                       \
    (From == FROM_THREAD ? shmem_##name(__VA_ARGS__)              \
     : From == FROM_WARP ? BENCH_SCOPED(name##_warp)(__VA_ARGS__) \
                         : BENCH_SCOPED(name##_block)(__VA_ARGS__))

// The scopes divide the bytes, in multiples of a cache line.
template <origin From, direction Way, bool Blocking>
__global__ void __launch_bounds__(1024)
    transfer_loop(char *dest, const char *source, size_t total, int pe, unsigned iterations)
{
    size_t per_block = (blockDim.x + scope_size<From>() - 1) / scope_size<From>();
    size_t share = ((total - 1) / (gridDim.x * per_block) / 128 + 1) * 128;
    size_t start = (blockIdx.x * per_block + threadIdx.x / scope_size<From>()) * share;
    if (start >= total)
        return;
    size_t nbytes = total - start < share ? total - start : share;
    dest += start;
    source += start;
    for (unsigned i = 0; i < iterations; i++) {
        if (Way == PUT)
            Blocking ? IN_SCOPE(putmem, dest, source, nbytes, pe)
                     : IN_SCOPE(putmem_nbi, dest, source, nbytes, pe);
        else
            Blocking ? IN_SCOPE(getmem, dest, source, nbytes, pe)
                     : IN_SCOPE(getmem_nbi, dest, source, nbytes, pe);
        if (Blocking)
            quiet_together<From>();
    }
    if (!Blocking)
        quiet_together<From>();
}

unsigned one_scope(const options *chosen, origin from)
{
    return from == FROM_THREAD ? 1 : from == FROM_WARP ? 32 : chosen->threads;
}

template <origin From> void launch_transfers(const transfer *work, size_t iterations)
{
    auto kernel = work->way == PUT ? work->blocking ? transfer_loop<From, PUT, true>
                                                    : transfer_loop<From, PUT, false>
                  : work->blocking ? transfer_loop<From, GET, true>
                                   : transfer_loop<From, GET, false>;
    const options *chosen = work->chosen;
    kernel<<<chosen->blocks, work->blocking ? one_scope(chosen, From) : chosen->threads, 0,
             stream>>>(work->dest, work->source, work->nbytes, work->pe, iterations);
}

void enqueue_transfer(const transfer *work)
{
    auto call = work->way == PUT
                    ? work->blocking ? shmemx_putmem_on_stream : shmemx_putmem_nbi_on_stream
                : work->blocking ? shmemx_getmem_on_stream
                                 : shmemx_getmem_nbi_on_stream;
    call(work->dest, work->source, work->nbytes, work->pe, stream);
}

double transfers(const transfer *work, size_t iterations)
{
    return time_on_stream([&] {
        if (work->from == FROM_THREAD)
            return launch_transfers<FROM_THREAD>(work, iterations);
        if (work->from == FROM_WARP)
            return launch_transfers<FROM_WARP>(work, iterations);
        if (work->from == FROM_BLOCK)
            return launch_transfers<FROM_BLOCK>(work, iterations);
        for (size_t i = 0; i < iterations; i++)
            enqueue_transfer(work);
        shmemx_quiet_on_stream(stream);
    });
}

__global__ void delay(long long cycles)
{
    for (long long start = clock64(); clock64() - start < cycles;)
        continue;
}

double delayed_transfers(const transfer *work, size_t iterations)
{
    const options *chosen = work->chosen;
    return time_on_stream([&] {
        for (size_t i = 0; i < iterations; i++) {
            delay<<<chosen->blocks, chosen->threads, 0, stream>>>(chosen->cycles);
            if (work->from == FROM_STREAM) {
                enqueue_transfer(work);
            } else {
                check(cudaStreamSynchronize(stream));
                bench_host_transfers(work, 1);
            }
        }
        if (work->from == FROM_STREAM)
            shmemx_quiet_on_stream(stream);
    });
}

template <origin From> __global__ void __launch_bounds__(1024) barrier_loop(unsigned iterations)
{
    for (unsigned i = 0; i < iterations; i++)
        IN_SCOPE(barrier_all);
}

double barriers(const options *chosen, origin from, size_t iterations)
{
    auto kernel = from == FROM_THREAD ? barrier_loop<FROM_THREAD>
                  : from == FROM_WARP ? barrier_loop<FROM_WARP>
                                      : barrier_loop<FROM_BLOCK>;
    return time_on_stream([&] {
        if (from != FROM_STREAM)
            kernel<<<1, one_scope(chosen, from), 0, stream>>>(iterations);
        for (size_t i = 0; from == FROM_STREAM && i < iterations; i++)
            shmemx_barrier_all_on_stream(stream);
    });
}

const gpu_benchmarks functions = {create_context,    fill,     matches, transfers,
                                  delayed_transfers, barriers, present};

} // namespace

const gpu_benchmarks *const bench_gpu = &functions;
