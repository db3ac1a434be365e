/* Plans from recipes. Every piece gets a tree, and the trees become routes. */
#include "plans/generate.h"

#include "common/basics.h"
#include "plans/balance.h"
#include "plans/hops.h"

#include <stdlib.h>
#include <string.h>

/* It divides evenly over 2, 3, 4 and 6 ways. */
#define BALANCED_CHUNKS 12

static int pairs_of(const shmemx_plan_info_t *info)
{
    return info->n_pes * (info->type == SHMEMX_PLAN_ALL2ALL ? info->n_pes : 1);
}

static int trees_per_piece(const shmemx_plan_info_t *info)
{
    return info->type == SHMEMX_PLAN_BROADCAST ? 1 : pairs_of(info);
}

static shmemi_status check_range(const char *name, int value, int least, int most)
{
    if (value < least || value > most)
        return shmemi_fail("%s is %d; it must be from %d to %d", name, value, least, most);
    return SHMEMI_OK;
}

static shmemi_status read_recipe(const shmemx_plan_recipe_t *recipe, shmemx_plan_info_t *info)
{
    *info = (shmemx_plan_info_t){recipe->type, recipe->n_pes, .steps = 1, .chunks = recipe->chunks};
    if (recipe->type != SHMEMX_PLAN_ALL2ALL)
        info->root = recipe->root;
    if (check_range("type", (int)recipe->type, 0, SHMEMI_PLAN_TYPES - 1) ||
        check_range("routing", (int)recipe->routing, 0, SHMEMX_PLAN_BALANCED) ||
        check_range("n_pes", info->n_pes, 1, SHMEMX_PLAN_MAX_PES) ||
        check_range("root", info->root, 0, info->n_pes - 1))
        return SHMEMI_FAILED;
    if (recipe->routing == SHMEMX_PLAN_BALANCED && !recipe->bandwidths)
        return shmemi_fail("a balanced plan needs bandwidths");
    const int usual[] = {
        [SHMEMX_PLAN_DIRECT] = 1, [SHMEMX_PLAN_RING] = 2, [SHMEMX_PLAN_BALANCED] = BALANCED_CHUNKS};
    int most = (int)shmemi_min(SHMEMX_PLAN_MAX_CHUNKS, SHMEMX_PLAN_MAX_ROUTES / pairs_of(info));
    if (info->chunks == 0)
        info->chunks = (int)shmemi_min(usual[recipe->routing], most);
    return check_range("chunks", info->chunks, 1, most);
}

/* The rank opposite gets the pieces from either side in turn. */
static int ring_parent(int source, int rank, int n_pes, int piece)
{
    int ahead = (rank - source + n_pes) % n_pes;
    bool upwards = 2 * ahead == n_pes ? piece % 2 == 0 : 2 * ahead < n_pes;
    return (rank + (upwards ? n_pes - 1 : 1)) % n_pes;
}

/* By piece, and then by pair. The balancer takes them in that order, so links fill evenly. */
static void plant_trees(const shmemx_plan_info_t *info, bool ring, shmemi_plan_tree *trees)
{
    int n = info->n_pes;
    bool broadcast = info->type == SHMEMX_PLAN_BROADCAST;
    for (int piece = 0; piece < info->chunks; piece++) {
        for (int pair = 0; pair < n * n; pair++) {
            int source = pair / n, target = pair % n;
            if (!shmemi_plan_has_pair(info, source, target) || (broadcast && target != source))
                continue;
            trees->source = source;
            trees->target = broadcast ? SHMEMI_EVERY_RANK : target;
            for (int rank = 0; rank < n; rank++)
                trees->parents[rank] = ring ? ring_parent(source, rank, n, piece) : source;
            trees++;
        }
    }
}

static int depth_of(const shmemi_plan_tree *tree, int target)
{
    int depth = 0;
    for (int rank = target; rank != tree->source; rank = tree->parents[rank])
        depth++;
    return depth;
}

/* The piece moves as early as it can, and then waits at its target. Pieces of a pair that go the
 * same way share a route, unless they are a broadcast's. */
static void add_route(shmemx_plan_t *plan, const shmemi_plan_tree *tree, int target, int piece)
{
    shmemx_plan_info_t *info = &plan->info;
    uint8_t *ranks = shmemi_plan_route(plan, info->routes);
    memset(ranks, target, info->steps + 1);
    for (int step = depth_of(tree, target); step > 0; step--)
        ranks[step - 1] = tree->parents[ranks[step]];
    if (info->type == SHMEMX_PLAN_BROADCAST) {
        plan->shares[info->routes++] = piece;
        return;
    }
    for (int route = info->routes - 1, seen = 0; seen < piece; seen += plan->shares[route--]) {
        if (memcmp(shmemi_plan_route(plan, route), ranks, info->steps + 1) == 0) {
            plan->shares[route]++;
            return;
        }
    }
    plan->shares[info->routes++] = 1;
}

static shmemx_plan_t *plan_of(shmemx_plan_info_t info, const shmemi_plan_tree *trees)
{
    int width = trees_per_piece(&info);
    for (int i = 0; i < width * info.chunks; i++)
        for (int target = 0; target < info.n_pes; target++)
            if (shmemi_plan_includes(trees[i].target, target))
                info.steps = (int)shmemi_max(info.steps, depth_of(&trees[i], target));
    info.routes = pairs_of(&info) * info.chunks;
    shmemx_plan_t *plan = shmemi_plan_new(info);
    plan->info.routes = 0;
    for (int i = 0; i < width; i++)
        for (int piece = 0; piece < info.chunks; piece++)
            for (int target = 0; target < info.n_pes; target++)
                if (shmemi_plan_includes(trees[i].target, target))
                    add_route(plan, &trees[piece * width + i], target, piece);
    return plan;
}

static shmemi_status generate(const shmemx_plan_recipe_t *recipe, shmemx_plan_t **plan)
{
    shmemx_plan_info_t info;
    if (read_recipe(recipe, &info))
        return SHMEMI_FAILED;
    int count = trees_per_piece(&info) * info.chunks;
    shmemi_plan_tree *trees = shmemi_new(count, sizeof *trees);
    plant_trees(&info, recipe->routing == SHMEMX_PLAN_RING, trees);
    shmemi_status status = SHMEMI_OK;
    if (recipe->routing == SHMEMX_PLAN_BALANCED)
        status = shmemi_plan_balance(info.n_pes, recipe->bandwidths, trees, count);
    if (status == SHMEMI_OK)
        *plan = plan_of(info, trees);
    free(trees);
    return status;
}

shmemi_status shmemi_plan_generate(const shmemx_plan_recipe_t *recipe, shmemx_plan_t **plan)
{
    *plan = NULL;
    return shmemi_plan_finish(generate(recipe, plan), plan);
}

int shmemx_plan_generate(const shmemx_plan_recipe_t *recipe, shmemx_plan_t **plan)
{
    shmemi_plan_require(__func__, "recipe", recipe);
    shmemi_plan_require(__func__, "plan", plan);
    return shmemi_plan_result(__func__, "the recipe", shmemi_plan_generate(recipe, plan));
}
