/* What only NVML knows: NVLinks, and GPUs that CUDA does not list. It comes with the driver, but
 * its header is not in every toolkit, so its few types are declared here. */
#include "device/cuda/nvml.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

typedef struct nvml_device *nvml_device;

typedef struct {
    char short_bus_id[16];
    unsigned domain, bus, device, model, subsystem;
    char bus_id[32];
} nvml_pci_info;

typedef struct {
    unsigned field, link;
    long long time, latency;
    int type, result;
    union {
        unsigned narrow;
        uint64_t wide;
    } value;
} nvml_field;

enum {
    NVML_SUCCESS = 0,
    NVML_P2P_OK = 0,
    NVML_P2P_ATOMICS = 3,
    NVML_TO_SWITCH = 2,
    NVML_COMMON_SPEED = 90,
    NVML_LINK_SPEED = 164
};

static struct {
    int (*init)(void);
    int (*find)(const char *pci_id, nvml_device *device);
    int (*pair_status)(nvml_device from, nvml_device to, int capability, int *status);
    int (*link_state)(nvml_device device, unsigned link, int *is_active);
    int (*link_end_type)(nvml_device device, unsigned link, int *type);
    int (*link_end)(nvml_device device, unsigned link, nvml_pci_info *end);
    int (*read_fields)(nvml_device device, int count, nvml_field *fields);
    bool works;
} nvml;

static bool look_up(void *library, const char *symbol, void *member)
{
    void *function = dlsym(library, symbol);
    memcpy(member, &function, sizeof function);
    return function;
}

static void load(void)
{
    void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
    nvml.works = library && look_up(library, "nvmlInit_v2", &nvml.init) &&
                 look_up(library, "nvmlDeviceGetHandleByPciBusId_v2", &nvml.find) &&
                 look_up(library, "nvmlDeviceGetP2PStatus", &nvml.pair_status) &&
                 look_up(library, "nvmlDeviceGetNvLinkState", &nvml.link_state) &&
                 look_up(library, "nvmlDeviceGetNvLinkRemoteDeviceType", &nvml.link_end_type) &&
                 look_up(library, "nvmlDeviceGetNvLinkRemotePciInfo_v2", &nvml.link_end) &&
                 look_up(library, "nvmlDeviceGetFieldValues", &nvml.read_fields) &&
                 nvml.init() == NVML_SUCCESS;
}

static bool find(const char *pci_id, nvml_device *device)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return nvml.works && nvml.find(pci_id, device) == NVML_SUCCESS;
}

shmemi_status shmemi_nvml_ask_atomics(const char *from, const char *to, bool *has_atomics)
{
    nvml_device ours, theirs;
    int status;
    if (!find(from, &ours) || !find(to, &theirs) ||
        nvml.pair_status(ours, theirs, NVML_P2P_ATOMICS, &status) != NVML_SUCCESS)
        return shmemi_fail(nvml.works ? "NVML does not show it either"
                                      : "libnvidia-ml.so.1 does not load");
    *has_atomics = status == NVML_P2P_OK;
    return SHMEMI_OK;
}

/* GPUs of different ages answer different ones. */
static unsigned speed_of(nvml_device device, unsigned link)
{
    const unsigned fields[] = {NVML_LINK_SPEED, NVML_COMMON_SPEED};
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++) {
        nvml_field speed = {.field = fields[i], .link = link};
        if (nvml.read_fields(device, 1, &speed) == NVML_SUCCESS && speed.result == NVML_SUCCESS)
            return speed.value.narrow;
    }
    return 0;
}

void shmemi_gpu_read_nvlinks(const char *pci_id, shmemi_nvlinks *links)
{
    nvml_device device;
    *links = (shmemi_nvlinks){0};
    if (!find(pci_id, &device))
        return;
    for (unsigned link = 0; link < SHMEMI_MOST_NVLINKS; link++) {
        nvml_pci_info end;
        int is_active, type;
        if (nvml.link_state(device, link, &is_active) != NVML_SUCCESS || !is_active)
            continue;
        /* A virtual machine hides a switch's address. */
        if (nvml.link_end_type(device, link, &type) == NVML_SUCCESS && type == NVML_TO_SWITCH)
            links->to_switches++;
        else if (nvml.link_end(device, link, &end) == NVML_SUCCESS)
            snprintf(links->ends[links->direct++], sizeof *links->ends, "%04X:%02X:%02X.0",
                     end.domain, end.bus, end.device);
        if (!links->megabytes_per_s)
            links->megabytes_per_s = speed_of(device, link);
    }
}
