/* Four PEs, each on its own GPU, find out which pairs map each other and have atomics. Each team
 * then asks about its own members. */
#include "job.h"
#include "mock.h"

#include "host/job/check.h"
#include "host/node/topology.h"

#define PES 4

static void check_sum(shmem_team_t team, int *words, bool flat)
{
    int mine = 1 + shmem_team_my_pe(team), size = shmem_team_n_pes(team);
    CHECK_EQ(shmemi_team_of("a test", team)->gpu.desc.flat, flat);
    shmem_int_p(words, mine, shmem_my_pe());
    shmem_barrier_all();
    CHECK_EQ(shmem_int_sum_reduce(team, words + 1, words, 1), 0);
    CHECK_EQ(shmem_int_g(words + 1, shmem_my_pe()), size * (size + 1) / 2);
}

int main(void)
{
    shmem_init();
    int *words = shmem_calloc(3, sizeof *words), me = shmem_my_pe();
    CHECK(words && shmem_n_pes() == PES && shmemi_gpu_sharers() == 1);
    for (int from = 0; from < PES; from++) {
        for (int to = 0; to < PES; to++) {
            bool near = from / mock.island == to / mock.island;
            shmemi_link link = shmemi_link_between(from, to);
            CHECK_EQ(link.path, from == to ? SHMEMI_PATH_SAME_GPU
                                : near     ? SHMEMI_PATH_PCIE
                                           : SHMEMI_PATH_NETWORK);
            CHECK_EQ(link.has_atomics, from == to || (near && !mock.lacks_atomics));
            CHECK(from != me || (shmem_ptr(words, to) != NULL) == near);
        }
    }
    for (int i = 0; i < 25 * PES; i++)
        shmem_int_atomic_fetch_inc(words + 2, pe_after(i));
    shmem_barrier_all();
    CHECK_EQ(shmem_int_g(words + 2, me), 25 * PES);

    shmem_team_t row, column;
    CHECK_EQ(shmem_team_split_2d(SHMEM_TEAM_WORLD, 2, NULL, 0, &row, NULL, 0, &column), 0);
    check_sum(SHMEM_TEAM_WORLD, words, mock.island >= PES);
    check_sum(row, words, mock.island >= 2);
    check_sum(column, words, mock.island >= PES);
    shmem_finalize();
    return 0;
}
