/* Loading and launching the plans' kernels in the bound GPU's context. */
#include "device/cuda/context.h"
#include "plans/kernels.h"

shmemi_status shmemi_plan_kernels_load(shmemi_plan_kernels *kernels)
{
    shmemi_context_guard guard = shmemi_enter_gpu();
    const char *error = shmemi_plan_kernels_find(kernels);
    shmemi_leave_context(guard);
    return error ? shmemi_fail("cannot load the kernels that run plans: %s", error) : SHMEMI_OK;
}

shmemi_status shmemi_plan_launch(CUfunction kernel, unsigned blocks, void **arguments, void *stream)
{
    CUlaunchConfig config = {blocks, 1, 1, SHMEMI_PLAN_THREADS, 1, 1, 0, stream, NULL, 0};
    shmemi_context_guard guard = shmemi_enter_gpu();
    bool failed = CU_FAILS(cuLaunchKernelEx, &config, kernel, arguments, NULL);
    shmemi_leave_context(guard);
    return failed ? SHMEMI_FAILED : SHMEMI_OK;
}
