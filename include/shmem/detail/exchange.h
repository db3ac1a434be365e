/* Exchanges of equal blocks, for host and device alike. Between syncs each PE gets what it needs.
 */
#ifndef SHMEMI_EXCHANGE_H
#define SHMEMI_EXCHANGE_H

#include "shapes.h"
#include "team_desc.h"

SHMEMI_INLINE bool shmemi_source_has_blocks(shmemi_collective_kind kind)
{
    return kind == SHMEMI_ALLTOALL || kind == SHMEMI_SCATTER || kind == SHMEMI_REDUCE_SCATTER;
}

SHMEMI_INLINE bool shmemi_dest_has_blocks(shmemi_collective_kind kind)
{
    return kind == SHMEMI_FCOLLECT || kind == SHMEMI_ALLTOALL || kind == SHMEMI_GATHER;
}

/* Whether that rank's source is read, and whether its dest is written. */

SHMEMI_INLINE bool shmemi_sends(shmemi_collective_kind kind, int root, int rank)
{
    return (kind != SHMEMI_BROADCAST && kind != SHMEMI_SCATTER) || rank == root;
}

SHMEMI_INLINE bool shmemi_receives(shmemi_collective_kind kind, int root, int rank)
{
    return kind != SHMEMI_GATHER || rank == root;
}

typedef enum {
    SHMEMI_FROM_SOURCES,
    SHMEMI_FROM_OWN_BLOCKS, /* an fcollect in place: each rank's block is in its dest already */
    SHMEMI_BY_SWAPPING      /* an alltoall in place */
} shmemi_exchange_form;

/* A block is the rows of `block`, which has the start of each buffer. A step is 0 in a buffer that
 * has just one. */
typedef struct {
    shmemi_copy block;
    size_t dest_step, source_step;
    shmemi_collective_kind kind;
    shmemi_exchange_form form;
    shmemi_algorithm algorithm; /* flat, relay or tree */
    int root;
} shmemi_exchange_args;

SHMEMI_INLINE shmemi_exchange_args shmemi_exchange_args_for(const shmemi_level *team,
                                                            shmemi_collective_kind kind,
                                                            shmemi_copy block, int root)
{
    size_t dest_step = shmemi_dest_has_blocks(kind) ? block.rows * block.dest_pitch : 0;
    shmemi_exchange_args args = {
        block,
        dest_step,
        shmemi_source_has_blocks(kind) ? block.rows * block.source_pitch : 0,
        kind,
        kind == SHMEMI_ALLTOALL && block.source == block.dest ? SHMEMI_BY_SWAPPING
        : kind == SHMEMI_FCOLLECT && block.source == block.dest + team->rank * dest_step
            ? SHMEMI_FROM_OWN_BLOCKS
            : SHMEMI_FROM_SOURCES,
        SHMEMI_ALGO_FLAT,
        root};
    return args;
}

/* A relay needs to know the domains by arithmetic, and a broadcast's slices must be worth a get. */
SHMEMI_INLINE shmemi_algorithm shmemi_choose_exchange(const shmemi_team_desc *desc,
                                                      const shmemi_tuning *tuning,
                                                      shmemi_collective_kind kind, size_t nbytes)
{
    shmemi_algorithm chosen = shmemi_choose(tuning, kind, nbytes);
    int size = shmemi_size_of(desc);
    bool gains = kind == SHMEMI_BROADCAST ? size > 2 : desc->per_domain > 1;
    return chosen == SHMEMI_ALGO_RELAY && !gains ? SHMEMI_ALGO_FLAT : chosen;
}

/* A sync follows each phase. A flat exchange has only the first. */
typedef enum {
    SHMEMI_DIRECTLY,
    SHMEMI_FROM_ROOT,         /* in a broadcast, each PE of the root's domain gets a slice */
    SHMEMI_FROM_ROOTS_DOMAIN, /* the others share out the slice of their rail */
    SHMEMI_ALONG_RAILS,
    SHMEMI_WITHIN_DOMAINS,
    SHMEMI_EXCHANGE_PHASES
} shmemi_exchange_phase;

/* The bytes from `source_at` in a buffer of that rank's go to `dest_at` in ours. */
typedef struct {
    int rank;
    bool from_dest;
    size_t dest_at, source_at, nbytes;
} shmemi_pull;

SHMEMI_INLINE int shmemi_relay_width(const shmemi_team_desc *desc)
{
    return desc->per_domain ? desc->per_domain : 1;
}

/* How many gets each rank has in a phase, some of them empty. With 0, there is no such phase. */
SHMEMI_INLINE int shmemi_get_count(const shmemi_team_desc *desc, const shmemi_exchange_args *args,
                                   int phase)
{
    int size = shmemi_size_of(desc), width = shmemi_relay_width(desc);
    int domains = size / width;
    if (args->algorithm != SHMEMI_ALGO_RELAY)
        return phase != SHMEMI_DIRECTLY ? 0 : args->dest_step ? size : 1;
    if (args->kind == SHMEMI_FCOLLECT)
        return phase == SHMEMI_ALONG_RAILS ? domains : phase == SHMEMI_WITHIN_DOMAINS ? size : 0;
    return phase == SHMEMI_FROM_ROOT           ? width > 1
           : phase == SHMEMI_FROM_ROOTS_DOMAIN ? domains > 1
           : phase == SHMEMI_ALONG_RAILS       ? (domains > 2 ? domains : 0)
           : phase == SHMEMI_WITHIN_DOMAINS    ? (width > 1 ? width : 0)
                                               : 0;
}

/* One of `parts` slices that all but the `spared` one have. */
SHMEMI_INLINE shmemi_range shmemi_relayed_slice(shmemi_range whole, int index, int parts,
                                                int spared)
{
    shmemi_range slice = {0, 0};
    if (index != spared)
        slice = shmemi_slice(whole.count, SHMEMI_LINE, index - (spared >= 0 && index > spared),
                             parts - (spared >= 0));
    slice.first += whole.first;
    return slice;
}

/* The root's domain has the bytes already, so it takes no part along the rails. If it is the only
 * one, the root's link is the busiest, so the root passes on no slice. */
SHMEMI_INLINE shmemi_pull shmemi_relayed_get(const shmemi_team_desc *desc,
                                             const shmemi_exchange_args *args, int phase, int index)
{
    const shmemi_level *team = &desc->levels[SHMEMI_WHOLE_TEAM];
    int width = shmemi_relay_width(desc), domains = team->members.size / width;
    int domain = team->rank / width, place = team->rank % width, home = args->root / width;
    int from = phase == SHMEMI_FROM_ROOT           ? args->root
               : phase == SHMEMI_FROM_ROOTS_DOMAIN ? home * width + place
               : phase == SHMEMI_ALONG_RAILS       ? (domain + index) % domains * width + place
                                                   : domain * width + (place + index) % width;
    shmemi_range whole = {0, args->block.width};
    shmemi_range bytes =
        shmemi_relayed_slice(whole, phase == SHMEMI_WITHIN_DOMAINS ? from % width : place, width,
                             domains == 1 ? args->root : -1);
    if (phase == SHMEMI_FROM_ROOTS_DOMAIN || phase == SHMEMI_ALONG_RAILS)
        bytes = shmemi_relayed_slice(bytes, phase == SHMEMI_ALONG_RAILS ? from / width : domain,
                                     domains, home);
    bool takes_part =
        phase == SHMEMI_WITHIN_DOMAINS || (phase == SHMEMI_FROM_ROOT) == (domain == home);
    if (team->rank == args->root &&
        phase == (width > 1 ? SHMEMI_FROM_ROOT : SHMEMI_FROM_ROOTS_DOMAIN))
        bytes = whole;
    else if (!takes_part || from == team->rank || team->rank == args->root)
        bytes.count = 0;
    shmemi_pull get = {from, from != args->root, bytes.first, bytes.first, bytes.count};
    return get;
}

/* Each rank starts at another peer. With rows, `nbytes` is their width. */
SHMEMI_INLINE shmemi_pull shmemi_get_of(const shmemi_team_desc *desc,
                                        const shmemi_exchange_args *args, int phase, int index)
{
    const shmemi_level *team = &desc->levels[SHMEMI_WHOLE_TEAM];
    int size = team->members.size, width = shmemi_relay_width(desc);
    if (phase != SHMEMI_DIRECTLY && args->kind == SHMEMI_BROADCAST)
        return shmemi_relayed_get(desc, args, phase, index);
    int owner =
        !args->dest_step
            ? args->root
            : shmemi_rank_at(team->rank, size, phase == SHMEMI_ALONG_RAILS ? index * width : index);
    bool passed_on = phase == SHMEMI_WITHIN_DOMAINS;
    shmemi_pull get = {passed_on ? team->rank / width * width + owner % width : owner,
                       passed_on || args->form == SHMEMI_FROM_OWN_BLOCKS, owner * args->dest_step,
                       team->rank * args->source_step, args->block.width};
    if (get.from_dest)
        get.source_at = get.dest_at;
    if (!shmemi_receives(args->kind, args->root, team->rank) ||
        (get.from_dest && get.rank == team->rank))
        get.nbytes = 0;
    return get;
}

/* Unless all PEs' buffers are symmetric, an exchange goes piece by piece through a work area. A
 * piece is that many bytes of each block, and 0 if there is no room for a row of each. */
SHMEMI_INLINE size_t shmemi_staged_piece(const shmemi_exchange_args *args, int size, size_t room)
{
    size_t unit = args->block.rows > 1 ? args->block.width : 1;
    size_t piece = room / ((args->dest_step ? size : 1) + (args->source_step ? size : 1));
    return piece >= SHMEMI_LINE ? piece / SHMEMI_LINE * SHMEMI_LINE : piece / unit * unit;
}

SHMEMI_INLINE shmemi_exchange_args shmemi_staged_args(const shmemi_exchange_args *args, int size,
                                                      char *area, size_t piece, size_t nbytes)
{
    shmemi_exchange_args staged = {
        {area, area + (args->dest_step ? size : 1) * piece, nbytes, 1, nbytes, nbytes},
        args->dest_step ? piece : 0,
        args->source_step ? piece : 0,
        args->kind,
        SHMEMI_FROM_SOURCES,
        args->algorithm,
        args->root};
    return staged;
}

/* Copies that piece of a block into the work area, or out of it. */
SHMEMI_INLINE shmemi_copy shmemi_staging_copy(const shmemi_exchange_args *args,
                                              const shmemi_exchange_args *staged, size_t first,
                                              int index, bool inwards)
{
    const shmemi_copy *block = &args->block;
    size_t width = block->rows > 1 ? block->width : staged->block.width;
    size_t pitch = block->rows == 1 ? width : inwards ? block->source_pitch : block->dest_pitch;
    size_t at = block->rows > 1 ? first / width * pitch : first, rows = staged->block.width / width;
    shmemi_copy in = {(char *)staged->block.source + index * staged->source_step,
                      block->source + index * args->source_step + at,
                      width,
                      rows,
                      width,
                      pitch};
    shmemi_copy out = {block->dest + index * args->dest_step + at,
                       staged->block.dest + index * staged->dest_step,
                       width,
                       rows,
                       pitch,
                       width};
    return inwards ? in : out;
}

/* How many of those copies a rank has. */
SHMEMI_INLINE int shmemi_staged_blocks(const shmemi_exchange_args *args, const shmemi_level *team,
                                       bool inwards)
{
    bool takes_part = inwards ? shmemi_sends(args->kind, args->root, team->rank)
                              : shmemi_receives(args->kind, args->root, team->rank);
    return !takes_part                                       ? 0
           : (inwards ? args->source_step : args->dest_step) ? team->members.size
                                                             : 1;
}

/* No PE's buffers lie there. */
#define SHMEMI_NO_OFFER UINT64_MAX

/* What is left of our offer once we have heard another. */
SHMEMI_INLINE shmemi_offer shmemi_common_offer(shmemi_offer ours, shmemi_offer theirs)
{
    if (ours.source != theirs.source || ours.dest != theirs.dest)
        ours.source = SHMEMI_NO_OFFER;
    return ours;
}

#endif
