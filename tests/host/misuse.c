/* Each case must end the job; CMakeLists.txt has the message. */
#include "job.h"

#include <pthread.h>
#include <unistd.h>

static const char *chosen;

static bool is(const char *name)
{
    return strcmp(chosen, name) == 0;
}

static void misuse_transfers(char *block)
{
    char on_stack[8] = {0};
    if (is("pe-too-high"))
        shmem_putmem(block, on_stack, 8, shmem_n_pes());
    if (is("pe-negative"))
        shmem_long_g((long *)block, -1);
    if (is("not-symmetric"))
        shmem_putmem(on_stack, block, 8, 0);
    if (is("past-heap"))
        shmem_getmem_nbi(on_stack, block, GIB, 0);
    if (is("count-overflow"))
        shmem_put64(block, on_stack, SIZE_MAX / 4, 0);
    if (is("null-buffer"))
        shmem_putmem(block, NULL, 8, 0);
    if (is("unbound-stream"))
        shmemx_barrier_all_on_stream(NULL);
    if (is("strided-overflow"))
        shmem_iput64(block, on_stack, PTRDIFF_MAX / 2, 1, 9, 0);
    if (is("blocks-overflow"))
        shmem_ibget64(on_stack, block, 4, 4, 4, SIZE_MAX / 8, 0);
    if (is("short-stride"))
        shmem_ibput8(block, on_stack, 2, 3, 3, 2, 0);
    if (is("strided-past-heap"))
        shmem_iput8(block, on_stack, GIB, 1, 2, 0);
}

static void misuse_words(char *block)
{
    long *word = (long *)block;
    uint64_t *signal = (uint64_t *)block;
    shmem_long_p(word, 0, shmem_my_pe());
    shmem_quiet();
    if (is("misaligned-atomic"))
        shmem_long_atomic_add((long *)(block + 4), 1, 0);
    if (is("misaligned-signal"))
        shmem_signal_set((uint64_t *)(block + 4), 1, 0);
    if (is("bad-comparison"))
        shmem_long_test(word, 99, 0);
    if (is("signal-as-comparison"))
        shmem_signal_wait_until(signal, SHMEM_SIGNAL_SET, 0);
    if (is("bad-signal"))
        shmem_putmem_signal(block + 8, "text", 4, signal, 1, SHMEM_CMP_EQ, 0);
    if (is("bad-signal-op"))
        shmemx_signal_op(signal, 1, SHMEM_CMP_EQ, 0);
    if (is("misaligned-float"))
        shmemx_double_atomic_add((double *)(block + 4), 1, 0);
    if (is("lock-not-held"))
        shmem_clear_lock(word);
    if (is("endless-wait"))
        shmem_long_wait_until(word, SHMEM_CMP_EQ, 1);
    if (is("negative-wait")) {
        memcpy(block, (int[]){-8, -5}, 2 * sizeof(int));
        shmem_int_wait_until_all((int *)block, 2, NULL, SHMEM_CMP_LT, -7);
    }
    if (is("unsigned-wait"))
        shmem_signal_wait_until(signal, SHMEM_CMP_GE, UINT64_MAX);
}

/* A successor takes the place of what was destroyed, and must not answer for it. */
static void misuse_handles(char *block)
{
    if (is("bad-team"))
        shmem_team_my_pe((shmem_team_t)12345);
    if (is("destroyed-team")) {
        shmem_team_t team, successor;
        shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, 1, NULL, 0, &team);
        shmem_team_destroy(team);
        shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, 1, NULL, 0, &successor);
        shmem_team_sync(team);
    }
    if (is("destroyed-context")) {
        shmem_ctx_t ctx, successor;
        shmem_ctx_create(0, &ctx);
        shmem_ctx_destroy(ctx);
        shmem_ctx_create(0, &successor);
        shmem_ctx_putmem(ctx, block, "text", 4, 0);
    }
    if (is("invalid-context"))
        shmem_ctx_putmem(SHMEM_CTX_INVALID, block, "text", 4, 0);
    if (is("destroy-world"))
        shmem_team_destroy(SHMEM_TEAM_WORLD);
    if (is("destroy-default"))
        shmem_ctx_destroy(SHMEM_CTX_DEFAULT);
}

static void misuse_heap(char *block)
{
    if (is("double-free")) {
        shmem_free(block);
        shmem_free(block);
    }
    if (is("free-foreign"))
        shmem_free(&chosen);
    if (is("bad-alignment"))
        shmem_align(48, 100);
    if (is("both-heaps"))
        shmem_malloc_with_hints(8, SHMEMX_MALLOC_DEVICE | SHMEMX_MALLOC_HOST);
    if (is("device-heap"))
        shmem_malloc_with_hints(8, SHMEMX_MALLOC_DEVICE);
}

static void misuse_collectives(char *block)
{
    bool first = shmem_my_pe() == 0;
    if (is("free-or-barrier") && first)
        shmem_free(block);
    if (is("sizes-differ"))
        shmem_malloc(first ? 1000 : 2000);
    if (is("teams-overlap"))
        shmem_team_split_strided(SHMEM_TEAM_WORLD, first ? 0 : 1, 1, 2, NULL, 0,
                                 &(shmem_team_t){0});
    if (is("orders-differ"))
        shmem_team_split_strided(SHMEM_TEAM_WORLD, !first, first ? 1 : -1, 2, NULL, 0,
                                 &(shmem_team_t){0});
    if (is("one-grows"))
        shmem_malloc(first ? 1000 : 100 * MIB);
    if (is("blocks-differ")) {
        void *other = shmem_malloc(8);
        shmem_free(first ? block : other);
    }
    if (is("absent") && first)
        sleep(1000);
    if (is("exit-or-barrier") && first)
        exit(0);
}

static void keep_left(void *left, const void *right, size_t count, void *context)
{
    (void)left, (void)right, (void)count, (void)context;
}

static void misuse_reductions(int *block)
{
    static long sync[SHMEM_SYNC_SIZE];
    static char large[2049];
    shmem_team_t world = SHMEM_TEAM_WORLD;
    int on_stack[2] = {0};
    if (is("set-not-symmetric"))
        shmem_int_sum_to_all(on_stack, block, 2, 0, 0, 1, block + 8, sync);
    if (is("reduce-null"))
        shmem_int_sum_reduce(world, NULL, block, 2);
    if (is("reduce-overflow"))
        shmem_int_sum_reduce(world, block, block, SIZE_MAX / 2);
    if (is("reduce-counts-differ"))
        shmem_int_sum_reduce(world, block, block, 1 + shmem_my_pe());
    if (is("element-too-large"))
        shmemx_reduce(world, large, large, 1,
                      &(shmemx_reduction_t){sizeof large, keep_left, NULL, 1});
    if (is("no-operator"))
        shmemx_reduce(world, large, large, 1, &(shmemx_reduction_t){1, NULL, NULL, 1});
    if (is("negative-nreduce"))
        shmem_int_sum_to_all(block, block, -1, 0, 0, 1, block + 8, sync);
}

static void misuse_exchanges(char *block)
{
    static long sync[SHMEM_SYNC_SIZE];
    shmem_team_t world = SHMEM_TEAM_WORLD;
    char on_stack[8] = {0};
    if (is("root-too-high"))
        shmem_broadcastmem(world, block, block, 8, shmem_n_pes());
    if (is("root-negative"))
        shmemx_gatherv(world, block, 8, NULL, block + 8, &(size_t){1}, 1, -1);
    if (is("root-outside-set"))
        shmem_broadcast64(block, block + 8, 1, 1, 0, 0, 1, sync);
    if (is("collect-null"))
        shmem_collectmem(world, block, NULL, 8);
    if (is("fcollect-counts-differ"))
        shmem_fcollectmem(world, block, block + 32, 1 + shmem_my_pe());
    if (is("roots-differ"))
        shmem_broadcastmem(world, block, block + 32, 8, shmem_my_pe());
    if (is("alltoall-past-heap"))
        shmem_alltoallmem(world, on_stack, block, GIB);
    if (is("alltoalls-stride"))
        shmem_alltoallsmem(world, block, block + 32, 0, 1, 2);
    if (is("alltoallv-past-heap"))
        shmemx_alltoallv(world, on_stack, 8, NULL, block, &(size_t){GIB}, 1);
}

static void *send_to_next(void *block)
{
    shmemx_send(SHMEM_TEAM_WORLD, block, 8, 1);
    return NULL;
}

static void misuse_messages(int *block)
{
    shmem_team_t world = SHMEM_TEAM_WORLD, made;
    shmemx_message_t two[] = {{block, 8, 0}, {block + 8, 8, 0}}, beside = {block + 1, 8, 0};
    if (is("message-sizes-differ") && shmem_my_pe() == 0)
        shmemx_send(world, block, 8, 1);
    if (is("message-sizes-differ") && shmem_my_pe() == 1)
        shmemx_recv(world, block, 12, 0);
    if (is("both-send"))
        shmemx_send(world, block, 8, 1 - shmem_my_pe());
    if (is("never-sent") && shmem_my_pe() == 0)
        shmemx_recv(world, block, 8, 1);
    if (is("sends-of-threads") && shmem_my_pe() == 0) {
        pthread_create(&(pthread_t){0}, NULL, send_to_next, block);
        send_to_next(block);
    }
    if (is("two-sends"))
        shmemx_sendrecv(world, two, 2, NULL, 0);
    if (is("messages-overlap"))
        shmemx_sendrecv(world, two, 1, &beside, 1);
    if (is("message-to-nobody"))
        shmemx_send(world, block, 8, 1);
    if (is("listed-twice"))
        shmemx_team_create((int[]){0, 0}, 2, NULL, 0, &made);
    if (is("not-listed"))
        shmemx_team_create(&(int){1 - shmem_my_pe()}, 1, NULL, 0, &made);
}

static void misuse_overlaps(int *block)
{
    static long sync[SHMEM_SYNC_SIZE];
    shmem_team_t world = SHMEM_TEAM_WORLD;
    if (is("overlap-sum"))
        shmem_int_sum_reduce(world, block + 1, block, 2);
    if (is("overlap-own-type"))
        shmemx_reduce(world, block, block + 1, 2, &(shmemx_reduction_t){4, keep_left, NULL, 1});
    if (is("overlap-old-sum"))
        shmem_int_sum_to_all(block + 1, block, 2, 0, 0, 2, block + 8, sync);
    if (is("overlap-reduce-scatter"))
        shmemx_int_sum_reduce_scatter(world, block, block, 2);
    if (is("overlap-broadcast"))
        shmem_int_broadcast(world, block + 1, block, 2, 0);
    if (is("overlap-fcollect"))
        shmem_int_fcollect(world, block, block, 2);
    if (is("overlap-collect"))
        shmem_int_collect(world, block, block, 2);
    if (is("overlap-old-collect"))
        shmem_collect32(block, block + 1, 2, 0, 0, 2, sync);
    if (is("overlap-alltoall"))
        shmem_int_alltoall(world, block + 2, block, 2);
    if (is("overlap-alltoalls"))
        shmem_int_alltoalls(world, block, block + 2, 2, 2, 2);
    if (is("overlap-alltoallv"))
        shmemx_alltoallv(world, block, 4, NULL, block, (size_t[]){2, 2}, sizeof *block);
    if (is("overlap-scatter"))
        shmemx_scattermem(world, block, block, 4, 1);
}

static void *misuse_in_thread(void *block)
{
    shmem_long_g(block, -1);
    return NULL;
}

/* The job must fail, although this thread ends it well while the other has yet to. */
static void leave_beside_misuse(char *block)
{
    if (!is("beside-return") && !is("beside-global-exit"))
        return;
    CHECK_EQ(pthread_create(&(pthread_t){0}, NULL, misuse_in_thread, block), 0);
    usleep(500000);
    if (is("beside-global-exit"))
        shmem_global_exit(0);
}

int main(int argc, char **argv)
{
    CHECK_EQ(argc, 2);
    chosen = argv[1];
    const char *rank = getenv("PMIX_RANK");
    bool second = rank && strcmp(rank, "1") == 0;
    if (is("before-init"))
        shmem_barrier_all();
    if (is("settings-differ") && second)
        setenv("SHMEM_PEER_GROUP", "1", 1);
    if (is("never-init") && second)
        sleep(1000);

    shmem_init();
    char *block = symmetric(64, 0);
    misuse_transfers(block);
    misuse_words(block);
    misuse_handles(block);
    misuse_heap(block);
    misuse_collectives(block);
    misuse_reductions((int *)block);
    misuse_exchanges(block);
    misuse_messages((int *)block);
    misuse_overlaps((int *)block);
    leave_beside_misuse(block);
    shmem_barrier_all();
    shmem_finalize();
    if (is("after-finalize"))
        shmem_putmem(block, block, 8, 0);
    return 0;
}
