#include "round.h"
#include "traffic.h"

#include <dirent.h>
#include <linux/filter.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <sys/socket.h>

#define MOST_DESCRIPTORS 1024
#define STEPS_AFTER_FAILURE 20

#ifdef TEST_GPU
#define WITH_GPU(call, otherwise) call
#else
#define WITH_GPU(call, otherwise) otherwise
#endif

static atomic_bool is_in_job;

static void spoil_connections(fault how)
{
    struct sock_fprog drop_all = {1, &(struct sock_filter)BPF_STMT(BPF_RET | BPF_K, 0)};
    for (int socket = 0; socket < MOST_DESCRIPTORS; socket++) {
        struct sockaddr_storage address = {0};
        if ((how == CUT ? getsockname : getpeername)(socket, (struct sockaddr *)&address,
                                                     &(socklen_t){sizeof address}) != 0 ||
            address.ss_family != AF_INET)
            continue;
        if (how == CUT)
            setsockopt(socket, SOL_SOCKET, SO_ATTACH_FILTER, &drop_all, sizeof drop_all);
        else
            shutdown(socket, SHUT_RDWR);
    }
}

/* It also notes when this PE first knows of a failure. */
static void *obey(void *given)
{
    worker *own = given;
    for (;; usleep(2000)) {
        fault order = own->order;
        if (order == REVOKE)
            shmemx_job_revoke();
        else if (order != NO_FAULT)
            spoil_connections(order);
        if (order != NO_FAULT)
            own->order = NO_FAULT;
        if (is_in_job && !own->known_at && shmemx_job_status())
            own->known_at = seconds_now();
    }
    return NULL;
}

static int entries_of(const char *path)
{
    int count = 0;
    DIR *folder = opendir(path);
    CHECK(folder);
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

/* Of shared memory, since malloc keeps its own mappings. */
static long shared_kib(void)
{
    char line[512];
    long kib = 0;
    FILE *maps = fopen("/proc/self/maps", "re");
    CHECK(maps);
    while (fgets(line, sizeof line, maps)) {
        char *rest;
        unsigned long from = strtoul(line, &rest, 16), to = strtoul(rest + 1, &rest, 16);
        kib += rest[4] == 's' ? (long)((to - from) / KIB) : 0;
    }
    fclose(maps);
    return kib;
}

static resources held(void)
{
    struct mallinfo2 heap = mallinfo2();
    return (resources){entries_of("/proc/self/fd"), entries_of("/proc/self/task"), shared_kib(),
                       (long)((heap.uordblks + heap.hblkhd) / KIB), WITH_GPU(gpu_used_kib(), 0)};
}

static void step(uint64_t *random, long number)
{
    if (WITH_GPU(random_below(random, 3), 0))
        WITH_GPU(gpu_traffic_step(random, number), (void)0);
    else
        traffic_step(random, number);
}

static void run_job(const shared_round *round, worker *own, int number)
{
    shmemx_init_attr_t attributes = SHMEMX_INIT_ATTR_INITIALIZER;
    uint64_t random = round->seed;
    const char *timeout = getenv("TEST_TIMEOUT");
    setenv("SHMEM_TIMEOUT", round->has_timeout ? timeout ? timeout : "3" : "0", true);
    shmemx_set_attr_uniqueid_args(own->pe, round->n_pes, &round->id, &attributes);
    shmemx_init_attr(SHMEMX_INIT_WITH_UNIQUEID, &attributes);
    own->known_at = 0;
    is_in_job = true;
    own->started = number;

    bool is_open = traffic_open() && WITH_GPU(gpu_traffic_open(), true);
    own->opened = number;
    for (own->steps = 0; is_open && own->steps < round->most_steps && !shmemx_job_status();)
        step(&random, ++own->steps);
    own->returned_at = seconds_now();
    if (is_open && shmemx_job_status()) {
        for (int i = 1; i <= STEPS_AFTER_FAILURE; i++)
            step(&random, own->steps + i);
        shmem_team_t team;
        CHECK(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, 1, NULL, 0, &team) == -1);
        CHECK(!shmem_malloc(1) && shmem_team_sync(SHMEM_TEAM_WORLD) == -1);
    }
    if (is_open) {
        WITH_GPU(gpu_traffic_close(), (void)0);
        traffic_close();
    }
    shmem_finalize();
    is_in_job = false;
    own->finalized_at = seconds_now();
    own->status = shmemx_job_status();
    own->lost_count = shmemx_job_lost_pes(own->lost, MOST_WORKERS);
}

void work(shared_round *round, worker *own)
{
    /* For a process's first such timer, glibc starts a thread that stays. */
    CHECK_EQ(timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_notify = SIGEV_THREAD},
                          &(timer_t){0}),
             0);
    pthread_t thread;
    CHECK_EQ(pthread_create(&thread, NULL, obey, own), 0);
    for (int number; (number = own->called) != LAST_ROUND; usleep(1000)) {
        if (number == own->done)
            continue;
        run_job(round, own, number);
        /* An order must not reach the next job, and a thread that has ended is listed a while. */
        for (int tries = 0;
             tries < 1000 && (own->order || (own->done && held().threads > own->held.threads));
             tries++)
            usleep(5000);
        own->held = held();
        own->done = number;
    }
}
