/* When a wait ends the job, and when it must not. CMakeLists.txt says what comes of each case. */
#include "job.h"

#include <pthread.h>
#include <signal.h>
#include <unistd.h>

static long word, pid;

/* PE 1 is frozen, and PE 2 keeps PE 0's network busy. */
static void wait_beside_traffic(void)
{
    if (shmem_my_pe() == 1)
        shmem_long_wait_until(&word, SHMEM_CMP_NE, 0);
    while (shmem_my_pe() == 2)
        shmem_long_atomic_fetch(&word, 0);
    CHECK_EQ(kill((pid_t)shmem_long_g(&pid, 1), SIGSTOP), 0);
    usleep(200000);
    shmem_long_p(&word, 1, 1);
    shmem_quiet();
}

/* PE 0 is suspended in a wait for longer than the timeout. */
static void wait_while_suspended(void)
{
    if (shmem_my_pe() == 0) {
        shmem_long_wait_until(&word, SHMEM_CMP_NE, 0);
        return;
    }
    pid_t waiter = (pid_t)shmem_long_g(&pid, 0);
    usleep(100000);
    CHECK_EQ(kill(waiter, SIGSTOP), 0);
    sleep(3);
    CHECK_EQ(kill(waiter, SIGCONT), 0);
    usleep(100000);
    shmem_long_atomic_set(&word, 1, 0);
}

static void *end_wait(void *unused)
{
    sleep(4);
    shmem_long_atomic_set(&word, 1, shmem_my_pe());
    return unused;
}

static void wait_alone(bool has_helper)
{
    pthread_t helper;
    if (shmem_my_pe() != 1)
        return;
    CHECK(!has_helper || pthread_create(&helper, NULL, end_wait, NULL) == 0);
    shmem_long_wait_until(&word, SHMEM_CMP_NE, 0);
    CHECK(has_helper && pthread_join(helper, NULL) == 0);
}

static void *sync_late(void *team)
{
    sleep(7);
    CHECK_EQ(shmem_team_sync(team), 0);
    return NULL;
}

/* The PEs' main threads wait in different teams, and their other threads come later. */
static void wait_crosswise(void)
{
    shmem_team_t teams[2] = {SHMEM_TEAM_WORLD};
    pthread_t helper;
    CHECK_EQ(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, 2, NULL, 0, &teams[1]), 0);
    CHECK_EQ(pthread_create(&helper, NULL, sync_late, teams[1 - shmem_my_pe()]), 0);
    CHECK_EQ(shmem_team_sync(teams[shmem_my_pe()]), 0);
    CHECK_EQ(pthread_join(helper, NULL), 0);
}

/* PE 1 came last to the end, but the others no longer wait for it there. */
static void wait_at_exit(void)
{
    if (shmem_my_pe() == 1) {
        shmem_long_wait_until(&word, SHMEM_CMP_NE, 0);
        return;
    }
    sleep(2);
    shmem_long_atomic_set(&word, 1, 1);
}

/* Each element that comes is progress. */
static void wait_for_trickle(void)
{
    static long words[6];
    if (shmem_my_pe() == 1)
        shmem_long_wait_until_all(words, COUNT_OF(words), NULL, SHMEM_CMP_NE, 0);
    for (size_t i = 0; shmem_my_pe() == 0 && i < COUNT_OF(words); i++) {
        usleep(500000);
        shmem_long_atomic_set(&words[i], 1, 1);
    }
}

static void on_tick(int number)
{
    (void)number;
}

/* PE 1 fails, and the others send to it, some for the first time. That they cannot is no news, even
 * if they get signals, as under a profiler. */
static void send_to_lost_pe(void)
{
    static char bytes[64 * KIB];
    signal(SIGALRM, on_tick);
    ualarm(300000, 300000);
    if (shmem_my_pe() == 1) {
        usleep(100000);
        shmem_long_p(&word, 1, shmem_n_pes());
    }
    for (;;) {
        usleep(300000);
        shmem_putmem(bytes, bytes, sizeof bytes, 1);
    }
}

int main(int argc, char **argv)
{
    CHECK_EQ(argc, 2);
    pid = getpid();
    if (strcmp(argv[1], "at-exit") == 0)
        atexit(wait_at_exit);
    shmem_init();
    shmem_barrier_all();
    if (strcmp(argv[1], "traffic") == 0)
        wait_beside_traffic();
    else if (strcmp(argv[1], "suspended") == 0)
        wait_while_suspended();
    else if (strcmp(argv[1], "crosswise") == 0)
        wait_crosswise();
    else if (strcmp(argv[1], "lost") == 0)
        send_to_lost_pe();
    else if (strcmp(argv[1], "gradual") == 0)
        wait_for_trickle();
    else if (strcmp(argv[1], "at-exit") == 0)
        sleep(shmem_my_pe());
    else
        wait_alone(strcmp(argv[1], "helped") == 0);
    return 0;
}
