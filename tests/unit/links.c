/* The links between PEs on synthetic machines, written as hwloc records real ones. */
#include "check.h"

#include "host/node/links.h"

#define GPUS 4
#define PES 5 /* the last shares the first GPU */
#define BOTH (SHMEMI_MAPS_PEER | SHMEMI_HAS_ATOMICS_ON_PEER)
#define SETS "cpuset=\"0x1\" complete_cpuset=\"0x1\" nodeset=\"0x1\" complete_nodeset=\"0x1\""

static shmemi_gpu_probe probes[PES];
static shmemi_link links[PES][PES];

static void write_devices(FILE *xml, int count)
{
    for (int i = 0; i < count; i++) {
        fprintf(xml,
                "<object type=\"PCIDev\" gp_index=\"%d\" pci_busid=\"0000:%02x:00.0\" "
                "pci_type=\"0302 [10de:2330] [10de:16c1] a1\" pci_link_speed=\"%d\"%s>\n",
                10 + i, 0x1a + i, i == GPUS - 1 ? 16 : 32, i < GPUS ? "" : " subtype=\"NVSwitch\"");
        if (i < GPUS)
            fprintf(xml,
                    "<object type=\"OSDev\" gp_index=\"%d\" name=\"nvml%d\" osdev_type=\"1\"/>\n",
                    20 + i, i);
        fputs("</object>\n", xml);
    }
}

/* `nvlinks` is a matrix of the GPUs and then, if `count` has room for it, a switch. */
static void find_links(int count, const char *nvlinks)
{
    char *text;
    size_t nbytes;
    FILE *xml = open_memstream(&text, &nbytes);
    CHECK(xml);
    fputs("<?xml version=\"1.0\"?>\n<topology version=\"2.0\">\n<object type=\"Machine\" "
          "gp_index=\"1\" " SETS ">\n"
          "<object type=\"NUMANode\" os_index=\"0\" gp_index=\"2\" " SETS
          "/>\n<object type=\"PU\" os_index=\"0\" gp_index=\"3\" " SETS "/>\n",
          xml);
    write_devices(xml, count);
    fputs("</object>\n", xml);
    const char *objects = count > GPUS ? "OSDev:20 OSDev:21 OSDev:22 OSDev:23 PCIDev:14 "
                                       : "OSDev:20 OSDev:21 OSDev:22 OSDev:23 ";
    if (nvlinks)
        fprintf(xml,
                "<distances2hetero nbobjs=\"%d\" kind=\"25\" name=\"NVLinkBandwidth\">\n<indexes "
                "length=\"%zu\">%s</indexes>\n<u64values "
                "length=\"%zu\">%s</u64values>\n</distances2hetero>\n",
                count, strlen(objects), objects, strlen(nvlinks), nvlinks);
    fputs("</topology>\n", xml);
    CHECK(fclose(xml) == 0);

    hwloc_topology_t machine;
    CHECK(hwloc_topology_init(&machine) == 0 &&
          hwloc_topology_set_io_types_filter(machine, HWLOC_TYPE_FILTER_KEEP_ALL) == 0);
    CHECK(hwloc_topology_set_xmlbuffer(machine, text, (int)nbytes + 1) == 0 &&
          hwloc_topology_load(machine) == 0);
    shmemi_find_links(machine, probes, PES, links[0]);
    hwloc_topology_destroy(machine);
    free(text);
}

/* A letter for each PE: same GPU, NVLink, PCIe or network. */
static void check_paths(int from, const char *expected)
{
    for (int to = 0; to < PES; to++)
        CHECK_EQ("SVPN"[links[from][to].path], expected[to]);
}

int main(void)
{
    for (int pe = 0; pe < PES; pe++) {
        probes[pe].identity = 100 + pe % GPUS;
        snprintf(probes[pe].pci_id, sizeof probes[pe].pci_id, "0000:%02X:00.0", 0x1a + pe % GPUS);
        memset(probes[pe].reach, BOTH, PES);
    }
    find_links(GPUS + 1, "0 0 0 0 450000 0 0 0 0 450000 0 0 0 0 450000 0 0 0 0 450000 450000 "
                         "450000 450000 450000 0 ");
    check_paths(0, "SVVVS");
    check_paths(3, "VVVSV");
    CHECK(links[1][2].megabytes_per_s == 450000 && links[1][2].has_atomics);

    /* Bridged pairs. */
    probes[0].reach[2] = SHMEMI_MAPS_PEER;
    find_links(GPUS, "0 50000 0 0 50000 0 0 0 0 0 0 25000 0 0 25000 0 ");
    check_paths(0, "SVPPS");
    check_paths(2, "PPSVP");
    CHECK(links[4][1].megabytes_per_s == 50000 && links[2][3].megabytes_per_s == 25000);
    CHECK(links[0][2].megabytes_per_s == 32000 && links[0][3].megabytes_per_s == 16000);
    CHECK(!links[0][2].has_atomics && links[0][3].has_atomics);

    /* What a PE could not map goes over the network, whatever the hardware. */
    probes[0].reach[3] = probes[0].reach[4] = 0;
    find_links(GPUS, NULL);
    check_paths(0, "SPPNN");
    CHECK(!links[0][4].has_atomics);
    return 0;
}
