#include "work.h"

#include "calls.h"
#include "kernels.h"
#include "memory.h"

static CUcontext current_context(void)
{
    CUcontext context;
    shmemi_driver.cuCtxGetCurrent(&context);
    return context;
}

static CUresult create_stream(CUstream *stream, unsigned flags, int priority)
{
    (void)flags, (void)priority;
    if (mock_call_fails())
        return MOCK_FAILURE;
    *stream = mock_new_stream(current_context());
    return CUDA_SUCCESS;
}

static CUresult query(CUstream stream)
{
    if (mock_call_fails())
        return MOCK_FAILURE;
    return mock.crashed                 ? CUDA_ERROR_ILLEGAL_ADDRESS
           : mock_is_idle(NULL, stream) ? CUDA_SUCCESS
                                        : CUDA_ERROR_NOT_READY;
}

static CUresult await(CUcontext context, CUstream stream)
{
    while (!mock_is_idle(context, stream) && !mock.crashed)
        mock_tick();
    return mock.crashed ? CUDA_ERROR_ILLEGAL_ADDRESS : CUDA_SUCCESS;
}

static CUresult synchronize(CUstream stream)
{
    CUresult result = await(NULL, stream);
    return mock_call_fails() ? MOCK_FAILURE : result;
}

static CUresult synchronize_context(void)
{
    return await(current_context(), NULL);
}

static CUresult destroy_stream(CUstream stream)
{
    mock_destroy_streams(NULL, stream);
    return CUDA_SUCCESS;
}

static CUresult enqueue(CUstream stream, mock_work work)
{
    CHECK(mock_context_of(stream) == current_context());
    if (mock_call_fails()) {
        free(work.snapshot);
        return MOCK_FAILURE;
    }
    mock_enqueue(stream, work);
    return CUDA_SUCCESS;
}

/* As the driver's, it is done with pageable memory on return. */
static CUresult enqueue_copy(CUstream stream, shmemi_copy copy)
{
    mock_work work = {
        .step = mock_step_copy, .copy = copy, .reads_whole_words = !mock_is_on_gpu(copy.dest)};
    if (mock_is_pageable(copy.source)) {
        size_t nbytes = (copy.rows - 1) * copy.source_pitch + copy.width;
        work.copy.source = work.snapshot = memcpy(checked_malloc(nbytes), copy.source, nbytes);
    }
    CUresult result = enqueue(stream, work);
    return result == CUDA_SUCCESS && mock_is_pageable(copy.dest) ? await(NULL, stream) : result;
}

static CUresult copy_bytes(CUdeviceptr dest, CUdeviceptr source, size_t nbytes, CUstream stream)
{
    return enqueue_copy(stream, shmemi_plain_copy((void *)dest, (void *)source, nbytes));
}

static CUresult copy_rows(const CUDA_MEMCPY2D *rows, CUstream stream)
{
    if (rows->WidthInBytes > rows->srcPitch || rows->WidthInBytes > rows->dstPitch)
        return CUDA_ERROR_INVALID_VALUE;
    return enqueue_copy(stream, (shmemi_copy){(char *)rows->dstDevice, (char *)rows->srcDevice,
                                              rows->WidthInBytes, rows->Height, rows->dstPitch,
                                              rows->srcPitch});
}

static bool step_fill(mock_work *work)
{
    memset(work->copy.dest, (int)work->value, work->copy.width);
    return true;
}

static CUresult fill(CUdeviceptr dest, unsigned char value, size_t nbytes, CUstream stream)
{
    return enqueue(
        stream,
        (mock_work){.step = step_fill, .copy = {(char *)dest, .width = nbytes}, .value = value});
}

static bool step_write(mock_work *work)
{
    shmemi_copy_bytes(work->copy.dest, &work->value, work->copy.width);
    return true;
}

static CUresult write_word(CUstream stream, CUdeviceptr dest, uint64_t value, size_t width)
{
    if (dest % width != 0 || mock_is_pageable((void *)dest))
        return CUDA_ERROR_INVALID_VALUE;
    return enqueue(
        stream,
        (mock_work){.step = step_write, .copy = {(char *)dest, .width = width}, .value = value});
}

static CUresult write_32(CUstream stream, CUdeviceptr dest, cuuint32_t value, unsigned flags)
{
    (void)flags;
    return write_word(stream, dest, value, sizeof value);
}

static CUresult write_64(CUstream stream, CUdeviceptr dest, cuuint64_t value, unsigned flags)
{
    (void)flags;
    return write_word(stream, dest, value, sizeof value);
}

static CUresult write_batch(CUstream stream, unsigned count, CUstreamBatchMemOpParams *writes,
                            unsigned flags)
{
    CUresult result = count < 256 && flags == 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
    for (; count > 0 && result == CUDA_SUCCESS; count--, writes++)
        result = write_word(stream, writes->writeValue.address, writes->writeValue.value64,
                            writes->operation == CU_STREAM_MEM_OP_WRITE_VALUE_64 ? 8 : 4);
    return result;
}

static CUresult launch(const CUlaunchConfig *config, CUfunction function, void **arguments,
                       void **extra)
{
    (void)extra;
    mock_work work = mock_kernel_work(function, arguments);
    if (config->gridDimX == 0 || config->blockDimX == 0 || config->blockDimX > 1024)
        return CUDA_ERROR_INVALID_VALUE;
    return work.step ? enqueue(config->hStream, work) : CUDA_ERROR_NOT_SUPPORTED;
}

void mock_install_work(driver_functions *driver)
{
    driver->cuStreamCreateWithPriority = create_stream;
    driver->cuStreamDestroy = destroy_stream;
    driver->cuStreamQuery = query;
    driver->cuStreamSynchronize = synchronize;
    driver->cuCtxSynchronize = synchronize_context;
    driver->cuMemcpyAsync = copy_bytes;
    driver->cuMemcpy2DAsync = copy_rows;
    driver->cuMemsetD8Async = fill;
    driver->cuStreamWriteValue32 = write_32;
    driver->cuStreamWriteValue64 = write_64;
    driver->cuStreamBatchMemOp = write_batch;
    driver->cuLaunchKernelEx = launch;
}
