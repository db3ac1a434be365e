/* The rate of 8-byte operations from a grid of PE 0 on a window of the last PE. */
#include "bench.h"

#include <stdio.h>
#include <stdlib.h>

#define GRID_CALLS (1u << CALL_P | 1u << CALL_G | 1u << CALL_ADD | 1u << CALL_FETCH_ADD)
#define WINDOW_BYTES (BENCH_WINDOW_WORDS * sizeof(uint64_t))

/* In words, from one thread to the next. Scattered, no two of a warp share a cache line. */
static const unsigned strides[LAYOUTS] = {[COALESCED] = 1, [SCATTERED] = 324027, [ONE_WORD] = 0};

static double sweep_batch(const void *argument, size_t iterations)
{
    const sweep *work = argument;
    return bench_gpu->sweeps(work, iterations) /
           (double)(work->chosen->blocks * work->chosen->threads);
}

static void prepare_window(const sweep *work, uint64_t *words)
{
    for (unsigned index = 0; index < BENCH_WINDOW_WORDS; index++)
        words[index] = work->how == CALL_G ? bench_window_value(index) : 0;
    bench_copy(work->chosen, work->window, words, WINDOW_BYTES);
}

/* Undoes every operation on a copy of the window, which must leave zeros. */
static bool window_is_right(const sweep *work, uint64_t *words)
{
    const options *chosen = work->chosen;
    uint64_t each = chosen->warmup + chosen->repeats * bench_iterations(chosen, sizeof *words);
    uint64_t total = each * chosen->blocks * chosen->threads;
    unsigned period = work->stride ? BENCH_WINDOW_WORDS : 1;
    bench_copy(chosen, words, work->window, WINDOW_BYTES);
    for (unsigned number = 0; number < period && number < total; number++) {
        unsigned index = number * work->stride % BENCH_WINDOW_WORDS;
        uint64_t visits = total / period + (number < total % period);
        words[index] -= work->how == CALL_P ? bench_window_value(index) : visits;
    }
    for (unsigned index = 0; index < BENCH_WINDOW_WORDS; index++)
        if (words[index])
            return false;
    return true;
}

static void measure(sweep work, layout where, uint64_t *words)
{
    uint64_t done = 0;
    timing result = {0};
    char what[32];
    snprintf(what, sizeof what, "%s %s", call_names[work.how], layout_names[where]);
    work.stride = strides[where];
    work.done = &done;

    prepare_window(&work, words);
    shmem_barrier_all();
    if (shmem_my_pe() == 0)
        result = bench_time(work.chosen, sizeof *words, sweep_batch, &work);
    shmem_barrier_all();
    if (shmem_my_pe() == work.pe && work.how != CALL_G && !window_is_right(&work, words))
        bench_fail("wrong data after a grid's %s", what);
    bench_report(work.chosen, "grid", what, sizeof *words, result);
}

void bench_grid_rate(const options *chosen)
{
    unsigned calls = chosen->calls & GRID_CALLS;
    if (!calls)
        bench_fail("grid_rate has none of these calls; see --help");
    uint64_t *words = bench_calloc(BENCH_WINDOW_WORDS, sizeof *words);
    sweep work = {
        .chosen = chosen, .window = bench_malloc(chosen, WINDOW_BYTES), .pe = shmem_n_pes() - 1};
    for (work.how = 0; work.how < CALLS; work.how++)
        for (layout where = 0; where < LAYOUTS; where++)
            if (calls >> work.how & chosen->layouts >> where & 1)
                measure(work, where, words);
    shmem_free(work.window);
    free(words);
}
