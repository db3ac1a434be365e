/* Damages random plans. The verifier must agree with a plain restatement of the rules, and whatever
 * it accepts must deliver everything when its hops are played in one process. */
#include "draft.h"
#include "plans/plan.h"

#define CASES 4000

static bool in_range(int value, int least, int end)
{
    return value >= least && value < end;
}

static bool is_valid(const draft *plan)
{
    const shmemx_plan_info_t *info = &plan->info;
    bool broadcast = info->type == SHMEMX_PLAN_BROADCAST;
    int n = info->n_pes, copies[MOST_PES + 1][MOST_PES + 1][MOST_CHUNKS + 1] = {{{0}}};
    if (n < 1 || info->chunks < 1 || info->routes < 1)
        return false;
    for (int route = 0; route < info->routes; route++) {
        int source = plan->ranks[route][0], target = plan->ranks[route][info->steps];
        int share = plan->shares[route];
        for (int i = 0; i <= info->steps; i++)
            if (!in_range(plan->ranks[route][i], 0, n))
                return false;
        if (!has_pair(info, source, target) || !in_range(share, 0, info->chunks + !broadcast))
            return false;
        copies[source][target][broadcast ? share : 0] += broadcast ? 1 : share;
    }
    for (int pair = 0; pair < n * n; pair++)
        for (int piece = 0; piece < (broadcast ? info->chunks : 1); piece++)
            if (has_pair(info, pair / n, pair % n) &&
                copies[pair / n][pair % n][piece] != (broadcast ? 1 : info->chunks))
                return false;
    return true;
}

static void damage_value(draft *plan, uint64_t *random)
{
    shmemx_plan_info_t *info = &plan->info;
    int route = pick(random, info->routes);
    int *values[] = {&info->n_pes,         &info->root,
                     &info->chunks,        &info->routes,
                     &plan->shares[route], &plan->ranks[route][pick(random, info->steps + 1)]};
    int *value = values[pick(random, COUNT_OF(values))];
    *value += pick(random, value == &info->routes ? 2 : 3) - 1;
}

static size_t damage_text(char *text, size_t nbytes, uint64_t *random)
{
    static const char bytes[] = "0123456789-.e,:[]{}\"\\ \xff";
    CHECK(nbytes > 2);
    for (int edits = 1 + pick(random, 2); edits > 0; edits--) {
        size_t at = random_below(random, nbytes);
        if (pick(random, 4))
            text[at] = bytes[pick(random, sizeof bytes)];
        else
            memmove(text + at, text + at + 1, --nbytes - at);
    }
    return nbytes;
}

typedef struct {
    shmemi_plan_args job;
    /* Per signal: the step that set it, from 1. */
    int *signalled;
} player;

static void play_hop(player *players, const size_t *rows, size_t longest, const shmemi_hop *hop)
{
    player *from = &players[hop->from], *to = &players[hop->to];
    shmemi_move sent = shmemi_plan_move_of(&from->job, rows, longest, hop);
    shmemi_move received = shmemi_plan_move_of(&to->job, rows, longest, hop);
    CHECK_EQ(sent.nbytes, received.nbytes);
    CHECK_EQ(hop->awaited == SHMEMI_NO_SIGNAL, hop->from_place == SHMEMI_IN_SOURCE);
    if (hop->awaited != SHMEMI_NO_SIGNAL)
        CHECK(in_range(from->signalled[hop->awaited], 1, hop->step + 1));
    CHECK_EQ(to->signalled[hop->signal], 0);
    to->signalled[hop->signal] = hop->step + 1;
    if (sent.from && received.to)
        memcpy(received.to, sent.from, sent.nbytes);
}

/* Every message has `count` bytes, and every buffer has just the size that it needs. */
static void play(const shmemx_plan_t *plan, size_t count)
{
    const shmemx_plan_info_t *info = &plan->info;
    int n = info->n_pes;
    bool broadcast = info->type == SHMEMX_PLAN_BROADCAST;
    size_t *rows = shmemi_new((size_t)n * shmemi_plan_row_length(n), sizeof *rows);
    size_t relayed =
        shmemx_plan_workspace_size(plan, count, 1) - shmemx_plan_workspace_size(plan, 0, 1);
    player *players = shmemi_new(n, sizeof *players);
    for (int rank = 0; rank < n; rank++) {
        char *source = shmemi_new(n, count);
        for (int target = 0, run = 0; target < n; target++) {
            if (!has_pair(info, rank, target))
                continue;
            rows[rank * shmemi_plan_row_length(n) + target] = count;
            fill_pattern(source + run++ * count, count, rank * n + (broadcast ? 0 : target));
        }
        players[rank] = (player){{n, rank, info->chunks, broadcast, .dest = shmemi_new(n, count),
                                  source, .element_size = 1, .relay = shmemi_new(relayed, 1)},
                                 shmemi_new(plan->most_signals, sizeof(int))};
    }
    for (int i = 0; i < plan->hop_count; i++)
        play_hop(players, rows, count, &plan->hops[i]);
    for (int rank = 0; rank < n; rank++) {
        shmemi_plan_args *job = &players[rank].job;
        for (int source = 0, run = 0; source < n; source++)
            if (has_pair(info, source, rank))
                CHECK(has_pattern(job->dest + run++ * count, count,
                                  source * n + (broadcast ? 0 : rank)));
        free((void *)job->source);
        free(job->dest);
        free(job->relay);
        free(players[rank].signalled);
    }
    free(players);
    free(rows);
}

static shmemx_plan_t *parse_quietly(const char *text, size_t nbytes)
{
    FILE *real = stderr;
    char message[2048] = "";
    shmemx_plan_t *plan;
    stderr = fmemopen(message, sizeof message, "w");
    int result = shmemx_plan_parse(text, nbytes, &plan);
    fclose(stderr);
    stderr = real;
    CHECK(plan ? result == 0 : result == -1 && strstr(message, "the text: "));
    return plan;
}

static void fuzz_verifier(uint64_t *random)
{
    static draft drafted;
    static char text[TEXT_BYTES];
    int accepted = 0;
    for (int i = 0; i < CASES; i++) {
        random_draft(&drafted, pick(random, 4), 1 + pick(random, MOST_PES - 2), random);
        if (i % 2 == 0)
            damage_value(&drafted, random);
        size_t nbytes = write_draft(&drafted, text);
        shmemx_plan_t *plan =
            parse_quietly(text, i % 2 ? damage_text(text, nbytes, random) : nbytes);
        if (i % 2 == 0)
            CHECK_EQ(plan != NULL, is_valid(&drafted));
        if (plan)
            play(plan, pick(random, 2) ? pick(random, 12) : pick(random, 1000));
        accepted += plan != NULL;
        shmemx_plan_destroy(plan);
    }
    CHECK(accepted > CASES / 10 && accepted < CASES / 2);
}

/* A one-way ring keeps the ranks connected, and a plan must keep to the links that it is given. */
static void fuzz_generator(int n, uint64_t *random)
{
    static double bandwidths[SHMEMX_PLAN_MAX_PES * SHMEMX_PLAN_MAX_PES];
    for (int i = 0; i < n * n; i++)
        bandwidths[i] = (i / n + 1) % n == i % n ? 1 : pick(random, 3) ? 0 : 1 << pick(random, 30);
    for (int kind = 0; kind < 12; kind++) {
        shmemx_plan_recipe_t recipe = {
            kind % 4, kind / 4, n, pick(random, n), n > 16 ? 1 : pick(random, 8), bandwidths};
        shmemx_plan_t *plan;
        CHECK_EQ(shmemx_plan_generate(&recipe, &plan), 0);
        for (const shmemi_hop *hop = plan->hops; hop < plan->hops + plan->hop_count; hop++) {
            int ahead = (hop->to - hop->from + n) % n;
            if (recipe.routing == SHMEMX_PLAN_BALANCED)
                CHECK(ahead == 0 || bandwidths[hop->from * n + hop->to] > 0);
            else if (recipe.routing == SHMEMX_PLAN_RING)
                CHECK(ahead <= 1 || ahead == n - 1);
            else
                CHECK_EQ(hop->step, 0);
        }
        play(plan, 1 + pick(random, 50));
        shmemx_plan_destroy(plan);
    }
}

int main(void)
{
    uint64_t random = test_seed();
    fuzz_verifier(&random);
    for (int n = 1; n <= 16; n++)
        fuzz_generator(n, &random);
    fuzz_generator(SHMEMX_PLAN_MAX_PES, &random);
    return 0;
}
