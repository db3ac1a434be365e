/* Every choice can do its job, the table's switch points hold, and any work area has its parts. */
#include "teams.h"

#include <shmem/detail/collective.h>

static model_team team;

static shmemi_algorithm choice_for(size_t nbytes, size_t item_size, shmemi_reduce_mode mode,
                                   bool commutative)
{
    const shmemi_team_desc *desc = team.descs;
    if (shmemi_reduces_by_packets(desc, &desc->tuning, mode, nbytes, item_size))
        return SHMEMI_ALGO_PACKETS;
    return shmemi_reduce_args_for(desc, &desc->tuning, NULL, NULL, nbytes / item_size, item_size,
                                  mode, 0, commutative)
        .algorithm;
}

/* A forced algorithm is used exactly where it can do the job. */
static void check_forced(shmemi_algorithm forced, shmemi_reduce_mode mode, bool commutative)
{
    bool any_order = commutative && mode < SHMEMI_INSCAN;
    for (size_t nbytes = 8; nbytes <= GIB; nbytes *= 2) {
        const bool able[] = {[SHMEMI_ALGO_PACKETS] = nbytes <= team.descs->packet_bytes / 2,
                             [SHMEMI_ALGO_FLAT] = (any_order ? team.descs->widest : team.size) <=
                                                  SHMEMI_MAX_FLAT_PES,
                             [SHMEMI_ALGO_DOUBLING] = any_order,
                             [SHMEMI_ALGO_RABENSEIFNER] = any_order,
                             [SHMEMI_ALGO_TREE] = true};
        shmemi_algorithm chosen = choice_for(nbytes, 8, mode, commutative);
        CHECK(able[chosen]);
        CHECK_EQ(chosen == forced, able[forced]);
    }
}

/* The default algorithms of one team, from any origin and at any size, are those of one order. */
static void check_one_order(int size, int per_node, size_t area_bytes, shmemi_reduce_mode mode)
{
    unsigned seen = 0;
    for (unsigned origin = SHMEMI_FROM_HOST; origin <= SHMEMI_FROM_KERNEL;
         origin *= origin == SHMEMI_FROM_HOST ? 4 : 2) {
        model_team_of(&team, size, per_node, area_bytes, origin, SHMEMI_ALGO_AUTO);
        for (size_t nbytes = 16; nbytes <= GIB; nbytes *= 2)
            seen |= 1u << choice_for(nbytes, 16, mode, true);
    }
    const unsigned flat = 1u << SHMEMI_ALGO_FLAT, packets = 1u << SHMEMI_ALGO_PACKETS;
    CHECK(seen == flat || (seen == (flat | packets) && !team.descs->spans_domains) ||
          seen == 1u << SHMEMI_ALGO_TREE ||
          seen == (1u << SHMEMI_ALGO_DOUBLING | 1u << SHMEMI_ALGO_RABENSEIFNER));
}

static void check_area(size_t nbytes)
{
    const shmemi_team_desc *desc = team.descs;
    const char *start = (const char *)desc->head;
    CHECK((const char *)desc->offers <= start + shmemi_most_zeroed(nbytes));
    CHECK(desc->buffers + shmemi_buffer_bytes(desc) <= start + nbytes);
    CHECK(desc->chunk_bytes >= SHMEMI_MOST_ELEMENT_BYTES);
    /* A round of packets can be staged. */
    CHECK((size_t)team.size * desc->packet_bytes + 16 <= shmemi_buffer_bytes(desc));
}

static shmemi_algorithm sum_of(int size, int per_node, shmemi_origin origin, size_t nbytes)
{
    model_team_of(&team, size, per_node, WORLD_AREA, origin, SHMEMI_ALGO_AUTO);
    return choice_for(nbytes, 4, SHMEMI_TO_ALL, true);
}

static void check_table(void)
{
    CHECK_EQ(sum_of(4, 4, SHMEMI_FROM_HOST, 128), SHMEMI_ALGO_PACKETS);
    CHECK_EQ(sum_of(4, 4, SHMEMI_FROM_HOST, 132), SHMEMI_ALGO_FLAT);
    CHECK_EQ(sum_of(4, 1, SHMEMI_FROM_STREAM, 8 * KIB), SHMEMI_ALGO_PACKETS);
    CHECK_EQ(sum_of(4, 1, SHMEMI_FROM_STREAM, 9 * KIB), SHMEMI_ALGO_FLAT);
    CHECK_EQ(sum_of(4, 2, SHMEMI_FROM_STREAM, 4), SHMEMI_ALGO_FLAT);
    CHECK_EQ(sum_of(65, 1, SHMEMI_FROM_STREAM, 4), SHMEMI_ALGO_DOUBLING);
    CHECK_EQ(sum_of(65, 1, SHMEMI_FROM_STREAM, 512 * KIB), SHMEMI_ALGO_RABENSEIFNER);
}

int main(void)
{
    static const int sizes[] = {1, 2, 5, 16, 17, 28, 64, 65, 130},
                     per_nodes[] = {1, 2, 8, 65, MOST_RANKS};
    static const size_t areas[] = {16 * KIB, 512 * KIB, 2 * MIB, WORLD_AREA};
    for (size_t i = 0; i < COUNT_OF(sizes) * COUNT_OF(per_nodes) * COUNT_OF(areas); i++) {
        int size = sizes[i % COUNT_OF(sizes)],
            per_node = per_nodes[i / COUNT_OF(sizes) % COUNT_OF(per_nodes)];
        size_t area = areas[i / COUNT_OF(sizes) / COUNT_OF(per_nodes)];
        for (int forced = SHMEMI_ALGO_AUTO; forced <= SHMEMI_ALGO_TREE; forced++) {
            model_team_of(&team, size, per_node, area,
                          forced % 2 ? SHMEMI_FROM_HOST : SHMEMI_FROM_STREAM, forced);
            check_area(area);
            for (int traits = 0; traits < 2 * (SHMEMI_EXSCAN + 1); traits++)
                check_forced(forced, traits / 2, traits % 2);
        }
        check_one_order(size, per_node, area, SHMEMI_TO_ALL);
        check_one_order(size, per_node, area, SHMEMI_INSCAN);
    }
    check_table();
    return 0;
}
