/* Misuse of a plan that ends the job. The argument names the case. */
#include "job.h"

int main(int argc, char **argv)
{
    static _Alignas(16) char workspace[4096];
    static char source[1], dest[1];
    char private[1];
    size_t count = 1;
    shmemx_plan_t *plan;
    CHECK_EQ(argc, 2);
    shmem_init();
    CHECK_EQ(shmemx_plan_generate(&(shmemx_plan_recipe_t){.n_pes = 1}, &plan), 0);
    if (strcmp(argv[1], "unbound") != 0)
        shmemx_plan_bind(plan, SHMEM_TEAM_WORLD, SHMEMX_PLAN_ASYNC, workspace, sizeof workspace);
    if (strcmp(argv[1], "type") == 0)
        shmemx_plan_gatherv(plan, dest, 1, NULL, source, &count, 1);
    if (strcmp(argv[1], "overlap") == 0)
        shmemx_plan_alltoallv(plan, source, 1, NULL, source, &count, 1);
    shmemx_plan_alltoallv(plan, strcmp(argv[1], "dest") == 0 ? private : dest, 1, NULL, source,
                          strcmp(argv[1], "counts") == 0 ? NULL : &count, 1);
    shmem_finalize();
    return 0;
}
