/* Launching a kernel whose blocks wait for each other, or for other PEs' blocks.
 *
 * The launch is cooperative, does not block, and can be captured in a graph. A grid with a zero in
 * it means the largest that fits. PEs that share a GPU under MPS get an equal part of it each,
 * which holds as long as they launch the same shape.
 *
 * Each call returns 0. Otherwise it has printed why and launched nothing, as when the grid could
 * not be resident.
 */
#ifndef SHMEMX_LAUNCH_H
#define SHMEMX_LAUNCH_H

#include "../detail/emit.h"

/* CUfunction points to this. */
struct CUfunc_st;

/* For a kernel of a module. */
SHMEMI_DECLARE(int shmemx_cufunction_collective_launch(
    struct CUfunc_st *kernel, const unsigned grid[3], const unsigned block[3], void **args,
    size_t shared_bytes, struct CUstream_st *stream))
SHMEMI_DECLARE(int shmemx_cufunction_query_gridsize(struct CUfunc_st *kernel,
                                                    const unsigned block[3], size_t shared_bytes,
                                                    int *gridsize))

#if defined(__CUDACC__) && !defined(__CUDACC_RTC__)
/* Inline, since only the program's own copy of the CUDA runtime knows its kernels. */
static inline struct CUfunc_st *shmemi_function_of(const void *kernel)
{
    cudaFunction_t function;
    if (cudaGetFuncBySymbol(&function, kernel) == cudaSuccess)
        return function;
    cudaGetLastError(); /* the caller reports it */
    return nullptr;
}

static inline int shmemx_collective_launch(const void *kernel, dim3 grid, dim3 block, void **args,
                                           size_t shared_bytes, cudaStream_t stream)
{
    const unsigned blocks[] = {grid.x, grid.y, grid.z}, threads[] = {block.x, block.y, block.z};
    return shmemx_cufunction_collective_launch(shmemi_function_of(kernel), blocks, threads, args,
                                               shared_bytes, stream);
}

/* The most blocks that the launch accepts. */
static inline int shmemx_collective_launch_query_gridsize(const void *kernel, dim3 block, void **,
                                                          size_t shared_bytes, int *gridsize)
{
    const unsigned threads[] = {block.x, block.y, block.z};
    return shmemx_cufunction_query_gridsize(shmemi_function_of(kernel), threads, shared_bytes,
                                            gridsize);
}
#endif

#endif
