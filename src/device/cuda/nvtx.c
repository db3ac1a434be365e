/* Ranges for NVIDIA's profilers, in a domain of our own. */
#include "device/device.h"

#include <nvtx3/nvToolsExt.h>
#include <stdlib.h>

static nvtxDomainHandle_t domain;

bool shmemi_ranges_open(void)
{
    if (!getenv("NVTX_INJECTION64_PATH"))
        return false;
    domain = nvtxDomainCreateA("Causeway");
    return true;
}

void shmemi_range_push(const char *name)
{
    nvtxDomainRangePushEx(domain, &(nvtxEventAttributes_t){.version = NVTX_VERSION,
                                                           .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                                           .messageType = NVTX_MESSAGE_TYPE_ASCII,
                                                           .message.ascii = name});
}

void shmemi_range_pop(void)
{
    nvtxDomainRangePop(domain);
}
