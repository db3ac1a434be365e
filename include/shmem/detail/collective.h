/* The arguments of a reduction, for host and device alike. */
#ifndef SHMEMI_COLLECTIVE_H
#define SHMEMI_COLLECTIVE_H

#include "exchange.h"

/* A checked reduction. `count` covers the whole source. */
typedef struct {
    const shmemi_team_desc *desc;
    char *dest;
    const char *source;
    size_t count;
    shmemi_range kept; /* the elements that this PE gets */
    shmemi_reduce_mode mode;
    shmemi_algorithm algorithm;
    bool by_domains;
    int root;
    uint32_t digest; /* on the GPU */
} shmemi_reduce_args;

SHMEMI_INLINE shmemi_collective_kind shmemi_kind_of(shmemi_reduce_mode mode)
{
    return mode == SHMEMI_SCATTERED ? SHMEMI_REDUCE_SCATTER : SHMEMI_REDUCE;
}

/* The least whole number of elements that fills whole packets. */
#define SHMEMI_PACKET_UNIT(item_size) \
    ((item_size) % 8 == 0 ? 1 : (item_size) % 4 == 0 ? 2 : (item_size) % 2 == 0 ? 4 : 8)

/* Whether the buffers hold an element of each rank's. Those of the standard types always do. */
SHMEMI_INLINE bool shmemi_has_room(const shmemi_team_desc *desc, int ranks, size_t item_size)
{
    return ranks <= SHMEMI_MAX_FLAT_PES &&
           (item_size <= 16 || 2 * ranks * item_size <= desc->chunk_bytes);
}

/* Bytes are so slow to combine from packets that they count twice, but for short calls. */
SHMEMI_INLINE bool shmemi_reduces_by_packets(const shmemi_team_desc *desc,
                                             const shmemi_tuning *tuning, shmemi_reduce_mode mode,
                                             size_t nbytes, size_t item_size)
{
    return shmemi_chooses_packets(tuning, shmemi_kind_of(mode),
                                  item_size == 1 && nbytes > SHMEMI_SHORT_BYTES ? 2 * nbytes
                                                                                : nbytes) &&
           (item_size <= 16 || shmemi_has_room(desc, shmemi_size_of(desc), item_size));
}

/* For one that does not go by packets. Whether the ranks are combined in order, by domains or along
 * a tree never depends on `nelems`, so neither do the result's bits. */
SHMEMI_INLINE shmemi_reduce_args shmemi_reduce_args_for(const shmemi_team_desc *desc,
                                                        const shmemi_tuning *tuning, void *dest,
                                                        const void *source, size_t nelems,
                                                        size_t item_size, shmemi_reduce_mode mode,
                                                        int root, bool commutative)
{
    const shmemi_level *team = &desc->levels[SHMEMI_WHOLE_TEAM];
    bool scattered = mode == SHMEMI_SCATTERED, in_order = !commutative || mode >= SHMEMI_INSCAN;
    shmemi_algorithm chosen = shmemi_choose(tuning, shmemi_kind_of(mode), nelems * item_size);
    bool is_able =
        chosen == SHMEMI_ALGO_FLAT
            ? shmemi_has_room(desc, in_order ? team->members.size : desc->widest, item_size)
            : !in_order;
    shmemi_reduce_args args = {desc,
                               (char *)dest,
                               (const char *)source,
                               scattered ? nelems * team->members.size : nelems,
                               {scattered ? nelems * team->rank : 0,
                                mode == SHMEMI_TO_ROOT && team->rank != root ? 0 : nelems},
                               mode,
                               is_able ? chosen : SHMEMI_ALGO_TREE,
                               desc->spans_domains && !in_order,
                               root,
                               0};
    return args;
}

/* Those of `count` elements from `first` on that this PE gets. */
SHMEMI_INLINE shmemi_range shmemi_kept_of(const shmemi_reduce_args *args, size_t first,
                                          size_t count)
{
    size_t kept_end = args->kept.first + args->kept.count;
    size_t start = first > args->kept.first ? first : args->kept.first;
    size_t end = first + count < kept_end ? first + count : kept_end;
    shmemi_range range = {start, end > start ? end - start : 0};
    return range;
}

/* Whether the PE that reduces a slice writes it to that rank. */
SHMEMI_INLINE bool shmemi_gets_slice(shmemi_reduce_mode mode, int root, int reducer, int rank)
{
    return mode == SHMEMI_SCATTERED ? rank == reducer : mode != SHMEMI_TO_ROOT || rank == root;
}

/* The kernels of one reducer, and that reducer, which each takes after its arguments. One with an
 * epilogue has `rows` in place of the last two. */
typedef struct {
    struct CUfunc_st *packets, *lanes, *rows, *grid, *steps;
    void *reducer;
    size_t item_size, accumulator_size;
    bool are_users; /* which may be compiled for a GPU that cannot await the kernel before */
} shmemi_reduce_kernels;

#endif
