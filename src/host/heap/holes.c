#include "host/heap/holes.h"

#include "common/log.h"

#include <stdlib.h>

typedef struct shmemi_inner_hole {
    struct shmemi_inner_hole *next;
    shmemi_hole range;
} inner_hole;

static shmemi_hole take_out(inner_hole **place)
{
    inner_hole entry = **place;
    free(*place);
    *place = entry.next;
    return entry.range;
}

/* Of the first hole that reaches the offset. */
static inner_hole **place_at(shmemi_holes *holes, uint64_t offset)
{
    inner_hole **place = &holes->inner;
    while (*place && (*place)->range.end < offset)
        place = &(*place)->next;
    return place;
}

shmemi_hole shmemi_holes_find(const shmemi_holes *holes, uint64_t nbytes)
{
    for (const inner_hole *entry = holes->inner; entry; entry = entry->next)
        if (entry->range.end - entry->range.start >= nbytes)
            return entry->range;
    return (shmemi_hole){holes->top, SHMEMI_ENDLESS};
}

void shmemi_holes_fill(shmemi_holes *holes, uint64_t start, uint64_t end)
{
    inner_hole **place = place_at(holes, start);
    if (!*place)
        holes->top = end;
    else if (end < (*place)->range.end)
        (*place)->range.start = end;
    else
        take_out(place);
}

void shmemi_holes_open(shmemi_holes *holes, uint64_t start, uint64_t end)
{
    inner_hole **place = place_at(holes, start);
    if (*place && (*place)->range.end == start)
        start = take_out(place).start;
    if (*place && (*place)->range.start == end)
        end = take_out(place).end;
    if (end == holes->top) {
        holes->top = start;
        return;
    }
    inner_hole *entry = shmemi_new(1, sizeof *entry);
    *entry = (inner_hole){*place, {start, end}};
    *place = entry;
}

void shmemi_holes_clear(shmemi_holes *holes)
{
    while (holes->inner)
        take_out(&holes->inner);
    holes->top = 0;
}
