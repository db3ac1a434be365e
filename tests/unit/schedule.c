/* Plays every schedule in one process, on expressions instead of numbers. */
#include "check.h"

#include <shmem/detail/collective.h>

#define MAX_SIZE 65
#define MAX_COUNT (2 * MAX_SIZE + 3)

/* After the last round, every rank has heard from every other. */
static void check_dissemination(int size)
{
    bool heard[MAX_SIZE][MAX_SIZE] = {{false}}, before[MAX_SIZE][MAX_SIZE];
    for (int rank = 0; rank < size; rank++)
        heard[rank][rank] = true;
    for (int round = 0; round < shmemi_round_count(size); round++) {
        memcpy(before, heard, sizeof heard);
        for (int rank = 0; rank < size; rank++) {
            int target = shmemi_round_target(rank, size, round);
            CHECK(target >= 0 && target < size && target != rank);
            CHECK_EQ(shmemi_round_source(target, size, round), rank);
            for (int other = 0; other < size; other++)
                heard[target][other] |= before[rank][other];
        }
    }
    for (int rank = 0; rank < size; rank++)
        CHECK(!memchr(heard[rank], false, size));
}

typedef struct {
    uint64_t tree; /* a hash of the operands, their order and the parentheses */
    uint64_t ranks[2];
    int terms, leftmost, rightmost;
    bool in_order; /* each rank is followed by the next, modulo the size */
} expression;

static expression work[MAX_SIZE][MAX_COUNT];
static int team_size;
static size_t count;

static void start(int size, size_t elements)
{
    team_size = size;
    count = elements;
    for (int rank = 0; rank < size; rank++)
        for (size_t i = 0; i < count; i++) {
            work[rank][i] = (expression){scramble(i * MAX_SIZE + rank), {0}, 1, rank, rank, true};
            work[rank][i].ranks[rank / 64] = (uint64_t)1 << rank % 64;
        }
}

static expression combine(expression left, expression right)
{
    CHECK(!(left.ranks[0] & right.ranks[0]) && !(left.ranks[1] & right.ranks[1]));
    bool adjacent = (left.rightmost + 1) % team_size == right.leftmost;
    return (expression){scramble(scramble(left.tree) + right.tree),
                        {left.ranks[0] | right.ranks[0], left.ranks[1] | right.ranks[1]},
                        left.terms + right.terms,
                        left.leftmost,
                        right.rightmost,
                        left.in_order && right.in_order && adjacent};
}

static void check_distance(int distance, int size)
{
    CHECK(abs(distance) < size && __builtin_popcount(abs(distance)) == 1);
}

static void check_partners(const shmemi_step *steps, int rank, int size)
{
    const shmemi_step *own = &steps[rank];
    if (own->to) {
        check_distance(own->to, size);
        const shmemi_step *receiver = &steps[shmemi_rank_at(rank, size, own->to)];
        CHECK_EQ(receiver->from, -own->to);
        CHECK_EQ(receiver->received.first, own->sent.first);
        CHECK_EQ(receiver->received.count, own->sent.count);
        CHECK_EQ(receiver->action == SHMEMI_STORE, own->action == SHMEMI_STORE);
        CHECK(own->sent.first + own->sent.count <= count);
    }
    if (own->from) {
        check_distance(own->from, size);
        CHECK_EQ(steps[shmemi_rank_at(rank, size, own->from)].to, -own->from);
    }
    /* A store may arrive while the rank is still sending. */
    if (own->to && own->from && own->action == SHMEMI_STORE)
        CHECK(own->sent.first + own->sent.count <= own->received.first ||
              own->received.first + own->received.count <= own->sent.first);
}

static void receive(const shmemi_step *step, expression *own, const expression *incoming)
{
    for (size_t i = step->received.first; i < step->received.first + step->received.count; i++)
        own[i] = step->action == SHMEMI_PREPEND  ? combine(incoming[i], own[i])
                 : step->action == SHMEMI_APPEND ? combine(own[i], incoming[i])
                                                 : incoming[i];
}

static void play(shmemi_pattern pattern, shmemi_members level, int root)
{
    static expression before[MAX_SIZE][MAX_COUNT];
    shmemi_step steps[MAX_SIZE];
    for (int index = 0; index < shmemi_step_count(pattern, level.size); index++) {
        for (int rank = 0; rank < level.size; rank++) {
            steps[rank] = shmemi_step_of(pattern, rank, level.size, root, index, count);
            memcpy(before[rank], work[shmemi_member(&level, rank)], count * sizeof(expression));
        }
        for (int rank = 0; rank < level.size; rank++) {
            check_partners(steps, rank, level.size);
            if (steps[rank].from)
                receive(&steps[rank], work[shmemi_member(&level, rank)],
                        before[shmemi_rank_at(rank, level.size, steps[rank].from)]);
        }
    }
}

static void check_in_order(int rank, int leftmost, int terms)
{
    for (size_t i = 0; i < count; i++) {
        CHECK(work[rank][i].in_order);
        CHECK_EQ(work[rank][i].leftmost, leftmost);
        CHECK_EQ(work[rank][i].terms, terms);
    }
}

static void check_all_have_the_total(void)
{
    for (int rank = 0; rank < team_size; rank++)
        for (size_t i = 0; i < count; i++) {
            CHECK_EQ(work[rank][i].terms, team_size);
            CHECK_EQ(work[rank][i].tree, work[0][i].tree);
        }
}

static void check_root(int size, int root)
{
    shmemi_members team = {0, 1, size, NULL};
    start(size, 2);
    play(SHMEMI_GATHERING, team, root);
    check_in_order(root, root, size);
    play(SHMEMI_SPREADING, team, root);
    check_all_have_the_total();
}

/* With a `node_size` of 0, the team is one level. */
static void play_phases(shmemi_algorithm algorithm, shmemi_reduce_mode mode, int node_size)
{
    for (int index = 0;; index++) {
        shmemi_phase phase = shmemi_phase_of(algorithm, mode, node_size > 0, index);
        if (phase.level < 0)
            return;
        if (phase.level == SHMEMI_WHOLE_TEAM) {
            play(phase.pattern, (shmemi_members){0, 1, team_size, NULL}, 0);
            continue;
        }
        CHECK(node_size > 0);
        int nodes = (team_size + node_size - 1) / node_size;
        if (phase.level == SHMEMI_LEADERS)
            play(phase.pattern, (shmemi_members){0, node_size, nodes, NULL}, 0);
        for (int first = 0; phase.level == SHMEMI_OWN_DOMAIN && first < team_size;
             first += node_size) {
            int size = team_size - first < node_size ? team_size - first : node_size;
            play(phase.pattern, (shmemi_members){first, 1, size, NULL}, 0);
        }
    }
}

static void check_reductions(int size, size_t elements, int node_size)
{
    static const shmemi_algorithm algorithms[] = {SHMEMI_ALGO_DOUBLING, SHMEMI_ALGO_RABENSEIFNER,
                                                  SHMEMI_ALGO_TREE};
    for (size_t i = 0; i < COUNT_OF(algorithms); i++) {
        start(size, elements);
        play_phases(algorithms[i], size % 2 ? SHMEMI_TO_ALL : SHMEMI_SCATTERED, node_size);
        check_all_have_the_total();
        if (algorithms[i] == SHMEMI_ALGO_TREE)
            check_in_order(0, 0, size);
    }
}

static void check_scans(int size, int node_size)
{
    start(size, 2);
    play_phases(SHMEMI_ALGO_TREE, SHMEMI_INSCAN, node_size);
    for (int rank = 0; rank < size; rank++)
        check_in_order(rank, 0, rank + 1);
    start(size, 2);
    play_phases(SHMEMI_ALGO_TREE, SHMEMI_EXSCAN, node_size);
    for (int rank = 1; rank < size; rank++)
        check_in_order(rank, 0, rank);
}

static void check_slices(size_t elements, size_t unit, int size)
{
    size_t covered = 0;
    for (int rank = 0; rank < size; rank++) {
        shmemi_range slice = shmemi_slice(elements, unit, rank, size);
        CHECK_EQ(slice.first, covered);
        CHECK(slice.count == 0 || slice.first % unit == 0);
        covered += slice.count;
    }
    CHECK_EQ(covered, elements);
}

int main(void)
{
    static const int node_sizes[] = {0, 1, 3, 8};
    for (int size = 1; size <= MAX_SIZE; size++) {
        const size_t counts[] = {1, size / 2, size, 2 * size + 3};
        check_dissemination(size);
        for (int root = 0; root < size; root++)
            check_root(size, root);
        for (size_t i = 0; i < COUNT_OF(node_sizes); i++) {
            check_scans(size, node_sizes[i]);
            for (size_t j = 0; j < COUNT_OF(counts); j++)
                check_reductions(size, counts[j], node_sizes[i]);
        }
        for (size_t i = 0; i < COUNT_OF(counts); i++)
            check_slices(counts[i], 4, size);
    }
    CHECK_EQ(shmemi_round_count(INT32_MAX), 31);
    CHECK_EQ(shmemi_round_target(INT32_MAX - 1, INT32_MAX, 30), (1 << 30) - 1);
    CHECK_EQ(shmemi_rank_at(INT32_MAX - 1, INT32_MAX, 1 << 30), (1 << 30) - 1);
    return 0;
}
