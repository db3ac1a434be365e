/* Placement on a synthetic node: two packages of eight cores, with two GPUs on each. */
#include "check.h"

#include "host/node/locality.h"

#define MAX_PES 8

static hwloc_topology_t topology;
static hwloc_bitmap_t bindings[MAX_PES], gpus[4], chosen;

/* The PEs' processor lists, with spaces between. */
static shmemi_node_layout layout(const char *description)
{
    shmemi_node_layout node = {0, 0, bindings};
    char list[32];
    for (int used; sscanf(description, "%31s%n", list, &used) == 1; description += used)
        hwloc_bitmap_list_sscanf(bindings[node.count++], list);
    return node;
}

static void check_gpus(const char *description, const char *expected)
{
    shmemi_node_layout node = layout(description);
    for (node.mine = 0; node.mine < node.count; node.mine++)
        CHECK_EQ(shmemi_assign_gpu(&node, COUNT_OF(gpus), gpus), expected[node.mine] - '0');
}

static hwloc_const_bitmap_t near_gpu;

static void check_helper(const char *description, bool own_processor, const char *expected)
{
    char list[64];
    shmemi_node_layout node = layout(description);
    CHECK_EQ(shmemi_place_helper(topology, &node, near_gpu, chosen), own_processor);
    hwloc_bitmap_list_snprintf(list, sizeof list, chosen);
    CHECK(strcmp(list, expected) == 0);
}

static bool crowded(const char *description)
{
    shmemi_node_layout node = layout(description);
    return shmemi_is_crowded(&node);
}

int main(void)
{
    hwloc_topology_init(&topology);
    hwloc_topology_set_synthetic(topology, "package:2 core:8 pu:1");
    CHECK_EQ(hwloc_topology_load(topology), 0);
    chosen = hwloc_bitmap_alloc();
    for (int pe = 0; pe < MAX_PES; pe++)
        bindings[pe] = hwloc_bitmap_alloc();
    for (size_t gpu = 0; gpu < COUNT_OF(gpus); gpu++)
        hwloc_bitmap_list_sscanf(gpus[gpu] = hwloc_bitmap_alloc(), gpu < 2 ? "0-7" : "8-15");

    check_gpus("0-15 0-15 0-15 0-15 0-15 0-15", "012301");
    check_gpus("0-7 8-15 0-7 8-15", "0213");
    check_gpus("8 9", "23");
    check_gpus("0 1 2 3", "0123");
    check_gpus("0 1 2 3 8 9 10 11", "01012323");

    check_helper("0-15 0-15", true, "0-15");
    check_helper("0 1", true, "2-7");
    check_helper("0 1 2 3 4 5 6 7", true, "8-15");
    check_helper("0 1-7 8-15", false, "0");
    near_gpu = gpus[3];
    check_helper("0-15 0-15", true, "8-15");
    check_helper("0 1", true, "2-7");
    check_helper("0 1-7 8-15", false, "0");

    CHECK(!crowded("0 1 2") && !crowded("0-1 0-1"));
    CHECK(crowded("0 0") && crowded("0-1 0-1 0-1"));
    hwloc_topology_destroy(topology);
    return 0;
}
