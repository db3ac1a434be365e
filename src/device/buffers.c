/* What registering a user's buffer asks of CUDA. */
#include "device/bound.h"

shmemi_status shmemi_pin(void *memory, size_t nbytes)
{
    gpu_visit visit = shmemi_enter_gpu();
    bool failed = CU_FAILS(cuMemHostRegister, memory, nbytes,
                           CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP);
    shmemi_leave_context(visit);
    return failed ? SHMEMI_FAILED : SHMEMI_OK;
}

void shmemi_unpin(void *memory)
{
    gpu_visit visit = shmemi_enter_gpu();
    shmemi_driver.cuMemHostUnregister(memory);
    shmemi_leave_context(visit);
}

shmemi_allocation_kind shmemi_allocation_of(void *gpu_memory)
{
    CUpointer_attribute asked = CU_POINTER_ATTRIBUTE_IS_MANAGED;
    CUmemGenericAllocationHandle handle;
    unsigned managed = 0;
    gpu_visit visit = shmemi_enter_gpu();
    shmemi_driver.cuPointerGetAttributes(1, &asked, (void *[]){&managed}, CU_ADDRESS(gpu_memory));
    bool mapped = shmemi_driver.cuMemRetainAllocationHandle(&handle, gpu_memory) == CUDA_SUCCESS;
    if (mapped)
        shmemi_driver.cuMemRelease(handle);
    shmemi_leave_context(visit);
    return mapped ? SHMEMI_BY_MAPPING : managed ? SHMEMI_MANAGED : SHMEMI_BY_MALLOC;
}
