// The CUDA context, data in GPU memory, and barriers.
#include "gpu.cuh"

#include <cstdlib>

namespace gpu
{

cudaStream_t stream;
cudaEvent_t started, ended;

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

void copy(void *dest, const void *source, size_t nbytes)
{
    check(cudaMemcpyAsync(dest, source, nbytes, cudaMemcpyDefault, stream));
    check(cudaStreamSynchronize(stream));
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
    visit_pattern<<<256, 1024, 0, stream>>>((char *)memory, nbytes, salt, false);
    check(cudaStreamSynchronize(stream));
    return !found_mismatch();
}

template <origin From> __global__ void barrier_loop(unsigned iterations)
{
    for (unsigned i = 0; i < iterations; i++)
        IN_SCOPE(barrier_all);
}

double barriers(const options *chosen, origin from, size_t iterations)
{
    auto kernel = from == FROM_THREAD ? barrier_loop<FROM_THREAD>
                  : from == FROM_WARP ? barrier_loop<FROM_WARP>
                                      : barrier_loop<FROM_BLOCK>;
    if (from != FROM_STREAM)
        return time_kernel(kernel, 1, one_scope(chosen, from), iterations);
    return time_calls(chosen, iterations, [] { shmemx_barrier_all_on_stream(stream); });
}

const gpu_benchmarks functions = {create_context,
                                  copy,
                                  fill,
                                  matches,
                                  transfers,
                                  delayed_transfers,
                                  cold_transfers,
                                  round_trips,
                                  atomics,
                                  sweeps,
                                  barriers,
                                  copies,
                                  bare_words,
                                  intrusions,
                                  new_buffer,
                                  free_buffer,
                                  fill_numbers,
                                  numbers_match,
                                  stream_collectives,
                                  kernel_collectives,
                                  normed_sums,
                                  fill_grids,
                                  stencil_steps,
                                  grid_checksum,
                                  present};

} // namespace gpu

const gpu_benchmarks *const bench_gpu = &gpu::functions;
