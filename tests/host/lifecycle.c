/* Ways to start and end. The argument names one; CMakeLists.txt says what must come of it. */
#include "job.h"

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

static long inbox;

static void pass_token(long token)
{
    shmem_long_p(&inbox, token + shmem_my_pe(), pe_after(1));
    shmem_barrier_all();
    CHECK_EQ(inbox, token + pe_before(1));
    shmem_barrier_all();
}

static void check_identity(int pes)
{
    char name[SHMEM_MAX_NAME_LEN];
    int major, minor;
    shmem_info_get_name(name);
    shmem_info_get_version(&major, &minor);
    CHECK(strcmp(name, SHMEM_VENDOR_STRING) == 0 && major == 1 && minor == 6);
    CHECK_EQ(shmem_n_pes(), pes);
    CHECK_EQ(shmem_team_n_pes(SHMEMX_TEAM_NODE), pes);
    CHECK_EQ(shmem_team_my_pe(SHMEMX_TEAM_NODE), shmem_my_pe());
    CHECK_EQ(shmem_team_my_pe(SHMEM_TEAM_WORLD), shmem_my_pe());
    CHECK_EQ(shmem_team_my_pe(SHMEM_TEAM_INVALID), -1);
    pass_token(1);
}

static void start_again(void)
{
    bool first = shmem_my_pe() == 0;
    for (long round = 0; round < 3; round++) {
        shmem_init();
        shmem_finalize();
        pass_token(round);
        CHECK(shmem_malloc(100));
        shmem_finalize();
        usleep(50000 * first);
        shmem_init();
    }
}

/* PE 0 has returned from main by the time that the others use its memory. */
static void return_early(void)
{
    inbox = 42;
    shmem_barrier_all();
    if (shmem_my_pe() == 0)
        return;
    usleep(200000);
    CHECK_EQ(shmem_long_g(&inbox, 0), 42);
}

static void finalize_late(void)
{
    pass_token(7);
    shmem_finalize();
    puts("finalized late");
}

/* The first half of the PEs have long been through their own exit handlers. */
static void get_late(void)
{
    if (shmem_my_pe() < shmem_n_pes() / 2)
        return;
    usleep(500000);
    CHECK_EQ(shmem_long_g(&inbox, 0), 42);
    puts("got it late");
}

static bool finalized;

static void finalize_once(void)
{
    if (!finalized)
        shmem_finalize();
    finalized = true;
}

static void fork_a_child(void)
{
    int status;
    pid_t child = fork();
    if (child == 0)
        exit(0);
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    pass_token(1);
}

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
    if (shmem_my_pe() == 1) {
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

int main(int argc, char **argv)
{
    CHECK(argc >= 2);
    int number = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0;
    if (strcmp(argv[1], "late") == 0)
        atexit(finalize_late);
    if (strcmp(argv[1], "late-get") == 0)
        atexit(get_late);
    if (strcmp(argv[1], "uneven") == 0)
        atexit(finalize_once);
    shmem_init();
    if (strcmp(argv[1], "uneven") == 0) {
        if (shmem_my_pe() == 1)
            finalize_once();
        return 0;
    }
    if (strcmp(argv[1], "identity") == 0) {
        check_identity(number);
    } else if (strcmp(argv[1], "again") == 0) {
        start_again();
    } else if (strcmp(argv[1], "fork") == 0) {
        fork_a_child();
    } else if (strcmp(argv[1], "global-exit") == 0) {
        exit_globally(number);
    } else if (strcmp(argv[1], "reading") == 0) {
        start_reader();
        last_reader = start_reader();
        atexit(feed_last_reader);
        exit_globally(number);
    } else if (strcmp(argv[1], "after-main") == 0) {
        exit_after_main(number);
    } else if (strcmp(argv[1], "slower-handler") == 0) {
        exit_through(finish_more_slowly, number);
    } else if (strcmp(argv[1], "slow-handler") == 0) {
        exit_through(finish_slowly, number);
    } else if (strcmp(argv[1], "endless-handler") == 0) {
        exit_through(never_finish, number);
    } else if (strcmp(argv[1], "fail") == 0) {
        if (shmem_my_pe() == 1)
            return number;
        shmem_barrier_all();
    } else {
        CHECK(strcmp(argv[1], "return") == 0 || strcmp(argv[1], "late") == 0 ||
              strcmp(argv[1], "late-get") == 0);
        return_early();
        return 0;
    }
    shmem_finalize();
    shmem_finalize(); /* a spare one does nothing */
    return 0;
}
