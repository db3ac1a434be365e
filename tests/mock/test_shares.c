/* PEs of one GPU cut a collective into the same lanes, even if MPS limits each differently. */
#include "job.h"
#include "mock.h"

#include "host/job/check.h"

int main(void)
{
    const int fewest = 12;
    shmem_init();
    mock.multiprocessors = fewest * (1 + shmem_my_pe());
    CHECK(shmem_malloc_with_hints(1, SHMEMX_MALLOC_DEVICE));
    CHECK_EQ(shmemi_team_of("a test", SHMEM_TEAM_WORLD)->gpu.lane_tuning.most_lanes,
             fewest / shmem_n_pes());
    shmem_finalize();
    return 0;
}
