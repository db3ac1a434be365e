/* A copy runs once, wherever a kernel's claim falls against the host's cancellation, and it needs
 * no room on the GPU. */
#include "bench.h"

#define MOST_COPIES 100 /* more than may be outstanding */
#define SPOILT 0xee

typedef struct {
    shmemi_copy copy; /* or, with no rows, a reduction, which counts its runs at dest */
    uint64_t ticket;
    bool refused;
} host_call;

static host_call calls[MOST_COPIES];
static char host[64 * KIB];
static uint64_t room_at;

static void let_time_pass(void)
{
    if (shmemi_now_ns() > room_at)
        mock.full = false;
}

static shmemi_copy any_copy(char **free_memory, shmemi_route route, bool large)
{
    size_t width = large          ? SHMEMI_STAGING_PIECE + mock_roll(KIB)
                   : mock_roll(2) ? 4 + 4 * mock_roll(2)
                                  : 1 + mock_roll(300);
    size_t rows = route == SHMEMI_INTO_THE_HEAP || route == SHMEMI_BETWEEN_GPUS || mock_roll(2)
                      ? 1
                      : 2 + mock_roll(2);
    size_t pitch = width + 8, extent = shmemi_round_up(rows * pitch, 8);
    shmemi_copy copy = {*free_memory, *free_memory + extent, width, rows, pitch, pitch};
    *free_memory += 2 * extent;
    if (route < SHMEMI_WITHIN_GPUS)
        copy.source = host;
    for (size_t row = 0; row < rows; row++)
        fill_pattern((char *)copy.source + row * pitch, width, row);
    memset(copy.dest, 0, extent);
    return copy;
}

static void start_task(host_call *call, shmemi_gpu_task task)
{
    while (!gpu->start_task(task, &call->ticket))
        let_time_pass();
}

static void start_reduction(host_call *call, char *runs)
{
    *call = (host_call){.copy.dest = runs};
    *runs = 0;
    shmemi_flat_args reduction = {
        {.dest = runs, .nbytes = 4}, {.dtype = 4}, .refused = &call->refused};
    start_task(call, (shmemi_gpu_task){SHMEMI_TASK_REDUCTION, .reduction = &reduction});
}

static void start(host_call *call, char **free_memory, bool large)
{
    static const shmemi_route routes[] = {SHMEMI_ACROSS, SHMEMI_INTO_THE_HEAP, SHMEMI_BETWEEN_GPUS};
    shmemi_route route = large || mock_roll(2) ? SHMEMI_WITHIN_GPUS : routes[mock_roll(3)];
    *call = (host_call){.copy = any_copy(free_memory, route, large)};
    if (route == SHMEMI_BETWEEN_GPUS && mock_roll(2))
        start_task(call, (shmemi_gpu_task){SHMEMI_TASK_LINK_COPY,
                                           .link_copy = {call->copy, .link = mock_roll(7)}});
    else if (large || mock_roll(8))
        start_task(call, shmemi_copy_task(call->copy, route));
    else
        start_reduction(call, call->copy.dest);
}

/* The caller has its buffers back, and uses them. */
static void finish(const host_call *call)
{
    const shmemi_copy *copy = &call->copy;
    while (!gpu->copy_finished(call->ticket))
        let_time_pass();
    CHECK(copy->rows || *copy->dest == !call->refused);
    for (size_t row = 0; row < copy->rows; row++)
        CHECK(has_pattern(copy->dest + row * copy->dest_pitch, copy->width, row) &&
              copy->dest[row * copy->dest_pitch + copy->width] == 0);
    *copy->dest = (char)SPOILT;
}

static void run_burst(size_t count, uint64_t full_ns)
{
    char *free_memory = heap;
    mock.full = full_ns > 0;
    room_at = shmemi_now_ns() + full_ns;
    size_t finished = 0;
    for (size_t i = 0; i < count; i++) {
        start(&calls[i], &free_memory, i == 0 && mock_roll(16) == 0);
        /* Later calls fall into each stage of a cancellation. */
        for (uint64_t until = shmemi_now_ns() + mock_roll(2) * mock_roll(600 * SHMEMI_US);
             count < 9 && shmemi_now_ns() < until; let_time_pass())
            if (finished <= i && gpu->copy_finished(calls[finished].ticket))
                finish(&calls[finished++]);
    }
    while (finished < count)
        finish(&calls[finished++]);
    mock.full = false;
    mock_drain();
    for (size_t i = 0; i < count; i++)
        CHECK_EQ((unsigned char)*calls[i].copy.dest, SPOILT);
}

/* A reduction shows if it runs twice. Room comes within the few steps that a cancellation takes. */
static void race_for_one(void)
{
    mock.full = true;
    start_reduction(calls, heap);
    room_at = shmemi_now_ns() + SHMEMI_MS + mock_roll((1 + mock.idle_odds) * 4 * SHMEMI_US);
    finish(calls);
    mock.full = false;
    mock_drain();
    CHECK_EQ((unsigned char)*heap, SPOILT);
}

static void run_round(void)
{
    CHECK_EQ(gpu->open_links(7), SHMEMI_OK);
    for (int i = 0; i < 60; i++)
        run_burst(i % 20 ? 1 + mock_roll(8) : MOST_COPIES,
                  mock_roll(4) ? SHMEMI_MS + mock_roll(150 * SHMEMI_US) : 0);
    for (int i = 0; i < 40; i++)
        race_for_one();
    /* In a shared hardware queue, the copy engine's work would wait behind the kernels. */
    if (mock.hardware_queues == 8)
        run_burst(MOST_COPIES, 3600 * SHMEMI_SECOND);
}

static void crash(void)
{
    bench_open();
    mock.crashed = true;
    run_burst(1, 0);
}

int main(void)
{
    bench_check_ends_with(crash, "a planted crash");
    bench_run(run_round, 24);
    return 0;
}
