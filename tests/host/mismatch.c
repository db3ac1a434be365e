/* The last PE makes another collective call than the rest. No PE may return from its call.
 *
 *     host_mismatch ODD_CALL USUAL_CALL
 *
 * A call is a name and a count, as in sum:100. Those that end in "old" are over an active set, and
 * those that end in "team" or "team2" over a split team.
 */
#include "job.h"

#include <signal.h>

#define MOST (100 * KIB)

static long sync_words[SHMEM_SYNC_SIZE], other_words[SHMEM_SYNC_SIZE], work[MOST];
static const char *chosen;

static bool is(const char *name)
{
    return strncmp(chosen, name, strlen(name)) == 0;
}

static void call_on_set(long *dest, long *source, int count)
{
    int pes = shmem_n_pes();
    if (is("sum"))
        shmem_long_sum_to_all(dest, source, count, 0, 0, pes, work, sync_words);
    else if (is("max"))
        shmem_long_max_to_all(dest, source, count, 0, 0, pes, work, sync_words);
    else if (is("moved"))
        shmem_long_sum_to_all(dest, source + 1, count, 0, 0, pes, work, sync_words);
    else if (is("apart"))
        shmem_barrier(0, 0, pes, other_words);
    else if (is("barrier"))
        shmem_barrier(0, 0, pes, sync_words);
    else
        shmem_broadcast64(dest, source, count, is("from1"), 0, 0, pes, sync_words);
}

static void call_on_team(shmem_team_t team, long *dest, long *source, size_t count)
{
    if (is("sum"))
        shmem_long_sum_reduce(team, dest, source, count);
    else if (is("max"))
        shmem_long_max_reduce(team, dest, source, count);
    else if (is("double"))
        shmem_double_sum_reduce(team, (double *)dest, (double *)source, count);
    else if (is("scan"))
        shmem_long_sum_inscan(team, dest, source, count);
    else if (is("fcollect"))
        shmem_long_fcollect(team, dest, source, count);
    else if (is("barrier"))
        shmem_barrier_all();
    else if (is("sync"))
        shmem_team_sync(team);
    else if (is("finalize"))
        shmem_finalize();
    else
        shmem_long_broadcast(team, dest, source, count, is("from1"));
}

int main(int argc, char **argv)
{
    CHECK_EQ(argc, 3);
    shmem_init();
    shmem_team_t teams[2];
    long *dest = symmetric(8 * MOST * sizeof(long), 0), *source = symmetric(MOST * sizeof(long), 0);
    for (int i = 0; i < 2; i++)
        CHECK_EQ(
            shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, shmem_n_pes(), NULL, 0, &teams[i]), 0);
    chosen = argv[shmem_my_pe() == shmem_n_pes() - 1 ? 1 : 2];
    int count = strchr(chosen, ':') ? (int)strtol(strchr(chosen, ':') + 1, NULL, 10) : 0;
    if (strstr(chosen, "old"))
        call_on_set(dest, source, count);
    else
        call_on_team(strstr(chosen, "team") ? teams[!!strstr(chosen, "team2")] : SHMEM_TEAM_WORLD,
                     dest, source, count);
    fprintf(stderr, "the call returned on PE %d\n", shmem_my_pe());
    raise(SIGKILL);
}
