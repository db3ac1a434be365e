/* The driver's part of the stand-in. The PE's own GPU keeps its real handle, so only the calls that
 * ask about others need replacing. */
#include "pretend.h"

#include "device/cuda/driver.h"
#include "device/cuda/libcuda.h"
#include "host/node/peers.h"
#include "transport/ucx/devices.h"

#include <pthread.h>

#define REAL 0
#define FIRST_OTHER 100
#define MPS_ENABLED 133
#define NOBODY (-1)

static driver_functions real;
/* The GPU whose memory this thread is importing. */
static _Thread_local int exporter = NOBODY;

static int own_gpu(void)
{
    return gpu_of_place(shmemi_state.job.node_pe);
}

static int gpu_of(CUdevice device)
{
    return device == REAL ? own_gpu() : device - FIRST_OTHER;
}

static CUresult count_devices(int *count)
{
    CUresult result = real.cuDeviceGetCount(count);
    if (result == CUDA_SUCCESS && *count > 0)
        *count = node_is("hidden") ? 1 : PRETENDED_GPUS;
    return result;
}

static CUresult get_device(CUdevice *device, int ordinal)
{
    *device = node_is("hidden") || node_is("first") || ordinal == own_gpu() ? REAL
                                                                            : FIRST_OTHER + ordinal;
    return ordinal < (node_is("hidden") ? 1 : PRETENDED_GPUS) ? CUDA_SUCCESS
                                                              : CUDA_ERROR_INVALID_DEVICE;
}

static CUresult get_name(char *name, int room, CUdevice device)
{
    (void)device;
    return real.cuDeviceGetName(name, room, REAL);
}

static CUresult get_memory(size_t *nbytes, CUdevice device)
{
    (void)device;
    return real.cuDeviceTotalMem(nbytes, REAL);
}

static CUresult get_bus_id(char *id, int room, CUdevice device)
{
    snprintf(id, room, PRETENDED_PCI_ID, gpu_of(device));
    return CUDA_SUCCESS;
}

static CUresult get_uuid(CUuuid *uuid, CUdevice device)
{
    *uuid = (CUuuid){{(char)(1 + gpu_of(device))}};
    return CUDA_SUCCESS;
}

static CUresult get_attribute(int *value, CUdevice_attribute attribute, CUdevice device)
{
    (void)device;
    CUresult result = real.cuDeviceGetAttribute(value, attribute, REAL);
    if (attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_MODE && node_is("exclusive"))
        *value = CU_COMPUTEMODE_EXCLUSIVE_PROCESS;
    if ((int)attribute == MPS_ENABLED && (node_is("no-mps") || node_is("exclusive")))
        *value = 0;
    /* Each PE takes the GPU for its own, and their blocks must be resident together. */
    if (attribute == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)
        *value = (*value + PRETENDED_GPUS - 1) / PRETENDED_GPUS;
    return result;
}

static CUresult get_pair_attribute(int *value, CUdevice_P2PAttribute attribute, CUdevice from,
                                   CUdevice to)
{
    *value = attribute == CU_DEVICE_P2P_ATTRIBUTE_NATIVE_ATOMIC_SUPPORTED &&
             have_nvlink(gpu_of(from), gpu_of(to));
    return from == to ? CUDA_ERROR_INVALID_DEVICE : CUDA_SUCCESS;
}

static CUresult retain_primary(CUcontext *context, CUdevice device)
{
    (void)device;
    return real.cuDevicePrimaryCtxRetain(context, REAL);
}

static CUresult release_primary(CUdevice device)
{
    (void)device;
    return real.cuDevicePrimaryCtxRelease(REAL);
}

/* Its arguments depend on CUDA's version. */
static CUresult refuse_context(void)
{
    return CUDA_ERROR_DEVICE_UNAVAILABLE;
}

/* A lossy mapping is fresh memory, which takes the stores in the peer's place. */
static CUresult map(CUdeviceptr at, size_t nbytes, size_t offset,
                    CUmemGenericAllocationHandle handle, unsigned long long flags)
{
    if (!node_is("lossy") || exporter == NOBODY || exporter == own_gpu())
        return real.cuMemMap(at, nbytes, offset, handle, flags);
    CUmemAllocationProp properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                      .location = {CU_MEM_LOCATION_TYPE_DEVICE, REAL}};
    CUresult result = real.cuMemCreate(&handle, nbytes, &properties, 0);
    if (result == CUDA_SUCCESS) {
        result = real.cuMemMap(at, nbytes, 0, handle, 0);
        real.cuMemRelease(handle);
    }
    return result;
}

static CUresult set_access(CUdeviceptr at, size_t nbytes, const CUmemAccessDesc *access,
                           size_t count)
{
    return exporter == NOBODY || can_map(own_gpu(), exporter)
               ? real.cuMemSetAccess(at, nbytes, access, count)
               : CUDA_ERROR_INVALID_DEVICE;
}

static void install(void)
{
    driver_functions *driver = &shmemi_driver;
    real = *driver;
    driver->cuDeviceGetCount = count_devices;
    driver->cuDeviceGet = get_device;
    driver->cuDeviceGetName = get_name;
    driver->cuDeviceTotalMem = get_memory;
    driver->cuDeviceGetPCIBusId = get_bus_id;
    driver->cuDeviceGetUuid = get_uuid;
    driver->cuDeviceGetAttribute = get_attribute;
    driver->cuDeviceGetP2PAttribute = get_pair_attribute;
    driver->cuDevicePrimaryCtxRetain = retain_primary;
    driver->cuDevicePrimaryCtxRelease = release_primary;
    driver->cuMemMap = map;
    driver->cuMemSetAccess = set_access;
    if (node_is("exclusive"))
        driver->cuCtxCreate = (__typeof__(driver->cuCtxCreate))(void (*)(void))refuse_context;
}

typedef struct {
    void (*take)(int rank, int descriptor, void *context);
    void *context;
} taker;

static void take_from(int rank, int descriptor, void *context)
{
    const taker *library = context;
    exporter = gpu_of_place(shmemi_peers.pes[rank] - shmemi_state.job.node_pes[0]);
    library->take(rank, descriptor, library->context);
    exporter = NOBODY;
}

/* NOLINTBEGIN: the linker's names. */
__typeof__(shmemi_driver_load) __real_shmemi_driver_load, __wrap_shmemi_driver_load;
__typeof__(shmemi_group_share) __real_shmemi_group_share, __wrap_shmemi_group_share;
__typeof__(shmemi_open_devices) __real_shmemi_open_devices, __wrap_shmemi_open_devices;

shmemi_status __wrap_shmemi_driver_load(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    return __real_shmemi_driver_load() || pthread_once(&once, install);
}

shmemi_status __wrap_shmemi_group_share(int descriptor, bool (*wanted)(int rank),
                                        void (*take)(int rank, int descriptor, void *context),
                                        void *context)
{
    return __real_shmemi_group_share(descriptor, wanted, take_from, &(taker){take, context});
}

shmemi_status __wrap_shmemi_open_devices(void)
{
    shmemi_status status = __real_shmemi_open_devices();
    shmemi_transport.network.has_rdma |= node_is("rdma");
    return status;
}
/* NOLINTEND */
