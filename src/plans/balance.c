/* Spreading pieces over links. Each takes the way that adds least to the sum of a high power of the
 * links' busy times, which stands in for the time of the busiest. It is a heuristic. */
#include "plans/balance.h"

#include <math.h>
#include <stdlib.h>

/* After the first, each piece is taken out and placed again, knowing all the others. */
#define ROUNDS 4
/* Slower links count as this, which keeps the powers finite. */
#define MOST_SLOWNESS 1e6

typedef struct {
    double slowness; /* the time of a piece, or INFINITY */
    double price;    /* of one more */
    int load;
} plan_link;

typedef struct {
    int n_pes;
    plan_link links[SHMEMX_PLAN_MAX_PES][SHMEMX_PLAN_MAX_PES];
} network;

static double eighth_power(double x)
{
    x *= x;
    x *= x;
    return x * x;
}

static void add_load(plan_link *link, int pieces)
{
    link->load += pieces;
    link->price =
        (eighth_power(link->load + 1) - eighth_power(link->load)) * eighth_power(link->slowness);
}

static shmemi_status read_links(network *net, const double *bandwidths)
{
    int n = net->n_pes;
    double fastest = 0;
    for (int i = 0; i < n * n; i++) {
        if (!isfinite(bandwidths[i]) || bandwidths[i] < 0)
            return shmemi_fail("the bandwidth from rank %d to rank %d is %g; it must be 0 or more",
                               i / n, i % n, bandwidths[i]);
        if (i / n != i % n && bandwidths[i] > fastest)
            fastest = bandwidths[i];
    }
    for (int i = 0; i < n * n; i++) {
        plan_link *link = &net->links[i / n][i % n];
        link->slowness = bandwidths[i] == 0                        ? INFINITY
                         : bandwidths[i] < fastest / MOST_SLOWNESS ? MOST_SLOWNESS
                                                                   : fastest / bandwidths[i];
        add_load(link, 0);
    }
    return SHMEMI_OK;
}

/* Dijkstra's path to one target, or Prim's tree to all. */
static shmemi_status grow(const network *net, shmemi_plan_tree *tree)
{
    double costs[SHMEMX_PLAN_MAX_PES];
    bool reached[SHMEMX_PLAN_MAX_PES] = {false};
    for (int rank = 0; rank < SHMEMX_PLAN_MAX_PES; rank++)
        costs[rank] = rank == tree->source ? 0 : INFINITY;
    for (int from = tree->source; from != tree->target;) {
        double so_far = tree->target == SHMEMI_EVERY_RANK ? 0 : costs[from];
        int next = -1;
        reached[from] = true;
        for (int to = 0; to < net->n_pes; to++) {
            if (reached[to])
                continue;
            if (so_far + net->links[from][to].price < costs[to]) {
                costs[to] = so_far + net->links[from][to].price;
                tree->parents[to] = from;
            }
            if (next < 0 || costs[to] < costs[next])
                next = to;
        }
        if (next < 0)
            break;
        if (isinf(costs[next]))
            return shmemi_fail("no links lead from rank %d to rank %d", tree->source,
                               tree->target == SHMEMI_EVERY_RANK ? next : tree->target);
        from = next;
    }
    return SHMEMI_OK;
}

static void load_tree(network *net, const shmemi_plan_tree *tree, int pieces)
{
    if (tree->target != SHMEMI_EVERY_RANK) {
        for (int rank = tree->target; rank != tree->source; rank = tree->parents[rank])
            add_load(&net->links[tree->parents[rank]][rank], pieces);
        return;
    }
    for (int rank = 0; rank < net->n_pes; rank++)
        if (rank != tree->source)
            add_load(&net->links[tree->parents[rank]][rank], pieces);
}

shmemi_status shmemi_plan_balance(int n_pes, const double *bandwidths, shmemi_plan_tree *trees,
                                  int count)
{
    network *net = shmemi_new(1, sizeof *net);
    net->n_pes = n_pes;
    shmemi_status status = read_links(net, bandwidths);
    for (int turn = 0; turn < ROUNDS * count && status == SHMEMI_OK; turn++) {
        shmemi_plan_tree *tree = &trees[turn % count];
        if (turn >= count)
            load_tree(net, tree, -1);
        status = grow(net, tree);
        if (status == SHMEMI_OK)
            load_tree(net, tree, 1);
    }
    free(net);
    return status;
}
