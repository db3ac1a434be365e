#include "bench.h"

#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#define PATIENCE_S 60

const shmemi_gpu *gpu;
char *heap;
shmemi_device_control *control;

static _Atomic uint64_t now_ns = SHMEMI_SECOND;

/* NOLINTNEXTLINE: the linker's name. */
int __wrap_clock_gettime(clockid_t clock, struct timespec *time)
{
    (void)clock;
    uint64_t step = mock_roll(2 * SHMEMI_US);
    *time = shmemi_timespec(atomic_fetch_add(&now_ns, step) + step);
    return 0;
}

static char *new_chunk(size_t nbytes)
{
    char *start;
    int descriptor = -1;
    shmemi_require("binding", gpu->reserve(nbytes, SHMEMI_GPU_PAGE, &start) ||
                                  gpu->create_chunk(start, nbytes, false, &descriptor));
    close(descriptor);
    return start;
}

void bench_open(void)
{
    alarm(PATIENCE_S);
    shmemi_require("binding", shmemi_gpu_open(0, &gpu));
    control = (shmemi_device_control *)new_chunk(SHMEMI_DEVICE_CONTROL_STRIDE);
    heap = new_chunk(BENCH_HEAP);
    shmemi_require("binding", gpu->publish(&(shmemi_device_state){.n_pes = 1,
                                                                  .peer_distances = &(int32_t){0},
                                                                  .atomics_by_peer = &(bool){true},
                                                                  .control = control}));
    mock_drain();
}

void bench_close(void)
{
    mock.full = false;
    mock_run_waiting_kernel(NULL, NULL);
    mock_drain();
    mock.observe = NULL;
    gpu->close();
}

void bench_run(void (*round)(void), int rounds)
{
    static const unsigned idle_odds[] = {1, 2, 5, 20};
    for (int i = 0; i < rounds; i++) {
        mock_seed(test_seed() * 1000 + i);
        mock.idle_odds = idle_odds[i % COUNT_OF(idle_odds)];
        mock.pauses = mock_roll(4) != 0;
        mock.mps = mock_roll(4) != 0;
        mock.hardware_queues = mock_roll(3) == 0 ? 1 + (int)mock_roll(2) : 8;
        bench_open();
        round();
        bench_close();
    }
}

int bench_in_child(void (*run)(void), char *said, size_t room)
{
    int ends[2], status;
    CHECK(pipe(ends) == 0);
    pid_t child = fork();
    if (child == 0) {
        dup2(ends[1], STDERR_FILENO);
        run();
        _exit(0);
    }
    close(ends[1]);
    CHECK(child > 0 && waitpid(child, &status, 0) == child);
    ssize_t nbytes = read(ends[0], said, room - 1);
    said[nbytes > 0 ? nbytes : 0] = '\0';
    close(ends[0]);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

void bench_check_ends_with(void (*run)(void), const char *message)
{
    char said[1024];
    int status = bench_in_child(run, said, sizeof said);
    fputs(said, stderr);
    CHECK(status == EXIT_FAILURE && strncmp(said, "shmem: ", 7) == 0 && strstr(said, message));
}
