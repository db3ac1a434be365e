/* The arguments of collectives, for host and device alike. */
#ifndef SHMEMI_COLLECTIVE_H
#define SHMEMI_COLLECTIVE_H

#include "shapes.h"
#include "team_desc.h"

typedef struct {
    int level;
    shmemi_pattern pattern;
} shmemi_phase;

/* The phases of an algorithm that goes by steps, with a level of -1 after the last. */
SHMEMI_INLINE shmemi_phase shmemi_phase_of(shmemi_algorithm algorithm, shmemi_reduce_mode mode,
                                           bool by_domains, int index)
{
    shmemi_phase phase = {SHMEMI_WHOLE_TEAM, index == 0 ? SHMEMI_PREFIXES : SHMEMI_SHIFTING};
    int count = mode == SHMEMI_EXSCAN ? 2 : 1;
    if (mode < SHMEMI_INSCAN) {
        int inner = index - by_domains, inner_count = algorithm == SHMEMI_ALGO_TREE ? 2 : 1;
        bool outer = inner < 0 || inner >= inner_count;
        count = inner_count + 2 * by_domains;
        phase.level = !by_domains ? SHMEMI_WHOLE_TEAM : outer ? SHMEMI_OWN_DOMAIN : SHMEMI_LEADERS;
        phase.pattern = outer || algorithm == SHMEMI_ALGO_TREE
                            ? (inner <= 0 ? SHMEMI_GATHERING : SHMEMI_SPREADING)
                        : algorithm == SHMEMI_ALGO_DOUBLING ? SHMEMI_DOUBLING
                                                            : SHMEMI_HALVING;
    }
    if (index >= count)
        phase.level = -1;
    return phase;
}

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
    uint32_t digest; /* on the GPU */
} shmemi_reduce_args;

SHMEMI_INLINE shmemi_reduce_args shmemi_reduce_args_for(const shmemi_team_desc *desc, void *dest,
                                                        const void *source, size_t nelems,
                                                        size_t item_size, shmemi_reduce_mode mode,
                                                        bool commutative, bool fits)
{
    const shmemi_level *team = &desc->levels[SHMEMI_WHOLE_TEAM];
    bool scattered = mode == SHMEMI_SCATTERED;
    size_t count = scattered ? nelems * team->members.size : nelems;
    /* Bytes are so slow to combine from packets that they count twice. */
    size_t weight = count * (item_size == 1 ? 2 : item_size);
    shmemi_reduce_args args = {desc,
                               (char *)dest,
                               (const char *)source,
                               count,
                               {scattered ? nelems * team->rank : 0, nelems},
                               mode,
                               shmemi_choose(&desc->tuning, weight, mode, commutative, fits),
                               desc->spans_domains && commutative,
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

/* Part `index` of `parts`, cut at multiples of `unit`. */
SHMEMI_INLINE shmemi_range shmemi_slice(size_t count, size_t unit, size_t index, size_t parts)
{
    size_t each = ((count + parts - 1) / parts + unit - 1) / unit * unit;
    size_t first = index * each < count ? index * each : count;
    shmemi_range range = {first, count - first < each ? count - first : each};
    return range;
}

/* The elements that this PE reduces for everyone. */
SHMEMI_INLINE shmemi_range shmemi_own_slice(const shmemi_reduce_args *args)
{
    const shmemi_level *team = &args->desc->levels[SHMEMI_WHOLE_TEAM];
    return args->mode == SHMEMI_SCATTERED
               ? args->kept
               : shmemi_slice(args->count, 128, team->rank, team->members.size);
}

/* The least whole number of elements that fills whole packets. */
SHMEMI_INLINE size_t shmemi_packet_unit(size_t item_size)
{
    return item_size % 8 == 0 ? 1 : item_size % 4 == 0 ? 2 : item_size % 2 == 0 ? 4 : 8;
}

SHMEMI_INLINE bool shmemi_fits_packets(const shmemi_team_desc *desc, size_t item_size)
{
    return 2 * shmemi_packet_unit(item_size) * item_size <= desc->packet_bytes;
}

typedef enum {
    SHMEMI_FROM_SOURCES,
    SHMEMI_FROM_OWN_BLOCKS, /* an fcollect in place: each rank's block is in its dest already */
    SHMEMI_BY_SWAPPING      /* an alltoall in place */
} shmemi_exchange_form;

/* An exchange of equal blocks: this PE gets a block from each of `senders` ranks, from
 * `first_sender` on. A block is the rows of `block`, whose buffers are those for the first sender.
 */
typedef struct {
    shmemi_copy block;
    size_t dest_step;
    uint64_t buffers; /* a digest of where peers are reached, which must be the same for all */
    int first_sender, senders, root;
    shmemi_exchange_form form;
} shmemi_exchange_args;

typedef enum {
    SHMEMI_BROADCAST,
    SHMEMI_FCOLLECT,
    SHMEMI_ALLTOALL,
    SHMEMI_SCATTER,
    SHMEMI_GATHER
} shmemi_exchange_kind;

/* `block` has the start of each buffer. With `shift` added, an address in the source is the same on
 * all PEs. */
SHMEMI_INLINE shmemi_exchange_args shmemi_exchange_args_for(const shmemi_level *team,
                                                            shmemi_exchange_kind kind,
                                                            shmemi_copy block, int root,
                                                            uint64_t shift)
{
    bool rooted = kind == SHMEMI_BROADCAST || kind == SHMEMI_SCATTER;
    size_t dest_step = block.rows * block.dest_pitch;
    shmemi_exchange_form form =
        kind == SHMEMI_ALLTOALL && block.source == block.dest ? SHMEMI_BY_SWAPPING
        : kind == SHMEMI_FCOLLECT && block.source == block.dest + team->rank * dest_step
            ? SHMEMI_FROM_OWN_BLOCKS
            : SHMEMI_FROM_SOURCES;
    uint64_t reached = (uintptr_t)(form == SHMEMI_FROM_SOURCES ? block.source : block.dest) + shift;
    if (kind == SHMEMI_ALLTOALL || kind == SHMEMI_SCATTER)
        block.source += team->rank * block.rows * block.source_pitch;
    shmemi_exchange_args args = {block,
                                 dest_step,
                                 shmemi_mix(0, 4 * reached + form) + block.source_pitch,
                                 rooted ? root : 0,
                                 rooted                                        ? 1
                                 : kind != SHMEMI_GATHER || team->rank == root ? team->members.size
                                                                               : 0,
                                 root,
                                 form};
    return args;
}

/* Two ranks swap the blocks that they have for each other, and each does so for half the bytes. */
SHMEMI_INLINE shmemi_range shmemi_half_to_swap(size_t nbytes, int rank, int other)
{
    return shmemi_slice(nbytes, 128, rank > other, 2);
}

/* An alltoallv. Ranks from `first_sender` on announce their blocks, as many as the work area holds.
 */
typedef struct {
    char *dest;
    const char *source;
    size_t capacity, element;
    size_t *recv_counts;
    const size_t *send_counts; /* NULL in a collect, where every rank gets the same `count` */
    size_t count;
    int *status;
    int only_sender, only_receiver; /* -1 for all */
    int first_sender, senders;
} shmemi_alltoallv_args;

/* Whether each rank gets a block of its own, and not all the same one. */
SHMEMI_INLINE bool shmemi_sends_apart(const shmemi_alltoallv_args *args)
{
    return args->send_counts && args->only_receiver < 0;
}

/* Moves on to the next senders, from none at first. False after the last. */
SHMEMI_INLINE bool shmemi_next_senders(shmemi_alltoallv_args *args, const shmemi_team_desc *desc)
{
    int end = args->only_sender < 0 ? desc->levels[SHMEMI_WHOLE_TEAM].members.size
                                    : args->only_sender + 1;
    args->first_sender = args->senders           ? args->first_sender + args->senders
                         : args->only_sender < 0 ? 0
                                                 : args->only_sender;
    args->senders = (unsigned)(end - args->first_sender) < desc->block_count
                        ? end - args->first_sender
                        : (int)desc->block_count;
    return args->senders > 0;
}

/* Counts that no buffer could hold stay so when they are added. */
SHMEMI_INLINE uint64_t shmemi_add_counts(uint64_t a, uint64_t b)
{
    return a + b < a ? UINT64_MAX : a + b;
}

/* Gives the announced blocks their places, and empties those that do not fit. Returns the new
 * total.
 */
SHMEMI_INLINE uint64_t shmemi_place_blocks(const shmemi_alltoallv_args *args,
                                           shmemi_sent_block *blocks, size_t *counts,
                                           uint64_t total)
{
#ifdef __CUDA_ARCH__
#pragma unroll 1
#endif
    for (int i = 0; i < args->senders; i++) {
        uint64_t count = blocks[i].count;
        if (counts)
            counts[args->only_sender < 0 ? args->first_sender + i : 0] = count;
        blocks[i].dest_first = total;
        total = shmemi_add_counts(total, count);
        if (total > args->capacity)
            blocks[i].count = 0;
    }
    return total;
}

/* The two kernels of one reducer, and that reducer, which each takes after its arguments. */
typedef struct {
    struct CUfunc_st *reduce, *flat;
    void *reducer;
    size_t item_size, accumulator_size;
} shmemi_reduce_kernels;

#endif
