#include "host/node/nearest_card.h"

#include <limits.h>

/* Above any count of PCIe bridges. */
enum {
    SAME_SOCKET = 100,
    OTHER_SOCKET,
    UNKNOWN
};

static hwloc_obj_t find_card(hwloc_topology_t machine, const char *name)
{
    size_t length = strcspn(name, ":");
    for (hwloc_obj_t each = NULL; (each = hwloc_get_next_osdev(machine, each));)
        if (strlen(each->name) == length && strncmp(each->name, name, length) == 0)
            return each;
    return NULL;
}

static bool lies_below(hwloc_obj_t device, hwloc_obj_t bridge)
{
    while (device && device != bridge)
        device = device->parent;
    return device;
}

int shmemi_card_distance(hwloc_topology_t machine, const shmemi_card *card, shmemi_card_user user)
{
    hwloc_obj_t device = find_card(machine, card->name);
    hwloc_obj_t gpu =
        user.gpu_pci_id ? hwloc_get_pcidev_by_busidstring(machine, user.gpu_pci_id) : NULL;
    if (!device)
        return UNKNOWN;
    int bridges = 0;
    for (hwloc_obj_t above = gpu; above && hwloc_obj_type_is_io(above->type);
         above = above->parent, bridges++)
        if (lies_below(device, above))
            return bridges;
    hwloc_const_bitmap_t near =
        gpu ? hwloc_get_non_io_ancestor_obj(machine, gpu)->cpuset : user.processors;
    return hwloc_bitmap_intersects(hwloc_get_non_io_ancestor_obj(machine, device)->cpuset, near)
               ? SAME_SOCKET
               : OTHER_SOCKET;
}

int shmemi_nearest_card(hwloc_topology_t machine, const shmemi_card *cards, int count,
                        shmemi_card_user user)
{
    int nearest[SHMEMI_MOST_CARDS] = {0}, ties = 1, least = INT_MAX;
    for (int i = 0; i < count; i++) {
        int distance = shmemi_card_distance(machine, &cards[i], user);
        if (distance < least)
            least = distance, ties = 0;
        if (distance == least)
            nearest[ties++] = i;
    }
    return nearest[user.node_pe % ties];
}
