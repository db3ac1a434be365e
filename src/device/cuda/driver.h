/* The CUDA driver's functions, looked up at run time. */
#ifndef SHMEMI_CUDA_DRIVER_H
#define SHMEMI_CUDA_DRIVER_H

#include "common/log.h"

#include <cuda.h>

/* clang-format off */
#define DRIVER_FUNCTIONS(X)                                                                       \
    X(cuInit) X(cuGetErrorString) X(cuPointerGetAttributes) X(cuThreadExchangeStreamCaptureMode)  \
    X(cuDeviceGet) X(cuDeviceGetCount) X(cuDeviceGetName) X(cuDeviceGetPCIBusId)                  \
    X(cuDeviceGetAttribute) X(cuDeviceTotalMem)                                                   \
    X(cuDevicePrimaryCtxRetain) X(cuDevicePrimaryCtxRelease)                                      \
    X(cuCtxGetCurrent) X(cuCtxSetCurrent) X(cuCtxGetDevice) X(cuCtxSynchronize)                   \
    X(cuCtxGetStreamPriorityRange) X(cuCtxCreate) X(cuCtxDestroy) X(cuCtxPopCurrent)              \
    X(cuCtxPushCurrent) X(cuCtxSetLimit) X(cuMemHostRegister) X(cuMemHostUnregister)              \
    X(cuStreamCreateWithPriority) X(cuStreamDestroy) X(cuStreamQuery) X(cuStreamSynchronize)      \
    X(cuDriverGetVersion) X(cuStreamWriteValue32) X(cuStreamWriteValue64) X(cuStreamBatchMemOp)   \
    X(cuMemAlloc) X(cuMemFree) X(cuMemHostAlloc) X(cuMemFreeHost)                                 \
    X(cuMemcpyAsync) X(cuMemcpy2DAsync) X(cuMemsetD8Async)                                        \
    X(cuMemAddressReserve) X(cuMemAddressFree) X(cuMemCreate) X(cuMemRelease) X(cuMemMap)         \
    X(cuMemUnmap) X(cuMemSetAccess) X(cuMemExportToShareableHandle)                               \
    X(cuMemImportFromShareableHandle) X(cuMemGetAllocationPropertiesFromHandle)                   \
    X(cuMemGetAddressRange) X(cuLibraryGetGlobal)                                                 \
    X(cuMemRetainAllocationHandle) X(cuFlushGPUDirectRDMAWrites)                                  \
    X(cuDeviceGetUuid) X(cuDeviceGetP2PAttribute) X(cuModuleGetGlobal) X(cuMemcpyHtoDAsync)       \
    X(cuOccupancyMaxActiveBlocksPerMultiprocessor) X(cuLaunchKernelEx) X(cuCtxGetId)            \
    X(cuStreamGetId) X(cuStreamGetCaptureInfo) X(cuStreamWaitValue64) X(cuStreamWaitEvent)        \
    X(cuEventCreate) X(cuEventRecord) X(cuEventDestroy) X(cuStreamUpdateCaptureDependencies)
/* clang-format on */

#define DRIVER_MEMBER(function) __typeof__(function) *(function);

typedef struct {
    DRIVER_FUNCTIONS(DRIVER_MEMBER)
} driver_functions;

extern driver_functions shmemi_driver;

/* Records a failure with the function's name and CUDA's reason. */
shmemi_status shmemi_driver_check(CUresult result, const char *function);

#define CU_CALL(function, ...) shmemi_driver_check(shmemi_driver.function(__VA_ARGS__), #function)

/* Two calls whose arguments depend on CUDA's version. A capture's tips are the nodes that the
 * stream's next would follow. `tips` and `count` may be NULL together. */
shmemi_status shmemi_ask_about_capture(CUstream stream, CUstreamCaptureStatus *status,
                                       cuuint64_t *capture, const CUgraphNode **tips,
                                       size_t *count);
shmemi_status shmemi_set_capture_tips(CUstream stream, CUgraphNode *tips, size_t count);

#define CU_ADDRESS(pointer) ((CUdeviceptr)(uintptr_t)(pointer))

#endif
