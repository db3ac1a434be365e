/* Users' own kernels: modules that are loaded at run time, and grids that must be resident. */
#include "host/job/check.h"
#include "host/job/profile.h"
#include "host/node/topology.h"

#include <shmem/shmemx.h>

int shmemx_cumodule_init(struct CUmod_st *module)
{
    SHMEMI_PROFILE(__func__, false);
    shmemi_check_initialized(__func__);
    return shmemi_result_of(__func__, shmemi_module_add(SHMEMI_CUMODULE, module));
}

int shmemx_cumodule_finalize(struct CUmod_st *module)
{
    SHMEMI_PROFILE(__func__, false);
    return shmemi_result_of(__func__, shmemi_module_remove(SHMEMI_CUMODULE, module));
}

int shmemx_culibrary_init(struct CUlib_st *library)
{
    SHMEMI_PROFILE(__func__, false);
    shmemi_check_initialized(__func__);
    return shmemi_result_of(__func__, shmemi_module_add(SHMEMI_CULIBRARY, library));
}

int shmemx_culibrary_finalize(struct CUlib_st *library)
{
    SHMEMI_PROFILE(__func__, false);
    return shmemi_result_of(__func__, shmemi_module_remove(SHMEMI_CULIBRARY, library));
}

static shmemi_status count_resident(const shmemi_gpu *gpu, const shmemi_user_launch *launch,
                                    int *blocks)
{
    if (!launch->function)
        return shmemi_fail("the kernel is not a __global__ function of this program");
    return gpu->count_resident(launch, shmemi_gpu_sharers(), blocks);
}

int shmemx_cufunction_query_gridsize(struct CUfunc_st *kernel, const unsigned block[3],
                                     size_t shared_bytes, int *gridsize)
{
    const char *call = "shmemx_collective_launch_query_gridsize";
    shmemi_user_launch launch = {kernel, {0}, {block[0], block[1], block[2]}, shared_bytes, NULL};
    if (!gridsize)
        shmemi_misuse_null_buffer(call, sizeof *gridsize);
    return shmemi_result_of(call, count_resident(shmemi_checked_gpu(call), &launch, gridsize));
}

static shmemi_status launch_if_resident(const shmemi_gpu *gpu, shmemi_user_launch *launch,
                                        void *stream)
{
    int most;
    if (count_resident(gpu, launch, &most) != SHMEMI_OK)
        return SHMEMI_FAILED;
    unsigned *grid = launch->grid;
    if (!grid[0] || !grid[1] || !grid[2])
        memcpy(grid, (unsigned[]){shmemi_max(most, 1), 1, 1}, sizeof launch->grid);
    if ((uint64_t)grid[0] * grid[1] > (uint64_t)most / grid[2])
        return shmemi_fail("a grid of %u x %u x %u blocks cannot be resident; with %d PEs on this "
                           "GPU, launch at most %d",
                           grid[0], grid[1], grid[2], shmemi_gpu_sharers(), most);
    return gpu->launch_resident(launch, stream);
}

int shmemx_cufunction_collective_launch(struct CUfunc_st *kernel, const unsigned grid[3],
                                        const unsigned block[3], void **args, size_t shared_bytes,
                                        struct CUstream_st *stream)
{
    const char *call = "shmemx_collective_launch";
    SHMEMI_PROFILE(call, false);
    shmemi_user_launch launch = {
        kernel, {grid[0], grid[1], grid[2]}, {block[0], block[1], block[2]}, shared_bytes, args};
    return shmemi_result_of(call, launch_if_resident(shmemi_checked_gpu(call), &launch, stream));
}
