/* What registering a user's buffer asks of CUDA. */
#include "device/cuda/pin.h"

#include "device/cuda/context.h"

#include <sys/mman.h>

shmemi_status shmemi_pin(void *memory, size_t nbytes)
{
    shmemi_context_guard guard = shmemi_enter_gpu();
    shmemi_status status = CU_CALL(cuMemHostRegister, memory, nbytes,
                                   CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP);
    shmemi_leave_context(guard);
    return status;
}

void shmemi_unpin(void *memory)
{
    if (shmemi_gpu_was_reset())
        return;
    shmemi_context_guard guard = shmemi_enter_context(shmemi_cuda.context);
    shmemi_driver.cuMemHostUnregister(memory);
    shmemi_leave_context(guard);
}

shmemi_allocation_kind shmemi_allocation_of(void *gpu_memory)
{
    CUpointer_attribute asked = CU_POINTER_ATTRIBUTE_IS_MANAGED;
    CUmemGenericAllocationHandle handle;
    unsigned managed = 0;
    shmemi_context_guard guard = shmemi_enter_gpu();
    shmemi_driver.cuPointerGetAttributes(1, &asked, (void *[]){&managed}, CU_ADDRESS(gpu_memory));
    bool mapped = shmemi_driver.cuMemRetainAllocationHandle(&handle, gpu_memory) == CUDA_SUCCESS;
    if (mapped)
        shmemi_driver.cuMemRelease(handle);
    shmemi_leave_context(guard);
    return mapped ? SHMEMI_BY_MAPPING : managed ? SHMEMI_MANAGED : SHMEMI_BY_MALLOC;
}

static shmemi_status check_shareable(void *buffer, size_t nbytes)
{
    CUmemGenericAllocationHandle handle;
    if (!buffer || shmemi_driver.cuMemRetainAllocationHandle(&handle, buffer) != CUDA_SUCCESS)
        return shmemi_fail("%p is not memory from cuMemCreate that cuMemMap has mapped", buffer);
    CUmemAllocationProp properties = {0};
    shmemi_status status = CU_CALL(cuMemGetAllocationPropertiesFromHandle, &properties, handle);
    shmemi_driver.cuMemRelease(handle);
    if (status)
        return SHMEMI_FAILED;
    if (properties.location.type != CU_MEM_LOCATION_TYPE_DEVICE ||
        properties.location.id != shmemi_cuda.device)
        return shmemi_fail("the buffer at %p is not on this PE's GPU, device %d", buffer,
                           shmemi_cuda.device);
    if (!(properties.requestedHandleTypes & CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR))
        return shmemi_fail("the buffer at %p cannot be exported; create it with "
                           "CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR in requestedHandleTypes",
                           buffer);
    CUdeviceptr start;
    size_t mapped;
    if (CU_CALL(cuMemGetAddressRange, &start, &mapped, CU_ADDRESS(buffer)))
        return SHMEMI_FAILED;
    if (start != CU_ADDRESS(buffer) || mapped != nbytes)
        return shmemi_fail("the %zu bytes at %p are not one whole allocation; the one there has "
                           "%zu bytes at %p",
                           nbytes, buffer, mapped, (void *)start);
    return SHMEMI_OK;
}

shmemi_status shmemi_check_shareable(void *buffer, size_t nbytes)
{
    shmemi_context_guard guard = shmemi_enter_gpu();
    shmemi_status status = check_shareable(buffer, nbytes);
    shmemi_leave_context(guard);
    return status;
}

shmemi_status shmemi_new_lasting(size_t nbytes, void *pointer_address)
{
    void *memory = mmap(NULL, nbytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return shmemi_fail("out of host memory for %zu bytes that the GPU shares", nbytes);
    memcpy(pointer_address, &memory, sizeof memory);
    return shmemi_pin(memory, nbytes);
}

void shmemi_free_lasting(void *memory, size_t nbytes)
{
    shmemi_unpin(memory);
    munmap(memory, nbytes);
}
