// What the benchmarks' kernels and stream work share. They are timed by CUDA events.
// A timed kernel has one operation, one scope and, if it can launch without, no launch bounds. Its
// registers are then what that call costs a user.
#ifndef BENCH_GPU_CUH
#define BENCH_GPU_CUH

#include "bench.h"

namespace gpu
{

extern cudaStream_t stream;
extern cudaEvent_t started, ended;

// For gpu_benchmarks.
double transfers(const transfer *work, size_t iterations);
double delayed_transfers(const transfer *work, size_t iterations);
double cold_transfers(const transfer *work, size_t iterations);
double round_trips(const rally *work, size_t iterations);
double atomics(const series *work, size_t iterations);
double sweeps(const sweep *work, size_t iterations);
double copies(const transfer *work, size_t iterations);
double bare_words(const transfer *work, size_t iterations);
double intrusions(const transfer *work, size_t iterations);
void *new_buffer(const options *chosen, size_t nbytes);
void free_buffer(const options *chosen, void *buffer);
void fill_numbers(const collective *work);
bool numbers_match(const collective *work);
double stream_collectives(const collective *work, size_t iterations);
double kernel_collectives(const collective *work, size_t iterations);
double normed_sums(const collective *work, bool is_fused, size_t iterations);
void fill_grids(const stencil *work);
double stencil_steps(const stencil *work, size_t iterations);
uint64_t grid_checksum(const float *grid, size_t count);

inline void check(cudaError_t error)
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

// With --graph, an untimed replay comes first, which brings the PEs into step.
template <class Call> double time_calls(const options *chosen, size_t iterations, Call call)
{
    auto make_calls = [&] {
        for (size_t i = 0; i < iterations; i++)
            call();
    };
    if (!chosen->graph)
        return time_on_stream(make_calls);
    cudaGraph_t graph;
    cudaGraphExec_t replay;
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
    make_calls();
    check(cudaStreamEndCapture(stream, &graph));
    check(cudaGraphInstantiate(&replay, graph));
    check(cudaGraphUpload(replay, stream));
    check(cudaStreamSynchronize(stream));
    shmem_barrier_all();
    check(cudaGraphLaunch(replay, stream));
    double seconds = time_on_stream([&] { check(cudaGraphLaunch(replay, stream)); });
    check(cudaGraphExecDestroy(replay));
    check(cudaGraphDestroy(graph));
    return seconds;
}

// For the row being measured. Call it before the time starts.
template <class Kernel> void note_registers(Kernel *kernel, unsigned threads)
{
    cudaFuncAttributes attributes;
    check(cudaFuncGetAttributes(&attributes, kernel));
    if (threads > (unsigned)attributes.maxThreadsPerBlock)
        bench_fail("a kernel of %d registers cannot have blocks of %u threads; use -t %d",
                   attributes.numRegs, threads, attributes.maxThreadsPerBlock);
    bench_note_registers(attributes.numRegs);
}

template <class Kernel, class... Arguments>
double time_kernel(Kernel *kernel, unsigned blocks, unsigned threads, Arguments... arguments)
{
    note_registers(kernel, threads);
    return time_on_stream([&] { kernel<<<blocks, threads, 0, stream>>>(arguments...); });
}

// Each unit has its own, since kernels cannot share a variable across units without -rdc.
static __device__ bool mismatch;

static inline bool found_mismatch()
{
    bool wrong;
    check(cudaMemcpyFromSymbol(&wrong, mismatch, sizeof wrong));
    return wrong;
}

static inline __device__ uint64_t now_ns()
{
    uint64_t time;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time)::"memory");
    return time;
}

inline unsigned one_scope(const options *chosen, origin from)
{
    return from == FROM_THREAD ? 1 : from == FROM_WARP ? 32 : chosen->threads;
}

template <origin From> __device__ unsigned scope_size()
{
    return From == FROM_THREAD ? 1 : From == FROM_WARP ? 32 : blockDim.x;
}

template <origin From> __device__ void sync_scope()
{
    if (From == FROM_WARP)
        __syncwarp();
    if (From == FROM_BLOCK)
        __syncthreads();
}

template <origin From> __device__ void quiet_together()
{
    if (threadIdx.x % scope_size<From>() == 0)
        shmem_quiet();
    sync_scope<From>();
}

// Evaluates the variant of a call that belongs to the scope `From`.
#define IN_SCOPE(name, ...)                                       \
    (From == FROM_THREAD ? shmem_##name(__VA_ARGS__)              \
     : From == FROM_WARP ? BENCH_SCOPED(name##_warp)(__VA_ARGS__) \
                         : BENCH_SCOPED(name##_block)(__VA_ARGS__))

// The same for a put, a get or a put with a signal, which is the deep one if `Deep` is true.
#ifdef BENCH_CAUSEWAY
constexpr bool has_deep_calls = true;
#define COPY_IN_SCOPE(name, ...)                                    \
    (!Deep                 ? IN_SCOPE(name, __VA_ARGS__)            \
     : From == FROM_THREAD ? shmemx_##name##_deep(__VA_ARGS__)      \
     : From == FROM_WARP   ? shmemx_##name##_deep_warp(__VA_ARGS__) \
                           : shmemx_##name##_deep_block(__VA_ARGS__))
#else
constexpr bool has_deep_calls = false;
#define COPY_IN_SCOPE IN_SCOPE
#endif

} // namespace gpu

#endif
