/* Random plans that wait, wander and cross themselves, as no generator's do. */
#ifndef TEST_DRAFT_H
#define TEST_DRAFT_H

#include "check.h"

#include <shmemx.h>

#define MOST_PES 8
#define MOST_STEPS 4
#define MOST_CHUNKS 5
#define MOST_ROUTES (MOST_PES * MOST_PES * MOST_CHUNKS)
#define TEXT_BYTES (16 * KIB)

typedef struct {
    shmemx_plan_info_t info;
    int ranks[MOST_ROUTES][MOST_STEPS + 1];
    int shares[MOST_ROUTES];
} draft;

static inline bool has_pair(const shmemx_plan_info_t *info, int source, int target)
{
    return info->type == SHMEMX_PLAN_ALL2ALL ||
           (info->type == SHMEMX_PLAN_GATHER ? target : source) == info->root;
}

static inline int pick(uint64_t *random, int bound)
{
    CHECK(bound > 0);
    return (int)random_below(random, bound);
}

static inline void random_draft(draft *plan, shmemx_plan_type_t type, int n, uint64_t *random)
{
    shmemx_plan_info_t *info = &plan->info;
    bool broadcast = type == SHMEMX_PLAN_BROADCAST;
    info->type = type;
    info->n_pes = n;
    info->root = type == SHMEMX_PLAN_ALL2ALL ? 0 : pick(random, n);
    info->steps = 1 + pick(random, MOST_STEPS);
    info->chunks = 1 + pick(random, MOST_CHUNKS);
    info->routes = 0;
    for (int pair = 0; pair < n * n; pair++) {
        for (int left = has_pair(info, pair / n, pair % n) ? info->chunks : 0; left > 0;) {
            int *ranks = plan->ranks[info->routes], pieces = broadcast ? 1 : 1 + pick(random, left);
            ranks[0] = pair / n;
            for (int step = 1; step < info->steps; step++)
                ranks[step] = pick(random, n);
            ranks[info->steps] = pair % n;
            left -= pieces;
            plan->shares[info->routes++] = broadcast ? left : pieces;
        }
    }
}

/* Returns its length. */
static inline size_t write_draft(const draft *plan, char text[TEXT_BYTES])
{
    static const char *const types[] = {"all2all", "scatter", "gather", "broadcast"};
    const shmemx_plan_info_t *info = &plan->info;
    char *end = text;
    end +=
        sprintf(end, "{\"type\":\"%s\",\"num_gpus\":%d,\"main_gpu\":%d,\"num_chunks\":%d,\"plan\":",
                types[info->type], info->n_pes, info->root, info->chunks);
    for (int route = 0; route < info->routes; route++)
        for (int i = 0; i <= info->steps; i++)
            end += sprintf(end, "%s%d", i ? "," : route ? "],[" : "[[", plan->ranks[route][i]);
    for (int route = 0; route < info->routes; route++)
        end += sprintf(end, "%s%d", route ? "," : "]],\"chunks\":[", plan->shares[route]);
    return end + sprintf(end, "]}") - text;
}

static inline shmemx_plan_t *random_plan(shmemx_plan_type_t type, int n_pes, uint64_t *random)
{
    static draft drafted;
    static char text[TEXT_BYTES];
    shmemx_plan_t *plan;
    random_draft(&drafted, type, n_pes, random);
    CHECK_EQ(shmemx_plan_parse(text, write_draft(&drafted, text), &plan), 0);
    return plan;
}

#endif
