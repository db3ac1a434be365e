/* The steps that a chunk takes through a team's work area, for host and device alike. A chunk's
 * accumulators lie in a working buffer, and a scratch buffer follows that. */
#ifndef SHMEMI_WALK_H
#define SHMEMI_WALK_H

#include "collective.h"

typedef struct {
    shmemi_algorithm algorithm;
    shmemi_reduce_mode mode;
    bool by_domains;
    /* A reduce-scatter's chunk has a piece of each block, so each rank ends up with its own. */
    bool has_blocks;
    int root;
    uint32_t element;
    uint32_t each[2]; /* elements in a slice: of the chunk, and of that along a rail */
    size_t count;
} shmemi_chunk;

typedef struct {
    int level;
    shmemi_pattern pattern;
} shmemi_phase;

/* The phases of a walk, with a level of -1 after the last. */
SHMEMI_INLINE shmemi_phase shmemi_phase_of(const shmemi_chunk *chunk, int index)
{
    bool scans = chunk->mode >= SHMEMI_INSCAN, by_tree = chunk->algorithm == SHMEMI_ALGO_TREE;
    bool flat = chunk->algorithm == SHMEMI_ALGO_FLAT;
    int inner = index - chunk->by_domains;
    int inner_count = flat || (scans ? chunk->mode == SHMEMI_EXSCAN : by_tree) ? 2 : 1;
    bool outer = inner < 0 || inner >= inner_count;
    shmemi_phase phase = {!chunk->by_domains ? SHMEMI_WHOLE_TEAM
                          : outer            ? SHMEMI_OWN_DOMAIN
                                             : SHMEMI_OWN_RAIL,
                          chunk->algorithm == SHMEMI_ALGO_DOUBLING ? SHMEMI_DOUBLING
                                                                   : SHMEMI_HALVING};
    if (flat)
        phase.pattern = inner <= 0 ? SHMEMI_SCATTERING : scans ? SHMEMI_RETURNING : SHMEMI_SHARING;
    else if (scans)
        phase.pattern = inner <= 0 ? SHMEMI_PREFIXES : SHMEMI_SHIFTING;
    else if (outer || by_tree)
        phase.pattern = inner <= 0 ? SHMEMI_GATHERING : SHMEMI_SPREADING;
    if (inner >= (chunk->has_blocks ? 1 : inner_count + chunk->by_domains))
        phase.level = -1;
    return phase;
}

/* A broadcast walks the second phase of this, in place. */
SHMEMI_INLINE shmemi_chunk shmemi_tree_from(int root, size_t nbytes)
{
    shmemi_chunk chunk = {SHMEMI_ALGO_TREE, SHMEMI_TO_ALL, false, false, root, 1, {0, 0}, nbytes};
    return chunk;
}

/* How many steps this rank has in a phase. Only a flat walk uses more rails than the first. */
SHMEMI_INLINE int shmemi_steps_in(const shmemi_team_desc *desc, shmemi_phase phase)
{
    const shmemi_level *level = &desc->levels[phase.level];
    bool idles =
        level->rank < 0 || (phase.level == SHMEMI_OWN_RAIL && phase.pattern < SHMEMI_SCATTERING &&
                            desc->levels[SHMEMI_OWN_DOMAIN].rank > 0);
    return idles ? 0 : shmemi_step_count(phase.pattern, level->members.size);
}

/* How a reduction is cut. The scratch buffer must hold a slice of every rank of a level. */
typedef struct {
    uint32_t most; /* elements in a chunk or, with blocks, from each block */
    uint32_t unit; /* of a slice */
    uint32_t owners, domains;
} shmemi_chunking;

SHMEMI_INLINE shmemi_chunk shmemi_chunk_for(const shmemi_reduce_args *args, uint32_t element)
{
    const shmemi_team_desc *desc = args->desc;
    bool has_blocks = args->algorithm == SHMEMI_ALGO_FLAT && args->mode == SHMEMI_SCATTERED &&
                      (!args->by_domains || desc->per_domain) &&
                      shmemi_size_of(desc) * element <= desc->chunk_bytes;
    shmemi_chunk chunk = {args->algorithm, args->mode, args->by_domains, has_blocks, 0, element,
                          {0, 0},          0};
    return chunk;
}

SHMEMI_INLINE shmemi_chunking shmemi_chunking_of(const shmemi_team_desc *desc,
                                                 const shmemi_chunk *chunk)
{
    uint32_t room = desc->chunk_bytes / chunk->element;
    uint32_t size = shmemi_size_of(desc);
    uint32_t widest = chunk->by_domains ? (uint32_t)desc->widest : size;
    shmemi_chunking cut = {room, chunk->element < SHMEMI_LINE ? SHMEMI_LINE / chunk->element : 1,
                           chunk->by_domains ? (uint32_t)desc->rails : size,
                           chunk->by_domains ? (uint32_t)desc->levels[SHMEMI_OWN_RAIL].members.size
                                             : 1};
    if (2 * widest * cut.unit > room)
        cut.unit = 1;
    if (chunk->algorithm == SHMEMI_ALGO_FLAT)
        cut.most =
            chunk->has_blocks ? room / size : room / widest / cut.unit * cut.unit * cut.owners;
    return cut;
}

/* A short chunk is one slice, which spares all the messages of the others. */
SHMEMI_INLINE void shmemi_size_chunk(shmemi_chunk *chunk, const shmemi_chunking *cut,
                                     uint32_t count)
{
    const uint32_t short_bytes = 2048;
    uint32_t unit = count * chunk->element <= short_bytes && count * cut->owners <= cut->most
                        ? count
                        : cut->unit;
    chunk->count = chunk->has_blocks ? count * cut->owners * cut->domains : count;
    chunk->each[0] = chunk->has_blocks
                         ? count * cut->domains
                         : (count + cut->owners * unit - 1) / (cut->owners * unit) * unit;
    chunk->each[1] = chunk->has_blocks ? count
                                       : (chunk->each[0] + cut->domains * unit - 1) /
                                             (cut->domains * unit) * unit;
}

/* With blocks, the element at which that rank's piece lies. */
SHMEMI_INLINE uint32_t shmemi_piece_at(const shmemi_team_desc *desc, const shmemi_chunk *chunk,
                                       int rank)
{
    return !chunk->by_domains ? rank * chunk->each[0]
                              : rank % desc->per_domain * chunk->each[0] +
                                    rank / desc->per_domain * chunk->each[1];
}

/* The elements that this PE gets from a chunk, which has `count` from `first` on. */
typedef struct {
    size_t in_dest;
    uint32_t in_chunk, count;
} shmemi_outcome;

SHMEMI_INLINE shmemi_outcome shmemi_outcome_of(const shmemi_reduce_args *args,
                                               const shmemi_chunk *chunk, size_t first,
                                               uint32_t count)
{
    if (chunk->has_blocks) {
        shmemi_outcome own = {first, shmemi_piece_at(args->desc, chunk, shmemi_rank_in(args->desc)),
                              count};
        return own;
    }
    shmemi_range kept = shmemi_kept_of(args, first, count);
    shmemi_outcome outcome = {kept.first - args->kept.first,
                              kept.count ? (uint32_t)(kept.first - first) : 0,
                              (uint32_t)kept.count};
    return outcome;
}

/* The slice of that rank of a level, in elements. */
SHMEMI_INLINE shmemi_range shmemi_slice_in(const shmemi_team_desc *desc, const shmemi_chunk *chunk,
                                           int level, int rank)
{
    bool on_rail = level == SHMEMI_OWN_RAIL;
    shmemi_range outer = shmemi_part(chunk->count, chunk->each[0],
                                     on_rail ? desc->levels[SHMEMI_OWN_DOMAIN].rank : rank);
    shmemi_range inner = shmemi_part(outer.count, chunk->each[1], rank);
    inner.first += outer.first;
    return on_rail ? inner : outer;
}

/* The bytes from one rank's slice to the next in the scratch buffer. */
SHMEMI_INLINE uint32_t shmemi_slot_bytes(const shmemi_chunk *chunk, int level)
{
    return chunk->each[level == SHMEMI_OWN_RAIL] * chunk->element;
}

/* What a rank sends to one distance, and whether it receives from another. Bytes count from the
 * working buffer's start. */
typedef struct {
    int to, from; /* 0 for none */
    size_t source_at, dest_at, nbytes;
} shmemi_leg;

/* A step has that many legs, which are under way at once. */
SHMEMI_INLINE int shmemi_leg_count(const shmemi_team_desc *desc, shmemi_phase phase)
{
    return phase.pattern < SHMEMI_SCATTERING ? 1 : desc->levels[phase.level].members.size - 1;
}

/* Whether a receiver first says that it has room. Slices go back only to ranks that have sent them,
 * and to the places that they came from. */
SHMEMI_INLINE bool shmemi_asks_for_room(shmemi_phase phase)
{
    return phase.pattern <= SHMEMI_SCATTERING;
}

SHMEMI_INLINE shmemi_leg shmemi_leg_of_step(const shmemi_team_desc *desc, const shmemi_chunk *chunk,
                                            const shmemi_step *step)
{
    size_t at = step->sent.first * chunk->element;
    shmemi_leg leg = {step->to, step->from, at,
                      step->action == SHMEMI_STORE ? at : desc->chunk_bytes + at,
                      step->sent.count * chunk->element};
    return leg;
}

/* For the patterns from SHMEMI_SCATTERING on. Empty slices are not sent. */
SHMEMI_INLINE shmemi_leg shmemi_leg_of_slices(const shmemi_team_desc *desc,
                                              const shmemi_chunk *chunk, shmemi_phase phase,
                                              int index)
{
    const shmemi_level *level = &desc->levels[phase.level];
    bool scatters = phase.pattern == SHMEMI_SCATTERING;
    int distance = index + 1, to = shmemi_rank_at(level->rank, level->members.size, distance);
    int from = shmemi_rank_at(level->rank, level->members.size, -distance);
    bool receives = shmemi_slice_in(desc, chunk, phase.level, scatters ? level->rank : from).count;
    shmemi_range sent = shmemi_slice_in(desc, chunk, phase.level, scatters ? to : level->rank);
    uint32_t at = (uint32_t)sent.first * chunk->element;
    uint32_t slot =
        desc->chunk_bytes + (scatters ? level->rank : to) * shmemi_slot_bytes(chunk, phase.level);
    shmemi_leg leg = {sent.count ? distance : 0, receives ? -distance : 0,
                      phase.pattern == SHMEMI_RETURNING ? slot : at, scatters ? slot : at,
                      (uint32_t)sent.count * chunk->element};
    return leg;
}

#endif
