#include "host/node/debug.h"

#include "host/node/placement.h"
#include "host/node/topology.h"

#include <hwloc.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

void shmemi_find_paths(shmemi_paths *paths)
{
    const shmemi_gpu *gpu = shmemi_state.gpu;
    const int32_t *distances =
        shmemi_state.mappings[gpu ? SHMEMI_DEVICE_HEAP : SHMEMI_HOST_HEAP].distances;
    hwloc_bitmap_t mapped = hwloc_bitmap_alloc();
    for (int pe = 0; pe < shmemi_state.job.n_pes; pe++)
        if (distances[pe] != SHMEMI_UNMAPPED)
            hwloc_bitmap_set(mapped, pe);
    *paths = (shmemi_paths){.others = shmemi_state.job.n_pes - hwloc_bitmap_weight(mapped),
                            .of_device_heap = gpu != NULL,
                            .has_rdma = shmemi_transport_network()->has_rdma,
                            .gpu_direct = gpu && shmemi_state.gpu_direct};
    hwloc_bitmap_list_snprintf(paths->mapped, sizeof paths->mapped, mapped);
    hwloc_bitmap_free(mapped);
    if (paths->others == 0)
        return;
    char *devices = shmemi_transport_devices();
    snprintf(paths->devices, sizeof paths->devices, "%s", devices);
    free(devices);
}

void shmemi_describe_paths(const shmemi_paths *paths, char *text, size_t room)
{
    int used = snprintf(text, room, "maps the %s heaps of PEs %s",
                        paths->of_device_heap ? "device" : "host", paths->mapped);
    if (paths->others == 0)
        return;
    snprintf(text + used, room - used, "; reaches %d more through UCX, which has %s, %s RDMA%s",
             paths->others, paths->devices, paths->has_rdma ? "with" : "without",
             !paths->of_device_heap ? ""
             : paths->gpu_direct    ? "; the network uses GPU memory directly"
                                    : "; the network stages GPU memory");
}

static void describe_links(void)
{
    const shmemi_job *job = &shmemi_state.job;
    for (int i = 0; i < job->node_size; i++) {
        shmemi_link link = shmemi_survey_link_to(job->node_pes[i]);
        if (link.path == SHMEMI_PATH_NVLINK || link.path == SHMEMI_PATH_PCIE)
            shmemi_debug("to PE %d: %s at %u GB/s%s, %s atomics", job->node_pes[i],
                         link.path == SHMEMI_PATH_NVLINK ? "NVLink" : "PCIe",
                         link.megabytes_per_s / 1000,
                         link.crosses_sockets ? " between sockets" : "",
                         link.has_atomics ? "with" : "without");
    }
}

void shmemi_debug_pe(void)
{
    const shmemi_gpu *gpu = shmemi_state.gpu;
    if (!shmemi_state.settings.debug)
        return;
    char host[HOST_NAME_MAX + 1] = "", device[256] = "no GPU", text[SHMEMI_PATHS_TEXT_BYTES];
    shmemi_paths paths;
    char *cores = shmemi_placement_describe();
    gethostname(host, sizeof host - 1);
    if (gpu)
        snprintf(device, sizeof device, "GPU %s at %s (PEs on it: %d)", gpu->info.name,
                 gpu->info.pci_id, shmemi_gpu_sharers());
    shmemi_find_paths(&paths);
    shmemi_describe_paths(&paths, text, sizeof text);
    shmemi_debug("on %s, cores %s, %s; %s", host, cores, device, text);
    free(cores);
    if (gpu)
        describe_links();
}
