/* The rate of small transfers between PE 0 and the last PE. They cycle through a window, so that
 * no library can drop one for the next. */
#include "bench.h"

/* Both ends fit in a first-level cache. */
#define WINDOW_BYTES ((size_t)8 << 10)

typedef struct {
    call how;
    char *dest, *source;
    size_t nbytes, window;
    uint64_t *signal;
    int pe;
} flow;

/* The source's contents, where the CPU can read them to pass them to p. */
static uint64_t values[WINDOW_BYTES / sizeof(uint64_t)];

static double flow_batch(const void *argument, size_t iterations)
{
    const flow work = *(const flow *)argument;
    double start = bench_seconds();
    for (size_t i = 0, offset = 0; i < iterations; i++) {
        char *dest = work.dest + offset, *source = work.source + offset;
        if (work.how == CALL_P)
            shmem_ulong_p((uint64_t *)dest, values[offset / sizeof *values], work.pe);
        else if (work.how == CALL_PUT)
            shmem_putmem(dest, source, work.nbytes, work.pe);
        else if (work.how == CALL_PUT_NBI)
            shmem_putmem_nbi(dest, source, work.nbytes, work.pe);
        else if (work.how == CALL_GET_NBI)
            shmem_getmem_nbi(dest, source, work.nbytes, work.pe);
        else
            shmem_putmem_signal(dest, source, work.nbytes, work.signal, i, SHMEM_SIGNAL_SET,
                                work.pe);
        offset += work.nbytes;
        if (offset == work.window)
            offset = 0;
    }
    shmem_quiet();
    return bench_seconds() - start;
}

static size_t window_for(const options *chosen, size_t nbytes)
{
    size_t fitting = nbytes < WINDOW_BYTES ? WINDOW_BYTES / nbytes : 1;
    size_t iterations = bench_iterations(chosen, nbytes);
    return nbytes * (fitting < iterations ? fitting : iterations);
}

static void measure(const options *chosen, call how, size_t nbytes)
{
    flow work = {.how = how,
                 .nbytes = nbytes,
                 .window = window_for(chosen, nbytes),
                 .pe = shmem_n_pes() - 1};
    int me = shmem_my_pe(), sender = how == CALL_GET_NBI ? work.pe : 0;
    timing result = {0};
    work.source = bench_malloc(chosen, work.window);
    work.dest = bench_malloc(chosen, work.window);
    work.signal = bench_words(chosen, 1, 0);
    bench_fill(chosen, work.source, work.window, me);
    bench_spoil(chosen, work.dest, work.window);
    if (how == CALL_P)
        shmem_getmem(values, work.source, work.window, me);

    shmem_barrier_all();
    if (me == 0)
        result = bench_time(chosen, nbytes, flow_batch, &work);
    shmem_barrier_all();
    if (me == work.pe - sender && !bench_matches(chosen, work.dest, work.window, sender))
        bench_fail("wrong data after a series of %s of %zu bytes", call_names[how], nbytes);
    bench_report(chosen, "rate", call_names[how], nbytes, result);
    shmem_free(work.signal);
    shmem_free(work.dest);
    shmem_free(work.source);
}

void bench_message_rate(const options *chosen)
{
    if (!(chosen->calls & ((2 << CALL_GET_NBI) - 1)))
        bench_fail("message_rate has none of these calls; see --help");
    if (chosen->calls >> CALL_P & 1)
        measure(chosen, CALL_P, sizeof *values);
    for (call how = CALL_PUT; how <= CALL_GET_NBI; how++)
        if (chosen->calls >> how & 1)
            for (size_t nbytes = chosen->min_size; nbytes; nbytes = bench_next_size(chosen, nbytes))
                measure(chosen, how, nbytes);
}
