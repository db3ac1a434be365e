#include "device/cuda/driver.h"

#include "common/basics.h"

driver_functions shmemi_driver;

shmemi_status shmemi_driver_check(CUresult result, const char *function)
{
    if (SHMEMI_LIKELY(result == CUDA_SUCCESS))
        return SHMEMI_OK;
    const char *reason = NULL;
    shmemi_driver.cuGetErrorString(result, &reason);
    return shmemi_fail("%s reports: %s", function, reason ? reason : "unknown error");
}

shmemi_status shmemi_ask_about_capture(CUstream stream, CUstreamCaptureStatus *status,
                                       cuuint64_t *capture, const CUgraphNode **tips, size_t *count)
{
#if CUDA_VERSION >= 13000
    return CU_CALL(cuStreamGetCaptureInfo, stream, status, capture, NULL, tips, NULL, count);
#else
    return CU_CALL(cuStreamGetCaptureInfo, stream, status, capture, NULL, tips, count);
#endif
}

shmemi_status shmemi_set_capture_tips(CUstream stream, CUgraphNode *tips, size_t count)
{
    unsigned how = CU_STREAM_SET_CAPTURE_DEPENDENCIES;
#if CUDA_VERSION >= 13000
    return CU_CALL(cuStreamUpdateCaptureDependencies, stream, tips, NULL, count, how);
#else
    return CU_CALL(cuStreamUpdateCaptureDependencies, stream, tips, count, how);
#endif
}
