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
