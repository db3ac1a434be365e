#include "device/cuda/context.h"

#include "common/basics.h"

shmemi_cuda_state shmemi_cuda;

shmemi_context_guard shmemi_enter_context(CUcontext context)
{
    shmemi_context_guard guard = {context, NULL, CU_STREAM_CAPTURE_MODE_RELAXED};
    shmemi_driver.cuCtxGetCurrent(&guard.previous);
    if (guard.previous != context)
        shmemi_driver.cuCtxSetCurrent(context);
    shmemi_driver.cuThreadExchangeStreamCaptureMode(&guard.mode);
    return guard;
}

bool shmemi_gpu_was_reset(void)
{
    unsigned long long id;
    return shmemi_cuda.context &&
           (shmemi_driver.cuCtxGetId(shmemi_cuda.context, &id) != CUDA_SUCCESS ||
            id != shmemi_cuda.context_id);
}

shmemi_context_guard shmemi_enter_gpu(void)
{
    if (SHMEMI_UNLIKELY(shmemi_gpu_was_reset()))
        shmemi_die("a call on the GPU", "the program has reset the GPU, or CUDA has shut down; "
                                        "call cudaDeviceReset after the last such call");
    return shmemi_enter_context(shmemi_cuda.context);
}

void shmemi_leave_context(shmemi_context_guard guard)
{
    shmemi_driver.cuThreadExchangeStreamCaptureMode(&guard.mode);
    if (guard.previous != guard.wanted)
        shmemi_driver.cuCtxSetCurrent(guard.previous);
}

/* High priority gets our kernels the next free multiprocessor. */
shmemi_status shmemi_new_stream(CUstream *stream)
{
    int lowest, highest;
    return CU_CALL(cuCtxGetStreamPriorityRange, &lowest, &highest) ||
           CU_CALL(cuStreamCreateWithPriority, stream, CU_STREAM_NON_BLOCKING, highest);
}

shmemi_status shmemi_new_pinned(size_t nbytes, void *pointer_address)
{
    void *memory;
    if (CU_CALL(cuMemHostAlloc, &memory, nbytes,
                CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP))
        return SHMEMI_FAILED;
    memcpy(pointer_address, &memory, sizeof memory);
    return SHMEMI_OK;
}

shmemi_status shmemi_check_gpu_health(void)
{
    shmemi_context_guard guard = shmemi_enter_gpu();
    CUresult result = shmemi_driver.cuStreamQuery(shmemi_cuda.setup);
    shmemi_leave_context(guard);
    return result == CUDA_ERROR_NOT_READY
               ? SHMEMI_OK
               : shmemi_driver_check(result, "of this PE's kernels, CUDA");
}

static shmemi_status copy_rows(shmemi_copy copy, CUstream stream)
{
    CUDA_MEMCPY2D rows = {.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                          .srcDevice = CU_ADDRESS(copy.source),
                          .srcPitch = copy.source_pitch,
                          .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                          .dstDevice = CU_ADDRESS(copy.dest),
                          .dstPitch = copy.dest_pitch,
                          .WidthInBytes = copy.width,
                          .Height = copy.rows};
    return CU_CALL(cuMemcpy2DAsync, &rows, stream);
}

shmemi_status shmemi_engine_copy(shmemi_copy copy, CUstream stream)
{
    /* Rows that lie further apart than CUDA allows are few. */
    if (copy.rows > 1 && shmemi_max(copy.dest_pitch, copy.source_pitch) <= INT32_MAX)
        return copy_rows(copy, stream);
    for (size_t row = 0; row < copy.rows; row++)
        if (CU_CALL(cuMemcpyAsync, CU_ADDRESS(copy.dest + row * copy.dest_pitch),
                    CU_ADDRESS(copy.source + row * copy.source_pitch), copy.width, stream))
            return SHMEMI_FAILED;
    return SHMEMI_OK;
}
