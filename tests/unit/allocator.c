/* Random calls, against a model that knows each granule's owner. */
#include "check.h"

#include "host/allocator.h"

#define GRANULE ((uint64_t)64)
#define GRANULES 4096
#define BLOCKS 100

static shmemi_allocator allocator = {.granule = GRANULE};
static bool used[GRANULES];
static struct {
    uint64_t offset, size;
} blocks[BLOCKS];

static uint64_t granules_in(uint64_t size)
{
    return (size + GRANULE - 1) / GRANULE;
}

static void mark(uint64_t offset, uint64_t size, bool value)
{
    CHECK(offset % GRANULE == 0 && offset + size <= allocator.capacity);
    for (uint64_t i = 0; i < granules_in(size); i++) {
        CHECK(used[offset / GRANULE + i] != value);
        used[offset / GRANULE + i] = value;
    }
}

static uint64_t free_run_at(uint64_t first)
{
    uint64_t end = first;
    while (end < allocator.capacity / GRANULE && !used[end])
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

static void take(int index, uint64_t size, uint64_t alignment)
{
    uint64_t offset;
    int64_t expected = best_fit(size);
    bool taken = shmemi_allocator_take(&allocator, size, alignment, &offset);
    if (alignment <= GRANULE)
        CHECK_EQ(taken ? (int64_t)offset : -1, expected);
    if (!taken) {
        CHECK(best_fit(size + alignment) < 0);
        uint64_t capacity = shmemi_allocator_capacity_for(&allocator, size, alignment);
        if (capacity > GRANULES * GRANULE)
            return;
        shmemi_allocator_extend(&allocator, capacity);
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

int main(void)
{
    uint64_t random = test_seed();
    for (int step = 0; step < 50000; step++) {
        int index = (int)random_below(&random, BLOCKS);
        uint64_t size = 1 + random_below(&random, (uint64_t)1 << random_below(&random, 16));
        if (blocks[index].size == 0)
            take(index, size, (uint64_t)8 << random_below(&random, 4) * random_below(&random, 4));
        else
            change(index, random_below(&random, 3) == 0 ? size : 0);
    }
    for (int index = 0; index < BLOCKS; index++)
        if (blocks[index].size)
            change(index, 0);
    take(0, allocator.capacity, 8);
    CHECK_EQ(blocks[0].offset, 0);
    shmemi_allocator_clear(&allocator);
    return 0;
}
