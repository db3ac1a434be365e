/* Plays every schedule in one process, on expressions instead of numbers. */
#include "teams.h"

#include <shmem/detail/walk.h>

#define MAX_SIZE 65
#define MAX_COUNT (2 * MAX_SIZE + 3)
/* An element counts as one byte, and the scratch buffer follows the working one. */
#define CHUNK (2 * MAX_COUNT)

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
    size_t element;
    bool in_order; /* each rank is followed by the next, modulo the size */
} expression;

static expression work[MAX_SIZE][2 * CHUNK];
static model_team team;
static int team_size;
static size_t count;

static void start(int size, size_t elements)
{
    team_size = size;
    count = elements;
    for (int rank = 0; rank < size; rank++)
        for (size_t i = 0; i < count; i++) {
            work[rank][i] = (expression){scramble(rank), {0}, 1, rank, rank, i, true};
            work[rank][i].ranks[rank / 64] = (uint64_t)1 << rank % 64;
        }
}

static expression combine(expression left, expression right)
{
    CHECK(!(left.ranks[0] & right.ranks[0]) && !(left.ranks[1] & right.ranks[1]));
    CHECK_EQ(left.element, right.element);
    bool adjacent = (left.rightmost + 1) % team_size == right.leftmost;
    return (expression){scramble(scramble(left.tree) + right.tree),
                        {left.ranks[0] | right.ranks[0], left.ranks[1] | right.ranks[1]},
                        left.terms + right.terms,
                        left.leftmost,
                        right.rightmost,
                        left.element,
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
    shmemi_step steps[MAX_SIZE] = {0};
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
            CHECK_EQ(work[rank][i].element, i);
            CHECK_EQ(work[rank][i].tree, work[0][0].tree);
        }
}

static void check_root(int size, int root)
{
    shmemi_members all = {0, 1, size, NULL};
    start(size, 2);
    play(SHMEMI_GATHERING, all, root);
    check_in_order(root, root, size);
    play(SHMEMI_SPREADING, all, root);
    check_all_have_the_total();
}

static void send_slices(const shmemi_chunk *chunk, shmemi_phase phase, int rank)
{
    const shmemi_team_desc *desc = &team.descs[rank];
    for (int index = 0; index < shmemi_leg_count(desc, phase); index++) {
        shmemi_leg leg = shmemi_leg_of_slices(desc, chunk, phase, index);
        int to = model_neighbour(desc, phase.level, index + 1);
        CHECK_EQ(shmemi_leg_of_slices(&team.descs[to], chunk, phase, index).from, -leg.to);
        CHECK(!leg.to || leg.dest_at + leg.nbytes <= COUNT_OF(work[to]));
        for (size_t i = 0; leg.to && i < leg.nbytes; i++)
            work[to][leg.dest_at + i] = work[rank][leg.source_at + i];
    }
}

static void fold_slices(const shmemi_chunk *chunk, int level, int rank)
{
    const shmemi_level *ranks = &team.descs[rank].levels[level];
    shmemi_range slice = shmemi_slice_in(&team.descs[rank], chunk, level, ranks->rank);
    for (size_t i = 0; i < slice.count; i++) {
        expression *own = &work[rank][slice.first + i], sum = {0};
        for (int other = 0; other < ranks->members.size; other++) {
            expression *term =
                other == ranks->rank
                    ? own
                    : &work[rank][CHUNK + other * shmemi_slot_bytes(chunk, level) + i];
            expression before = sum;
            sum = other ? combine(sum, *term) : *term;
            *term = chunk->mode == SHMEMI_EXSCAN ? before : sum;
        }
        if (chunk->mode < SHMEMI_INSCAN)
            *own = sum;
    }
}

static void play_phase(const shmemi_chunk *chunk, shmemi_phase phase)
{
    for (int rank = 0; rank < team_size; rank++) {
        const shmemi_level *level = &team.descs[rank].levels[phase.level];
        if (shmemi_steps_in(&team.descs[rank], phase) == 0)
            continue;
        if (phase.pattern >= SHMEMI_SCATTERING)
            send_slices(chunk, phase, rank);
        else if (level->rank == 0)
            play(phase.pattern, level->members, 0);
    }
    for (int rank = 0; rank < team_size && phase.pattern == SHMEMI_SCATTERING; rank++)
        if (shmemi_steps_in(&team.descs[rank], phase))
            fold_slices(chunk, phase.level, rank);
}

/* Walks one chunk of up to that many elements, and returns it. */
static shmemi_chunk walk(shmemi_algorithm algorithm, shmemi_reduce_mode mode, size_t elements)
{
    shmemi_reduce_args args = {team.descs, .mode = mode, .algorithm = algorithm,
                               .by_domains = team.descs->spans_domains && mode < SHMEMI_INSCAN};
    shmemi_chunk chunk = shmemi_chunk_for(&args, 1);
    shmemi_chunking cut = shmemi_chunking_of(team.descs, &chunk);
    shmemi_size_chunk(&chunk, &cut, elements < cut.most ? elements : cut.most);
    CHECK(chunk.count > 0 && chunk.count <= CHUNK);
    start(team.size, chunk.count);
    shmemi_phase phase;
    for (int index = 0; (phase = shmemi_phase_of(&chunk, index)).level >= 0; index++)
        play_phase(&chunk, phase);
    return chunk;
}

/* Within each node from left to right, and then the nodes. */
static uint64_t promised_tree(void)
{
    start(team.size, 1);
    for (int rank = 1; rank < team.size; rank++)
        if (rank % team.per_node)
            *work[rank - rank % team.per_node] =
                combine(*work[rank - rank % team.per_node], *work[rank]);
    for (int rank = team.per_node; rank < team.size; rank += team.per_node)
        *work[0] = combine(*work[0], *work[rank]);
    return work[0]->tree;
}

static void check_flat(size_t elements)
{
    uint64_t promised = promised_tree();
    walk(SHMEMI_ALGO_FLAT, SHMEMI_TO_ALL, elements);
    check_all_have_the_total();
    CHECK_EQ(work[0]->tree, promised);
    shmemi_chunk chunk = walk(SHMEMI_ALGO_FLAT, SHMEMI_SCATTERED, elements);
    for (int rank = 0; rank < team.size && chunk.has_blocks; rank++) {
        size_t first = shmemi_piece_at(team.descs, &chunk, rank);
        for (size_t i = first; i < first + chunk.count / team.size; i++)
            CHECK(work[rank][i].tree == promised && work[rank][i].element == i);
    }
}

static void check_reductions(size_t elements)
{
    static const shmemi_algorithm algorithms[] = {SHMEMI_ALGO_DOUBLING, SHMEMI_ALGO_RABENSEIFNER,
                                                  SHMEMI_ALGO_TREE};
    uint64_t trees[COUNT_OF(algorithms)];
    for (size_t i = 0; i < COUNT_OF(algorithms); i++) {
        walk(algorithms[i], team.size % 2 ? SHMEMI_TO_ALL : SHMEMI_SCATTERED, elements);
        check_all_have_the_total();
        trees[i] = work[0]->tree;
    }
    check_in_order(0, 0, team.size);
    CHECK_EQ(trees[0], trees[1]);
    if (team.descs->widest <= SHMEMI_MAX_FLAT_PES)
        check_flat(elements);
}

static void check_scans(shmemi_algorithm algorithm, size_t elements)
{
    walk(algorithm, SHMEMI_INSCAN, elements);
    for (int rank = 0; rank < team.size; rank++)
        check_in_order(rank, 0, rank + 1);
    walk(algorithm, SHMEMI_EXSCAN, elements);
    for (int rank = 1; rank < team.size; rank++)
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
    static const int node_sizes[] = {1, 3, 8, MAX_SIZE};
    for (int size = 1; size <= MAX_SIZE; size++) {
        const size_t counts[] = {1, (size + 1) / 2, size, 2 * size + 3};
        check_dissemination(size);
        for (int root = 0; root < size; root++)
            check_root(size, root);
        for (size_t i = 0; i < COUNT_OF(node_sizes); i++) {
            model_team_of(&team, size, node_sizes[i], WORLD_AREA, SHMEMI_FROM_HOST,
                          SHMEMI_ALGO_AUTO);
            for (int rank = 0; rank < size; rank++)
                team.descs[rank].chunk_bytes = CHUNK;
            check_scans(SHMEMI_ALGO_TREE, 2);
            check_scans(size <= SHMEMI_MAX_FLAT_PES ? SHMEMI_ALGO_FLAT : SHMEMI_ALGO_TREE, size);
            for (size_t j = 0; j < COUNT_OF(counts); j++)
                check_reductions(counts[j]);
        }
        for (size_t i = 0; i < COUNT_OF(counts); i++)
            check_slices(counts[i], 4, size);
    }
    CHECK_EQ(shmemi_round_count(INT32_MAX), 31);
    CHECK_EQ(shmemi_round_target(INT32_MAX - 1, INT32_MAX, 30), (1 << 30) - 1);
    CHECK_EQ(shmemi_rank_at(INT32_MAX - 1, INT32_MAX, 1 << 30), (1 << 30) - 1);
    return 0;
}
