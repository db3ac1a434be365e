/* From a verified plan's routes to the transfers that carry them out. */
#include "plans/hops.h"

#include "common/basics.h"
#include "plans/verify.h"

#include <stdlib.h>

/* Where some pieces are, on the rank that they have reached. */
typedef struct {
    bool reached;
    int place, signal;
} holding;

typedef struct {
    shmemx_plan_t *plan;
    int hops[SHMEMX_PLAN_MAX_PES], signals[SHMEMX_PLAN_MAX_PES], relayed[SHMEMX_PLAN_MAX_PES];
} compiler;

static const holding at_the_source = {true, SHMEMI_IN_SOURCE, SHMEMI_NO_SIGNAL};

static holding add_hop(compiler *state, shmemi_hop hop, holding from, bool into_dest)
{
    hop.from_place = from.place;
    hop.awaited = from.signal;
    hop.to_place = into_dest ? SHMEMI_IN_DEST : state->relayed[hop.to];
    hop.signal = state->signals[hop.to]++;
    state->relayed[hop.to] += into_dest ? 0 : hop.pieces;
    state->hops[hop.from]++;
    state->hops[hop.to] += hop.to != hop.from;
    state->plan->hops[state->plan->hop_count++] = hop;
    return (holding){true, hop.to_place, hop.signal};
}

/* A rank's message to itself is one local copy, whatever its routes say. */
static void add_own_messages(compiler *state)
{
    const shmemx_plan_info_t *info = &state->plan->info;
    for (int rank = 0; rank < info->n_pes; rank++) {
        shmemi_hop hop = {0, rank, rank, rank, rank, .pieces = info->chunks};
        if (shmemi_plan_has_pair(info, rank, rank))
            add_hop(state, hop, at_the_source, true);
    }
}

static void add_routes(compiler *state)
{
    const shmemx_plan_t *plan = state->plan;
    int dealt[SHMEMX_PLAN_MAX_PES][SHMEMX_PLAN_MAX_PES] = {{0}};
    for (int route = 0; route < plan->info.routes; route++) {
        const uint8_t *ranks = shmemi_plan_route(plan, route);
        int source = ranks[0], target = ranks[plan->info.steps], pieces = plan->shares[route];
        if (source == target || pieces == 0)
            continue;
        int last = plan->info.steps - 1;
        while (ranks[last] == target)
            last--;
        holding held = at_the_source;
        for (int step = 0; step <= last; step++) {
            shmemi_hop hop = {step,   ranks[step],           ranks[step + 1], source,
                              target, dealt[source][target], .pieces = pieces};
            if (hop.from != hop.to)
                held = add_hop(state, hop, held, step == last);
        }
        dealt[source][target] += pieces;
    }
}

/* Every rank wants every piece. So it takes each once, into its dest, and forwards it from there.
 */
static void add_broadcast(compiler *state)
{
    const shmemx_plan_t *plan = state->plan;
    const shmemx_plan_info_t *info = &plan->info;
    holding *holdings = shmemi_new(info->chunks * info->n_pes, sizeof *holdings);
    for (int piece = 0; piece < info->chunks; piece++)
        holdings[piece * info->n_pes + info->root] = at_the_source;
    for (int step = 0; step < info->steps; step++) {
        for (int route = 0; route < info->routes; route++) {
            const uint8_t *ranks = shmemi_plan_route(plan, route);
            int from = ranks[step], to = ranks[step + 1], piece = plan->shares[route];
            holding *held = &holdings[piece * info->n_pes];
            shmemi_hop hop = {step, from, to, info->root, to, piece, .pieces = 1};
            if (!held[to].reached)
                held[to] = add_hop(state, hop, held[from], true);
        }
    }
    free(holdings);
}

/* Within a step each rank starts with the next one up, so that not all send to the same at once.
 * Local copies come last, as nobody else waits for them. */
static int64_t position_of(const shmemi_hop *hop)
{
    int distance = (hop->to - hop->from - 1 + SHMEMX_PLAN_MAX_PES) % SHMEMX_PLAN_MAX_PES;
    return ((int64_t)(hop->step * SHMEMX_PLAN_MAX_PES + distance) << 32) + hop->signal;
}

static int compare_hops(const void *a, const void *b)
{
    return (position_of(a) > position_of(b)) - (position_of(a) < position_of(b));
}

static void compile(shmemx_plan_t *plan)
{
    const shmemx_plan_info_t *info = &plan->info;
    compiler state = {.plan = plan};
    plan->hops = shmemi_new(info->routes * info->steps + info->n_pes, sizeof *plan->hops);
    add_own_messages(&state);
    if (info->type == SHMEMX_PLAN_BROADCAST)
        add_broadcast(&state);
    else
        add_routes(&state);
    qsort(plan->hops, plan->hop_count, sizeof *plan->hops, compare_hops);
    for (int rank = 0; rank < info->n_pes; rank++) {
        plan->most_hops = (int)shmemi_max(plan->most_hops, state.hops[rank]);
        plan->most_signals = (int)shmemi_max(plan->most_signals, state.signals[rank]);
        plan->most_relayed = (int)shmemi_max(plan->most_relayed, state.relayed[rank]);
    }
}

shmemi_status shmemi_plan_finish(shmemi_status status, shmemx_plan_t **plan)
{
    if (status == SHMEMI_OK && shmemi_plan_verify(*plan) == SHMEMI_OK) {
        compile(*plan);
        return SHMEMI_OK;
    }
    shmemx_plan_destroy(*plan);
    *plan = NULL;
    return SHMEMI_FAILED;
}
