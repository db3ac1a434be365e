/* Exchanges in which only the senders know the counts. */
#include "checks.h"

#include "../refusal.h"

#define EVERYONE (-1)
#define UNTOUCHED ((size_t)12345678)

typedef struct {
    int only_sender, only_receiver;
    size_t most, element;
    uint64_t salt;
    int cramped; /* the rank whose dest is too small, or -1 */
} exchange;

static bool takes_part(int only, int rank)
{
    return only == EVERYONE || only == rank;
}

static uint64_t salt_of(const exchange *x, int from, int to)
{
    return (x->salt * MOST_PES + from) * MOST_PES + to;
}

/* A third of the runs are empty, but none that goes to a cramped rank. */
static size_t run_length(const exchange *x, int from, int to)
{
    uint64_t hash = scramble(salt_of(x, from, to));
    if (!takes_part(x->only_sender, from) || !takes_part(x->only_receiver, to))
        return 0;
    return (to == x->cramped) + (hash % 3 ? (hash >> 8) % (x->most + 1) : 0);
}

static int call(trial *t, const exchange *x, size_t capacity, size_t *received, const size_t *sent)
{
    char *dest = t->dest.start, *source = t->source.start;
    if (x->only_sender != EVERYONE)
        return shmemx_scatterv(t->team, dest, capacity, received, source,
                               t->rank == x->only_sender ? sent : NULL, x->element, x->only_sender);
    if (x->only_receiver != EVERYONE)
        return shmemx_gatherv(t->team, dest, capacity, received, source, &sent[x->only_receiver],
                              x->element, x->only_receiver);
    return shmemx_alltoallv(t->team, dest, capacity, received, source, sent, x->element);
}

static void check_counts(const trial *t, const exchange *x, const size_t *received)
{
    int written = !takes_part(x->only_receiver, t->rank) ? 0
                  : x->only_sender == EVERYONE           ? t->size
                                                         : 1;
    for (int i = 0; i < written; i++)
        CHECK_EQ(received[i],
                 run_length(x, x->only_sender == EVERYONE ? i : x->only_sender, t->rank));
    CHECK_EQ(received[written], UNTOUCHED);
}

static void check_exchange(trial *t, const exchange *x)
{
    size_t sent[MOST_PES], received[MOST_PES + 1], source_bytes = 0, total = 0;
    for (int rank = 0; rank < t->size; rank++) {
        sent[rank] = run_length(x, t->rank, rank);
        fill_pattern(t->input + source_bytes, sent[rank] * x->element, salt_of(x, t->rank, rank));
        source_bytes += sent[rank] * x->element;
        total += run_length(x, rank, t->rank);
    }
    for (size_t i = 0; i < COUNT_OF(received); i++)
        received[i] = UNTOUCHED;
    size_t shortfall = draw(t, 2) ? 1 : (total + 1) / 2, slack = draw(t, 2);
    size_t capacity = t->rank == x->cramped ? total - shortfall : total + slack;
    size_t *counts = draw(t, 4) ? received : NULL;
    prepare(t, (total + slack) * x->element, source_bytes, x->element, 0);
    if (t->rank == x->cramped)
        CHECK_REFUSED(call(t, x, capacity, counts, sent), "but dest has room for");
    else
        CHECK_EQ(call(t, x, capacity, counts, sent), 0);

    size_t first = 0;
    for (int rank = 0; rank < t->size; rank++) {
        size_t count = run_length(x, rank, t->rank);
        if (first + count <= capacity)
            fill_pattern(t->expected + first * x->element, count * x->element,
                         salt_of(x, rank, t->rank));
        first += count;
    }
    check_dest(t, "an uneven exchange");
    if (counts)
        check_counts(t, x, counts);
}

static void check_each_kind(trial *t, size_t most_bytes, bool cramped)
{
    static const size_t elements[] = {1, 3, 8, 20};
    for (int kind = 0; kind < 3; kind++) {
        int root = (int)draw(t, t->size);
        size_t element = elements[draw(t, COUNT_OF(elements))];
        exchange x = {kind == 1 ? root : EVERYONE,
                      kind == 2 ? root : EVERYONE,
                      (most_bytes + element - 1) / element,
                      element,
                      draw(t, 1 << 16),
                      cramped ? root : -1};
        check_exchange(t, &x);
    }
}

void check_uneven(trial *t)
{
    check_each_kind(t, 100, true);
    for (size_t nbytes = SWEEP_START; next_count(t, &nbytes, t->most_bytes / t->size);)
        check_each_kind(t, nbytes, false);
}
