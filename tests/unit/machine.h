/* Synthetic machines, written as hwloc records real ones: two sockets, each with two PCIe switches
 * that hold two GPUs and `cards_per_switch` cards. */
#ifndef TEST_MACHINE_H
#define TEST_MACHINE_H

#include "check.h"

#include <hwloc.h>

#define GPUS 8

static inline int bus_of_gpu(int gpu)
{
    return 0x10 * (1 + gpu / 2) + 2 + gpu % 2;
}

static inline void write_pci_id(char id[32], int gpu)
{
    snprintf(id, 32, "0000:%02X:00.0", bus_of_gpu(gpu));
}

/* The last GPU's slot has half the lanes. */
static inline void write_switch(FILE *xml, int number, int cards_per_switch)
{
    int bus = 0x10 * (1 + number);
    fprintf(xml,
            "<object type=\"Bridge\" bridge_type=\"0-1\" depth=\"0\" bridge_pci=\"0000:[%x-%x]\">\n"
            "<object type=\"Bridge\" bridge_type=\"1-1\" depth=\"1\" bridge_pci=\"0000:[%x-%x]\" "
            "pci_busid=\"0000:%x:00.0\" pci_type=\"0604 [1000:c030] [0000:0000] b0\">\n",
            bus, bus + 15, bus + 1, bus + 15, bus);
    for (int gpu = 2 * number; gpu < 2 * number + 2; gpu++)
        fprintf(xml,
                "<object type=\"PCIDev\" pci_busid=\"0000:%02x:00.0\" pci_link_speed=\"%d\" "
                "pci_type=\"0302 [10de:2330] [10de:16c1] a1\"/>\n",
                bus_of_gpu(gpu), gpu == GPUS - 1 ? 16 : 32);
    for (int card = 0; card < cards_per_switch; card++)
        fprintf(xml,
                "<object type=\"PCIDev\" pci_busid=\"0000:%02x:00.0\" "
                "pci_type=\"0207 [15b3:1021] [15b3:0041] 00\">\n"
                "<object type=\"OSDev\" name=\"mlx5_%d\" osdev_type=\"3\"/>\n</object>\n",
                bus + 8 + card, number * cards_per_switch + card);
    fputs("</object>\n</object>\n", xml);
}

static inline void write_sets(FILE *xml, const char *type, int index, int mask, bool is_leaf)
{
    fprintf(xml,
            "<object type=\"%s\" os_index=\"%d\" cpuset=\"0x%x\" complete_cpuset=\"0x%x\" "
            "nodeset=\"0x%x\" complete_nodeset=\"0x%x\"%s>\n",
            type, index, mask, mask, mask, mask, is_leaf ? "/" : "");
}

/* Processor n is the one of socket n. */
static inline hwloc_topology_t new_machine(int cards_per_switch)
{
    char *text;
    size_t nbytes;
    FILE *xml = open_memstream(&text, &nbytes);
    CHECK(xml);
    fputs("<?xml version=\"1.0\"?>\n<topology version=\"2.0\">\n", xml);
    write_sets(xml, "Machine", 0, 3, false);
    for (int socket = 0; socket < 2; socket++) {
        write_sets(xml, "Package", socket, 1 << socket, false);
        write_sets(xml, "NUMANode", socket, 1 << socket, true);
        write_sets(xml, "PU", socket, 1 << socket, true);
        write_switch(xml, 2 * socket, cards_per_switch);
        write_switch(xml, 2 * socket + 1, cards_per_switch);
        fputs("</object>\n", xml);
    }
    fputs("</object>\n</topology>\n", xml);
    CHECK(fclose(xml) == 0);

    hwloc_topology_t machine;
    CHECK(hwloc_topology_init(&machine) == 0 &&
          hwloc_topology_set_io_types_filter(machine, HWLOC_TYPE_FILTER_KEEP_ALL) == 0);
    CHECK(hwloc_topology_set_xmlbuffer(machine, text, (int)nbytes + 1) == 0 &&
          hwloc_topology_load(machine) == 0);
    free(text);
    return machine;
}

#endif
