/* NVSHMEM's InfiniBand settings, as UCX's variables. */
#include "transport/transport.h"
#include "transport/ucx/variables.h"

#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define DEVICES "UCX_NET_DEVICES"
#define PORTS "/ports/"

static void export_number(const char *name, uint64_t setting)
{
    char text[24];
    snprintf(text, sizeof text, "%lu", setting - 1);
    if (setting)
        shmemi_export(name, text);
}

/* Whether a list of HCA or HCA:PORT names that port. */
static bool lists(const char *list, const char *hca, size_t length, long port)
{
    for (const char *entry = list; *entry; entry += strspn(entry, ",")) {
        if (strcspn(entry, ":,") == length && strncmp(entry, hca, length) == 0 &&
            (entry[length] != ':' || strtol(entry + length + 1, NULL, 10) == port))
            return true;
        entry += strcspn(entry, ",");
    }
    return false;
}

/* UCX wants every port named, and its older versions cannot exclude any. */
static shmemi_status export_devices(const char *list, const glob_t *ports, size_t folder_length)
{
    bool excludes = *list == '^';
    char *devices = shmemi_new(ports->gl_pathc, 2 * NAME_MAX + 3), *end = devices;
    for (size_t i = 0; i < ports->gl_pathc; i++) {
        const char *hca = ports->gl_pathv[i] + folder_length + 1;
        size_t length = strcspn(hca, "/");
        long port = strtol(hca + length + strlen(PORTS), NULL, 10);
        if (lists(list + excludes, hca, length, port) != excludes)
            end += sprintf(end, ",%.*s:%ld", (int)length, hca, port);
    }
    bool any = *devices;
    if (any)
        shmemi_export(DEVICES, devices + 1);
    free(devices);
    return any ? SHMEMI_OK
               : shmemi_fail("NVSHMEM_HCA_LIST=\"%.200s\" leaves none of this node's adapters; see "
                             "their names in " SHMEMI_HCA_FOLDER,
                             list);
}

shmemi_status shmemi_hcas_select(const shmemi_settings *settings, const char *folder)
{
    const char *list = getenv(DEVICES) ? NULL : shmemi_settings_text(settings->hca_list);
    if (!list && !settings->gid_index && !settings->service_level && !settings->traffic_class)
        return SHMEMI_OK;

    char pattern[PATH_MAX];
    glob_t ports;
    snprintf(pattern, sizeof pattern, "%s/*" PORTS "*", folder);
    /* With no adapter, UCX would warn of variables that it has no use for. */
    if (glob(pattern, 0, NULL, &ports) != 0) {
        shmemi_debug("this node has no InfiniBand or RoCE adapter, so NVSHMEM_HCA_LIST and "
                     "NVSHMEM_IB_* change nothing");
        return SHMEMI_OK;
    }
    export_number("UCX_IB_GID_INDEX", settings->gid_index);
    export_number("UCX_IB_SL", settings->service_level);
    export_number("UCX_IB_TRAFFIC_CLASS", settings->traffic_class);
    shmemi_status status = list ? export_devices(list, &ports, strlen(folder)) : SHMEMI_OK;
    globfree(&ports);
    return status;
}
