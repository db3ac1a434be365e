/* Random puts and gets on the host heap and on global variables. */
#include "plan.h"

#define STACK_BYTES (64 * KIB)

static unsigned char global_arena[PLAN_ARENA];

/* A blocking call is done with its buffer on return, so this one is spoilt at once. */
static void run_through_stack(const move *m, bool put, unsigned char *local, unsigned char *remote)
{
    unsigned char stack[STACK_BYTES + 16];
    unsigned char *buffer = stack + m->local_at % 16;
    if (put)
        memcpy(buffer, local, m->nbytes);
    plan_run_move(m, put, buffer, remote);
    if (!put)
        memcpy(local, buffer, m->nbytes);
    explicit_bzero(buffer, m->nbytes);
}

static void run_round(const plan *round, unsigned char *local, unsigned char *remote,
                      const char *what)
{
    plan_fill(round, false, local);
    plan_fill(round, true, remote);
    shmem_barrier_all();
    for (const move *m = round->moves; m < round->moves + PLAN_MOVES; m++) {
        if (m->blocking && m->nbytes <= STACK_BYTES)
            run_through_stack(m, round->put, local + m->local_at, remote);
        else
            plan_run_move(m, round->put, local + m->local_at, remote);
        if (m->blocking && round->put)
            memset(local + m->local_at, 0, m->nbytes);
    }
    if (round->put)
        shmem_barrier_all();
    else
        shmem_quiet();
    plan_verify(round, round->put ? remote : local, what);
    shmem_sync_all();
}

int main(void)
{
    static plan round;
    uint64_t random = test_seed();
    shmem_init();
    unsigned char *heap_arena = symmetric(PLAN_ARENA, 0);
    unsigned char *locals[] = {checked_malloc(PLAN_ARENA), symmetric(PLAN_ARENA, 0)};

    for (int i = 0; i < 16; i++) {
        bool global = i & 2;
        plan_make(&round, &random, i & 1, PLAN_ARENA, i >= 12);
        run_round(&round, locals[i / 4 % 2], global ? global_arena : heap_arena,
                  global ? "global variable" : "host heap");
    }
    shmem_putmem(NULL, NULL, 0, 0);
    shmem_getmem_nbi(NULL, NULL, 0, 0);
    free(locals[0]);
    shmem_finalize();
    return 0;
}
