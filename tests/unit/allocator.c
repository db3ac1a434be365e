/* Random calls, against a model that knows each granule's owner. */
#include "check.h"

#include "host/heap/allocator.h"
#include "host/heap/holes.h"

#define GRANULE ((uint64_t)64)
#define GRANULES 4096
#define BLOCKS 100
#define BUFFERS 12

static shmemi_allocator allocator = {.granule = GRANULE};
static shmemi_holes holes;
static bool used[GRANULES], added[GRANULES], backed[GRANULES];
static struct {
    uint64_t offset, size;
} blocks[BLOCKS], buffers[BUFFERS];

static uint64_t granules_in(uint64_t size)
{
    return (size + GRANULE - 1) / GRANULE;
}

static void mark(uint64_t offset, uint64_t size, bool value)
{
    CHECK(offset % GRANULE == 0 && offset + size <= allocator.capacity);
    for (uint64_t i = 0; i < granules_in(size); i++) {
        CHECK(added[offset / GRANULE + i] && used[offset / GRANULE + i] != value);
        used[offset / GRANULE + i] = value;
    }
}

static uint64_t free_run_at(uint64_t first)
{
    uint64_t end = first;
    while (end < allocator.capacity / GRANULE && added[end] && !used[end])
        end++;
    return end - first;
}

/* The lowest of the shortest free runs that are long enough, or -1. */
static int64_t best_fit(uint64_t size)
{
    int64_t best = -1;
    for (uint64_t at = 0, run; at < allocator.capacity / GRANULE; at += run + 1) {
        run = free_run_at(at);
        if (run >= granules_in(size) && (best < 0 || run < free_run_at(best / GRANULE)))
            best = (int64_t)(at * GRANULE);
    }
    return best;
}

static void flip(bool *flags, uint64_t start, uint64_t end, bool value)
{
    for (uint64_t i = start / GRANULE; i < end / GRANULE; i++) {
        CHECK(flags[i] != value);
        flags[i] = value;
    }
}

static shmemi_hole find_hole(uint64_t size)
{
    uint64_t start = 0, end;
    for (;; start = end + 1) {
        for (end = start; end < GRANULES && !backed[end];)
            end++;
        if (end == GRANULES || (end - start) * GRANULE >= size)
            break;
    }
    shmemi_hole hole = shmemi_holes_find(&holes, size);
    CHECK_EQ(hole.start, start * GRANULE);
    CHECK_EQ(hole.end, end == GRANULES ? SHMEMI_ENDLESS : end * GRANULE);
    return hole;
}

static bool fill(shmemi_hole hole, uint64_t end)
{
    CHECK(hole.start < end && end <= hole.end);
    if (end > GRANULES * GRANULE)
        return false;
    flip(backed, hole.start, end, true);
    shmemi_holes_fill(&holes, hole.start, end);
    return true;
}

/* A user's buffer comes or goes, which leaves gaps between the allocator's ranges. */
static void toggle_buffer(int index, uint64_t size)
{
    uint64_t offset = buffers[index].offset, end = offset + buffers[index].size;
    if (end > offset) {
        flip(backed, offset, end, false);
        shmemi_holes_open(&holes, offset, end);
        buffers[index].size = 0;
        return;
    }
    size = granules_in(size) * GRANULE;
    shmemi_hole hole = find_hole(size);
    buffers[index].offset = hole.start;
    buffers[index].size = fill(hole, hole.start + size) ? size : 0;
}

static void take(int index, uint64_t size, uint64_t alignment)
{
    uint64_t offset;
    int64_t expected = best_fit(size);
    bool taken = shmemi_allocator_take(&allocator, size, alignment, &offset);
    if (alignment <= GRANULE)
        CHECK_EQ(taken ? (int64_t)offset : -1, expected);
    if (!taken) {
        CHECK(best_fit(size + alignment) < 0);
        shmemi_hole hole = find_hole(size + (alignment > GRANULE ? alignment : 0));
        uint64_t end = shmemi_allocator_end_for(&allocator, hole.start, size, alignment);
        if (!fill(hole, end))
            return;
        flip(added, hole.start, end, true);
        shmemi_allocator_add(&allocator, hole.start, end);
        CHECK(shmemi_allocator_take(&allocator, size, alignment, &offset));
    }
    CHECK_EQ(offset % alignment, 0);
    mark(offset, size, true);
    blocks[index].offset = offset;
    blocks[index].size = size;
}

static void change(int index, uint64_t size)
{
    uint64_t offset = blocks[index].offset;
    CHECK_EQ(shmemi_allocator_size_at(&allocator, offset),
             granules_in(blocks[index].size) * GRANULE);
    mark(offset, blocks[index].size, false);
    if (size == 0) {
        shmemi_allocator_release(&allocator, offset);
        CHECK_EQ(shmemi_allocator_size_at(&allocator, offset), 0);
        blocks[index].size = 0;
        return;
    }
    bool fits = free_run_at(offset / GRANULE) >= granules_in(size);
    CHECK_EQ(shmemi_allocator_resize(&allocator, offset, size), fits);
    blocks[index].size = fits ? size : blocks[index].size;
    mark(offset, blocks[index].size, true);
}

static void run(uint64_t *random, int steps, bool with_buffers)
{
    take(0, 1, 8);
    for (int step = 0; step < steps; step++) {
        int index = (int)random_below(random, BLOCKS);
        uint64_t size = 1 + random_below(random, (uint64_t)1 << random_below(random, 16));
        if (with_buffers && random_below(random, 3) == 0)
            toggle_buffer(index % BUFFERS, size);
        else if (blocks[index].size == 0)
            take(index, size, (uint64_t)8 << random_below(random, 4) * random_below(random, 4));
        else
            change(index, random_below(random, 3) == 0 ? size : 0);
    }
    for (int index = 0; index < BLOCKS; index++)
        if (blocks[index].size)
            change(index, 0);
}

static void clear(void)
{
    shmemi_allocator_clear(&allocator);
    shmemi_holes_clear(&holes);
    memset(added, 0, sizeof added);
    memset(backed, 0, sizeof backed);
    memset(buffers, 0, sizeof buffers);
}

int main(void)
{
    uint64_t random = test_seed();
    /* Short runs, as a heap that has stopped growing fills no holes. */
    for (int round = 0; round < 100; round++) {
        run(&random, 300, true);
        clear();
    }
    run(&random, 50000, false);
    take(0, allocator.capacity, 8);
    CHECK_EQ(blocks[0].offset, 0);
    clear();
    return 0;
}
