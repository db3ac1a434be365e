/* The links between the PEs of nodes with eight GPUs. */
#include "machine.h"

#include "host/node/links.h"

#define PES (GPUS + 1) /* the last shares the first GPU */

static shmemi_gpu_probe probes[PES];
static shmemi_nvlinks nvlinks[PES];
static shmemi_link links[PES][PES];
static shmemi_node_facts node = {PES, probes, nvlinks, NULL};

/* `between` gives the direct NVLinks of two GPUs. Only NVLink has atomics. */
static void wire(int to_switches, int (*between)(int from, int to))
{
    for (int from = 0; from < PES; from++) {
        probes[from].identity = 100 + from % GPUS;
        write_pci_id(probes[from].pci_id, from % GPUS);
        nvlinks[from] = (shmemi_nvlinks){.megabytes_per_s = 25000, to_switches};
        for (int to = 0; to < PES; to++) {
            bool is_same = from % GPUS == to % GPUS;
            int count = is_same ? 0 : between(from % GPUS, to % GPUS);
            probes[from].reach[to] =
                SHMEMI_MAPS_PEER |
                (is_same || count || to_switches ? SHMEMI_HAS_ATOMICS_ON_PEER : 0);
            while (to < GPUS && count-- > 0)
                write_pci_id(nvlinks[from].ends[nvlinks[from].direct++], to);
        }
    }
    shmemi_find_links(&node, links[0]);
}

static int none(int from, int to)
{
    (void)from, (void)to;
    return 0;
}

/* Two full quads, each GPU with a double link to its twin in the other. */
static int mesh(int from, int to)
{
    return from / 4 == to / 4 ? 1 : from % 4 == to % 4 ? 2 : 0;
}

static int bridges(int from, int to)
{
    return from / 2 == to / 2 ? 12 : 0;
}

/* A letter for each PE: same GPU, NVLink, PCIe, PCIe across sockets, or network. */
static void check_paths(int from, const char *expected)
{
    for (int to = 0; to < PES; to++)
        CHECK_EQ(links[from][to].crosses_sockets ? 'X' : "SVPN"[links[from][to].path],
                 expected[to]);
}

static void unmap(int a, int b)
{
    probes[a].reach[b] = probes[b].reach[a] = 0;
    shmemi_find_links(&node, links[0]);
}

static void check_island(int place, const char *expected)
{
    int places[PES], size = shmemi_find_island(links[0], PES, place, places);
    CHECK_EQ(size, strlen(expected));
    for (int i = 0; i < size; i++)
        CHECK_EQ('0' + places[i], expected[i]);
}

int main(void)
{
    node.machine = new_machine(0);
    wire(18, none);
    check_paths(0, "SVVVVVVVS");
    check_paths(7, "VVVVVVVSV");
    CHECK(links[1][6].megabytes_per_s == 450000 && links[1][6].has_atomics);
    check_island(3, "012345678");

    wire(0, mesh);
    check_paths(1, "VSVVXVXXV");
    CHECK(links[1][2].megabytes_per_s == 25000 && links[4][8].megabytes_per_s == 50000);

    wire(0, bridges);
    check_paths(2, "PPSVXXXXP");
    CHECK(links[8][1].megabytes_per_s == 300000 && links[0][1].has_atomics &&
          !links[0][2].has_atomics);

    wire(0, none);
    check_paths(5, "XXXXPSPPX");
    CHECK(links[4][5].megabytes_per_s == 32000 && links[4][7].megabytes_per_s == 16000);

    /* What a PE could not map goes over the network, whatever the hardware. */
    for (int a = 4; a < GPUS; a++)
        for (int b = 0; b < PES; b++)
            if (b % GPUS < 4)
                unmap(a, b);
    check_paths(0, "SPPPNNNNS");
    check_island(8, "01238");
    check_island(5, "4567");
    unmap(4, 5);
    check_island(6, "6");
    check_island(0, "01238");

    /* Without the slow facts, only the path's kind and rate are missing. */
    hwloc_topology_destroy(node.machine);
    node = (shmemi_node_facts){.count = PES, probes};
    wire(18, none);
    check_paths(0, "SPPPPPPPS");
    CHECK(links[1][6].megabytes_per_s == 0 && links[1][6].has_atomics);
    return 0;
}
