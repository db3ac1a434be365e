/* A PE's memory file holds its control words, then its heap. Peers map the whole stride at once, so
 * growing only lengthens the file. Pages are committed when first touched. */
#include "host/heap/host_heap.h"

#include "host/job/control.h"
#include "host/node/memory_limit.h"
#include "host/node/peers.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#define CONTROL_BYTES (shmemi_bytes_before_shadow() + shmemi_state.shadow_bytes)
#define CONTROL_STRIDE shmemi_round_up(CONTROL_BYTES, 64 * SHMEMI_KIB)
/* A quarter of the address space that Linux gives a process. */
#define MOST_ADDRESS_SPACE ((uint64_t)1 << 45)
#define MOST_PLACES_TRIED 1024

static struct {
    int file;
    uint64_t memory, limit, size;
    char *reservation;
    size_t reserved_bytes;
    shmemi_status mapped;
} heap;

static uint64_t less(uint64_t amount, uint64_t taken)
{
    return amount - shmemi_min(amount, taken);
}

/* A cgroup is also charged for page tables, the teams' work areas and the launcher. */
static uint64_t share_of_memory(void)
{
    const uint64_t least_headroom = 16 * SHMEMI_MIB, share = shmemi_state.cgroup_share;
    struct sysinfo machine;
    sysinfo(&machine);
    uint64_t ram = (uint64_t)machine.totalram * machine.mem_unit / shmemi_state.job.node_size;
    return shmemi_min(ram, less(share, shmemi_resident_bytes() + least_headroom + share / 32));
}

/* By default the heaps together cannot exceed the node's RAM or their cgroup's limit, so that an
 * allocation fails rather than a later access. They leave the program half of its address space. */
static uint64_t default_limit(void)
{
    uint64_t addresses = less(shmemi_spare_address_space() / shmemi_peers.size, CONTROL_STRIDE) / 2;
    return shmemi_min(heap.memory, shmemi_max(addresses, shmemi_state.settings.symmetric_size));
}

static uint64_t choose_limit(void)
{
    uint64_t limit = shmemi_state.settings.heap_limit;
    return shmemi_min(limit ? limit : default_limit(), MOST_ADDRESS_SPACE / shmemi_peers.size);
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
    heap.size = heap_bytes;
    return SHMEMI_OK;
}

static bool map_part(shmemi_segment_id segment, int rank, int file, off_t offset)
{
    int64_t stride = shmemi_state.mappings[segment].stride;
    char *at = shmemi_state.segments[segment].base + (rank - shmemi_peers.my_rank) * stride;
    if (mmap(at, stride, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED | MAP_NORESERVE, file,
             offset) == MAP_FAILED)
        return false;
    madvise(at, stride, MADV_DONTFORK);
    if (rank != shmemi_peers.my_rank || segment == SHMEMI_HOST_CONTROL)
        madvise(at, stride, MADV_DONTDUMP);
    return true;
}

static void map_member(int rank, int file, void *unused)
{
    (void)unused;
    if (file < 0)
        errno = EMFILE;
    if (file < 0 || !map_part(SHMEMI_HOST_CONTROL, rank, file, 0) ||
        !map_part(SHMEMI_HOST_HEAP, rank, file, (off_t)CONTROL_STRIDE))
        heap.mapped = shmemi_fail("cannot map the host heap of PE %d: %s; SHMEM_PEER_GROUP=1 runs "
                                  "without mapping peers",
                                  shmemi_peers.pes[rank], strerror(errno));
}

static char *reserve_near(uintptr_t wanted, int flags)
{
    return mmap((void *)wanted, heap.reserved_bytes, PROT_NONE,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | flags, -1, 0);
}

/* So that the byte at `offset` is aligned. Reserving more and trimming could exceed "ulimit -v". */
static char *reserve_aligned(size_t offset)
{
    char *got = reserve_near(0, 0);
    uintptr_t aligned = ((uintptr_t)got + offset) / SHMEMI_HEAP_ALIGNMENT * SHMEMI_HEAP_ALIGNMENT;
    for (int tries = 0; got != MAP_FAILED && ((uintptr_t)got + offset) % SHMEMI_HEAP_ALIGNMENT;) {
        munmap(got, heap.reserved_bytes);
        if (++tries > MOST_PLACES_TRIED) {
            errno = ENOMEM;
            return MAP_FAILED;
        }
        got = reserve_near(aligned - offset, 0);
        aligned -= shmemi_round_up(heap.reserved_bytes, SHMEMI_HEAP_ALIGNMENT);
    }
    return got;
}

static shmemi_status reserve(void)
{
    const shmemi_group *group = &shmemi_peers;
    size_t unit =
        shmemi_spare_address_space() == UINT64_MAX ? SHMEMI_HEAP_ALIGNMENT : SHMEMI_GPU_PAGE;
    size_t stride = shmemi_round_up(shmemi_max(heap.limit, 1), unit);
    heap.reserved_bytes = group->size * (stride + CONTROL_STRIDE);
    heap.reservation = reserve_aligned(group->my_rank * stride);
    if (heap.reservation == MAP_FAILED)
        return shmemi_fail("cannot reserve %zu bytes of address space for the host heap: %s; lower "
                           "SHMEM_HEAP_LIMIT or raise \"ulimit -v\"",
                           heap.reserved_bytes, strerror(errno));

    char *heaps = heap.reservation, *controls = heaps + group->size * stride;
    int32_t *distances = shmemi_group_distances(NULL);
    shmemi_state.segments[SHMEMI_HOST_HEAP] = (shmemi_segment){heaps + group->my_rank * stride, 0};
    shmemi_state.mappings[SHMEMI_HOST_HEAP] = (shmemi_mapping){distances, (int64_t)stride};
    shmemi_state.segments[SHMEMI_HOST_CONTROL] =
        (shmemi_segment){controls + group->my_rank * CONTROL_STRIDE, CONTROL_BYTES};
    shmemi_state.mappings[SHMEMI_HOST_CONTROL] =
        (shmemi_mapping){distances, (int64_t)CONTROL_STRIDE};
    return SHMEMI_OK;
}

shmemi_status shmemi_host_heap_open(void)
{
    heap.memory = share_of_memory();
    heap.limit = choose_limit();
    heap.mapped = SHMEMI_OK;
    heap.file = memfd_create(SHMEMI_HEAP_FILE, MFD_CLOEXEC);
    if (heap.file < 0)
        return shmemi_fail("cannot create the host heap's memory file: %s", strerror(errno));
    if (resize_file(0) || reserve())
        return SHMEMI_FAILED;
    map_member(shmemi_peers.my_rank, heap.file, NULL);
    if (shmemi_group_share(heap.file, NULL, map_member, NULL))
        return SHMEMI_FAILED;
    return heap.mapped;
}

/* Where the system cannot tell holes, all that is left counts as data. */
static off_t next_data(off_t from, off_t end)
{
    off_t found = lseek(heap.file, from, SEEK_DATA);
    return found >= 0 ? found : errno == ENXIO ? end : from;
}

/* Returns the bytes that were ever touched, and copies them if there is a dest. */
static uint64_t copy_touched(char *dest, uint64_t size)
{
    const char *source = shmemi_state.segments[SHMEMI_HOST_HEAP].base;
    off_t first = (off_t)CONTROL_STRIDE, end = first + (off_t)size, from, to;
    uint64_t nbytes = 0;
    for (to = first; (from = next_data(to, end)) < end;) {
        to = (off_t)shmemi_min(lseek(heap.file, from, SEEK_HOLE), end);
        nbytes += to - from;
        if (dest)
            memcpy(dest + (from - first), source + (from - first), to - from);
    }
    return nbytes;
}

/* A private mapping of the file would show the parent's later stores, so this is a copy. */
shmemi_segment shmemi_host_heap_copy(void)
{
    shmemi_segment none = {NULL, 0};
    uint64_t size = heap.size;
    if (size == 0)
        return none;
    char *copy = 2 * copy_touched(NULL, size) > heap.memory
                     ? MAP_FAILED
                     : mmap(NULL, size, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (copy == MAP_FAILED) {
        shmemi_warn("fork: there is no memory for a copy of the host heap, so the child has none");
        return none;
    }
    copy_touched(copy, size);
    return (shmemi_segment){copy, size};
}

void shmemi_host_heap_adopt_copy(shmemi_segment copy)
{
    reserve_near((uintptr_t)heap.reservation, MAP_FIXED);
    /* UCX's hook on mremap() loses the new address. */
    if (copy.base)
        syscall(SYS_mremap, copy.base, copy.size, copy.size, MREMAP_MAYMOVE | MREMAP_FIXED,
                shmemi_state.segments[SHMEMI_HOST_HEAP].base);
    close(heap.file);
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
    (void)call;
    shmemi_transport_register_host(SHMEMI_HOST_HEAP,
                                   shmemi_state.segments[SHMEMI_HOST_HEAP].base + from, to - from);
    return to > heap.size ? resize_file(to) : SHMEMI_OK;
}

static void drop(uint64_t from, uint64_t to)
{
    char *chunk = shmemi_state.segments[SHMEMI_HOST_HEAP].base + from;
    shmemi_transport_unregister(SHMEMI_HOST_HEAP, chunk);
    /* Caches of memory registrations, such as UCX's, notice this call and not the next. */
    for (int rank = 0; rank < shmemi_peers.size; rank++)
        madvise(shmemi_mapped(SHMEMI_HOST_HEAP, chunk, shmemi_peers.pes[rank]), to - from,
                MADV_DONTNEED);
    fallocate(heap.file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)(CONTROL_STRIDE + from),
              (off_t)(to - from));
}

const shmemi_heap_backing shmemi_host_backing = {limit, grow, drop};
