/* Brings a fault on a random PE of a job at a random moment, and starts the next job, of another
 * size, on the processes that are left. A hang, a crash, wrong data or a leak fails the test.
 *
 *     survival ROUNDS WORKERS FAULT...
 *
 * The faults take turns. TEST_TIMEOUT is the SHMEM_TIMEOUT of rounds that need one,
 * TEST_LATEST_MS how long after the start a fault may come, and TEST_HANG_SECONDS what is a hang.
 * TEST_GPU_GROWTH_KIB limits the GPU's growth, which means something only if it has no other user.
 */
#include "round.h"

#include <limits.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#define STATUS_SECONDS 8 /* for that tool to show the PEs before they end */
#define STEPS_WITHOUT_FAULT 30
/* Libraries set some things up when they first meet them. */
#define WARM_UP_ROUNDS 10
#define MOST_GROWTH_KIB 2048

static const char *const names[] = {"none", "kill", "stop", "break", "cut", "revoke"};

typedef struct {
    pid_t pid;
    int rounds;
    resources first;
} process;

static shared_round *round_;
static process processes[MOST_WORKERS];
static int worker_count, number, file;
static struct {
    int rounds, blamed_others;
    double known, returned, finalized;
} worst[FAULTS];
static bool is_early;
static long steps, growth_kib;
static int longest_life;
static long rounds;
/* A worker that is done sees the memory of those that are not, so the least counts. */
static long early_gpu_kib = LONG_MAX, late_gpu_kib = LONG_MAX;

static uint64_t setting(const char *name, uint64_t otherwise)
{
    const char *text = getenv(name);
    return text ? strtoull(text, NULL, 10) : otherwise;
}

static void spawn(int index)
{
    char place[16], descriptor[16];
    snprintf(place, sizeof place, "%d", index);
    snprintf(descriptor, sizeof descriptor, "%d", file);
    round_->workers[index] = (worker){0};
    processes[index] = (process){.pid = fork()};
    if (processes[index].pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        execl("/proc/self/exe", "survival", "--worker", place, descriptor, NULL);
        _exit(EXIT_FAILURE);
    }
}

static _Noreturn void fail(int index, const char *what)
{
    fprintf(stderr, "round %d: PE %d of %d, process %d, %s\n", number, round_->workers[index].pe,
            round_->n_pes, processes[index].pid, what);
    for (const worker *one = round_->workers; one < round_->workers + worker_count; one++)
        if (one->done == number)
            fprintf(stderr, "PE %d has status %d, and has lost %d PEs from %d on\n", one->pe,
                    one->status, one->lost_count, one->lost[0]);
    if (fork() == 0) {
        execlp("shmem-status", "shmem-status", NULL);
        _exit(EXIT_FAILURE);
    }
    sleep(STATUS_SECONDS);
    exit(EXIT_FAILURE);
}

static double deadline(void)
{
    return seconds_now() + (double)setting("TEST_HANG_SECONDS", 60);
}

/* Returns its status. */
static int await_end(int index)
{
    int status = -1;
    for (double end = deadline(); waitpid(processes[index].pid, &status, WNOHANG) == 0; usleep(500))
        if (seconds_now() > end)
            fail(index, "does not end");
    return status;
}

static void await(int index, const atomic_int *word)
{
    for (double end = deadline(); *word != number; usleep(500)) {
        int status = 0;
        if (waitpid(processes[index].pid, &status, WNOHANG) != 0)
            fail(index, WIFSIGNALED(status) ? strsignal(WTERMSIG(status))
                                            : "has exited, or found wrong data");
        if (seconds_now() > end)
            fail(index, "hangs");
    }
}

/* Returns the workers in the order of their PEs. */
static void start_job(uint64_t *random, fault how, int *order)
{
    for (int i = 0; i < worker_count; i++) {
        int other = (int)random_below(random, i + 1);
        order[i] = other < i ? order[other] : i;
        order[other] = i;
    }
    /* So that some PE is not mapped, where any can be. */
    int least = how == NO_FAULT ? 1 : how == CUT ? worker_count : 2;
    CHECK(worker_count >= least);
    round_->n_pes = least + (int)random_below(random, worker_count - least + 1);
    round_->seed = scramble(*random);
    round_->most_steps = how == NO_FAULT ? STEPS_WITHOUT_FAULT : LONG_MAX;
    round_->has_timeout = how == STOP || how == CUT;
    CHECK_EQ(shmemx_get_uniqueid(&round_->id), 0);
    for (int pe = 0; pe < round_->n_pes; pe++) {
        round_->workers[order[pe]].pe = pe;
        round_->workers[order[pe]].called = number;
    }
    /* Some faults are to come while the PEs allocate, or bind their GPUs. */
    is_early = random_below(random, 5) == 0;
    for (int pe = 0; pe < round_->n_pes; pe++) {
        const worker *one = &round_->workers[order[pe]];
        await(order[pe], is_early ? &one->started : &one->opened);
    }
}

static void check_resources(int index)
{
    process *own = &processes[index];
    resources now = round_->workers[index].held;
    if (++own->rounds <= WARM_UP_ROUNDS)
        own->first = now;
    if (now.descriptors > own->first.descriptors)
        fail(index, "has leaked a descriptor");
    if (now.threads > own->first.threads)
        fail(index, "has leaked a thread");
    if (now.mapped_kib > own->first.mapped_kib)
        fail(index, "has leaked shared memory");
    long growth = now.allocated_kib - own->first.allocated_kib;
    if (growth > MOST_GROWTH_KIB)
        fail(index, "has leaked memory");
    growth_kib = growth > growth_kib ? growth : growth_kib;
    longest_life = own->rounds > longest_life ? own->rounds : longest_life;
    if (number > WARM_UP_ROUNDS && number <= 2 * WARM_UP_ROUNDS && now.gpu_kib < early_gpu_kib)
        early_gpu_kib = now.gpu_kib;
    if (number > rounds - WARM_UP_ROUNDS && now.gpu_kib < late_gpu_kib)
        late_gpu_kib = now.gpu_kib;
}

static void raise_to(double *most, double value)
{
    *most = value > *most ? value : *most;
}

/* Returns whether it knows the cause. One that hears of it late may blame a PE that has left. */
static bool check_survivor(int index, fault how, int victim, double fault_at)
{
    const worker *own = &round_->workers[index];
    static const int statuses[] = {0, SHMEMX_JOB_LOST_PE,
                                   SHMEMX_JOB_TIMED_OUT, [REVOKE] = SHMEMX_JOB_REVOKED};
    bool names_victim = false;
    if ((own->status == 0) != (how == NO_FAULT))
        fail(index, "has the wrong status");
    for (int i = 0; i < own->lost_count; i++)
        names_victim |= own->lost[i] == victim;
    worst[how].blamed_others += own->lost_count > names_victim;
    steps += own->steps;
    bool knows_cause =
        how == BREAK || how == CUT ||
        (own->status == statuses[how] && names_victim == (how == KILL || how == STOP));
    if (how == NO_FAULT || is_early)
        return knows_cause;
    double known_at = own->known_at ? own->known_at : own->returned_at;
    raise_to(&worst[how].known, known_at - fault_at);
    raise_to(&worst[how].returned, own->returned_at - known_at);
    raise_to(&worst[how].finalized, own->finalized_at - known_at);
    return knows_cause;
}

static void run_round(uint64_t *random, fault how)
{
    int order[MOST_WORKERS] = {0};
    start_job(random, how, order);
    int victim = (int)random_below(random, round_->n_pes);
    /* One process outlives every death, since leaks show only after the warm-up. */
    if (how == KILL && order[victim] == 0)
        victim = (victim + 1) % round_->n_pes;
    int chosen = order[victim];
    usleep(random_below(random, 1000 * setting("TEST_LATEST_MS", 40)));
    double fault_at = seconds_now();
    if (how == KILL || how == STOP)
        kill(processes[chosen].pid, how == KILL ? SIGKILL : SIGSTOP);
    else
        round_->workers[chosen].order = how;

    bool is_explained = false;
    for (int pe = 0; pe < round_->n_pes; pe++) {
        if (pe == victim && (how == KILL || how == STOP))
            continue;
        await(order[pe], &round_->workers[order[pe]].done);
        is_explained |= check_survivor(order[pe], how, victim, fault_at);
        check_resources(order[pe]);
    }
    if (!is_explained)
        fail(chosen, "is the cause, and no survivor knows it");
    if (how == KILL) {
        await_end(chosen);
        spawn(chosen);
    } else if (how == STOP) {
        kill(processes[chosen].pid, SIGCONT);
        await(chosen, &round_->workers[chosen].done);
        CHECK(round_->workers[chosen].status);
    }
    worst[how].rounds++;
}

static fault fault_named(const char *name)
{
    fault how = NO_FAULT;
    while (how < FAULTS && strcmp(name, names[how]) != 0)
        how++;
    CHECK(how < FAULTS);
    return how;
}

static void report(void)
{
    for (fault how = KILL; how < FAULTS; how++)
        if (worst[how].rounds)
            printf("%s: %d rounds; at worst known after %.2f s, and then calls returned in %.2f s "
                   "and finalize in %.2f s; %d survivors named another PE\n",
                   names[how], worst[how].rounds, worst[how].known, worst[how].returned,
                   worst[how].finalized, worst[how].blamed_others);
    printf("%ld steps; a process lived up to %d rounds, and grew by up to %ld KiB\n", steps,
           longest_life, growth_kib);
    if (!getenv("TEST_GPU_GROWTH_KIB"))
        return;
    printf("the GPU held %ld KiB more in the end\n", late_gpu_kib - early_gpu_kib);
    CHECK(rounds > 2L * WARM_UP_ROUNDS);
    CHECK(late_gpu_kib - early_gpu_kib <= (long)setting("TEST_GPU_GROWTH_KIB", 0));
}

int main(int argc, char **argv)
{
    CHECK(argc > 3);
    bool is_worker = strcmp(argv[1], "--worker") == 0;
    file = is_worker ? (int)strtol(argv[3], NULL, 10) : memfd_create("round", 0);
    CHECK_EQ(ftruncate(file, sizeof *round_), 0);
    round_ = mmap(NULL, sizeof *round_, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    CHECK(round_ != MAP_FAILED);
    if (is_worker) {
        work(round_, &round_->workers[strtol(argv[2], NULL, 10)]);
        return 0;
    }

    uint64_t random = test_seed();
    rounds = strtol(argv[1], NULL, 10);
    worker_count = (int)strtol(argv[2], NULL, 10);
    CHECK(worker_count >= 2 && worker_count <= MOST_WORKERS);
    setenv("SHMEM_ON_FAILURE", "return", true);
    for (int i = 0; i < worker_count; i++)
        spawn(i);
    for (number = 1; number <= rounds; number++)
        run_round(&random, fault_named(argv[3 + (number - 1) % (argc - 3)]));
    for (int i = 0; i < worker_count; i++) {
        round_->workers[i].called = LAST_ROUND;
        CHECK_EQ(await_end(i), 0);
    }
    report();
    return 0;
}
