/* Contexts, sessions and the quiet for some PEs. With the argument "limit", running out of
 * contexts. */
#include "arena.h"

#define MOST_CONTEXTS 1024
#define BLOCK_BYTES (300 * KIB)
#define SESSION_OPS 500

static shmem_ctx_t create(shmem_team_t team, long options)
{
    shmem_ctx_t ctx = SHMEM_CTX_INVALID;
    shmem_team_t found = SHMEM_TEAM_INVALID;
    if (team == SHMEM_TEAM_WORLD)
        CHECK_EQ(shmem_ctx_create(options, &ctx), 0);
    else
        CHECK_EQ(shmem_team_create_ctx(team, options, &ctx), 0);
    CHECK(ctx != SHMEM_CTX_INVALID && ctx != SHMEM_CTX_DEFAULT);
    CHECK(shmem_ctx_get_team(ctx, &found) == 0 && found == team);
    return ctx;
}

static shmem_team_t reversed_world(int contexts)
{
    shmem_team_t team;
    CHECK_EQ(shmem_team_split_strided(SHMEM_TEAM_WORLD, shmem_n_pes() - 1, -1, shmem_n_pes(),
                                      &(shmem_team_config_t){contexts}, SHMEM_TEAM_NUM_CONTEXTS,
                                      &team),
             0);
    return team;
}

static void quiet_pe(shmem_ctx_t ctx, int pe)
{
    if (ctx == SHMEM_CTX_DEFAULT)
        shmem_pe_quiet((const int[]){pe, pe}, 2);
    else
        shmem_ctx_pe_quiet(ctx, &pe, 1);
}

enum {
    BY_QUIET,
    BY_PE_QUIET,
    BY_DESTROY
};

static void complete(shmem_ctx_t ctx, int how, int pe)
{
    if (how == BY_QUIET)
        shmem_ctx_quiet(ctx);
    else if (how == BY_PE_QUIET)
        quiet_pe(ctx, pe);
    else
        shmem_ctx_destroy(ctx);
}

/* `next` is the context's number for the next PE of the world. A sync completes nothing. */
static void check_completed(void *arena, shmem_ctx_t ctx, int how, int next)
{
    static unsigned char block[BLOCK_BYTES];
    static uint64_t salt;
    salt += 64;
    fill_pattern(block, BLOCK_BYTES, salt + shmem_my_pe());
    shmem_ctx_putmem_nbi(ctx, arena, block, BLOCK_BYTES, next);
    complete(ctx, how, next);
    memset(block, 0, BLOCK_BYTES);
    shmem_sync_all();
    CHECK(pe_has_pattern(arena, BLOCK_BYTES, salt + pe_before(1), shmem_my_pe()));
    if (how != BY_DESTROY) {
        shmem_ctx_getmem_nbi(ctx, block, arena, BLOCK_BYTES, next);
        complete(ctx, how, next);
        CHECK(has_pattern(block, BLOCK_BYTES, salt + shmem_my_pe()));
    }
    shmem_sync_all();
}

static void check_completion(void *arena)
{
    static const long options[] = {0, SHMEM_CTX_PRIVATE, SHMEM_CTX_SERIALIZED,
                                   SHMEM_CTX_PRIVATE | SHMEM_CTX_SERIALIZED};
    shmem_pe_quiet(NULL, 0);
    check_completed(arena, SHMEM_CTX_DEFAULT, BY_QUIET, pe_after(1));
    check_completed(arena, SHMEM_CTX_DEFAULT, BY_PE_QUIET, pe_after(1));
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        shmem_ctx_t ctx = create(SHMEM_TEAM_WORLD, options[i]);
        for (int how = BY_QUIET; how <= BY_DESTROY; how++)
            check_completed(arena, ctx, how, pe_after(1));
    }

    shmem_team_t team = reversed_world(1);
    shmem_ctx_t ctx = create(team, 0);
    for (int how = BY_QUIET; how <= BY_DESTROY; how++)
        check_completed(arena, ctx, how, shmem_n_pes() - 1 - pe_after(1));
    shmem_team_destroy(team);
}

/* One call of each family, to the next PE of the world under its number in a team. */
static void check_translation(void *arena)
{
    shmem_team_t team = reversed_world(2);
    shmem_ctx_t ctx = create(team, 0), reader = create(team, SHMEM_CTX_NOSTORE);
    int next = shmem_n_pes() - 1 - pe_after(1);
    uint64_t *words = arena, mine = 100 + shmem_my_pe(), found[11];
    shmem_ctx_uint64_p(ctx, words, mine, next);
    shmem_ctx_put64(ctx, words + 1, &mine, 1, next);
    shmem_ctx_uint64_iput(ctx, words + 2, &mine, 1, 1, 1, next);
    shmem_ctx_ibput32(ctx, words + 3, &mine, 2, 2, 2, 1, next);
    shmem_ctx_uint64_atomic_or(ctx, words + 4, mine, next);
    CHECK_EQ(shmem_ctx_uint64_atomic_compare_swap(ctx, words + 5, 0, mine, next), 0);
    shmem_ctx_uint64_atomic_fetch_add_nbi(ctx, found, words + 6, mine, next);
    shmem_ctx_putmem_signal(ctx, words + 7, &mine, 8, words + 8, mine, SHMEM_SIGNAL_SET, next);
    shmem_ctx_signal_add(ctx, words + 9, mine, next);
    shmem_ctx_signal_set(ctx, words + 10, mine, next);
    shmem_ctx_quiet(ctx);
    shmem_sync_all();
    read_own(found, words, sizeof found);
    for (size_t i = 0; i < COUNT_OF(found); i++)
        CHECK_EQ(found[i], 100 + pe_before(1));

    CHECK_EQ(shmem_ctx_uint64_g(reader, words, next), mine);
    CHECK_EQ(shmem_ctx_uint64_atomic_fetch(reader, words + 4, next), mine);
    shmem_ctx_iget64(reader, found, words, 1, 2, 2, next);
    shmem_ctx_uint64_ibget(reader, found + 2, words, 2, 3, 2, 2, next);
    for (size_t i = 0; i < 6; i++)
        CHECK_EQ(found[i], mine);
    shmem_ctx_destroy(ctx);
    shmem_ctx_destroy(reader);
    shmem_team_destroy(team);
}

static void check_fence(void *arena)
{
    static unsigned char block[BLOCK_BYTES];
    long *flag = arena;
    shmem_ctx_t ctx = create(SHMEM_TEAM_WORLD, SHMEM_CTX_PRIVATE);
    for (long round = 1; round <= 6; round++) {
        size_t nbytes = round % 2 ? 100 : BLOCK_BYTES - sizeof *flag;
        fill_pattern(block, nbytes, round);
        shmem_ctx_putmem(ctx, flag + 1, block, nbytes, pe_after(1));
        shmem_ctx_fence(ctx);
        shmem_ctx_long_atomic_inc(ctx, flag, pe_after(1));
        shmem_long_wait_until(flag, SHMEM_CMP_EQ, round);
        CHECK(pe_has_pattern(flag + 1, nbytes, round, shmem_my_pe()));
        shmem_sync_all();
    }
    shmem_ctx_destroy(ctx);
}

/* A session is a hint: no result changes, however it is started or stopped. */
static void check_session(shmem_ctx_t ctx, long *words)
{
    const shmem_ctx_session_config_t too_few = {SESSION_OPS / 10};
    long found[SESSION_OPS + 1];
    shmem_ctx_session_stop(ctx);
    shmem_ctx_session_start(ctx, SHMEM_CTX_SESSION_BATCH, &too_few, SHMEM_CTX_SESSION_TOTAL_OPS);
    shmem_ctx_session_start(ctx, 0, NULL, 0);
    for (long i = 1; i <= SESSION_OPS; i++) {
        shmem_ctx_long_p(ctx, words + i, i + shmem_my_pe(), pe_after(1));
        shmem_ctx_long_atomic_inc(ctx, words, pe_after(1));
    }
    shmem_ctx_quiet(ctx);
    CHECK_EQ(shmem_ctx_long_atomic_fetch(ctx, words, pe_after(1)), SESSION_OPS);
    shmem_ctx_long_atomic_inc(ctx, words, pe_after(1));
    shmem_ctx_session_stop(ctx);
    shmem_long_wait_until(words, SHMEM_CMP_EQ, SESSION_OPS + 1);
    read_own(found, words, sizeof found);
    for (long i = 1; i <= SESSION_OPS; i++)
        CHECK_EQ(found[i], i + pe_before(1));
}

static void check_sessions(void *arena)
{
    shmem_ctx_t ctx = create(SHMEM_TEAM_WORLD, 0);
    check_session(SHMEM_CTX_DEFAULT, arena);
    check_session(ctx, (long *)arena + SESSION_OPS + 1);
    shmem_ctx_destroy(ctx);
}

static void check_predefined(void)
{
    shmem_ctx_t ctx = SHMEM_CTX_DEFAULT;
    shmem_team_t team = SHMEM_TEAM_INVALID;
    CHECK(shmem_ctx_get_team(SHMEM_CTX_DEFAULT, &team) == 0 && team == SHMEM_TEAM_WORLD);
    CHECK(shmem_ctx_get_team(SHMEM_CTX_INVALID, &team) != 0 && team == SHMEM_TEAM_INVALID);
    CHECK(shmem_team_create_ctx(SHMEM_TEAM_INVALID, 0, &ctx) != 0 && ctx == SHMEM_CTX_INVALID);
    shmem_ctx_quiet(SHMEM_CTX_INVALID);
    shmem_ctx_pe_quiet(SHMEM_CTX_INVALID, (const int[]){0}, 1);
    shmem_ctx_fence(SHMEM_CTX_INVALID);
    shmem_ctx_session_start(SHMEM_CTX_INVALID, SHMEM_CTX_SESSION_BATCH, NULL, 0);
    shmem_ctx_session_stop(SHMEM_CTX_INVALID);
    shmem_ctx_destroy(SHMEM_CTX_INVALID);
}

static void check_refused(void)
{
    shmem_ctx_t ctx = SHMEM_CTX_DEFAULT;
    CHECK(shmem_ctx_create(0, &ctx) != 0 && ctx == SHMEM_CTX_INVALID);
}

static void check_limit(void)
{
    static shmem_ctx_t contexts[MOST_CONTEXTS];
    static long uses;
    /* Destroying a team frees its contexts. */
    shmem_team_t team = reversed_world(MOST_CONTEXTS);
    for (int i = 0; i < MOST_CONTEXTS; i++)
        create(team, 0);
    check_refused();
    shmem_team_destroy(team);

    for (int i = 0; i < MOST_CONTEXTS; i++)
        contexts[i] = create(SHMEM_TEAM_WORLD, 0);
    check_refused();
    shmem_ctx_destroy(contexts[500]);
    contexts[500] = create(SHMEM_TEAM_WORLD, SHMEM_CTX_PRIVATE);
    check_refused();
    for (int i = 0; i < MOST_CONTEXTS; i++)
        shmem_ctx_long_atomic_inc(contexts[i], &uses, pe_after(1));
    for (int i = 0; i < MOST_CONTEXTS; i++)
        shmem_ctx_destroy(contexts[i]);
    shmem_sync_all();
    CHECK_EQ(uses, MOST_CONTEXTS);
}

/* Each kind of barrier completes a context that is not private. */
static void check_barriers(void *arena)
{
    static long sync[SHMEM_SYNC_SIZE];
    for (long round = 1; round <= 30; round++) {
        shmem_ctx_t ctx = create(SHMEM_TEAM_WORLD, round % 2 ? SHMEM_CTX_SERIALIZED : 0);
        shmem_ctx_long_p(ctx, arena, round, pe_after(1));
        if (round % 3 == 0)
            shmem_barrier_all();
        else if (round % 3 == 1)
            shmem_barrier(0, 0, shmem_n_pes(), sync);
        else
            CHECK_EQ(shmemx_team_barrier(SHMEM_TEAM_WORLD), 0);
        CHECK_EQ(own_long(arena), round);
        shmem_ctx_destroy(ctx);
        shmem_sync_all();
    }
}

int main(int argc, char **argv)
{
    shmem_init();
    if (argc > 1 && strcmp(argv[1], "limit") == 0) {
        check_limit();
    } else {
        check_predefined();
        on_each_memory(check_completion, BLOCK_BYTES);
        on_each_memory(check_barriers, sizeof(long));
        on_each_memory(check_translation, KIB);
        on_each_memory(check_fence, BLOCK_BYTES);
        on_each_memory(check_sessions, sizeof(long[2][SESSION_OPS + 1]));
    }
    shmem_finalize();
    return 0;
}
