/* GPU address ranges and the shareable chunks mapped in them. */
#include "device/cuda/vmm.h"

#include "common/basics.h"
#include "device/cuda/context.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct range {
    struct range *next;
    CUdeviceptr start;
    size_t nbytes;
} range;

/* Only collectives make ranges, but any thread may drop a chunk. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static range *reservations, *chunks;

static void remember(range **list, CUdeviceptr start, size_t nbytes)
{
    range *entry = shmemi_new(1, sizeof *entry);
    pthread_mutex_lock(&lock);
    *entry = (range){*list, start, nbytes};
    *list = entry;
    pthread_mutex_unlock(&lock);
}

static void forget(range **place, CUresult (*release)(CUdeviceptr, size_t))
{
    range *entry = *place;
    *place = entry->next;
    release(entry->start, entry->nbytes);
    free(entry);
}

shmemi_status shmemi_vmm_reserve(size_t nbytes, size_t alignment, char **base)
{
    CUdeviceptr start;
    shmemi_context_guard guard = shmemi_enter_gpu();
    shmemi_status status = CU_CALL(cuMemAddressReserve, &start, nbytes + alignment, 0, 0, 0);
    shmemi_leave_context(guard);
    if (status)
        return SHMEMI_FAILED;
    remember(&reservations, start, nbytes + alignment);
    *base = (char *)shmemi_round_up(start, alignment);
    return SHMEMI_OK;
}

/* Gives up the handle either way: the mapping keeps the memory alive. */
static shmemi_status map(char *at, size_t nbytes, CUmemGenericAllocationHandle handle)
{
    CUmemAccessDesc access = {{CU_MEM_LOCATION_TYPE_DEVICE, shmemi_cuda.device},
                              CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    shmemi_status status = CU_CALL(cuMemMap, CU_ADDRESS(at), nbytes, 0, handle, 0);
    shmemi_driver.cuMemRelease(handle);
    if (status)
        return SHMEMI_FAILED;
    remember(&chunks, CU_ADDRESS(at), nbytes);
    if (!CU_CALL(cuMemSetAccess, CU_ADDRESS(at), nbytes, &access, 1))
        return SHMEMI_OK;
    shmemi_vmm_drop(at);
    return SHMEMI_FAILED;
}

/* This gives up the handle too. */
static shmemi_status export_and_map(char *at, size_t nbytes, CUmemGenericAllocationHandle handle,
                                    int *descriptor)
{
    if (CU_CALL(cuMemExportToShareableHandle, descriptor, handle,
                CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, 0)) {
        shmemi_driver.cuMemRelease(handle);
        return SHMEMI_FAILED;
    }
    if (map(at, nbytes, handle) == SHMEMI_OK)
        return SHMEMI_OK;
    close(*descriptor);
    return SHMEMI_FAILED;
}

shmemi_status shmemi_vmm_create(char *at, size_t nbytes, bool for_rdma, int *descriptor)
{
    CUmemAllocationProp properties = {
        .type = CU_MEM_ALLOCATION_TYPE_PINNED,
        .requestedHandleTypes = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR,
        .location = {CU_MEM_LOCATION_TYPE_DEVICE, shmemi_cuda.device},
        .allocFlags.gpuDirectRDMACapable = for_rdma,
    };
    CUmemGenericAllocationHandle handle;
    shmemi_context_guard guard = shmemi_enter_gpu();
    shmemi_status status = CU_CALL(cuMemCreate, &handle, nbytes, &properties, 0) ||
                           export_and_map(at, nbytes, handle, descriptor);
    shmemi_leave_context(guard);
    return status;
}

shmemi_status shmemi_vmm_adopt(char *at, size_t nbytes, void *buffer, int *descriptor)
{
    CUmemGenericAllocationHandle handle;
    shmemi_context_guard guard = shmemi_enter_gpu();
    shmemi_status status = CU_CALL(cuMemRetainAllocationHandle, &handle, buffer) ||
                           export_and_map(at, nbytes, handle, descriptor);
    shmemi_leave_context(guard);
    return status;
}

shmemi_status shmemi_vmm_import(char *at, size_t nbytes, int descriptor)
{
    CUmemGenericAllocationHandle handle;
    shmemi_context_guard guard = shmemi_enter_gpu();
    shmemi_status status =
        CU_CALL(cuMemImportFromShareableHandle, &handle, (void *)(intptr_t)descriptor,
                CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR) ||
        map(at, nbytes, handle);
    shmemi_leave_context(guard);
    return status;
}

void shmemi_vmm_drop(char *at)
{
    shmemi_context_guard guard = shmemi_enter_context(shmemi_cuda.context);
    pthread_mutex_lock(&lock);
    range **place = &chunks;
    while (*place && (*place)->start != CU_ADDRESS(at))
        place = &(*place)->next;
    if (*place)
        forget(place, shmemi_driver.cuMemUnmap);
    pthread_mutex_unlock(&lock);
    shmemi_leave_context(guard);
}

void shmemi_vmm_close(void)
{
    while (chunks)
        forget(&chunks, shmemi_driver.cuMemUnmap);
    while (reservations)
        forget(&reservations, shmemi_driver.cuMemAddressFree);
}
