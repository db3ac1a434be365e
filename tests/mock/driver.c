/* The driver's table, with its calls on devices and contexts. Any that is missing ends the test. */
#include "calls.h"
#include "memory.h"
#include "stream.h"
#include "work.h"

#include "device/cuda/libcuda.h"

#define MOST_GPUS 8
#define MPS_ENABLED 133

struct CUctx_st {
    CUdevice device;
};

static struct CUctx_st primaries[MOST_GPUS];
static _Thread_local CUcontext stack[4];
static _Thread_local int depth;

static CUresult init(unsigned flags)
{
    (void)flags;
    return CUDA_SUCCESS;
}

static CUresult get_version(int *version)
{
    *version = CUDA_VERSION;
    return CUDA_SUCCESS;
}

static CUresult get_error(CUresult error, const char **text)
{
    *text = error == MOCK_FAILURE                 ? "a planted failure"
            : error == CUDA_ERROR_ILLEGAL_ADDRESS ? "a planted crash"
                                                  : "the mock refuses that";
    return CUDA_SUCCESS;
}

static CUresult count_devices(int *count)
{
    *count = mock.gpus;
    return CUDA_SUCCESS;
}

static CUresult get_device(CUdevice *device, int ordinal)
{
    *device = ordinal;
    return ordinal < mock.gpus ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

static CUresult get_name(char *name, int room, CUdevice device)
{
    snprintf(name, room, "Mock %d", device);
    return mock_call_fails() ? MOCK_FAILURE : CUDA_SUCCESS;
}

static CUresult get_bus_id(char *id, int room, CUdevice device)
{
    snprintf(id, room, "FFFF:%02X:00.0", device);
    return CUDA_SUCCESS;
}

static CUresult get_uuid(CUuuid *uuid, CUdevice device)
{
    *uuid = (CUuuid){{(char)(1 + device)}};
    return CUDA_SUCCESS;
}

static CUresult get_memory(size_t *nbytes, CUdevice device)
{
    (void)device;
    *nbytes = 2 * GIB;
    return CUDA_SUCCESS;
}

static CUresult get_attribute(int *value, CUdevice_attribute attribute, CUdevice device)
{
    (void)device;
    *value = attribute == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT ? mock.multiprocessors
             : (int)attribute == MPS_ENABLED
                 ? mock.mps
                 : attribute == CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_WITH_CUDA_VMM_SUPPORTED ||
                       attribute == CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_FLUSH_WRITES_OPTIONS;
    return CUDA_SUCCESS;
}

static CUresult get_pair_attribute(int *value, CUdevice_P2PAttribute attribute, CUdevice from,
                                   CUdevice to)
{
    CHECK(attribute == CU_DEVICE_P2P_ATTRIBUTE_NATIVE_ATOMIC_SUPPORTED && from != to);
    *value = !mock.lacks_atomics;
    return CUDA_SUCCESS;
}

static CUresult retain_primary(CUcontext *context, CUdevice device)
{
    *context = &primaries[device];
    return mock_call_fails() ? MOCK_FAILURE : CUDA_SUCCESS;
}

static CUresult release_primary(CUdevice device)
{
    (void)device;
    return CUDA_SUCCESS;
}

static CUresult get_current(CUcontext *context)
{
    *context = stack[depth];
    return CUDA_SUCCESS;
}

static CUresult set_current(CUcontext context)
{
    stack[depth] = context;
    return CUDA_SUCCESS;
}

static CUresult push(CUcontext context)
{
    CHECK(++depth < (int)COUNT_OF(stack));
    return set_current(context);
}

static CUresult pop(CUcontext *context)
{
    CHECK(depth > 0);
    *context = stack[depth--];
    return CUDA_SUCCESS;
}

#if CUDA_VERSION >= 13000
static CUresult create_context(CUcontext *context, CUctxCreateParams *params, unsigned flags,
                               CUdevice device)
#else
static CUresult create_context(CUcontext *context, unsigned flags, CUdevice device)
#endif
{
#if CUDA_VERSION >= 13000
    (void)params;
#endif
    (void)flags;
    if (mock_call_fails())
        return MOCK_FAILURE;
    *context = checked_malloc(sizeof **context);
    (*context)->device = device;
    return push(*context);
}

static CUresult destroy_context(CUcontext context)
{
    mock_destroy_streams(context, NULL);
    free(context);
    return CUDA_SUCCESS;
}

static CUresult get_context_device(CUdevice *device)
{
    CHECK(stack[depth]);
    *device = stack[depth]->device;
    return CUDA_SUCCESS;
}

static CUresult get_context_id(CUcontext context, unsigned long long *id)
{
    *id = (uintptr_t)context;
    return CUDA_SUCCESS;
}

static CUresult set_limit(CUlimit limit, size_t value)
{
    (void)limit, (void)value;
    return CUDA_SUCCESS;
}

static CUresult get_priorities(int *lowest, int *highest)
{
    *lowest = *highest = 0;
    return CUDA_SUCCESS;
}

static CUresult exchange_capture_mode(CUstreamCaptureMode *mode)
{
    *mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
    mock_tick();
    return CUDA_SUCCESS;
}

static CUresult flush_rdma(CUflushGPUDirectRDMAWritesTarget target,
                           CUflushGPUDirectRDMAWritesScope scope)
{
    (void)target, (void)scope;
    return stack[depth] ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}

static void missing(void)
{
    check_failed(__FILE__, __LINE__, "the mock has that driver function");
}

static int number_in(const char *variable, int otherwise)
{
    const char *text = getenv(variable);
    return text ? (int)strtol(text, NULL, 10) : otherwise;
}

#define AS_MISSING(function) driver->function = (__typeof__(driver->function))missing;

__attribute__((constructor)) static void install(void)
{
    driver_functions *driver = &shmemi_driver;
    DRIVER_FUNCTIONS(AS_MISSING)
    driver->cuInit = init;
    driver->cuDriverGetVersion = get_version;
    driver->cuGetErrorString = get_error;
    driver->cuDeviceGetCount = count_devices;
    driver->cuDeviceGet = get_device;
    driver->cuDeviceGetName = get_name;
    driver->cuDeviceGetPCIBusId = get_bus_id;
    driver->cuDeviceGetUuid = get_uuid;
    driver->cuDeviceTotalMem = get_memory;
    driver->cuDeviceGetAttribute = get_attribute;
    driver->cuDeviceGetP2PAttribute = get_pair_attribute;
    driver->cuDevicePrimaryCtxRetain = retain_primary;
    driver->cuDevicePrimaryCtxRelease = release_primary;
    driver->cuCtxGetCurrent = get_current;
    driver->cuCtxSetCurrent = set_current;
    driver->cuCtxPushCurrent = push;
    driver->cuCtxPopCurrent = pop;
    driver->cuCtxCreate = create_context;
    driver->cuCtxDestroy = destroy_context;
    driver->cuCtxGetDevice = get_context_device;
    driver->cuCtxGetId = get_context_id;
    driver->cuCtxSetLimit = set_limit;
    driver->cuCtxGetStreamPriorityRange = get_priorities;
    driver->cuThreadExchangeStreamCaptureMode = exchange_capture_mode;
    driver->cuFlushGPUDirectRDMAWrites = flush_rdma;
    mock_install_memory(driver);
    mock_install_work(driver);

    for (CUdevice device = 0; device < MOST_GPUS; device++)
        primaries[device].device = device;
    mock.gpus = number_in("MOCK_GPUS", 1);
    mock.island = number_in("MOCK_ISLAND", MOST_GPUS);
    mock.lacks_atomics = number_in("MOCK_NO_ATOMICS", false);
    mock.mps = !number_in("MOCK_NO_MPS", false);
    CHECK(mock.gpus <= MOST_GPUS && mock.island > 0);
    mock_seed(test_seed());
}

bool shmemi_has_driver(void)
{
    return true;
}

shmemi_status shmemi_driver_load(void)
{
    return SHMEMI_OK;
}
