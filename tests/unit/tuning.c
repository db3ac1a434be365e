/* Every choice can do its job, and the table's switch points hold. */
#include "check.h"

#include "host/team/tuning.h"

#define ROOM (64 * KIB)

static shmemi_tuning tune(shmemi_origin origin, shmemi_team_path path, shmemi_algorithm forced)
{
    return shmemi_tune((shmemi_tuning_key){origin, path, 4, ROOM, forced});
}

/* A forced algorithm is used exactly where it can do the job. */
static void check_choice(shmemi_origin origin, shmemi_team_path path, shmemi_algorithm forced,
                         int traits)
{
    shmemi_reduce_mode mode = traits & 3;
    bool commutative = traits & 4, fits = traits & 8;
    bool any_order = commutative && mode != SHMEMI_INSCAN && mode != SHMEMI_EXSCAN;
    const bool able[] = {[SHMEMI_ALGO_PACKETS] = fits,
                         [SHMEMI_ALGO_FLAT] = path == SHMEMI_TEAM_MAPPED,
                         [SHMEMI_ALGO_DOUBLING] = any_order,
                         [SHMEMI_ALGO_RABENSEIFNER] = any_order,
                         [SHMEMI_ALGO_TREE] = true};
    shmemi_tuning tuning = tune(origin, path, forced);
    for (size_t nbytes = 1; nbytes <= GIB; nbytes *= 2) {
        shmemi_algorithm chosen = shmemi_choose(&tuning, nbytes, mode, commutative, fits);
        CHECK(able[chosen]);
        CHECK_EQ(chosen == forced, able[forced]);
    }
}

static shmemi_algorithm sum_of(shmemi_origin origin, shmemi_team_path path, size_t nbytes)
{
    shmemi_tuning tuning = tune(origin, path, SHMEMI_ALGO_AUTO);
    return shmemi_choose(&tuning, nbytes, SHMEMI_TO_ALL, true, true);
}

static void check_table(void)
{
    CHECK_EQ(sum_of(SHMEMI_FROM_HOST, SHMEMI_TEAM_MAPPED, 128), SHMEMI_ALGO_PACKETS);
    CHECK_EQ(sum_of(SHMEMI_FROM_HOST, SHMEMI_TEAM_MAPPED, 129), SHMEMI_ALGO_FLAT);
    CHECK_EQ(sum_of(SHMEMI_FROM_HOST_ON_GPU, SHMEMI_TEAM_MAPPED, 1), SHMEMI_ALGO_FLAT);
    CHECK_EQ(sum_of(SHMEMI_FROM_GPU, SHMEMI_TEAM_NETWORKED, 8 * KIB), SHMEMI_ALGO_PACKETS);
    CHECK_EQ(sum_of(SHMEMI_FROM_GPU, SHMEMI_TEAM_IN_DOMAINS, 1), SHMEMI_ALGO_DOUBLING);
    CHECK_EQ(sum_of(SHMEMI_FROM_GPU, SHMEMI_TEAM_NETWORKED, 512 * KIB), SHMEMI_ALGO_RABENSEIFNER);
    CHECK_EQ(sum_of(SHMEMI_FROM_ACTIVE_SET, SHMEMI_TEAM_MAPPED, ROOM), SHMEMI_ALGO_PACKETS);
    CHECK_EQ(sum_of(SHMEMI_FROM_ACTIVE_SET, SHMEMI_TEAM_MAPPED, ROOM + 1), SHMEMI_ALGO_FLAT);
    CHECK_EQ(sum_of(SHMEMI_FROM_ACTIVE_SET, SHMEMI_TEAM_NETWORKED, 1), SHMEMI_ALGO_FLAT);

    shmemi_tuning no_room = shmemi_tune(
        (shmemi_tuning_key){SHMEMI_FROM_GPU, SHMEMI_TEAM_MAPPED, 64, 0, SHMEMI_ALGO_PACKETS});
    CHECK(!shmemi_chooses_packets(&no_room, 8));
}

int main(void)
{
    for (unsigned path = SHMEMI_TEAM_MAPPED; path <= SHMEMI_TEAM_NETWORKED; path *= 2) {
        for (int forced = SHMEMI_ALGO_AUTO; forced <= SHMEMI_ALGO_TREE; forced++) {
            for (int traits = 0; traits < 16; traits++) {
                check_choice(SHMEMI_FROM_HOST, path, forced, traits);
                check_choice(SHMEMI_FROM_GPU, path, forced, traits);
            }
            shmemi_tuning tuning = tune(SHMEMI_FROM_GPU, path, forced);
            CHECK_EQ(shmemi_choose_broadcast(&tuning),
                     path == SHMEMI_TEAM_MAPPED ? SHMEMI_ALGO_FLAT : SHMEMI_ALGO_TREE);
        }
    }
    check_table();
    return 0;
}
