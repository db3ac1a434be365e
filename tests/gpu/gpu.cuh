// For tests that use CUDA.
#ifndef TEST_GPU_CUH
#define TEST_GPU_CUH

#include "job.h"

#define CUDA(call) check_cuda(__FILE__, __LINE__, call)

static inline void check_cuda(const char *file, int line, cudaError_t error)
{
    if (error != cudaSuccess)
        check_failed(file, line, cudaGetErrorString(error));
}

// The line of the first check that failed in a kernel. A trap would also end other jobs under MPS.
static __device__ int failed_line;

#define KERNEL_CHECK(condition) ((condition) ? 0 : atomicCAS(&failed_line, 0, __LINE__))

static inline void finish_kernels()
{
    int line;
    CUDA(cudaGetLastError());
    CUDA(cudaDeviceSynchronize());
    CUDA(cudaMemcpyFromSymbol(&line, failed_line, sizeof line));
    if (line)
        check_failed("a kernel", line, "see that line");
}

static inline void copy_now(void *dest, const void *source, size_t nbytes)
{
    CUDA(cudaMemcpy(dest, source, nbytes, cudaMemcpyDefault));
    CUDA(cudaDeviceSynchronize());
}

template <class T> static T *gpu_array(size_t count)
{
    T *memory;
    CUDA(cudaMalloc(&memory, count * sizeof(T)));
    return memory;
}

static inline cudaStream_t new_stream()
{
    cudaStream_t stream;
    CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return stream;
}

// What enqueue() puts on a stream, captured.
struct Graph {
    cudaGraph_t nodes;
    cudaGraphExec_t executable;

    template <class Enqueue> Graph(cudaStream_t stream, Enqueue enqueue)
    {
        CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        enqueue();
        CUDA(cudaStreamEndCapture(stream, &nodes));
        CUDA(cudaGraphInstantiate(&executable, nodes, 0));
    }
    Graph(const Graph &) = delete;
    ~Graph()
    {
        CUDA(cudaGraphExecDestroy(executable));
        CUDA(cudaGraphDestroy(nodes));
    }
    void launch(cudaStream_t stream, int times = 1) const
    {
        while (times-- > 0)
            CUDA(cudaGraphLaunch(executable, stream));
    }
};

// Not clock64(): a block that is preempted may go on with another multiprocessor's.
static inline __device__ uint64_t gpu_ns()
{
    uint64_t ns;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(ns));
    return ns;
}

static inline __device__ void delay_us(unsigned microseconds)
{
    for (uint64_t start = gpu_ns(); gpu_ns() - start < microseconds * 1000ull;)
        continue;
}

// The public calls of each scope, under one name.
struct ByThread {
    static __device__ int size() { return 1; }
    static __device__ void sync() {}
    static __device__ void barrier() { shmem_barrier_all(); }
    static __device__ void sync_all() { shmem_sync_all(); }
    static __device__ void put(void *to, const void *from, size_t n, int pe, bool blocking)
    {
        blocking ? shmem_putmem(to, from, n, pe) : shmem_putmem_nbi(to, from, n, pe);
    }
    static __device__ void get(void *to, const void *from, size_t n, int pe, bool blocking)
    {
        blocking ? shmem_getmem(to, from, n, pe) : shmem_getmem_nbi(to, from, n, pe);
    }
};

struct ByWarp {
    static __device__ int size() { return min(32, (int)blockDim.x); }
    static __device__ void sync() { __syncwarp(); }
    static __device__ void barrier() { shmemx_barrier_all_warp(); }
    static __device__ void sync_all() { shmemx_sync_all_warp(); }
    static __device__ void put(void *to, const void *from, size_t n, int pe, bool blocking)
    {
        blocking ? shmemx_putmem_warp(to, from, n, pe) : shmemx_putmem_nbi_warp(to, from, n, pe);
    }
    static __device__ void get(void *to, const void *from, size_t n, int pe, bool blocking)
    {
        blocking ? shmemx_getmem_warp(to, from, n, pe) : shmemx_getmem_nbi_warp(to, from, n, pe);
    }
};

struct ByBlock {
    static __device__ int size() { return blockDim.x * blockDim.y; }
    static __device__ void sync() { __syncthreads(); }
    static __device__ void barrier() { shmemx_barrier_all_block(); }
    static __device__ void sync_all() { shmemx_sync_all_block(); }
    static __device__ void put(void *to, const void *from, size_t n, int pe, bool blocking)
    {
        blocking ? shmemx_putmem_block(to, from, n, pe) : shmemx_putmem_nbi_block(to, from, n, pe);
    }
    static __device__ void get(void *to, const void *from, size_t n, int pe, bool blocking)
    {
        blocking ? shmemx_getmem_block(to, from, n, pe) : shmemx_getmem_nbi_block(to, from, n, pe);
    }
};

static inline __device__ int thread_in_block()
{
    return threadIdx.x + blockDim.x * threadIdx.y;
}

#endif
