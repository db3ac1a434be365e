/* device.h for a build without the CUDA toolkit. */
#include "device/device.h"

static shmemi_status refuse(void)
{
    return shmemi_fail("this Causeway was built without CUDA");
}

shmemi_status shmemi_gpu_count(int *count)
{
    *count = 0;
    return refuse();
}

shmemi_status shmemi_gpu_describe(int ordinal, shmemi_gpu_info *info)
{
    (void)ordinal, (void)info;
    return refuse();
}

bool shmemi_gpu_has_current(void)
{
    return false;
}

void shmemi_gpu_read_nvlinks(const char *pci_id, shmemi_nvlinks *links)
{
    (void)pci_id;
    *links = (shmemi_nvlinks){0};
}

shmemi_status shmemi_gpu_open(int ordinal, const shmemi_gpu **opened)
{
    (void)ordinal, (void)opened;
    return refuse();
}

shmemi_status shmemi_module_add(shmemi_module_kind kind, void *handle)
{
    (void)kind, (void)handle;
    return refuse();
}

shmemi_status shmemi_module_remove(shmemi_module_kind kind, void *handle)
{
    (void)kind, (void)handle;
    return refuse();
}

void shmemi_modules_remove_all(void) {}

shmemi_memory_kind shmemi_memory_kind_of(const void *buffer)
{
    (void)buffer;
    return SHMEMI_PAGEABLE;
}

shmemi_status shmemi_gpu_copy_unbound(shmemi_copy copy, const void *gpu_side)
{
    (void)copy, (void)gpu_side;
    return refuse();
}

shmemi_status shmemi_gpu_synchronize(void)
{
    return SHMEMI_OK;
}

bool shmemi_gpu_was_reset(void)
{
    return false;
}

bool shmemi_ranges_open(void)
{
    return false;
}

void shmemi_range_push(const char *name)
{
    (void)name;
}

void shmemi_range_pop(void) {}
