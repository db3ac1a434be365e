// Puts and gets in kernels and on a stream.
#include "gpu.cuh"

namespace gpu
{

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

double copies(const transfer *work, size_t iterations)
{
    return time_on_stream([&] {
        for (size_t i = 0; i < iterations; i++)
            check(cudaMemcpyAsync(work->dest, work->source, work->nbytes, cudaMemcpyDeviceToDevice,
                                  stream));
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
            if (work->signal) {
                shmemx_putmem_signal_on_stream(work->dest, work->source, work->nbytes, work->signal,
                                               i + 1, SHMEM_SIGNAL_SET, work->pe, stream);
            } else if (work->from == FROM_STREAM) {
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

static __device__ uint64_t busy_ns;

static __device__ uint64_t now_ns()
{
    uint64_t time;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time)::"memory");
    return time;
}

// It keeps its own time, since events would count the pauses.
__global__ void ONE_BLOCK_PER_SM cold_loop(transfer work, size_t idle_us, unsigned iterations)
{
    uint64_t sum = 0;
    for (unsigned i = 0; i < iterations; i++) {
        for (uint64_t end = now_ns() + bench_idle_ns(idle_us, i); now_ns() < end;)
            continue;
        uint64_t start = now_ns();
        if (work.way == PUT)
            shmem_putmem(work.dest, work.source, work.nbytes, work.pe);
        else
            shmem_getmem(work.dest, work.source, work.nbytes, work.pe);
        shmem_quiet();
        sum += now_ns() - start;
    }
    busy_ns = sum;
}

double cold_transfers(const transfer *work, size_t iterations)
{
    uint64_t nanoseconds;
    cold_loop<<<1, 1, 0, stream>>>(*work, work->chosen->idle_us, iterations);
    check(cudaGetLastError());
    check(cudaStreamSynchronize(stream));
    check(cudaMemcpyFromSymbol(&nanoseconds, busy_ns, sizeof nanoseconds));
    return nanoseconds * 1e-9;
}

} // namespace gpu
