/* What can be asked of CUDA without a bound GPU. */
#include "device/cuda/discover.h"

#include "common/basics.h"
#include "device/cuda/context.h"
#include "device/cuda/libcuda.h"
#include "device/cuda/nvml.h"

shmemi_status shmemi_gpu_count(int *count)
{
    *count = 0;
    if (shmemi_driver_load())
        return SHMEMI_FAILED;
    if (CU_CALL(cuInit, 0) || CU_CALL(cuDeviceGetCount, count))
        return SHMEMI_FAILED;
    return *count > 0 ? SHMEMI_OK : shmemi_fail("CUDA sees no device");
}

/* Unlike the PCI address, this tells the parts of a partitioned GPU apart. */
static shmemi_status identify(CUdevice device, uint64_t *identity)
{
    uint64_t halves[2] = {0};
    shmemi_status status = CU_CALL(cuDeviceGetUuid, (CUuuid *)halves, device);
    *identity = halves[0] ^ halves[1];
    return status;
}

static int attribute_of(CUdevice device, CUdevice_attribute attribute)
{
    int value = 0;
    shmemi_driver.cuDeviceGetAttribute(&value, attribute, device);
    return value;
}

/* Kernels must also be able to see what a network card wrote. */
static bool takes_rdma(CUdevice device)
{
    return attribute_of(device, CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_WITH_CUDA_VMM_SUPPORTED) &&
           (attribute_of(device, CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_WRITES_ORDERING) >=
                CU_GPU_DIRECT_RDMA_WRITES_ORDERING_ALL_DEVICES ||
            attribute_of(device, CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_FLUSH_WRITES_OPTIONS) &
                CU_FLUSH_GPU_DIRECT_RDMA_WRITES_OPTION_HOST);
}

static bool find_device(uint64_t identity, CUdevice *device)
{
    uint64_t its_identity;
    for (int ordinal = 0; shmemi_driver.cuDeviceGet(device, ordinal) == CUDA_SUCCESS; ordinal++)
        if (identify(*device, &its_identity) == SHMEMI_OK && its_identity == identity)
            return true;
    return false;
}

bool shmemi_is_listed(uint64_t identity)
{
    return find_device(identity, &(CUdevice){0});
}

shmemi_status shmemi_ask_atomics(uint64_t identity, const char *pci_id, bool *has_atomics)
{
    CUdevice other;
    char own_pci_id[32];
    if (!find_device(identity, &other))
        return CU_CALL(cuDeviceGetPCIBusId, own_pci_id, sizeof own_pci_id, shmemi_cuda.device) ||
               shmemi_nvml_ask_atomics(own_pci_id, pci_id, has_atomics);
    int native = other == shmemi_cuda.device;
    if (!native)
        shmemi_driver.cuDeviceGetP2PAttribute(
            &native, CU_DEVICE_P2P_ATTRIBUTE_NATIVE_ATOMIC_SUPPORTED, shmemi_cuda.device, other);
    *has_atomics = native;
    return SHMEMI_OK;
}

shmemi_status shmemi_gpu_describe(int ordinal, shmemi_gpu_info *info)
{
    CUdevice device;
    shmemi_status status =
        (ordinal == SHMEMI_CURRENT_GPU ? CU_CALL(cuCtxGetDevice, &device)
                                       : CU_CALL(cuDeviceGet, &device, ordinal)) ||
        CU_CALL(cuDeviceGetName, info->name, sizeof info->name, device) ||
        CU_CALL(cuDeviceGetPCIBusId, info->pci_id, sizeof info->pci_id, device) ||
        CU_CALL(cuDeviceTotalMem, &info->memory_bytes, device) ||
        CU_CALL(cuDeviceGetAttribute, &info->major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
                device) ||
        CU_CALL(cuDeviceGetAttribute, &info->minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
                device) ||
        CU_CALL(cuDeviceGetAttribute, &info->multiprocessors,
                CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, device) ||
        identify(device, &info->identity);
    info->takes_rdma = !status && takes_rdma(device);
    info->exports_dmabuf = !status && attribute_of(device, CU_DEVICE_ATTRIBUTE_DMA_BUF_SUPPORTED);
    return status;
}

static CUcontext current_context(void)
{
    CUcontext context = NULL;
    if (!shmemi_has_driver() || shmemi_driver.cuCtxGetCurrent(&context) != CUDA_SUCCESS)
        return NULL;
    return context;
}

bool shmemi_gpu_has_current(void)
{
    return current_context();
}

/* Until the program starts CUDA, the driver refuses the question at once. */
shmemi_memory_kind shmemi_memory_kind_of(const void *buffer)
{
    CUpointer_attribute asked[] = {
        CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
        CU_POINTER_ATTRIBUTE_DEVICE_POINTER, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
    unsigned type = 0, managed = 0;
    CUdeviceptr on_gpu = 0;
    int ordinal = 0;
    if (!shmemi_has_driver() ||
        shmemi_driver.cuPointerGetAttributes(SHMEMI_COUNT_OF(asked), asked,
                                             (void *[]){&type, &managed, &on_gpu, &ordinal},
                                             CU_ADDRESS(buffer)) != CUDA_SUCCESS)
        return SHMEMI_PAGEABLE;
    if (managed)
        return SHMEMI_ON_GPU;
    if (type == CU_MEMORYTYPE_DEVICE)
        return shmemi_cuda.context && ordinal == shmemi_cuda.device ? SHMEMI_ON_GPU
                                                                    : SHMEMI_ON_OTHER_GPU;
    return type == CU_MEMORYTYPE_HOST && on_gpu == CU_ADDRESS(buffer) ? SHMEMI_PINNED
                                                                      : SHMEMI_PAGEABLE;
}

/* On a stream of its own, so that it waits for none of the program's. */
static shmemi_status copy_and_wait(shmemi_copy copy)
{
    CUstream stream;
    if (shmemi_new_stream(&stream) != SHMEMI_OK)
        return SHMEMI_FAILED;
    shmemi_status status = shmemi_engine_copy(copy, stream) || CU_CALL(cuStreamSynchronize, stream);
    shmemi_driver.cuStreamDestroy(stream);
    return status;
}

shmemi_status shmemi_gpu_copy_unbound(shmemi_copy copy, const void *gpu_side)
{
    CUpointer_attribute asked = CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL;
    int ordinal = 0;
    CUdevice device;
    CUcontext context;
    if (CU_CALL(cuPointerGetAttributes, 1, &asked, (void *[]){&ordinal}, CU_ADDRESS(gpu_side)) ||
        CU_CALL(cuDeviceGet, &device, ordinal) ||
        CU_CALL(cuDevicePrimaryCtxRetain, &context, device))
        return SHMEMI_FAILED;
    shmemi_context_guard guard = shmemi_enter_context(context);
    shmemi_status status = copy_and_wait(copy);
    shmemi_leave_context(guard);
    shmemi_driver.cuDevicePrimaryCtxRelease(device);
    return status;
}

/* An unbound CUDA program is asked too: a kernel that called us then has trapped, and the job must
 * not end as if all were well. */
shmemi_status shmemi_gpu_synchronize(void)
{
    CUcontext context = shmemi_cuda.context;
    if (!context && shmemi_is_cuda_program())
        context = current_context();
    if (!context || shmemi_gpu_was_reset())
        return SHMEMI_OK;
    shmemi_context_guard guard = shmemi_enter_context(context);
    CUresult result = shmemi_driver.cuCtxSynchronize();
    shmemi_leave_context(guard);
    /* At exit, CUDA may have shut down first, or the program may have reset the device. */
    if (result == CUDA_ERROR_DEINITIALIZED || result == CUDA_ERROR_CONTEXT_IS_DESTROYED)
        return SHMEMI_OK;
    return shmemi_driver_check(result, "waiting for this PE's kernels, CUDA");
}
