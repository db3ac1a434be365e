/* The allocation calls, and the growth of the heaps behind them. */
#include "host/heap/malloc.h"

#include "host/heap/bind.h"
#include "host/heap/device_heap.h"
#include "host/heap/holes.h"
#include "host/heap/host_heap.h"
#include "host/heap/reclaim.h"
#include "host/job/check.h"
#include "host/job/long_waits.h"
#include "host/progress/exit.h"
#include "host/rma/lock.h"
#include "host/rma/rma.h"
#include "host/team/barrier.h"
#include "host/team/matching.h"

#include <shmem/shmemx.h>

#define LEAST_GROWTH (16 * SHMEMI_MIB)
#define MOST_SPARE_GROWTH SHMEMI_GIB
/* Small heaps are not worth giving back. */
#define ALWAYS_KEPT (SHMEMI_WORK_AREAS_BYTES + LEAST_GROWTH)

typedef struct {
    const char *name;
    const shmemi_heap_backing *backing;
    shmemi_allocator allocator;
    shmemi_holes holes;
} heap_state;

/* Blocks do not share a cache line, and on the GPU they are aligned as cudaMalloc's are. */
static heap_state heaps[] = {
    [SHMEMI_HOST_HEAP] = {"host", &shmemi_host_backing, .allocator.granule = 64},
    [SHMEMI_DEVICE_HEAP] = {"device", &shmemi_device_backing, .allocator.granule = 256},
};

/* Where the heap can go on in that hole. SHMEM_HEAP_LIMIT may have cut its last page short. */
static uint64_t start_in(const heap_state *heap, uint64_t hole_start)
{
    uint64_t capacity = heap->allocator.capacity;
    return shmemi_round_up(capacity, SHMEMI_GPU_PAGE) == hole_start ? capacity : hole_start;
}

static void announce_size(const char *call, shmemi_segment_id id)
{
    shmemi_store_release(&shmemi_state.segments[id].size,
                         start_in(&heaps[id], heaps[id].holes.top));
    shmemi_require(call, shmemi_announce_sizes(id));
}

/* Collective: all PEs add this range to the heap, or none does. */
static bool try_range(const shmemi_call_signature *signature, shmemi_segment_id id, uint64_t start,
                      uint64_t end, bool kept)
{
    heap_state *heap = &heaps[id];
    bool allowed = end <= heap->backing->limit();
    shmemi_set_failure("its limit is %lu bytes on this PE%s", heap->backing->limit(),
                       allowed ? ", and another PE could not follow" : " (SHMEM_HEAP_LIMIT)");
    if (!shmemi_agree(signature, allowed))
        return false;

    uint64_t from = shmemi_round_up(start, SHMEMI_GPU_PAGE);
    uint64_t to = shmemi_round_up(end, SHMEMI_GPU_PAGE);
    if (to > from && !shmemi_back_range(signature, id, from, to, kept || to <= ALWAYS_KEPT))
        return false;
    shmemi_holes_fill(&heap->holes, from, to);
    shmemi_allocator_add(&heap->allocator, start, end);
    announce_size(signature->call, id);
    return true;
}

/* Growth is rare because it rises with the heap, but what is only spare never fails a request. */
static bool grow(const shmemi_call_signature *signature, shmemi_segment_id id, uint64_t size,
                 uint64_t alignment, bool kept)
{
    const heap_state *heap = &heaps[id];
    uint64_t slack = alignment > heap->allocator.granule ? alignment : 0;
    shmemi_hole hole = shmemi_holes_find(&heap->holes, size + slack);
    uint64_t start = start_in(heap, hole.start);
    uint64_t needed = shmemi_allocator_end_for(&heap->allocator, start, size, alignment);

    uint64_t users =
        heap->allocator.capacity - (id == SHMEMI_DEVICE_HEAP ? SHMEMI_WORK_AREAS_BYTES : 0);
    uint64_t step = shmemi_max(LEAST_GROWTH, shmemi_min(users, MOST_SPARE_GROWTH));
    uint64_t whole_pages = shmemi_round_up(needed, SHMEMI_GPU_PAGE);
    uint64_t generous = shmemi_min(shmemi_round_up(start + step, SHMEMI_GPU_PAGE), hole.end);
    if ((generous > whole_pages && try_range(signature, id, start, generous, kept)) ||
        try_range(signature, id, start, whole_pages, kept) ||
        (needed < whole_pages && try_range(signature, id, start, needed, kept)))
        return true;
    shmemi_debug("%s: the %s heap cannot grow to %lu bytes: %s", signature->call, heap->name,
                 needed, shmemi_failure());
    return false;
}

uint64_t shmemi_find_device_hole(uint64_t nbytes)
{
    return shmemi_holes_find(&heaps[SHMEMI_DEVICE_HEAP].holes, nbytes).start;
}

void shmemi_fill_device_hole(const char *call, uint64_t offset, uint64_t nbytes)
{
    shmemi_holes_fill(&heaps[SHMEMI_DEVICE_HEAP].holes, offset, offset + nbytes);
    announce_size(call, SHMEMI_DEVICE_HEAP);
}

void shmemi_open_device_hole(const char *call, uint64_t offset, uint64_t nbytes)
{
    shmemi_holes_open(&heaps[SHMEMI_DEVICE_HEAP].holes, offset, offset + nbytes);
    announce_size(call, SHMEMI_DEVICE_HEAP);
}

void shmemi_reserve_ahead(const char *call, shmemi_segment_id id)
{
    uint64_t size = shmemi_state.settings.symmetric_size;
    shmemi_segment_id reserved =
        shmemi_prefers_device_heap() ? SHMEMI_DEVICE_HEAP : SHMEMI_HOST_HEAP;
    if (id != reserved || size == 0)
        return;
    shmemi_call_signature signature = shmemi_signature_of(call, size, 0);
    if (!grow(&signature, id, size, 1, true) && !shmemi_job_status())
        shmemi_die(call,
                   "cannot reserve %lu bytes of the %s heap: %s; lower SHMEM_SYMMETRIC_SIZE, "
                   "as heaps grow on demand",
                   size, heaps[id].name, shmemi_failure());
}

shmemi_heap_use shmemi_heap_use_of(shmemi_segment_id id)
{
    uint64_t own = id == SHMEMI_DEVICE_HEAP ? SHMEMI_WORK_AREAS_BYTES : 0;
    uint64_t used = shmemi_load_relaxed(&heaps[id].allocator.used);
    uint64_t size = shmemi_segment_size(&shmemi_state.segments[id]);
    return (shmemi_heap_use){used - shmemi_min(used, own), size - shmemi_min(size, own)};
}

void shmemi_forget_allocations(void)
{
    shmemi_forget_locks(NULL, SIZE_MAX);
    for (size_t id = 0; id < SHMEMI_COUNT_OF(heaps); id++) {
        shmemi_allocator_clear(&heaps[id].allocator);
        shmemi_holes_clear(&heaps[id].holes);
    }
}

static void bind_gpu(const shmemi_call_signature *signature)
{
    if (shmemi_state.gpu)
        return;
    shmemi_show_set_up(signature->call);
    shmemi_bind_gpu(signature);
    if (!try_range(signature, SHMEMI_DEVICE_HEAP, 0, SHMEMI_WORK_AREAS_BYTES, true))
        shmemi_die(signature->call, "some PE's GPU lacks the %zu MiB that the library needs",
                   SHMEMI_WORK_AREAS_BYTES / SHMEMI_MIB);
    shmemi_allocator_take(&heaps[SHMEMI_DEVICE_HEAP].allocator, SHMEMI_WORK_AREAS_BYTES, 1,
                          &(uint64_t){0});
    shmemi_bind_teams(signature);
    shmemi_reserve_ahead(signature->call, SHMEMI_DEVICE_HEAP);
    shmemi_show_set_up(NULL);
}

static void return_block(const shmemi_call_signature *signature, shmemi_segment_id id,
                         uint64_t offset, uint64_t size)
{
    shmemi_allocator_release(&heaps[id].allocator, offset);
    shmemi_reclaim_range(signature, id, &heaps[id].allocator, offset, offset + size);
}

/* Collective if the heap must grow. A barrier must follow before the block is used. */
static char *take(const shmemi_call_signature *signature, shmemi_segment_id id, size_t size,
                  size_t alignment)
{
    shmemi_allocator *allocator = &heaps[id].allocator;
    uint64_t offset;
    if (id == SHMEMI_DEVICE_HEAP)
        bind_gpu(signature);
    if (size >= SHMEMI_ALLOCATOR_MAX || alignment > SHMEMI_HEAP_ALIGNMENT)
        return NULL;
    while (!shmemi_allocator_take(allocator, size, alignment, &offset))
        if (!grow(signature, id, size, alignment, false))
            return NULL;
    if (shmemi_use_range(signature, id, offset, offset + size))
        return shmemi_state.segments[id].base + offset;
    shmemi_debug("%s: the %s heap cannot regain its memory: %s", signature->call, heaps[id].name,
                 shmemi_failure());
    return_block(signature, id, offset, size);
    return NULL;
}

static void *allocate(const char *call, shmemi_segment_id id, size_t size, size_t alignment,
                      bool zeroed)
{
    shmemi_check_initialized(call);
    /* After a failure, a peer may still write to a block that this PE has freed. */
    if (size == 0 || shmemi_job_status())
        return NULL;
    shmemi_call_signature signature = shmemi_signature_of(call, size, alignment + id);
    char *block = take(&signature, id, size, alignment);
    if (block && zeroed && id == SHMEMI_DEVICE_HEAP)
        shmemi_require(call, shmemi_state.gpu->zero(block, size));
    else if (block && zeroed)
        memset(block, 0, size);
    shmemi_barrier(&signature);
    return shmemi_job_status() ? NULL : block;
}

typedef struct {
    shmemi_segment_id heap;
    uint64_t offset, size;
} live_block;

static live_block find_block(const char *call, const void *ptr)
{
    shmemi_check_initialized(call);
    live_block block = {.heap = shmemi_segment_of(ptr, 1)};
    if (block.heap >= SHMEMI_COUNT_OF(heaps))
        shmemi_die(call, "%p is in no symmetric heap; pass a pointer that shmem_malloc returned",
                   ptr);
    block.offset = shmemi_offset_in(block.heap, ptr);
    block.size = shmemi_allocator_size_at(&heaps[block.heap].allocator, block.offset);
    if (block.size == 0)
        shmemi_die(call,
                   "%p is not the start of a live block; it was freed already (a double free), "
                   "or it points into a block or a registered buffer",
                   ptr);
    return block;
}

static void give_up(const shmemi_call_signature *signature, live_block block)
{
    shmemi_forget_locks(shmemi_state.segments[block.heap].base + block.offset, block.size);
    return_block(signature, block.heap, block.offset, block.size);
}

/* False, with the block as it was, if it would have to move. */
static bool resize(const shmemi_call_signature *signature, live_block block, uint64_t size)
{
    shmemi_allocator *allocator = &heaps[block.heap].allocator;
    if (size >= SHMEMI_ALLOCATOR_MAX || !shmemi_allocator_resize(allocator, block.offset, size))
        return false;
    bool backed = shmemi_use_range(signature, block.heap, block.offset, block.offset + size);
    if (!backed)
        shmemi_allocator_resize(allocator, block.offset, block.size);
    shmemi_reclaim_range(signature, block.heap, allocator, block.offset,
                         block.offset + shmemi_max(size, block.size));
    return backed;
}

static void release(const char *call, void *ptr)
{
    if (shmemi_exit_is_in_handler())
        return;
    live_block block = find_block(call, ptr);
    shmemi_call_signature signature = shmemi_signature_of(call, 0, block.offset + block.heap);
    shmemi_barrier(&signature);
    give_up(&signature, block);
}

void *shmemi_calloc_in(const char *call, shmemi_segment_id id, size_t count, size_t size)
{
    size_t nbytes;
    if (__builtin_mul_overflow(count, size, &nbytes))
        nbytes = SIZE_MAX;
    return allocate(call, id, nbytes, sizeof(void *), true);
}

void *shmemi_calloc(const char *call, size_t count, size_t size)
{
    return shmemi_calloc_in(call, shmemi_state.default_heap, count, size);
}

void *shmemi_align_in(const char *call, shmemi_segment_id id, size_t alignment, size_t size)
{
    if (alignment == 0 || (alignment & (alignment - 1)) != 0)
        shmemi_die(call, "alignment %zu is not valid; pass a power of two", alignment);
    return allocate(call, id, size, shmemi_max(alignment, sizeof(void *)), false);
}

void *shmemi_align(const char *call, size_t alignment, size_t size)
{
    return shmemi_align_in(call, shmemi_state.default_heap, alignment, size);
}

void *shmemi_malloc_with_hints(const char *call, size_t size, long hints)
{
    const long known = SHMEM_MALLOC_ATOMICS_REMOTE | SHMEM_MALLOC_SIGNAL_REMOTE |
                       SHMEMX_MALLOC_DEVICE | SHMEMX_MALLOC_HOST;
    bool device = hints & SHMEMX_MALLOC_DEVICE, host = hints & SHMEMX_MALLOC_HOST;
    /* A portable program's mask, such as ~0, sets both without knowing of them. */
    if (device && host && (hints & ~known))
        device = host = false;
    if (device && host)
        shmemi_die(call,
                   "hints %#lx ask for both heaps; pass SHMEMX_MALLOC_DEVICE or "
                   "SHMEMX_MALLOC_HOST",
                   hints);
    shmemi_segment_id id = device ? SHMEMI_DEVICE_HEAP
                           : host ? SHMEMI_HOST_HEAP
                                  : shmemi_state.default_heap;
    return allocate(call, id, size, sizeof(void *), false);
}

void *shmemi_realloc(const char *call, void *ptr, size_t size)
{
    if (!ptr)
        return allocate(call, shmemi_state.default_heap, size, sizeof(void *), false);
    if (size == 0) {
        release(call, ptr);
        return NULL;
    }
    live_block old = find_block(call, ptr);
    shmemi_call_signature signature = shmemi_signature_of(call, size, old.offset + old.heap);
    shmemi_barrier(&signature);
    if (shmemi_job_status())
        return NULL;
    if (resize(&signature, old, size))
        return ptr;

    char *moved = take(&signature, old.heap, size, sizeof(void *));
    if (moved) {
        shmemi_put(call, SHMEMI_DEFAULT_CTX, moved, ptr, old.size, 1, shmemi_state.job.my_pe);
        give_up(&signature, old);
    }
    shmemi_barrier(&signature);
    return moved;
}

void shmemi_free(const char *call, void *ptr)
{
    if (ptr)
        release(call, ptr);
}

void shmemi_device_init(const char *call)
{
    shmemi_check_initialized(call);
    shmemi_call_signature signature = shmemi_signature_of(call, 0, 0);
    bind_gpu(&signature);
    shmemi_barrier(&signature);
}
