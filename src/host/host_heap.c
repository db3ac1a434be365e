/* A PE's memory file holds its control words, then its heap. Peers map the whole stride at once, so
 * growing only lengthens the file. Pages are committed when first touched. */
#include "host/group.h"
#include "host/heaps.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#define CONTROL_STRIDE shmemi_round_up(sizeof(shmemi_control), 64 * SHMEMI_KIB)
/* A quarter of the address space that Linux gives a process. */
#define MOST_ADDRESS_SPACE ((uint64_t)1 << 45)

static struct {
    int file;
    uint64_t limit;
    char *reservation;
    size_t reserved_bytes;
    shmemi_status mapped;
} heap;

/* By default the node's heaps together cannot exceed its RAM, so that an allocation fails rather
 * than a later access. */
static uint64_t choose_limit(void)
{
    struct sysinfo machine;
    sysinfo(&machine);
    uint64_t limit = shmemi_state.settings.heap_limit;
    if (!limit)
        limit = (uint64_t)machine.totalram * machine.mem_unit / shmemi_state.job.node_size;
    return shmemi_min(limit, MOST_ADDRESS_SPACE / shmemi_peers.size);
}

static shmemi_status resize_file(uint64_t heap_bytes)
{
    /* Exceeding this limit would raise a signal. */
    struct rlimit file_limit;
    if (getrlimit(RLIMIT_FSIZE, &file_limit) == 0 &&
        CONTROL_STRIDE + heap_bytes > file_limit.rlim_cur)
        return shmemi_fail("\"ulimit -f\" is too low for a host heap of %lu bytes", heap_bytes);
    if (ftruncate(heap.file, (off_t)(CONTROL_STRIDE + heap_bytes)) != 0)
        return shmemi_fail("cannot size the host heap to %lu bytes: %s", heap_bytes,
                           strerror(errno));
    return SHMEMI_OK;
}

static bool map_part(shmemi_segment_id segment, int slot, int file, off_t offset)
{
    int64_t stride = shmemi_state.mappings[segment].stride;
    char *at = shmemi_state.segments[segment].base + (slot - shmemi_peers.my_slot) * stride;
    if (mmap(at, stride, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED | MAP_NORESERVE, file,
             offset) == MAP_FAILED)
        return false;
    if (slot != shmemi_peers.my_slot)
        madvise(at, stride, MADV_DONTDUMP);
    return true;
}

static void map_member(int slot, int file, void *unused)
{
    (void)unused;
    if (file < 0)
        errno = EMFILE;
    if (file < 0 || !map_part(SHMEMI_HOST_CONTROL, slot, file, 0) ||
        !map_part(SHMEMI_HOST_HEAP, slot, file, (off_t)CONTROL_STRIDE))
        heap.mapped = shmemi_fail("cannot map the host heap of PE %d: %s; SHMEM_PEER_GROUP=1 runs "
                                  "without mapping peers",
                                  shmemi_peers.pes[slot], strerror(errno));
}

static shmemi_status reserve(void)
{
    const shmemi_group *group = &shmemi_peers;
    size_t stride = shmemi_round_up(heap.limit, SHMEMI_HEAP_ALIGNMENT);
    heap.reserved_bytes = SHMEMI_HEAP_ALIGNMENT + group->size * (stride + CONTROL_STRIDE);
    heap.reservation = mmap(NULL, heap.reserved_bytes, PROT_NONE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (heap.reservation == MAP_FAILED)
        return shmemi_fail("cannot reserve %zu bytes of address space for the host heap: %s; lower "
                           "SHMEM_HEAP_LIMIT or raise \"ulimit -v\"",
                           heap.reserved_bytes, strerror(errno));

    char *heaps = (char *)shmemi_round_up((uintptr_t)heap.reservation, SHMEMI_HEAP_ALIGNMENT);
    char *controls = heaps + group->size * stride;
    int32_t *distances = shmemi_group_distances(NULL);
    shmemi_state.segments[SHMEMI_HOST_HEAP] = (shmemi_segment){heaps + group->my_slot * stride, 0};
    shmemi_state.mappings[SHMEMI_HOST_HEAP] = (shmemi_mapping){distances, (int64_t)stride};
    shmemi_state.segments[SHMEMI_HOST_CONTROL] =
        (shmemi_segment){controls + group->my_slot * CONTROL_STRIDE, sizeof(shmemi_control)};
    shmemi_state.mappings[SHMEMI_HOST_CONTROL] =
        (shmemi_mapping){distances, (int64_t)CONTROL_STRIDE};
    return SHMEMI_OK;
}

shmemi_status shmemi_host_heap_open(void)
{
    heap.limit = choose_limit();
    heap.mapped = SHMEMI_OK;
    heap.file = memfd_create("shmem-heap", MFD_CLOEXEC);
    if (heap.file < 0)
        return shmemi_fail("cannot create the host heap's memory file: %s", strerror(errno));
    if (resize_file(0) || reserve())
        return SHMEMI_FAILED;
    map_member(shmemi_peers.my_slot, heap.file, NULL);
    if (shmemi_group_share(heap.file, NULL, map_member, NULL))
        return SHMEMI_FAILED;
    return heap.mapped;
}

void shmemi_host_heap_close(void)
{
    munmap(heap.reservation, heap.reserved_bytes);
    close(heap.file);
    free(shmemi_state.mappings[SHMEMI_HOST_HEAP].distances);
}

static uint64_t limit(void)
{
    return heap.limit;
}

static shmemi_status grow(const char *call, uint64_t from, uint64_t to)
{
    (void)call, (void)from;
    return resize_file(to);
}

static void undo(uint64_t from)
{
    resize_file(from);
}

const shmemi_heap_backing shmemi_host_backing = {limit, grow, undo};
