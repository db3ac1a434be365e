/* shmemx_reduce, on elements of awkward sizes and in any memory. */
#include "checks.h"

#include <stdalign.h>
#include <stddef.h>

static void add_bytes(void *left, const void *right, size_t count, void *context)
{
    size_t nbytes = count * *(const size_t *)context;
    for (size_t i = 0; i < nbytes; i++)
        ((unsigned char *)left)[i] += ((const unsigned char *)right)[i];
}

/* Each pair of bytes is the map x -> ax + b, with an odd a so that it forgets nothing. */
static void compose_maps(void *left, const void *right, size_t count, void *context)
{
    size_t nbytes = count * *(const size_t *)context;
    unsigned char *first = left;
    const unsigned char *second = right;
    for (size_t i = 0; i < nbytes; i += 2) {
        first[i] = (first[i] | 1) * (second[i] | 1);
        first[i + 1] = first[i + 1] * (second[i] | 1) + second[i + 1];
    }
}

static void check_aligned_and_combine(void *left, const void *right, size_t count, void *context)
{
    shmemx_reduction_t *inner = context;
    size_t alignment = inner->element_size & -inner->element_size;
    alignment = alignment < alignof(max_align_t) ? alignment : alignof(max_align_t);
    CHECK((uintptr_t)left % alignment == 0 && (uintptr_t)right % alignment == 0);
    inner->combine(left, right, count, &inner->element_size);
}

static void check_user_type(trial *t, size_t element, bool commutative, size_t count)
{
    shmemx_reduction_t inner = {element, commutative ? add_bytes : compose_maps, NULL, commutative};
    const shmemx_reduction_t checked = {element, check_aligned_and_combine, &inner, commutative};
    uint64_t salt = draw(t, 1 << 16) * MOST_PES;
    size_t nbytes = count * element;
    fill_pattern(t->input, nbytes, salt + t->rank);
    prepare(t, nbytes, nbytes, 1, MAY_COINCIDE);
    CHECK_EQ(shmemx_reduce(t->team, t->dest.start, t->source.start, count, &checked), 0);
    fill_pattern(t->expected, nbytes, salt);
    for (int rank = 1; rank < t->size; rank++) {
        fill_pattern(t->found, nbytes, salt + rank);
        inner.combine(t->expected, t->found, count, &element);
    }
    check_dest(t, commutative ? "shmemx_reduce" : "shmemx_reduce in rank order");
}

void check_user_types(trial *t)
{
    static const size_t elements[] = {1, 2, 7, 6, 2047, 48, 24, 2048};
    /* The reference takes time in proportion to the team's size. */
    size_t most_bytes = t->most_bytes / (t->size > 3 ? t->size : 1);
    for (size_t i = 0; i < COUNT_OF(elements); i++) {
        size_t count = draw(t, 3) ? draw(t, 9) : most_bytes / elements[i] + 1;
        check_user_type(t, elements[i], i % 2 == 0, count);
    }
}
