/* Whether a plan's routes deliver every piece of every message, once. */
#include "plans/verify.h"

#include <stdio.h>
#include <stdlib.h>

static shmemi_status verify_root(shmemx_plan_t *plan)
{
    shmemx_plan_info_t *info = &plan->info;
    if (info->type == SHMEMX_PLAN_ALL2ALL)
        return SHMEMI_OK;
    int end = info->type == SHMEMX_PLAN_GATHER ? info->steps : 0;
    const char *witness = "\"main_gpu\"";
    if (info->root == SHMEMI_NO_ROOT) {
        info->root = shmemi_plan_route(plan, 0)[end];
        witness = "route 0";
    }
    for (int route = 0; route < info->routes; route++) {
        int rank = shmemi_plan_route(plan, route)[end];
        if (rank != info->root)
            return shmemi_fail("route %d %s at rank %d, but by %s the root of this %s is %d", route,
                               end ? "ends" : "starts", rank, witness,
                               shmemi_plan_type_names[info->type], info->root);
    }
    return SHMEMI_OK;
}

static shmemi_status verify_distinct_pieces(const shmemx_plan_t *plan)
{
    const shmemx_plan_info_t *info = &plan->info;
    bool *delivered = shmemi_new(info->n_pes, info->chunks);
    shmemi_status status = SHMEMI_OK;
    for (int route = 0; route < info->routes && status == SHMEMI_OK; route++) {
        int target = shmemi_plan_route(plan, route)[info->steps], piece = plan->shares[route];
        if (delivered[target * info->chunks + piece])
            status = shmemi_fail("route %d brings piece %d to rank %d a second time", route, piece,
                                 target);
        delivered[target * info->chunks + piece] = true;
    }
    free(delivered);
    return status;
}

static shmemi_status verify_pairs(const shmemx_plan_t *plan)
{
    const shmemx_plan_info_t *info = &plan->info;
    int n = info->n_pes, wrong = 0, first = 0;
    int pieces[SHMEMX_PLAN_MAX_PES * SHMEMX_PLAN_MAX_PES] = {0};
    for (int route = 0; route < info->routes; route++) {
        const uint8_t *ranks = shmemi_plan_route(plan, route);
        if (ranks[0] >= n || ranks[info->steps] >= n)
            continue;
        pieces[ranks[0] * n + ranks[info->steps]] +=
            info->type == SHMEMX_PLAN_BROADCAST ? 1 : plan->shares[route];
    }
    for (int pair = 0; pair < n * n; pair++)
        if (shmemi_plan_has_pair(info, pair / n, pair % n) && pieces[pair] != info->chunks &&
            wrong++ == 0)
            first = pair;
    if (wrong == 0)
        return SHMEMI_OK;
    if (pieces[first] == 0)
        return shmemi_fail("no route carries the pair from rank %d to rank %d (wrong pairs: %d)",
                           first / n, first % n, wrong);
    return shmemi_fail("the pieces of the pair from rank %d to rank %d add up to %d, but "
                       "\"num_chunks\" is %d (wrong pairs: %d)",
                       first / n, first % n, pieces[first], info->chunks, wrong);
}

/* A stray rank often leaves a pair without its route, and that pair shows what was meant. */
static shmemi_status verify_ranks(const shmemx_plan_t *plan)
{
    const shmemx_plan_info_t *info = &plan->info;
    for (int i = 0; i < info->routes * (info->steps + 1); i++) {
        if (plan->ranks[i] < info->n_pes)
            continue;
        char pairs[256] = "";
        if (info->root != SHMEMI_NO_ROOT && verify_pairs(plan))
            snprintf(pairs, sizeof pairs, "; also, %s", shmemi_failure());
        return shmemi_fail("a rank of route %d is %d, but \"num_gpus\" is %d%s",
                           i / (info->steps + 1), plan->ranks[i], info->n_pes, pairs);
    }
    return SHMEMI_OK;
}

shmemi_status shmemi_plan_verify(shmemx_plan_t *plan)
{
    if (verify_ranks(plan) || verify_root(plan) ||
        (plan->info.type == SHMEMX_PLAN_BROADCAST && verify_distinct_pieces(plan)))
        return SHMEMI_FAILED;
    return verify_pairs(plan);
}
