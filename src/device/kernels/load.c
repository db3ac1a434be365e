#include "device/kernels/load.h"

#include "device/kernels/kernels.h"

#include <cuda_runtime_api.h>

static bool lacks_machine_code(cudaError_t error)
{
    return error == cudaErrorNoKernelImageForDevice || error == cudaErrorInvalidDeviceFunction ||
           error == cudaErrorUnsupportedPtxVersion || error == cudaErrorJitCompilerNotFound ||
           error == cudaErrorJitCompilationDisabled;
}

static shmemi_status fail_to_load(cudaError_t error)
{
    shmemi_gpu_info gpu = {0};
    if (!lacks_machine_code(error) || shmemi_gpu_describe(SHMEMI_CURRENT_GPU, &gpu))
        return shmemi_fail("%s", cudaGetErrorString(error));
    return shmemi_fail("%s; build it with -DCMAKE_CUDA_ARCHITECTURES=%d%d",
                       cudaGetErrorString(error), gpu.major, gpu.minor);
}

shmemi_status shmemi_load_kernel(shmemi_kernel kernel, shmemi_loaded_kernel *loaded)
{
    const void *symbols[SHMEMI_KERNELS] = {0};
    shmemi_list_rma_kernels(symbols);
    shmemi_list_exchange_kernels(symbols);
    shmemi_list_message_kernels(symbols);
    shmemi_list_integer_kernels(symbols);
    shmemi_list_float_kernels(symbols);
    shmemi_list_rmsnorm_kernels(symbols);
    shmemi_list_persistent_kernel(symbols);
    shmemi_list_plan_kernels(symbols);
    const void *symbol = symbols[kernel];
    *loaded = (shmemi_loaded_kernel){0};
    if (!symbol)
        return SHMEMI_OK;

    /* Asking for the attributes loads it. */
    struct cudaFuncAttributes attributes = {0};
    cudaError_t error = cudaFuncGetAttributes(&attributes, symbol);
    /* A multiprocessor that is in use cannot change its split, so this one asks for the least. */
    if (!error && kernel == SHMEMI_KERNEL_PERSISTENT)
        error = cudaFuncSetAttribute(symbol, cudaFuncAttributePreferredSharedMemoryCarveout, 0);
    if (!error)
        error = cudaGetFuncBySymbol(&loaded->function, symbol);
    loaded->can_overlap = attributes.ptxVersion >= 90;
    return error ? fail_to_load(error) : SHMEMI_OK;
}
