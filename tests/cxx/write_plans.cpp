// Writes ring plans for four PEs into the current folder, as TYPE.json.
#include "check.h"

#include <shmemx.h>

#include <string>

int main()
{
    const struct {
        std::string name;
        shmemx_plan_type_t type;
        int root;
    } kinds[] = {{"all2all", SHMEMX_PLAN_ALL2ALL, 0},
                 {"scatter", SHMEMX_PLAN_SCATTER, 1},
                 {"gather", SHMEMX_PLAN_GATHER, 2},
                 {"broadcast", SHMEMX_PLAN_BROADCAST, 3}};
    for (const auto &kind : kinds) {
        shmemx_plan_recipe_t recipe = {kind.type, SHMEMX_PLAN_RING, 4, kind.root, 0, nullptr};
        shmemx_plan_t *plan;
        CHECK_EQ(shmemx_plan_generate(&recipe, &plan), 0);
        CHECK_EQ(shmemx_plan_save(plan, (kind.name + ".json").c_str()), 0);
        shmemx_plan_destroy(plan);
    }
}
