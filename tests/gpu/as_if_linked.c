/* Linked into a copy of the library, this makes the PEs of one GPU take the paths of several. It
 * shows that those paths work, and nothing about real links. */
#include "host/node/links.h"

/* NOLINTBEGIN: the linker's names. */
__typeof__(shmemi_find_links) __real_shmemi_find_links, __wrap_shmemi_find_links;

void __wrap_shmemi_find_links(const shmemi_node_facts *node, shmemi_link *links)
{
    int count = node->count;
    __real_shmemi_find_links(node, links);
    for (int i = 0; i < count * count; i++)
        if (i / count != i % count && links[i].path == SHMEMI_PATH_SAME_GPU)
            links[i].path = SHMEMI_PATH_NVLINK;
}
/* NOLINTEND */
