/* Whether a collective's buffers overlap, other than in its in-place form. Their sizes are checked.
 */
#ifndef SHMEMI_OVERLAP_H
#define SHMEMI_OVERLAP_H

#include "exchange.h"
#include "uneven.h"

/* Whether `part` overlaps the `count` blocks at `whole` without being the one at `index`. */
SHMEMI_INLINE bool shmemi_strays_into(const void *part, const void *whole, size_t nbytes,
                                      size_t index, size_t count)
{
    return (uintptr_t)part != (uintptr_t)whole + index * nbytes &&
           shmemi_overlap(part, nbytes, whole, count * nbytes);
}

/* `nbytes` is the size of dest. */
SHMEMI_INLINE bool shmemi_reduction_overlaps(const shmemi_level *team, shmemi_reduce_mode mode,
                                             const void *dest, const void *source, size_t nbytes)
{
    return mode == SHMEMI_SCATTERED
               ? shmemi_strays_into(dest, source, nbytes, team->rank, team->members.size)
               : shmemi_strays_into(dest, source, nbytes, 0, 1);
}

/* `nbytes` is the size of a block. Only the root uses both buffers of a scatter or gather. */
SHMEMI_INLINE bool shmemi_blocks_overlap(const shmemi_level *team, shmemi_collective_kind kind,
                                         int root, const void *dest, const void *source,
                                         size_t nbytes)
{
    size_t size = team->members.size;
    if (kind == SHMEMI_BROADCAST || kind == SHMEMI_ALLTOALL)
        return shmemi_strays_into(dest, source, kind == SHMEMI_ALLTOALL ? size * nbytes : nbytes, 0,
                                  1);
    if (kind != SHMEMI_FCOLLECT && team->rank != root)
        return false;
    return kind == SHMEMI_SCATTER ? shmemi_strays_into(dest, source, nbytes, team->rank, size)
                                  : shmemi_strays_into(source, dest, nbytes, team->rank, size);
}

/* For `rows` rows on each side, which may lie between each other. */
SHMEMI_INLINE bool shmemi_rows_overlap(const shmemi_copy *copy, size_t rows)
{
    if (!shmemi_overlap(copy->dest, (rows - 1) * copy->dest_pitch + copy->width, copy->source,
                        (rows - 1) * copy->source_pitch + copy->width))
        return false;
    size_t period = copy->dest_pitch, other = copy->source_pitch;
    while (other) {
        size_t rest = period % other;
        period = other, other = rest;
    }
    size_t apart =
        (copy->dest > copy->source ? copy->dest - copy->source : copy->source - copy->dest) %
        period;
    return apart < copy->width || period - apart < copy->width;
}

/* These three are for a block that has its place. This rank sends `sent_bytes` from `source_at`. */

SHMEMI_INLINE bool shmemi_sent_block_meets_source(const shmemi_alltoallv_args *args,
                                                  const shmemi_sent_block *block, size_t sent_bytes)
{
    uintptr_t dest = (uintptr_t)args->dest + block->dest_first * args->element;
    return block->fitting && sent_bytes &&
           shmemi_overlap((void *)dest, block->count * args->element, args->source, sent_bytes);
}

/* Whether it is this rank's block to itself, and in its place already. */
SHMEMI_INLINE bool shmemi_sent_block_stays(const shmemi_alltoallv_args *args,
                                           const shmemi_sent_block *block, int index, int rank,
                                           uint64_t source_at)
{
    uintptr_t dest = (uintptr_t)args->dest + block->dest_first * args->element;
    return args->first_sender + index == rank &&
           dest - (uintptr_t)args->source == block->source_at - source_at;
}

SHMEMI_INLINE bool shmemi_sent_block_overlaps(const shmemi_alltoallv_args *args,
                                              const shmemi_sent_block *blocks, int index, int rank,
                                              uint64_t source_at, size_t sent_bytes)
{
    return shmemi_sent_block_meets_source(args, &blocks[index], sent_bytes) &&
           !shmemi_sent_block_stays(args, &blocks[index], index, rank, source_at);
}

#endif
