/* The host's collectives against serial references, on teams of every shape.
 *
 *     host_collectives ONE_IN [ALGORITHM...]
 *
 * It runs about one in ONE_IN of the cases, and TEST_SEED picks others. The library starts anew for
 * each algorithm, and the default is all of them. What no algorithm affects runs with the first.
 */
#include "checks.h"

#include <pthread.h>

/* Each is more than one chunk of such a team's work area. */
#define WORLD_BYTES (512 * KIB)
#define EARLY_SLOT_BYTES (128 * KIB)
#define LATE_SLOT_BYTES (8 * KIB)
#define EARLY_SLOTS 30
#define THREADS 2

static unsigned one_in;
static bool first_algorithm;
static uint64_t random_state;

/* Every PE calls this, so that the random numbers stay equal where only some have drawn. */
static void reseed(trial *t)
{
    t->random = random_below(&random_state, UINT64_MAX);
}

static void check_team(trial *t, shmem_team_t team, size_t most_bytes, unsigned thinning)
{
    reseed(t);
    if (team == SHMEM_TEAM_INVALID)
        return;
    trial_join(t, team, most_bytes, one_in * thinning);
    check_sums(t);
    check_user_types(t);
    if (!first_algorithm)
        return;
    check_moving(t);
    check_uneven(t);
    check_messages(t);
    if (strcmp(getenv("SHMEM_REDUCE_ALGORITHM") ?: "", "auto") == 0)
        check_same_bits(t);
    check_team_barrier(t);
}

static shmem_team_t split(int start, int stride, int size)
{
    shmem_team_t team;
    CHECK_EQ(shmem_team_split_strided(SHMEM_TEAM_WORLD, start, stride, size, NULL, 0, &team), 0);
    return team;
}

/* Each team inherits the slot of the one before. */
static void check_split(trial *t, int start, int stride, int size, size_t most_bytes)
{
    shmem_team_t team = split(start, stride, size);
    check_team(t, team, most_bytes, 8);
    shmem_team_destroy(team);
}

/* Some PEs in some order, of which the others know nothing. Its split has a list too. */
static void check_listed(trial *t, size_t most_bytes)
{
    int pes[MOST_PES] = {0}, n = shmem_n_pes(), rank = -1;
    for (int i = 0; i < n; i++) {
        int other = (int)random_below(&random_state, i + 1);
        pes[i] = i;
        pes[i] = pes[other];
        pes[other] = i;
    }
    int count = n - (int)random_below(&random_state, (n + 1) / 2);
    for (int i = 0; i < count; i++)
        rank = pes[i] == shmem_my_pe() ? i : rank;
    shmem_team_t team = SHMEM_TEAM_INVALID, reversed = SHMEM_TEAM_INVALID;
    if (rank >= 0) {
        CHECK_EQ(shmemx_team_create(pes, count, NULL, 0, &team), 0);
        CHECK_EQ(shmem_team_split_strided(team, count - 1, -1, count, NULL, 0, &reversed), 0);
    }
    CHECK_EQ(shmem_team_my_pe(team), rank);
    check_team(t, team, most_bytes, 8);
    shmem_team_destroy(team);
    for (int i = 0; i < count && rank >= 0; i++)
        CHECK_EQ(shmem_team_translate_pe(reversed, count - 1 - i, SHMEM_TEAM_WORLD), pes[i]);
    check_team(t, reversed, LATE_SLOT_BYTES, 32);
    shmem_team_destroy(reversed);
}

static void check_splits(trial *t)
{
    int n = shmem_n_pes();
    check_split(t, n - 1, -1, n, EARLY_SLOT_BYTES);
    check_split(t, 0, 2, (n + 1) / 2, EARLY_SLOT_BYTES);
    check_split(t, n / 2, 1, 1, LATE_SLOT_BYTES);
    if (first_algorithm) {
        check_team(t, SHMEM_TEAM_SHARED, LATE_SLOT_BYTES, 8);
        check_listed(t, EARLY_SLOT_BYTES);
    }
    /* shmem_finalize destroys these. */
    for (int i = 0; i < EARLY_SLOTS; i++)
        split(0, 1, n);
    check_split(t, 0, 1, n, LATE_SLOT_BYTES);
    /* Its first node lacks a PE. */
    if (n > 2)
        check_split(t, 1, 1, n - 1, LATE_SLOT_BYTES);
}

static void *run_thread(void *argument)
{
    check_sums(argument);
    check_moving(argument);
    return NULL;
}

static void check_threads(trial *trials)
{
    int n = shmem_n_pes();
    shmem_team_t teams[THREADS] = {SHMEM_TEAM_WORLD, split(n - 1, -1, n)};
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        reseed(&trials[i]);
        trial_join(&trials[i], teams[i], LATE_SLOT_BYTES, 4 * one_in);
        CHECK_EQ(pthread_create(&threads[i], NULL, run_thread, &trials[i]), 0);
    }
    for (int i = 0; i < THREADS; i++)
        CHECK_EQ(pthread_join(threads[i], NULL), 0);
    shmem_team_destroy(teams[1]);
}

static void never_combine(void *left, const void *right, size_t count, void *context)
{
    (void)left, (void)right, (void)count, (void)context;
    CHECK(!"an invalid team has nothing to combine");
}

static void check_invalid_team(trial *t)
{
    shmem_team_t none = SHMEM_TEAM_INVALID;
    const shmemx_reduction_t reduction = {1, never_combine, NULL, 1};
    size_t count = 1;
    fill_pattern(t->input, 64, 0);
    prepare(t, 64, 64, sizeof(int), 0);
    void *dest = t->dest.start, *source = t->source.start;
    CHECK_EQ(shmemx_team_barrier(none), -1);
    CHECK_EQ(shmem_broadcastmem(none, dest, source, 1, 0), -1);
    CHECK_EQ(shmem_collectmem(none, dest, source, 1), -1);
    CHECK_EQ(shmem_fcollectmem(none, dest, source, 1), -1);
    CHECK_EQ(shmem_alltoallmem(none, dest, source, 1), -1);
    CHECK_EQ(shmem_alltoallsmem(none, dest, source, 1, 1, 1), -1);
    CHECK_EQ(shmem_int_sum_reduce(none, dest, source, 1), -1);
    CHECK_EQ(shmem_int_sum_exscan(none, dest, source, 1), -1);
    CHECK_EQ(shmemx_int_sum_reduce_scatter(none, dest, source, 1), -1);
    CHECK_EQ(shmemx_reduce(none, dest, source, 1, &reduction), -1);
    CHECK_EQ(shmemx_send(none, source, 1, 0), -1);
    CHECK_EQ(shmemx_scattermem(none, dest, source, 1, 0), -1);
    CHECK_EQ(shmemx_gathermem(none, dest, source, 1, 0), -1);
    CHECK_EQ(shmemx_alltoallv(none, dest, 64, NULL, source, &count, 1), -1);
    CHECK_EQ(shmemx_scatterv(none, dest, 64, NULL, source, &count, 1, 0), -1);
    CHECK_EQ(shmemx_gatherv(none, dest, 64, NULL, source, &count, 1, 0), -1);
    check_dest(t, "a call on SHMEM_TEAM_INVALID");
}

static void check_algorithm(const char *algorithm)
{
    static char globals[THREADS][TRIAL_ROOM] __attribute__((aligned(128)));
    int provided;
    CHECK_EQ(setenv("SHMEM_REDUCE_ALGORITHM", algorithm, 1), 0);
    CHECK_EQ(shmem_init_thread(SHMEM_THREAD_MULTIPLE, &provided), 0);
    random_state += shmem_n_pes();
    char *heap = symmetric(THREADS * TRIAL_ROOM, 0);
    trial trials[THREADS], *t = trials;
    for (int i = 0; i < THREADS; i++)
        trials[i] = trial_open(globals[i], heap + i * TRIAL_ROOM);

    check_team(t, SHMEM_TEAM_WORLD, WORLD_BYTES, 1);
    t->one_in *= first_algorithm ? 1 : 8;
    check_operators(t);
    if (first_algorithm) {
        check_moving_names(t);
        check_invalid_team(t);
        check_active_sets(t, one_in);
        check_threads(trials);
    }
    check_splits(t);

    for (int i = 0; i < THREADS; i++)
        trial_close(&trials[i]);
    shmem_free(heap);
    shmem_finalize();
}

int main(int argc, char **argv)
{
    static char *all[] = {"auto", "packets", "flat", "doubling", "rabenseifner", "tree", NULL};
    CHECK(argc >= 2);
    one_in = strtoul(argv[1], NULL, 10);
    CHECK(one_in > 0);
    random_state = test_seed();
    first_algorithm = true;
    for (char **algorithm = argc > 2 ? argv + 2 : all; *algorithm; algorithm++) {
        check_algorithm(*algorithm);
        first_algorithm = false;
    }
    return 0;
}
