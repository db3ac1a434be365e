#include "threads.h"

#include <errno.h>
#include <hwloc.h>
#include <string.h>

static hwloc_topology_t topology;

/* The first caller is not bound yet, so it has the processors that the launcher gave this PE. */
static void load_topology(void)
{
    hwloc_bitmap_t allowed = hwloc_bitmap_alloc();
    if (!allowed || hwloc_topology_init(&topology) != 0 || hwloc_topology_load(topology) != 0 ||
        hwloc_get_cpubind(topology, allowed, HWLOC_CPUBIND_THREAD) != 0 ||
        hwloc_topology_restrict(topology, allowed, HWLOC_RESTRICT_FLAG_REMOVE_CPULESS) != 0)
        bench_fail("cannot find this PE's cores: %s", strerror(errno));
    hwloc_bitmap_free(allowed);
}

void bench_bind_thread(size_t core)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_topology);
    int depth = hwloc_get_type_or_below_depth(topology, HWLOC_OBJ_CORE);
    core %= hwloc_get_nbobjs_by_depth(topology, depth);
    hwloc_obj_t place = hwloc_get_obj_by_depth(topology, depth, (unsigned)core);
    if (hwloc_set_cpubind(topology, place->cpuset, HWLOC_CPUBIND_THREAD) != 0)
        bench_fail("cannot bind a thread to core %zu: %s", core, strerror(errno));
}
