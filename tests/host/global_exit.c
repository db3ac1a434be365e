/* Ways to end by shmem_global_exit. The arguments are a case and a status; CMakeLists.txt says what
 * must come of them. */
#include "job.h"

#include <pthread.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

static void finish_slowly(void)
{
    usleep(1200000); /* longer than Open MPI pauses before SIGTERM */
    puts("the handler has finished");
}

static void finish_more_slowly(void)
{
    sleep(5); /* longer than the other PEs stay */
    finish_slowly();
}

static void never_finish(void)
{
    sleep(1000);
}

static void exit_through(void (*handler)(void), int status)
{
    if (shmem_my_pe() == shmem_n_pes() - 1) {
        usleep(100000); /* until the others are in their barrier */
        atexit(handler);
        shmem_global_exit(status);
    }
    shmem_barrier_all();
}

static int pipe_ends[2];

static void *read_line(void *stream)
{
    char line[8];
    CHECK(fgets(line, sizeof line, stream) && strcmp(line, "a line\n") == 0);
    return NULL;
}

/* The thread then holds the lock of a stream that comes before stdout in glibc's list. */
static pthread_t start_reader(void)
{
    pthread_t reader;
    CHECK_EQ(pipe(pipe_ends), 0);
    FILE *stream = fdopen(pipe_ends[0], "r");
    CHECK_EQ(pthread_create(&reader, NULL, read_line, stream), 0);
    for (; ftrylockfile(stream) == 0; usleep(1000))
        funlockfile(stream);
    return reader;
}

static pthread_t last_reader;

static void feed_last_reader(void)
{
    CHECK_EQ(write(pipe_ends[1], "a line\n", 7), 7);
    CHECK_EQ(pthread_join(last_reader, NULL), 0);
}

static void *exit_soon(void *status)
{
    usleep(300000);
    shmem_global_exit((int)(intptr_t)status);
}

/* The main thread waits for the others in exit(), and they never come. */
static void exit_after_main(int status)
{
    if (shmem_my_pe() > 0)
        sleep(1000);
    CHECK_EQ(pthread_create(&(pthread_t){0}, NULL, exit_soon, (void *)(intptr_t)status), 0);
    exit(0);
}

/* The others are asleep, in a barrier or finalizing, and PE 0 has output in its buffer. */
static void exit_globally(int status)
{
    atexit(shmem_finalize);
    if (shmem_my_pe() == 0)
        printf("unflushed output");
    shmem_barrier_all();
    if (shmem_my_pe() == shmem_n_pes() - 1)
        shmem_global_exit(status);
    if (shmem_my_pe() > 0 && status != 0)
        shmem_barrier_all();
    if (shmem_my_pe() > 0) {
        usleep(200);
        shmem_finalize();
        exit(1);
    }
    sleep(1000);
}

static void exit_beside_readers(int status)
{
    start_reader();
    last_reader = start_reader();
    atexit(feed_last_reader);
    exit_globally(status);
}

#define LINES 40000 /* more than a pipe holds */

static void *check_lines_late(void *stream)
{
    char line[16];
    sleep(6); /* longer than the other PEs stay */
    for (long i = 0; i < LINES; i++) {
        CHECK(fgets(line, sizeof line, stream));
        CHECK_EQ(strtol(line, NULL, 10), i);
    }
    CHECK(!fgets(line, sizeof line, stream));
    return NULL;
}

static void write_to_full_pipe(void)
{
    pthread_t reader;
    CHECK_EQ(pipe(pipe_ends), 0);
    FILE *stream = fdopen(pipe_ends[1], "w");
    CHECK_EQ(pthread_create(&reader, NULL, check_lines_late, fdopen(pipe_ends[0], "r")), 0);
    for (int i = 0; i < LINES; i++)
        fprintf(stream, "%07d\n", i);
    CHECK_EQ(fclose(stream), 0);
    CHECK_EQ(pthread_join(reader, NULL), 0);
    puts("the handler has finished");
}

static struct {
    void *memory;
    shmem_team_t team;
    shmem_ctx_t context;
} owned;

static void release_all(void)
{
    shmem_ctx_destroy(owned.context);
    shmem_team_destroy(owned.team);
    shmem_free(owned.memory);
    shmem_finalize();
    puts("the handler has finished");
}

static void exit_as_owner(int status)
{
    owned.memory = shmem_malloc(8);
    CHECK_EQ(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, shmem_n_pes(), NULL, 0, &owned.team),
             0);
    CHECK_EQ(shmem_ctx_create(0, &owned.context), 0);
    exit_through(release_all, status);
}

static long never_set;

static void wait_in_vain(void)
{
    shmem_long_wait_until(&never_set, SHMEM_CMP_NE, 0);
    _exit(EXIT_FAILURE);
}

static void poll_variable(void)
{
    while (!shmem_long_test(&never_set, SHMEM_CMP_NE, 0))
        continue;
}

static long *held_lock;

static void poll_lock(void)
{
    while (shmem_test_lock(held_lock))
        continue;
}

static void exit_beside_lock(int status)
{
    held_lock = shmem_calloc(1, sizeof *held_lock);
    if (shmem_my_pe() == 0)
        shmem_set_lock(held_lock);
    shmem_barrier_all();
    exit_through(poll_lock, status);
}

/* The other PEs have arrived, in a barrier. */
static void mismatch_others(void)
{
    shmem_sync_all();
    _exit(EXIT_FAILURE);
}

/* As std::thread's destructor does, if the one before it has not got to its join. */
static void exit_through_wait(int status)
{
    atexit(abort);
    exit_through(wait_in_vain, status);
}

static void exit_through_mismatch(int status)
{
    atexit(abort);
    exit_through(mismatch_others, status);
}

static void *run_wait(void *unused)
{
    wait_in_vain();
    return unused;
}

static void join_waiter(void)
{
    pthread_t waiter;
    CHECK_EQ(pthread_create(&waiter, NULL, run_wait, NULL), 0);
    pthread_join(waiter, NULL);
}

static void *work(void *unused)
{
    for (time_t end = time(NULL) + 6; time(NULL) < end;)
        sched_yield();
    return unused;
}

/* A thread stays in its wait, but the handler does not need it. It polls, and then joins another.
 */
static void work_beside_waiter(void)
{
    pthread_t worker;
    CHECK_EQ(pthread_create(&(pthread_t){0}, NULL, run_wait, NULL), 0);
    for (int i = 0; i < 75; i++)
        usleep(100000);
    CHECK_EQ(pthread_create(&worker, NULL, work, NULL), 0);
    CHECK_EQ(pthread_join(worker, NULL), 0);
    puts("the handler has finished");
}

static void (*last_words)(void);
static atomic_bool destructor_runs;

__attribute__((destructor)) static void after_handlers(void)
{
    destructor_runs = true;
    if (last_words)
        last_words();
}

static void *exit_beside_destructor(void *unused)
{
    (void)unused;
    while (!destructor_runs)
        usleep(1000);
    exit(0);
}

static void return_beside_destructor(int status)
{
    if (shmem_my_pe() > 0)
        sleep(1000);
    last_words = finish_slowly;
    CHECK_EQ(pthread_create(&(pthread_t){0}, NULL, exit_soon, (void *)(intptr_t)status), 0);
    exit_beside_destructor(NULL);
}

static void exit_before_thread(int status)
{
    if (shmem_my_pe() > 0)
        sleep(1000);
    last_words = finish_slowly;
    CHECK_EQ(pthread_create(&(pthread_t){0}, NULL, exit_beside_destructor, NULL), 0);
    shmem_global_exit(status);
}

static void wait_in_destructor(int status)
{
    last_words = wait_in_vain;
    exit_through(finish_slowly, status);
}

int main(int argc, char **argv)
{
    const struct {
        const char *name;
        void (*end)(int status), (*handler)(void);
    } cases[] = {{"plain", .end = exit_globally},
                 {"reading", .end = exit_beside_readers},
                 {"after-main", .end = exit_after_main},
                 {"before-main", .end = return_beside_destructor},
                 {"before-thread", .end = exit_before_thread},
                 {"releasing-handler", .end = exit_as_owner},
                 {"waiting-handler", .end = exit_through_wait},
                 {"mismatched-handler", .end = exit_through_mismatch},
                 {"locking-handler", .end = exit_beside_lock},
                 {"polling-handler", .handler = poll_variable},
                 {"waiting-destructor", .end = wait_in_destructor},
                 {"slow-handler", .handler = finish_slowly},
                 {"slower-handler", .handler = finish_more_slowly},
                 {"endless-handler", .handler = never_finish},
                 {"writing-handler", .handler = write_to_full_pipe},
                 {"joining-handler", .handler = join_waiter},
                 {"working-handler", .handler = work_beside_waiter}};
    CHECK_EQ(argc, 3);
    size_t i = 0;
    while (strcmp(argv[1], cases[i].name) != 0)
        CHECK(++i < COUNT_OF(cases));
    int status = (int)strtol(argv[2], NULL, 10);
    shmem_init();
    if (cases[i].end)
        cases[i].end(status);
    else
        exit_through(cases[i].handler, status);
    return EXIT_FAILURE;
}
