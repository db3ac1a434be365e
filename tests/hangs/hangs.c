/* Each case hangs, in a way that the report must explain, until a file named TEST_RELEASE exists.
 * Then it ends well. */
#include "job.h"

#include <pthread.h>
#include <shmemx.h>
#include <signal.h>
#include <unistd.h>

static long *words;
static const char *release;
static int me;

static bool is_released(void)
{
    usleep(10000);
    return access(release, F_OK) == 0;
}

static void await_release(void)
{
    while (!is_released())
        continue;
}

static void outside(void)
{
    if (me == 2) {
        shmem_putmem(words, &me, sizeof me, 0);
        await_release();
    }
    shmem_barrier_all();
}

static void busy(void)
{
    while (me == 2 && !is_released())
        shmem_long_g(words, me);
    shmem_barrier_all();
}

static void stopped(void)
{
    if (me == 2) {
        usleep(300000);
        printf("stopping %d\n", getpid());
        fflush(stdout);
        raise(SIGSTOP);
    }
    shmem_barrier_all();
}

static void *release_waits(void *unused)
{
    await_release();
    shmem_long_atomic_set(words, 4, me);
    return unused;
}

static void wait_for_value(void)
{
    pthread_t thread;
    shmem_long_atomic_set(words, 3, me);
    pthread_create(&thread, NULL, release_waits, NULL);
    shmem_long_wait_until(words, SHMEM_CMP_GE, 4);
    pthread_join(thread, NULL);
}

static void value(void)
{
    if (me < 2)
        wait_for_value();
    else if (me == 2)
        await_release();
}

/* PE 0 waits for a lock that PE 1 holds within a barrier. A thread of PE 1 then lets it go. */
static void *release_lock(void *unused)
{
    await_release();
    shmem_clear_lock(words + 1);
    return unused;
}

static void cycle(void)
{
    if (me == 1) {
        pthread_t thread;
        shmem_set_lock(words + 1);
        shmem_barrier_all();
        pthread_create(&thread, NULL, release_lock, NULL);
        shmem_barrier_all();
        pthread_join(thread, NULL);
        return;
    }
    shmem_barrier_all();
    if (me == 0) {
        shmem_set_lock(words + 1);
        shmem_clear_lock(words + 1);
    }
    shmem_barrier_all();
}

static void other_collective(void)
{
    shmem_team_t pair;
    shmem_team_split_strided(SHMEM_TEAM_WORLD, 2, 1, 2, NULL, 0, &pair);
    if (me == 3)
        await_release();
    if (me >= 2)
        shmem_long_sum_reduce(pair, words, words, 1);
    shmem_barrier_all();
}

#ifdef TEST_GPU
void meet_in_kernel(void);
void sum_on_stream(float *terms, size_t count);

static void on_gpu(const char *name)
{
    float *terms = shmem_malloc_with_hints(MIB, SHMEMX_MALLOC_DEVICE);
    if (me == 2)
        await_release();
    if (strcmp(name, "kernel") == 0)
        meet_in_kernel();
    else
        sum_on_stream(terms, MIB / sizeof *terms);
}
#endif

static void late_start(void)
{
    const char *rank = getenv("PMIX_RANK");
    if (rank && strcmp(rank, "3") == 0)
        await_release();
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"outside", outside}, {"busy", busy},   {"stopped", stopped},
                 {"value", value},     {"cycle", cycle}, {"other-collective", other_collective}};
    release = getenv("TEST_RELEASE");
    CHECK(argc == 2 && release);
    if (strcmp(argv[1], "start") == 0)
        late_start();
    shmem_init();
    me = shmem_my_pe();
    words = shmem_calloc(MIB / sizeof *words, sizeof *words);
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        if (strcmp(argv[1], cases[i].name) == 0)
            cases[i].run();
#ifdef TEST_GPU
    on_gpu(argv[1]);
#endif
    shmem_finalize();
    return 0;
}
