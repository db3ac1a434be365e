/* What differs on an RDMA card, between two PEs. The arguments name the cases. */
#include "job.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define SIZE (256 * KIB)
#define SIGNALS 8

static const char constant[SIZE] = {1, 2, 3, [SIZE - 1] = 4};
static char global[SIZE], *heap;
static int me;
static atomic_uint puts_begun, flushes_begun;
static atomic_size_t uncopied_bytes;

/* These stand before UCX's, to count. */
void *ucp_put_nbx(void *ep, const void *source, size_t nbytes, uint64_t dest, void *key, void *how)
{
    puts_begun++;
    return ((__typeof__(&ucp_put_nbx))dlsym(RTLD_NEXT, __func__))(ep, source, nbytes, dest, key,
                                                                  how);
}

void *ucp_ep_flush_nbx(void *ep, void *how)
{
    flushes_begun++;
    return ((__typeof__(&ucp_ep_flush_nbx))dlsym(RTLD_NEXT, __func__))(ep, how);
}

void *ucp_am_recv_data_nbx(void *worker, void *message, void *dest, size_t nbytes, void *how)
{
    uncopied_bytes += nbytes;
    return ((__typeof__(&ucp_am_recv_data_nbx))dlsym(RTLD_NEXT, __func__))(worker, message, dest,
                                                                           nbytes, how);
}

static size_t pinned_bytes(void)
{
    char line[128] = "";
    FILE *status = fopen("/proc/self/status", "r");
    CHECK(status);
    while (strncmp(line, "VmPin:", 6) != 0)
        CHECK(fgets(line, sizeof line, status));
    CHECK(fclose(status) == 0);
    return strtoul(line + 6, NULL, 10) * KIB;
}

/* Both PEs have the same bytes at `source`. */
static void put_and_check(char *dest, const char *source, size_t nbytes)
{
    shmem_barrier_all();
    if (me == 0)
        shmem_putmem(dest, source, nbytes, 1);
    shmem_barrier_all();
    CHECK(me == 0 || memcmp(dest, source, nbytes) == 0);
    shmem_barrier_all();
}

static void read_only(void)
{
    put_and_check(heap, constant, SIZE);
}

static void remapped(void)
{
    for (int round = 0; round < 4; round++) {
        char *source = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        fill_pattern(source, SIZE, round);
        put_and_check(heap, source, SIZE);
        munmap(source, SIZE);
    }
}

static void pins(void)
{
    char *large = symmetric(256 * MIB, 0);
    size_t before = pinned_bytes();
    unsigned direct = puts_begun;
    fill_pattern(global, SIZE, 1);
    put_and_check(large + 100 * MIB, global, 32 * KIB);
    CHECK(pinned_bytes() <= before + 20 * MIB && (me == 1 || puts_begun > direct));
    shmem_free(large);
}

/* Under a limit that is lower than the heap. */
static void beyond_limit(void)
{
    char *large = symmetric(256 * MIB, 0);
    for (size_t at = 0; at + 8 * MIB < 256 * MIB; at += 8 * MIB - SIZE / 3) {
        fill_pattern(heap, SIZE, at);
        put_and_check(large + at, heap, SIZE);
        shmem_getmem(global, large + at, SIZE, 1);
        CHECK(has_pattern(global, SIZE, at));
    }
    shmem_free(large);
}

static void contexts(void)
{
    const int count = 4;
    size_t before = pinned_bytes();
    for (int i = 0; i < count; i++) {
        shmem_ctx_t ctx;
        CHECK_EQ(shmem_ctx_create(0, &ctx), 0);
        shmem_ctx_putmem(ctx, heap, constant, 8, 1 - me);
        shmem_ctx_quiet(ctx);
    }
    printf("pinned: %zu MiB, and %zu for a context\n", before / MIB,
           (pinned_bytes() - before) / count / MIB);
    CHECK(pinned_bytes() <= before + count * (24 * MIB));
}

static void forks(void)
{
    int status;
    fill_pattern(heap, SIZE, 2);
    put_and_check(global, heap, SIZE);
    pid_t child = fork();
    if (child == 0)
        _exit(me == 1 && !has_pattern(global, SIZE, 2));
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    fill_pattern(heap, SIZE, 3);
    put_and_check(global, heap, SIZE);
}

static atomic_bool has_quieted;
static atomic_int streamed;

static void *stream_puts(void *unused)
{
    for (time_t end = time(NULL) + 20; !has_quieted; streamed++) {
        CHECK(time(NULL) < end);
        shmem_putmem_nbi(heap, global, 32 * KIB, 1);
    }
    return unused;
}

static void quiet_beside_puts(void)
{
    pthread_t thread;
    if (me == 1)
        return;
    CHECK_EQ(pthread_create(&thread, NULL, stream_puts, NULL), 0);
    while (streamed < 20)
        usleep(100);
    shmem_quiet();
    has_quieted = true;
    pthread_join(thread, NULL);
}

static void get_from_stopped(void)
{
    int *pid = (int *)heap;
    *pid = getpid();
    shmem_barrier_all();
    if (me == 1)
        return;
    int target = shmem_int_g(pid, 1);
    CHECK_EQ(kill(target, SIGSTOP), 0);
    usleep(200000);
    CHECK_EQ(shmem_int_g(pid, 1), target);
    CHECK_EQ(kill(target, SIGCONT), 0);
}

/* Puts that each waited for the signal before them would take a flush each. */
static void signals(void)
{
    static uint64_t arrived;
    const size_t part = 64 * KIB;
    const int rounds = 5;
    char *parts = symmetric(SIGNALS * part, 0), *source = checked_malloc(SIGNALS * part);
    unsigned puts = puts_begun, flushes = flushes_begun;
    for (int round = 0; round < rounds; round++) {
        uint64_t first = (uint64_t)round * SIGNALS + 1;
        for (int i = 0; i < SIGNALS; i++)
            fill_pattern(source + i * part, part, first + i);
        for (int i = 0; i < SIGNALS && me == 0; i++)
            shmem_putmem_signal_nbi(parts + i * part, source + i * part, part, &arrived,
                                    round % 2 ? 1 : first + i,
                                    round % 2 ? SHMEM_SIGNAL_ADD : SHMEM_SIGNAL_SET, 1);
        for (int i = 0; i < SIGNALS && me == 1; i++) {
            shmem_signal_wait_until(&arrived, SHMEM_CMP_GE, first + i);
            CHECK(has_pattern(parts + i * part, part, first + i));
        }
        shmem_barrier_all();
    }
    CHECK(me == 1 || flushes_begun - flushes < puts_begun - puts);
    free(source);
}

/* On the mock's device heap. Prints how many of its puts were RDMA, and what came between stagers.
 */
static void between_gpus(void)
{
    const size_t sizes[] = {8, 24, 5000, 3 * MIB + 5};
    char *gpu = symmetric(8 * MIB, SHMEMX_MALLOC_DEVICE), *seen = checked_malloc(4 * MIB);
    unsigned before = puts_begun;
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        fill_pattern(gpu, sizes[i], i + me);
        shmem_barrier_all();
        shmem_putmem(gpu + 4 * MIB, gpu, sizes[i], 1 - me);
        shmem_barrier_all();
        CHECK(has_pattern(gpu + 4 * MIB, sizes[i], i + 1 - me));
        shmem_barrier_all();
        shmem_getmem(gpu + 3, gpu + 4 * MIB, sizes[i], 1 - me);
        shmem_getmem(seen, gpu + 4 * MIB, sizes[i], 1 - me);
        CHECK(has_pattern(gpu + 3, sizes[i], i + me) && has_pattern(seen, sizes[i], i + me));
        shmem_barrier_all();
    }
    printf("PE %d made %u direct puts, and got %zu MiB in pieces\n", me, puts_begun - before,
           uncopied_bytes / MIB);
    free(seen);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {
        {"read-only", read_only},       {"remapped", remapped},        {"pins", pins},
        {"beyond-limit", beyond_limit}, {"contexts", contexts},        {"forks", forks},
        {"quiet", quiet_beside_puts},   {"stopped", get_from_stopped}, {"signals", signals},
        {"gpus", between_gpus}};
    shmem_init();
    me = shmem_my_pe();
    heap = symmetric(SIZE, SHMEMX_MALLOC_HOST);
    for (int given = 1; given < argc; given++) {
        size_t i = 0;
        while (strcmp(cases[i].name, argv[given]) != 0)
            CHECK(++i < COUNT_OF(cases));
        cases[i].run();
        shmem_barrier_all();
    }
    shmem_finalize();
    return 0;
}
