#include "memory.h"

#include "calls.h"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#define MOST_REGIONS 512
#define PINNED (-1)

typedef struct {
    uintptr_t start;
    size_t nbytes; /* 0 in a free place */
    int gpu;       /* or PINNED */
} region;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static region regions[MOST_REGIONS];

static void remember(uintptr_t start, size_t nbytes, int gpu)
{
    pthread_mutex_lock(&lock);
    region *place = regions;
    while (place->nbytes)
        CHECK(++place < regions + MOST_REGIONS);
    *place = (region){start, nbytes, gpu};
    pthread_mutex_unlock(&lock);
}

static region find(uintptr_t address, bool forget)
{
    region found = {0};
    pthread_mutex_lock(&lock);
    for (region *each = regions; each < regions + MOST_REGIONS && !found.nbytes; each++) {
        if (address - each->start >= each->nbytes)
            continue;
        found = *each;
        each->nbytes = forget ? 0 : each->nbytes;
    }
    pthread_mutex_unlock(&lock);
    return found;
}

bool mock_is_pageable(const void *address)
{
    return find((uintptr_t)address, false).nbytes == 0;
}

bool mock_is_on_gpu(const void *address)
{
    region found = find((uintptr_t)address, false);
    return found.nbytes && found.gpu != PINNED;
}

static CUresult get_attributes(unsigned count, CUpointer_attribute *asked, void **values,
                               CUdeviceptr address)
{
    region found = find(address, false);
    for (unsigned i = 0; found.nbytes && i < count; i++) {
        if (asked[i] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE)
            *(unsigned *)values[i] =
                found.gpu == PINNED ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
        else if (asked[i] == CU_POINTER_ATTRIBUTE_DEVICE_POINTER)
            *(CUdeviceptr *)values[i] = address;
        else if (asked[i] == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL)
            *(int *)values[i] = found.gpu;
    }
    return CUDA_SUCCESS;
}

/* As the driver's, it is not zeroed. */
static CUresult allocate(CUdeviceptr *address, size_t nbytes)
{
    CUdevice gpu = 0;
    if (mock_call_fails())
        return MOCK_FAILURE;
    shmemi_driver.cuCtxGetDevice(&gpu);
    void *memory = memset(checked_malloc(nbytes), 0xa5, nbytes);
    remember(*address = (uintptr_t)memory, nbytes, gpu);
    return CUDA_SUCCESS;
}

static CUresult release(CUdeviceptr address)
{
    free((void *)find(address, true).start);
    return CUDA_SUCCESS;
}

static CUresult pin(void *memory, size_t nbytes, unsigned flags)
{
    (void)flags;
    if (mock_call_fails())
        return MOCK_FAILURE;
    remember((uintptr_t)memory, nbytes, PINNED);
    return CUDA_SUCCESS;
}

static CUresult unpin(void *memory)
{
    CHECK(find((uintptr_t)memory, true).gpu == PINNED);
    return CUDA_SUCCESS;
}

static void *map_fresh(CUdeviceptr at, size_t nbytes, int protection)
{
    void *memory = mmap((void *)at, nbytes, protection,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (at ? MAP_FIXED : 0), -1, 0);
    CHECK(memory != MAP_FAILED);
    return memory;
}

static CUresult allocate_pinned(void **memory, size_t nbytes, unsigned flags)
{
    return pin(*memory = map_fresh(0, nbytes, PROT_READ | PROT_WRITE), nbytes, flags);
}

static CUresult free_pinned(void *memory)
{
    CHECK(munmap(memory, find((uintptr_t)memory, true).nbytes) == 0);
    return CUDA_SUCCESS;
}

static CUresult reserve(CUdeviceptr *start, size_t nbytes, size_t alignment, CUdeviceptr hint,
                        unsigned long long flags)
{
    (void)alignment, (void)flags;
    if (mock_call_fails())
        return MOCK_FAILURE;
    *start = (uintptr_t)map_fresh(hint, nbytes, PROT_NONE);
    return CUDA_SUCCESS;
}

static CUresult unreserve(CUdeviceptr start, size_t nbytes)
{
    CHECK(munmap((void *)start, nbytes) == 0);
    return CUDA_SUCCESS;
}

static CUresult create_chunk(CUmemGenericAllocationHandle *handle, size_t nbytes,
                             const CUmemAllocationProp *properties, unsigned long long flags)
{
    (void)flags;
    if (mock_call_fails())
        return MOCK_FAILURE;
    int file = memfd_create("mock-gpu", MFD_CLOEXEC);
    CHECK(pwrite(file, &properties->location.id, sizeof(int), (off_t)nbytes) == sizeof(int));
    *handle = file;
    return CUDA_SUCCESS;
}

static CUresult release_chunk(CUmemGenericAllocationHandle handle)
{
    CHECK(close((int)handle) == 0);
    return CUDA_SUCCESS;
}

static CUresult export_chunk(void *descriptor, CUmemGenericAllocationHandle handle,
                             CUmemAllocationHandleType type, unsigned long long flags)
{
    (void)type, (void)flags;
    if (mock_call_fails())
        return MOCK_FAILURE;
    *(int *)descriptor = dup((int)handle);
    return CUDA_SUCCESS;
}

static CUresult import_chunk(CUmemGenericAllocationHandle *handle, void *descriptor,
                             CUmemAllocationHandleType type)
{
    (void)type;
    *handle = dup((int)(intptr_t)descriptor);
    return CUDA_SUCCESS;
}

static CUresult map_chunk(CUdeviceptr at, size_t nbytes, size_t offset,
                          CUmemGenericAllocationHandle handle, unsigned long long flags)
{
    (void)flags;
    int gpu;
    if (mock_call_fails())
        return MOCK_FAILURE;
    CHECK(mock_is_pageable((void *)at) &&
          pread((int)handle, &gpu, sizeof gpu, (off_t)nbytes) == sizeof gpu);
    CHECK(mmap((void *)at, nbytes, PROT_NONE, MAP_SHARED | MAP_FIXED, (int)handle, (off_t)offset) !=
          MAP_FAILED);
    remember(at, nbytes, gpu);
    return CUDA_SUCCESS;
}

static CUresult set_access(CUdeviceptr at, size_t nbytes, const CUmemAccessDesc *access,
                           size_t count)
{
    if (mock_call_fails())
        return MOCK_FAILURE;
    if (count != 1 || find(at, false).gpu / mock.island != access->location.id / mock.island)
        return CUDA_ERROR_INVALID_DEVICE;
    CHECK(mprotect((void *)at, nbytes, PROT_READ | PROT_WRITE) == 0);
    return CUDA_SUCCESS;
}

static CUresult unmap_chunk(CUdeviceptr at, size_t nbytes)
{
    CHECK_EQ(find(at, true).nbytes, nbytes);
    map_fresh(at, nbytes, PROT_NONE);
    return CUDA_SUCCESS;
}

void mock_install_memory(driver_functions *driver)
{
    driver->cuPointerGetAttributes = get_attributes;
    driver->cuMemAlloc = allocate;
    driver->cuMemFree = release;
    driver->cuMemHostAlloc = allocate_pinned;
    driver->cuMemFreeHost = free_pinned;
    driver->cuMemHostRegister = pin;
    driver->cuMemHostUnregister = unpin;
    driver->cuMemAddressReserve = reserve;
    driver->cuMemAddressFree = unreserve;
    driver->cuMemCreate = create_chunk;
    driver->cuMemRelease = release_chunk;
    driver->cuMemExportToShareableHandle = export_chunk;
    driver->cuMemImportFromShareableHandle = import_chunk;
    driver->cuMemMap = map_chunk;
    driver->cuMemSetAccess = set_access;
    driver->cuMemUnmap = unmap_chunk;
}
