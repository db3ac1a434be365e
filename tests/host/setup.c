/* Init and finalize are counted, whichever form of init is used, and the query calls follow them.
 */
#include "job.h"

static long global;

static bool is_initialized(void)
{
    int answer = -1;
    shmem_query_initialized(&answer);
    CHECK(answer != -1);
    return answer != 0;
}

static void check_queries(void)
{
    long on_stack = 0, *heap = symmetric(sizeof *heap, 0), *private = checked_malloc(sizeof *heap);
    int level = -1;
    shmem_query_thread(&level);
    CHECK_EQ(level, SHMEM_THREAD_MULTIPLE);
    for (int pe = -1; pe <= shmem_n_pes(); pe++) {
        bool exists = pe >= 0 && pe < shmem_n_pes();
        CHECK_EQ(shmem_pe_accessible(pe), exists);
        CHECK_EQ(shmem_addr_accessible(&global, pe), exists);
        CHECK_EQ(shmem_addr_accessible(heap, pe), exists);
        CHECK(!shmem_addr_accessible(&on_stack, pe) && !shmem_addr_accessible(private, pe));
        CHECK(!shmem_addr_accessible(NULL, pe));
    }
    shmem_pcontrol(1);
    shmem_pcontrol(3, "anything", 2.5);
    free(private);
    shmem_free(heap);
}

/* An inner finalize ends nothing. The last one completes and frees what the program left. */
static void check_lifetime(long round)
{
    int provided = -1;
    shmem_team_t team;
    shmem_ctx_t ctx;
    CHECK(!is_initialized());
    CHECK_EQ(shmem_init_thread(SHMEM_THREAD_SINGLE, &provided), 0);
    CHECK(provided == SHMEM_THREAD_MULTIPLE && is_initialized());
    CHECK_EQ(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, shmem_n_pes(), NULL, 0, &team), 0);
    CHECK_EQ(shmem_ctx_create(0, &ctx), 0);

    shmem_init();
    CHECK_EQ(shmem_init_thread(SHMEM_THREAD_MULTIPLE, &provided), 0);
    for (int inner = 0; inner < 2; inner++) {
        shmem_finalize();
        CHECK(is_initialized());
        CHECK_EQ(shmem_team_sync(team), 0);
        check_queries();
    }
    shmem_ctx_long_atomic_inc(ctx, &global, pe_after(1));
    shmem_finalize();
    CHECK(!is_initialized());
    CHECK_EQ(global, round);
}

int main(void)
{
    for (long round = 1; round <= 2; round++)
        check_lifetime(round);
    return 0;
}
