/* Plans of every type and routing, run from the host in both modes. With a file, that plan. */
#include "host/refusal.h"
#include "trial.h"

#define LONGEST 20000
#define WIDEST 12
#define BUFFER_BYTES (MOST_PES * LONGEST * WIDEST + 2 * GUARD_BYTES)
#define WORKSPACE_BYTES (24 * MIB)

static char *source, *dest, *workspace;

static trial trial_of(const shmemx_plan_t *plan, shmem_team_t team, size_t element_size)
{
    trial run = {.rank = shmem_team_my_pe(team), .element_size = element_size};
    shmemx_plan_get_info(plan, &run.info);
    run.source = source + element_size;
    run.dest = dest + element_size;
    return run;
}

static int run_uneven(shmemx_plan_t *plan, const trial *run, size_t capacity, size_t *received)
{
    return (run->info.type == SHMEMX_PLAN_ALL2ALL   ? shmemx_plan_alltoallv
            : run->info.type == SHMEMX_PLAN_SCATTER ? shmemx_plan_scatterv
                                                    : shmemx_plan_gatherv)(
        plan, run->dest, capacity, received, run->source, run->send_counts, run->element_size);
}

/* The runs follow each other with no sync, in a workspace that starts dirty. */
static void try_plan(shmemx_plan_t *plan, shmem_team_t team, shmemx_plan_mode_t mode,
                     uint64_t *random)
{
    const size_t widths[] = {1, 4, WIDEST};
    trial run = trial_of(plan, team, widths[pick(random, COUNT_OF(widths))]);
    size_t longest = 2 + random_below(random, pick(random, 3) ? 300 : LONGEST - 2);
    size_t nbytes = shmemx_plan_workspace_size(plan, longest, run.element_size);
    CHECK(nbytes + GUARD_BYTES <= WORKSPACE_BYTES);
    put_pattern(workspace, nbytes, GUARD_SALT);
    put_pattern(workspace + nbytes, GUARD_BYTES, GUARD_SALT);
    CHECK_EQ(shmemx_plan_bind(plan, team, mode, workspace, nbytes), 0);
    for (int round = 0; round < 3; round++) {
        bool even = round == 1 || run.info.type == SHMEMX_PLAN_BROADCAST;
        size_t nelems = even && round == 2 ? random_below(random, 3) : longest, received[MOST_PES];
        draw_counts(&run, nelems, even, random);
        if (pick(random, 2 * run.info.n_pes) == run.rank)
            usleep(1000);
        fill_buffers(&run);
        if (even) {
            CHECK_EQ(shmemx_plan_run(plan, run.dest, run.source, nelems, run.element_size), 0);
        } else {
            CHECK_EQ(run_uneven(plan, &run, run.capacity, received), 0);
            check_counts(&run, received);
        }
        check_buffers(&run);
    }
    CHECK(holds_pattern(workspace + nbytes, GUARD_BYTES, GUARD_SALT));
}

static void try_both_modes(shmemx_plan_t *plan, shmem_team_t team, uint64_t *random)
{
    try_plan(plan, team, SHMEMX_PLAN_STEPWISE, random);
    try_plan(plan, team, SHMEMX_PLAN_ASYNC, random);
    shmemx_plan_destroy(plan);
}

static shmemx_plan_t *generated(shmemx_plan_type_t type, shmemx_plan_routing_t routing, int n_pes,
                                uint64_t *random)
{
    double bandwidths[MOST_PES * MOST_PES];
    for (int i = 0; i < n_pes * n_pes; i++)
        bandwidths[i] = 1 + pick(random, 8);
    shmemx_plan_recipe_t recipe = {type, routing, n_pes, pick(random, n_pes), 0, bandwidths};
    shmemx_plan_t *plan;
    CHECK_EQ(shmemx_plan_generate(&recipe, &plan), 0);
    return plan;
}

static void test_routings(uint64_t *random)
{
    for (int type = 0; type <= SHMEMX_PLAN_BROADCAST; type++) {
        for (int routing = 0; routing <= SHMEMX_PLAN_BALANCED; routing++)
            try_both_modes(generated(type, routing, shmem_n_pes(), random), SHMEM_TEAM_WORLD,
                           random);
        try_both_modes(random_plan(type, shmem_n_pes(), random), SHMEM_TEAM_WORLD, random);
    }
}

/* The even PEs and the odd PEs run different plans at once. */
static void test_teams(uint64_t random)
{
    shmem_team_t pair, team;
    CHECK_EQ(shmem_team_split_2d(SHMEM_TEAM_WORLD, 2, NULL, 0, &pair, NULL, 0, &team), 0);
    random += shmem_my_pe() % 2;
    for (int type = 0; type <= SHMEMX_PLAN_BROADCAST; type++)
        try_both_modes(random_plan(type, shmem_team_n_pes(team), &random), team, &random);
    shmem_barrier_all();
    shmem_team_destroy(pair);
    shmem_team_destroy(team);
}

static void test_lack_of_room(uint64_t *random)
{
    const size_t fits = 256;
    shmemx_plan_t *plan = generated(SHMEMX_PLAN_ALL2ALL, SHMEMX_PLAN_RING, shmem_n_pes(), random);
    trial run = trial_of(plan, SHMEM_TEAM_WORLD, 1);
    size_t received[MOST_PES], nbytes = shmemx_plan_workspace_size(plan, fits, 1);
    CHECK_EQ(shmemx_plan_workspace_size(plan, SIZE_MAX, 4), SIZE_MAX);
    CHECK_EQ(shmemx_plan_bind(plan, SHMEM_TEAM_WORLD, SHMEMX_PLAN_ASYNC, workspace, nbytes), 0);

    draw_counts(&run, fits + 1, true, random);
    fill_buffers(&run);
    CHECK_REFUSED(
        run_uneven(plan, &run, run.capacity, received),
        "a message has 257 elements, but the workspace can relay only those of up to 256");
    check_untouched(&run);

    draw_counts(&run, fits, true, random);
    fill_buffers(&run);
    CHECK_REFUSED(run_uneven(plan, &run, run.capacity - (run.rank == 2), received),
                  "rank 2 would receive");
    check_counts(&run, received);
    check_untouched(&run);

    trial overflowing = run;
    overflowing.send_counts[1] = run.rank < 2 ? SIZE_MAX / 2 + 1 : 0;
    CHECK_REFUSED(run_uneven(plan, &overflowing, run.capacity, NULL), "rank 1 would receive");

    trial wider = run;
    wider.element_size += run.rank == 1;
    CHECK_REFUSED(run_uneven(plan, &wider, run.capacity, NULL), "the PEs give element sizes of");
    check_untouched(&run);

    CHECK_EQ(run_uneven(plan, &run, run.capacity, NULL), 0);
    check_buffers(&run);
    shmemx_plan_destroy(plan);
}

static void check_bind_refused(int n_pes, shmemx_plan_routing_t routing, shmem_team_t team,
                               shmemx_plan_mode_t mode, size_t nbytes, const char *reason)
{
    uint64_t random = 0;
    shmemx_plan_t *plan = generated(SHMEMX_PLAN_ALL2ALL, routing, n_pes, &random);
    CHECK_REFUSED(shmemx_plan_bind(plan, team, mode, workspace, nbytes), reason);
    shmemx_plan_destroy(plan);
}

static void test_bind_refusals(void)
{
    int n = shmem_n_pes();
    bool odd_one = shmem_my_pe() == 1;
    shmem_team_t world = SHMEM_TEAM_WORLD;
    check_bind_refused(n - 1, 0, world, 0, MIB, "but the team has");
    check_bind_refused(n, odd_one, world, 0, MIB, "plans or modes differ");
    check_bind_refused(n - odd_one, 0, world, 0, MIB, "plans or modes differ");
    check_bind_refused(n, 0, world, odd_one, MIB, "plans or modes differ");
    check_bind_refused(n, 0, world, 0, odd_one ? 100 : MIB,
                       "a workspace of 100 bytes is too small");
    check_bind_refused(n, 0, world, 0, odd_one ? 8 : MIB, "a workspace of 8 bytes is too small");
    check_bind_refused(n, 0, SHMEM_TEAM_INVALID, 0, MIB, "SHMEM_TEAM_INVALID");
}

int main(int argc, char **argv)
{
    shmem_init();
    CHECK(shmem_n_pes() <= MOST_PES);
    uint64_t random = test_seed();
    source = symmetric(BUFFER_BYTES, 0);
    dest = symmetric(BUFFER_BYTES, 0);
    workspace = symmetric(WORKSPACE_BYTES, 0);
    if (argc > 1) {
        shmemx_plan_t *plan;
        CHECK_EQ(shmemx_plan_load(argv[1], &plan), 0);
        try_both_modes(plan, SHMEM_TEAM_WORLD, &random);
    } else {
        test_routings(&random);
        test_teams(random);
    }
    if (argc == 1 && shmem_n_pes() >= 4) {
        test_lack_of_room(&random);
        test_bind_refusals();
    }
    shmem_finalize();
    return 0;
}
