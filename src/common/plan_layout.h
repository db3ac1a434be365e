/* Where the pieces of a run lie, for host and device alike. */
#ifndef SHMEMI_COMMON_PLAN_LAYOUT_H
#define SHMEMI_COMMON_PLAN_LAYOUT_H

#include <shmem/detail/shapes.h>

/* On a stream, each block moves its own slice of every hop, and has its own signal for it. */
#define SHMEMI_PLAN_BLOCKS 16
#define SHMEMI_PLAN_THREADS 512
#define SHMEMI_PLAN_ALIGNMENT 128

/* A place is one of these, or counts the pieces before it in a PE's relay area. */
#define SHMEMI_IN_SOURCE (-1)
#define SHMEMI_IN_DEST (-2)

#define SHMEMI_NO_SIGNAL (-1)
#define SHMEMI_EVERY_RANK (-1)

/* One transfer of some adjoining pieces of the message from rank `source` to rank `target`. */
typedef struct {
    int step, from, to;
    int source, target, first_piece, pieces;
    int from_place, to_place;
    int awaited; /* the signal on `from` that says the pieces are there */
    int signal;  /* on `to` */
    int to_pe;   /* in the world, once bound */
} shmemi_hop;

/* A hop in one run. */
typedef struct {
    const char *from;
    char *to;
    size_t nbytes;
} shmemi_move;

typedef struct {
    int n_pes, rank, chunks;
    bool broadcast;
    /* The one rank that sends, or receives, or SHMEMI_EVERY_RANK. */
    int sender, receiver;

    char *dest;
    const char *source;
    size_t capacity, element_size;
    const size_t *send_counts; /* or NULL, and all are `nelems` */
    size_t nelems;
    size_t *recv_counts;

    /* In the workspace. A row has a rank's count for each rank, its capacity and element size. */
    size_t *own_row, *rows;
    uint64_t *signals;
    int signal_count;
    shmemi_hop *hops; /* those from or to this rank, by step */
    shmemi_move *moves;
    int hop_count;
    char *relay;
    size_t most_elements; /* the longest message whose pieces fit there */

    /* On a stream. */
    int *status;
    int first_hop, end_hop; /* those that one kernel moves */
} shmemi_plan_args;

/* What all ranks conclude from the rows. */
typedef struct {
    int short_rank; /* whose dest is too small, or -1 */
    size_t arriving, capacity;
    size_t longest;            /* message between two ranks */
    size_t other_element_size; /* one that is not this rank's, or 0 */
} shmemi_plan_demand;

SHMEMI_INLINE int shmemi_plan_row_length(int n_pes)
{
    return n_pes + 2;
}

SHMEMI_INLINE bool shmemi_plan_includes(int chosen, int rank)
{
    return chosen == SHMEMI_EVERY_RANK || chosen == rank;
}

SHMEMI_INLINE size_t shmemi_plan_row_entry(const shmemi_plan_args *args, int column)
{
    if (column == args->n_pes)
        return args->capacity;
    if (column == args->n_pes + 1)
        return args->element_size;
    if (!shmemi_plan_includes(args->sender, args->rank) ||
        !shmemi_plan_includes(args->receiver, column))
        return 0;
    if (!args->send_counts)
        return args->nelems;
    return args->send_counts[args->receiver == SHMEMI_EVERY_RANK ? column : 0];
}

SHMEMI_INLINE size_t shmemi_plan_count(const shmemi_plan_args *args, const size_t *rows, int source,
                                       int target)
{
    return rows[source * shmemi_plan_row_length(args->n_pes) + target];
}

/* The elements of this rank's source. */
SHMEMI_INLINE size_t shmemi_plan_sent(const shmemi_plan_args *args, const size_t *rows)
{
    size_t count = 0;
    for (int target = 0; target < (args->broadcast ? 1 : args->n_pes); target++)
        count += shmemi_plan_count(args, rows, args->rank, target);
    return count;
}

SHMEMI_INLINE bool shmemi_plan_overlaps(const shmemi_plan_args *args, size_t sent)
{
    return sent > 0 && args->capacity > 0 &&
           shmemi_overlap(args->dest, args->capacity * args->element_size, args->source,
                          sent * args->element_size);
}

SHMEMI_INLINE void shmemi_plan_report_count(const shmemi_plan_args *args, const size_t *rows,
                                            int source)
{
    if (args->recv_counts && shmemi_plan_includes(args->sender, source) &&
        shmemi_plan_includes(args->receiver, args->rank))
        args->recv_counts[args->sender == SHMEMI_EVERY_RANK ? source : 0] =
            shmemi_plan_count(args, rows, source, args->rank);
}

SHMEMI_INLINE shmemi_plan_demand shmemi_plan_demand_of(const shmemi_plan_args *args,
                                                       const size_t *rows)
{
    shmemi_plan_demand demand = {-1, 0, 0, 0, 0};
    for (int rank = 0; rank < args->n_pes; rank++) {
        size_t element_size = shmemi_plan_count(args, rows, rank, args->n_pes + 1);
        if (element_size != args->element_size)
            demand.other_element_size = element_size;
    }
    for (int target = 0; target < args->n_pes && demand.short_rank < 0; target++) {
        demand.arriving = 0;
        demand.capacity = shmemi_plan_count(args, rows, target, args->n_pes);
        for (int source = 0; source < args->n_pes; source++) {
            size_t count = shmemi_plan_count(args, rows, source, target);
            demand.arriving =
                count > SIZE_MAX - demand.arriving ? SIZE_MAX : demand.arriving + count;
            if (source != target && count > demand.longest)
                demand.longest = count;
        }
        if (demand.arriving > demand.capacity)
            demand.short_rank = target;
    }
    return demand;
}

SHMEMI_INLINE size_t shmemi_plan_piece_length(size_t count, int chunks)
{
    return count / chunks + (count % chunks != 0);
}

SHMEMI_INLINE size_t shmemi_plan_aligned(size_t nbytes)
{
    return (nbytes + SHMEMI_PLAN_ALIGNMENT - 1) / SHMEMI_PLAN_ALIGNMENT * SHMEMI_PLAN_ALIGNMENT;
}

SHMEMI_INLINE size_t shmemi_plan_piece_start(size_t count, int chunks, int piece)
{
    size_t start = shmemi_plan_piece_length(count, chunks) * piece;
    return start < count ? start : count;
}

/* The demand must have been met. */
SHMEMI_INLINE shmemi_move shmemi_plan_move_of(const shmemi_plan_args *args, const size_t *rows,
                                              size_t longest, const shmemi_hop *hop)
{
    size_t count = shmemi_plan_count(args, rows, hop->source, hop->target);
    size_t start = shmemi_plan_piece_start(count, args->chunks, hop->first_piece);
    size_t end = shmemi_plan_piece_start(count, args->chunks, hop->first_piece + hop->pieces);
    shmemi_move move = {NULL, NULL, (end - start) * args->element_size};
    if (move.nbytes == 0)
        return move;

    size_t in_source = start, in_dest = start;
    for (int target = 0; target < hop->target && !args->broadcast; target++)
        in_source += shmemi_plan_count(args, rows, hop->source, target);
    for (int source = 0; source < hop->source; source++)
        in_dest += shmemi_plan_count(args, rows, source, hop->target);
    char *dest = args->dest + in_dest * args->element_size;
    size_t pitch =
        shmemi_plan_aligned(shmemi_plan_piece_length(longest, args->chunks) * args->element_size);

    move.to = hop->to_place == SHMEMI_IN_DEST ? dest : args->relay + hop->to_place * pitch;
    if (hop->from != args->rank)
        return move;
    if (hop->from_place == SHMEMI_IN_SOURCE)
        move.from = args->source + in_source * args->element_size;
    else
        move.from =
            hop->from_place == SHMEMI_IN_DEST ? dest : args->relay + hop->from_place * pitch;
    return move;
}

#endif
