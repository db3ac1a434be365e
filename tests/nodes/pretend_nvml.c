/* NVML's part of the stand-in. A device's handle is 1 above its number. */
#include "pretend.h"

#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>

#define LINKS 12
#define NOT_SUPPORTED 3

static int init(void)
{
    return 0;
}

static int find(const char *pci_id, intptr_t *device)
{
    *device = 1 + strtol(strchr(pci_id, ':') + 1, NULL, 16);
    return 0;
}

static int pair_status(intptr_t from, intptr_t to, int capability, int *status)
{
    const int atomics = 3;
    *status = capability == atomics && have_nvlink((int)from - 1, (int)to - 1) ? 0 : NOT_SUPPORTED;
    return 0;
}

static int link_state(intptr_t device, unsigned link, int *is_active)
{
    *is_active = have_nvlink((int)device - 1, ((int)device - 1) ^ 1);
    return link < LINKS ? 0 : NOT_SUPPORTED;
}

static int link_end_type(intptr_t device, unsigned link, int *type)
{
    (void)device, (void)link;
    *type = node_is("switch") ? 2 : 0;
    return 0;
}

static int link_end(intptr_t device, unsigned link, unsigned *pci_info)
{
    (void)link;
    memcpy(pci_info + 4, (unsigned[]){0xffff, (device - 1) ^ 1, 0}, 3 * sizeof *pci_info);
    return 0;
}

static int read_fields(intptr_t device, int count, unsigned *field)
{
    (void)device, (void)count;
    field[7] = 0;
    field[8] = 25000;
    return 0;
}

static const struct {
    const char *name;
    void (*function)(void);
} functions[] = {{"nvmlInit_v2", (void (*)(void))init},
                 {"nvmlDeviceGetHandleByPciBusId_v2", (void (*)(void))find},
                 {"nvmlDeviceGetP2PStatus", (void (*)(void))pair_status},
                 {"nvmlDeviceGetNvLinkState", (void (*)(void))link_state},
                 {"nvmlDeviceGetNvLinkRemoteDeviceType", (void (*)(void))link_end_type},
                 {"nvmlDeviceGetNvLinkRemotePciInfo_v2", (void (*)(void))link_end},
                 {"nvmlDeviceGetFieldValues", (void (*)(void))read_fields},
                 {NULL, NULL}};

/* NOLINTBEGIN: the linker's names. */
__typeof__(dlopen) __real_dlopen, __wrap_dlopen;
__typeof__(dlsym) __real_dlsym, __wrap_dlsym;

void *__wrap_dlopen(const char *file, int flags)
{
    if (!file || strcmp(file, "libnvidia-ml.so.1") != 0)
        return __real_dlopen(file, flags);
    return node_is("no-nvml") ? NULL : (void *)functions;
}

void *__wrap_dlsym(void *library, const char *name)
{
    if (library != functions)
        return __real_dlsym(library, name);
    int i = 0;
    while (functions[i].name && strcmp(functions[i].name, name) != 0)
        i++;
    return (void *)functions[i].function;
}
/* NOLINTEND */
