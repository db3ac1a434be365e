/* Counts what a stream's collectives put on the links of machines that are not here, from the
 * schedules that the kernels run. With an argument, it prints the worst ratio for each. */
#include "teams.h"

#include "host/coll/cut.h"

#include <shmem/detail/walk.h>

#define MOST_PES 64
#define TOLERANCE 1.05
#define ITEM sizeof(float)

static model_team team;
static size_t sent[MOST_PES][MOST_PES];

static void count(int from, int to, size_t nbytes)
{
    sent[from][to] += from == to ? 0 : nbytes;
}

static void count_round(const shmemi_flat_call *call, const shmemi_round *round, int me)
{
    for (int rank = 0; rank < team.size; rank++) {
        shmemi_access read = shmemi_read_for(call, round, rank),
                      write = shmemi_write_for(call, round, rank);
        count(me, write.rank, write.nbytes);
        if (shmemi_spreads(call, round) ? rank == 0 : shmemi_reduces(call) || write.nbytes)
            count(read.rank, me, read.nbytes);
    }
}

static void count_flat(shmemi_collective_kind kind, size_t nbytes, int root, bool is_staged, int me)
{
    const shmemi_team_desc *desc = &team.descs[me];
    shmemi_flat_call call = {
        .nbytes = nbytes,
        .kind = kind,
        .root = root,
        .desc = *desc,
        .mode = kind == SHMEMI_REDUCE_SCATTER ? SHMEMI_SCATTERED : SHMEMI_TO_ALL,
        .is_sliced = kind == SHMEMI_REDUCE || shmemi_choose_exchange(desc, &desc->tuning, kind,
                                                                     nbytes) == SHMEMI_ALGO_RELAY};
    shmemi_cut_for_lanes(&call, &team.lane_tuning, ITEM);
    if (call.is_large && !is_staged) {
        call.whole = shmemi_cut_of(&call, nbytes, 128);
        call.lanes = 1;
    }
    shmemi_cut cut = is_staged ? call.staged : call.whole;
    for (int lane = 0; lane < call.lanes; lane++) {
        shmemi_range share = shmemi_part(nbytes, call.whole.nbytes, lane);
        for (size_t index = 0; index * cut.nbytes < share.count; index++) {
            shmemi_round round = {shmemi_part(share.count, cut.nbytes, index), cut.slice,
                                  kind == SHMEMI_FCOLLECT && !is_staged};
            count_round(&call, &round, me);
        }
    }
}

static void count_walk(shmemi_collective_kind kind, size_t nbytes, int me)
{
    const shmemi_team_desc *desc = &team.descs[me];
    shmemi_reduce_args args =
        shmemi_reduce_args_for(desc, &desc->tuning, NULL, NULL, nbytes / ITEM, ITEM,
                               kind == SHMEMI_REDUCE ? SHMEMI_TO_ALL : SHMEMI_SCATTERED, 0, true);
    shmemi_chunk chunk = shmemi_chunk_for(&args, ITEM);
    shmemi_chunking cut = shmemi_chunking_of(desc, &chunk);
    CHECK_EQ(args.algorithm, SHMEMI_ALGO_FLAT);
    size_t total = chunk.has_blocks ? args.kept.count : args.count;
    for (size_t index = 0; index * cut.most < total; index++) {
        shmemi_size_chunk(&chunk, &cut, shmemi_part(total, cut.most, index).count);
        shmemi_phase phase;
        for (int next = 0; (phase = shmemi_phase_of(&chunk, next)).level >= 0; next++) {
            for (int i = 0; shmemi_steps_in(desc, phase) && i < shmemi_leg_count(desc, phase);
                 i++) {
                shmemi_leg leg = shmemi_leg_of_slices(desc, &chunk, phase, i);
                count(me, model_neighbour(desc, phase.level, leg.to), leg.nbytes);
            }
        }
    }
}

static void count_gets(shmemi_collective_kind kind, size_t nbytes, int root, bool is_staged, int me)
{
    static char dest, source;
    const shmemi_team_desc *desc = &team.descs[me];
    shmemi_exchange_args args = shmemi_exchange_args_for(
        desc->levels, kind, (shmemi_copy){&dest, &source, nbytes, 1, nbytes, nbytes}, root);
    args.algorithm = shmemi_choose_exchange(desc, &desc->tuning, kind, nbytes);
    CHECK(args.algorithm != SHMEMI_ALGO_TREE);
    size_t piece = is_staged ? shmemi_staged_piece(&args, team.size, 2 * (size_t)desc->chunk_bytes)
                             : nbytes,
           gotten = 0;
    for (size_t index = 0; index * piece < nbytes; index++) {
        args.block.width = shmemi_part(nbytes, piece, index).count;
        for (int phase = 0; phase < SHMEMI_EXCHANGE_PHASES; phase++) {
            for (int i = 0; i < shmemi_get_count(desc, &args, phase); i++) {
                shmemi_pull get = shmemi_get_of(desc, &args, phase, i);
                count(get.rank, me, get.nbytes);
                gotten += get.nbytes;
            }
        }
    }
    CHECK_EQ(gotten, args.dest_step ? team.size * nbytes : nbytes);
}

static void count_call(shmemi_collective_kind kind, size_t nbytes, bool is_staged)
{
    int root = team.size / 2;
    memset(sent, 0, sizeof sent);
    for (int me = 0; me < team.size; me++) {
        CHECK(!shmemi_chooses_packets(&team.descs[me].tuning, kind, nbytes));
        if (team.descs->flat)
            count_flat(kind, nbytes, root, is_staged, me);
        else if (kind >= SHMEMI_REDUCE)
            count_walk(kind, nbytes, me);
        else
            count_gets(kind, nbytes, root, is_staged, me);
    }
}

/* The most bytes that leave or enter a run of `width` PEs, other than within a run of `group`. */
static double busiest_port(int width, int group)
{
    size_t most = 0;
    for (int first = 0; first < team.size; first += width) {
        size_t out = 0, in = 0;
        for (int own = first; own < first + width; own++) {
            for (int other = 0; other < team.size; other++) {
                out += own / group == other / group ? 0 : sent[own][other];
                in += own / group == other / group ? 0 : sent[other][own];
            }
        }
        most = out > most ? out : most;
        most = in > most ? in : most;
    }
    return (double)most;
}

static double busiest_pair(void)
{
    size_t most = 0;
    for (int from = 0; from < team.size; from++)
        for (int to = 0; to < team.size; to++)
            most = sent[from][to] > most ? sent[from][to] : most;
    return (double)most;
}

/* The blocks that must leave or enter the busiest of the groups of that many PEs. */
static double least_blocks(shmemi_collective_kind kind, int group)
{
    double others = team.size - group;
    return kind == SHMEMI_BROADCAST  ? 1
           : kind == SHMEMI_REDUCE   ? 2 * others / team.size
           : kind == SHMEMI_ALLTOALL ? others * group
                                     : others;
}

typedef enum {
    SWITCH,  /* each GPU has one link to all others */
    MESH,    /* each pair has its own */
    ISLANDS, /* each GPU has a slow link to those of other islands */
    NODES,   /* the GPUs of a node share one to other nodes */
    MACHINES
} machine;

static double worst[MACHINES];

static void check_ratio(machine kind, double busiest, double least)
{
    worst[kind] = busiest / least > worst[kind] ? busiest / least : worst[kind];
    if (busiest < least * 0.999 || busiest > least * TOLERANCE)
        fprintf(stderr, "machine %d, %d PEs, %d a node: %.0f bytes, for %.0f\n", kind, team.size,
                team.per_node, busiest, least);
    CHECK(busiest >= least * 0.999 && busiest <= least * TOLERANCE);
}

static void check_links(shmemi_collective_kind kind, size_t nbytes, bool is_staged)
{
    int group = team.descs->flat ? 1 : team.per_node;
    double least = least_blocks(kind, group) * (double)nbytes;
    count_call(kind, nbytes, is_staged);
    check_ratio(team.descs->flat ? SWITCH : NODES, busiest_port(group, group), least);
    if (team.descs->flat)
        check_ratio(MESH, busiest_pair(), least / (team.size - 1));
    else
        check_ratio(ISLANDS, busiest_port(1, group), least / group);
}

/* In a round of packets no store waits for a load from a peer, so it is one trip. A block of a
 * user's kernel takes it if it has threads enough. */
static void check_one_trip(int size, size_t area_bytes, shmemi_origin origin)
{
    const size_t most = 4 * KIB, threads = 256;
    model_team_of(&team, size, size, area_bytes, origin, SHMEMI_ALGO_AUTO);
    const shmemi_tuning *tuning = &team.descs->tuning;
    for (shmemi_collective_kind kind = 0; kind < SHMEMI_KINDS; kind++) {
        CHECK(shmemi_chooses_packets(tuning, kind, most));
        CHECK(most / 8 <= tuning->choices[kind].words_per_thread * threads);
    }
    for (size_t item_size = 1; item_size <= 16; item_size *= 2)
        CHECK(shmemi_reduces_by_packets(team.descs, tuning, SHMEMI_TO_ALL, most, item_size));
}

int main(int argc, char **argv)
{
    static const int shapes[][2] = {{2, 2},  {3, 3},  {4, 4},  {5, 5}, {8, 8}, {16, 16},
                                    {4, 2},  {8, 2},  {8, 4},  {6, 2}, {3, 1}, {8, 1},
                                    {16, 8}, {24, 8}, {20, 4}, {64, 8}};
    static const shmemi_collective_kind kinds[] = {
        SHMEMI_BROADCAST, SHMEMI_FCOLLECT, SHMEMI_ALLTOALL, SHMEMI_REDUCE, SHMEMI_REDUCE_SCATTER};
    static const size_t sizes[] = {MIB, MIB + 4 * KIB + 4, 5 * MIB / 2, 64 * MIB};
    for (size_t shape = 0; shape < COUNT_OF(shapes); shape++) {
        model_team_of(&team, shapes[shape][0], shapes[shape][1], WORLD_AREA, SHMEMI_FROM_STREAM,
                      SHMEMI_ALGO_AUTO);
        for (size_t i = 0; i < 2 * COUNT_OF(kinds) * COUNT_OF(sizes); i++)
            check_links(kinds[i / 2 % COUNT_OF(kinds)], sizes[i / 2 / COUNT_OF(kinds)], i % 2);
    }
    for (int size = 2; size <= MOST_PES; size++) {
        check_one_trip(size, size <= 8 ? 512 * KIB : WORLD_AREA, SHMEMI_FROM_STREAM);
        check_one_trip(size, size <= 8 ? 512 * KIB : WORLD_AREA, SHMEMI_FROM_KERNEL);
    }
    if (argc > 1)
        printf("%s: a switch %.3f, a mesh %.3f, islands %.3f, nodes %.3f\n", argv[0], worst[SWITCH],
               worst[MESH], worst[ISLANDS], worst[NODES]);
    return 0;
}
