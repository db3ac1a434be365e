/* Failures of a job that a launcher has started. */
#include "job.h"

#include <pthread.h>
#include <shmemx.h>
#include <signal.h>

static void await_failure(int status)
{
    static long never;
    shmem_long_wait_until(&never, SHMEM_CMP_NE, 0);
    CHECK_EQ(shmemx_job_status(), status);
    shmem_finalize();
    CHECK_EQ(shmemx_job_status(), status);
}

/* The launcher serves the next job too. */
static void revoke_twice(void)
{
    for (int job = 0; job < 2; job++) {
        shmem_barrier_all();
        if (shmem_my_pe() == job)
            shmemx_job_revoke();
        await_failure(SHMEMX_JOB_REVOKED);
        CHECK_EQ(shmemx_job_lost_pes(NULL, 0), 0);
        shmem_init();
    }
    CHECK_EQ(shmemx_job_status(), 0);
    CHECK_EQ(shmem_team_sync(SHMEM_TEAM_WORLD), 0);
    shmem_finalize();
}

static void *revoke_soon(void *unused)
{
    usleep(300000);
    shmemx_job_revoke();
    return unused;
}

/* PE 0 is in init when its other thread revokes, since the others are late. */
static void revoke_in_init(void)
{
    pthread_t thread;
    int me = shmem_my_pe();
    shmem_finalize();
    if (me == 0)
        CHECK_EQ(pthread_create(&thread, NULL, revoke_soon, NULL), 0);
    else
        sleep(1);
    shmem_init();
    await_failure(SHMEMX_JOB_REVOKED);
    CHECK(me != 0 || pthread_join(thread, NULL) == 0);
}

static void exit_after_failure(void)
{
    shmem_barrier_all();
    shmemx_job_revoke();
    if (shmem_my_pe() == 0)
        shmem_global_exit(0);
    for (;;)
        pause();
}

static void lose_one(bool by_misuse)
{
    int lost[2], me = shmem_my_pe();
    shmem_barrier_all();
    if (me == 1 && by_misuse)
        shmem_int_p(lost, 0, 0);
    else if (me == 1)
        raise(SIGKILL);
    await_failure(SHMEMX_JOB_LOST_PE);
    CHECK(shmemx_job_lost_pes(lost, 2) == 1 && lost[0] == 1);
    printf("PE %d has survived\n", me);
}

int main(int argc, char **argv)
{
    CHECK_EQ(argc, 2);
    shmemx_job_revoke(); /* there is no job yet */
    shmem_init();
    if (strcmp(argv[1], "revoke") == 0)
        revoke_twice();
    else if (strcmp(argv[1], "revoke-in-init") == 0)
        revoke_in_init();
    else if (strcmp(argv[1], "exit") == 0)
        exit_after_failure();
    else
        lose_one(strcmp(argv[1], "misuse") == 0);
    return 0;
}
