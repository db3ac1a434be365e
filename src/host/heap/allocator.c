#include "host/heap/allocator.h"

#include "common/basics.h"
#include "common/log.h"

#include <search.h>
#include <stdlib.h>

/* Blocks are in a list by offset, and no two that touch are free. Each is in one of the two trees,
 * except while a function here works on it. */
typedef struct shmemi_block {
    uint64_t offset, size;
    struct shmemi_block *before, *after;
    bool is_free;
} block;

typedef struct {
    uint64_t size;
    block **best;
} fit_search;

static int compare(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static int by_offset(const void *a, const void *b)
{
    return compare(((const block *)a)->offset, ((const block *)b)->offset);
}

static int by_size(const void *a, const void *b)
{
    int order = compare(((const block *)a)->size, ((const block *)b)->size);
    return order ? order : by_offset(a, b);
}

static int by_overlap(const void *a, const void *b)
{
    const block *left = a, *right = b;
    return (left->offset >= right->offset + right->size) -
           (left->offset + left->size <= right->offset);
}

/* Never matches, so tfind walks to a leaf, and the last block that fits on the way is the least. */
static int towards_best_fit(const void *key, const void *candidate)
{
    const fit_search *search = key;
    if (((const block *)candidate)->size < search->size)
        return 1;
    *search->best = (block *)candidate;
    return -1;
}

static void file(shmemi_allocator *allocator, block *entry, bool is_free)
{
    entry->is_free = is_free;
    if (!is_free)
        __atomic_fetch_add(&allocator->used, entry->size, __ATOMIC_RELAXED);
    if (!(is_free ? tsearch(entry, &allocator->free_by_size, by_size)
                  : tsearch(entry, &allocator->used_by_offset, by_offset)))
        shmemi_die("tsearch", "out of host memory for the heap's tables");
}

static void unfile(shmemi_allocator *allocator, block *entry)
{
    if (entry->is_free) {
        tdelete(entry, &allocator->free_by_size, by_size);
    } else {
        tdelete(entry, &allocator->used_by_offset, by_offset);
        __atomic_fetch_sub(&allocator->used, entry->size, __ATOMIC_RELAXED);
    }
    entry->is_free = false;
}

static block *insert_after(shmemi_allocator *allocator, block *before, uint64_t offset,
                           uint64_t size)
{
    block *entry = shmemi_new(1, sizeof *entry);
    *entry = (block){offset, size, before, before ? before->after : NULL, false};
    if (before)
        before->after = entry;
    *(entry->after ? &entry->after->before : &allocator->last) = entry;
    return entry;
}

/* Keeps `size` bytes and returns a block with the rest. */
static block *split(shmemi_allocator *allocator, block *entry, uint64_t size)
{
    block *rest = insert_after(allocator, entry, entry->offset + size, entry->size - size);
    entry->size = size;
    return rest;
}

static void absorb_next(shmemi_allocator *allocator, block *entry)
{
    block *next = entry->after;
    entry->size += next->size;
    entry->after = next->after;
    *(entry->after ? &entry->after->before : &allocator->last) = entry;
    free(next);
}

static bool touches_next(const block *entry)
{
    return entry && entry->after && entry->after->offset == entry->offset + entry->size;
}

static void make_free(shmemi_allocator *allocator, block *entry)
{
    if (touches_next(entry) && entry->after->is_free) {
        unfile(allocator, entry->after);
        absorb_next(allocator, entry);
    }
    if (touches_next(entry->before) && entry->before->is_free) {
        entry = entry->before;
        unfile(allocator, entry);
        absorb_next(allocator, entry);
    }
    file(allocator, entry, true);
}

static void trim(shmemi_allocator *allocator, block *entry, uint64_t size)
{
    if (entry->size > size)
        make_free(allocator, split(allocator, entry, size));
}

static block *find_used(const shmemi_allocator *allocator, uint64_t offset)
{
    block **found = tfind(&(block){.offset = offset}, &allocator->used_by_offset, by_offset);
    return found ? *found : NULL;
}

static block *least_free(const shmemi_allocator *allocator, uint64_t size)
{
    block *best = NULL;
    tfind(&(fit_search){size, &best}, &allocator->free_by_size, towards_best_fit);
    return best;
}

static bool holds(const block *entry, uint64_t size, uint64_t alignment)
{
    return entry && entry->is_free &&
           shmemi_round_up(entry->offset, alignment) + size <= entry->offset + entry->size;
}

void shmemi_allocator_clear(shmemi_allocator *allocator)
{
    tdestroy(allocator->free_by_size, free);
    tdestroy(allocator->used_by_offset, free);
    *allocator = (shmemi_allocator){.granule = allocator->granule};
}

void shmemi_allocator_add(shmemi_allocator *allocator, uint64_t start, uint64_t end)
{
    block *before = allocator->last;
    while (before && before->offset > start)
        before = before->before;
    make_free(allocator, insert_after(allocator, before, start, end - start));
    allocator->capacity = shmemi_max(allocator->capacity, end);
}

bool shmemi_allocator_take(shmemi_allocator *allocator, uint64_t size, uint64_t alignment,
                           uint64_t *offset)
{
    size = shmemi_round_up(size, allocator->granule);
    block *entry = least_free(allocator, size);
    if (entry && !holds(entry, size, alignment))
        entry = least_free(allocator, size + alignment - allocator->granule);
    if (!entry)
        entry = allocator->last;
    if (!holds(entry, size, alignment))
        return false;

    unfile(allocator, entry);
    *offset = shmemi_round_up(entry->offset, alignment);
    if (*offset > entry->offset) {
        block *padding = entry;
        entry = split(allocator, padding, *offset - padding->offset);
        file(allocator, padding, true);
    }
    trim(allocator, entry, size);
    file(allocator, entry, false);
    return true;
}

uint64_t shmemi_allocator_end_for(const shmemi_allocator *allocator, uint64_t start, uint64_t size,
                                  uint64_t alignment)
{
    const block *last = allocator->last;
    size = shmemi_round_up(size, allocator->granule);
    /* Only the last block is always tried for an aligned request. */
    if (start < allocator->capacity)
        return start + size + shmemi_max(alignment, allocator->granule) - allocator->granule;
    if (last && last->is_free && start == allocator->capacity)
        start = last->offset;
    return shmemi_round_up(start, alignment) + size;
}

bool shmemi_allocator_is_unused(const shmemi_allocator *allocator, uint64_t start, uint64_t end)
{
    return !tfind(&(block){.offset = start, .size = end - start}, &allocator->used_by_offset,
                  by_overlap);
}

uint64_t shmemi_allocator_size_at(const shmemi_allocator *allocator, uint64_t offset)
{
    const block *entry = find_used(allocator, offset);
    return entry ? entry->size : 0;
}

void shmemi_allocator_release(shmemi_allocator *allocator, uint64_t offset)
{
    block *entry = find_used(allocator, offset);
    unfile(allocator, entry);
    make_free(allocator, entry);
}

bool shmemi_allocator_resize(shmemi_allocator *allocator, uint64_t offset, uint64_t size)
{
    block *entry = find_used(allocator, offset);
    size = shmemi_round_up(size, allocator->granule);
    uint64_t before = entry->size;
    if (size > entry->size) {
        if (!touches_next(entry) || !holds(entry->after, size - entry->size, 1))
            return false;
        unfile(allocator, entry->after);
        absorb_next(allocator, entry);
    }
    trim(allocator, entry, size);
    __atomic_fetch_add(&allocator->used, entry->size - before, __ATOMIC_RELAXED);
    return true;
}
