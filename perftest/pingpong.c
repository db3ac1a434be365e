/* Half a round trip between PE 0 and the last PE. Each waits for the number of the round. */
#include "bench.h"

typedef struct {
    call how;
    char *dest, *source;
    size_t nbytes;
    uint64_t *arrived, *round;
    int partner;
} rally;

static void send_round(const rally *work, uint64_t round)
{
    if (work->how == CALL_P)
        shmem_ulong_p(work->arrived, round, work->partner);
    else
        shmem_putmem_signal(work->dest, work->source, work->nbytes, work->arrived, round,
                            SHMEM_SIGNAL_SET, work->partner);
}

static double rally_batch(const void *argument, size_t iterations)
{
    const rally *work = argument;
    bool serves = work->partner != 0;
    double start = bench_seconds();
    for (size_t i = 0; i < iterations; i++) {
        uint64_t round = ++*work->round;
        if (serves)
            send_round(work, round);
        shmem_ulong_wait_until(work->arrived, SHMEM_CMP_EQ, round);
        if (!serves)
            send_round(work, round);
    }
    return (bench_seconds() - start) / 2;
}

static void measure(const options *chosen, call how, size_t nbytes)
{
    int me = shmem_my_pe(), last = shmem_n_pes() - 1;
    uint64_t round = 0;
    rally work = {.how = how, .nbytes = nbytes, .round = &round, .partner = last - me};
    work.source = bench_malloc(chosen, nbytes);
    work.dest = bench_malloc(chosen, nbytes);
    work.arrived = bench_words(chosen, 1, round);
    bench_fill(chosen, work.source, nbytes, me);
    bench_spoil(chosen, work.dest, nbytes);
    shmem_barrier_all();

    if (me == 0 || me == last) {
        timing result = bench_time(chosen, nbytes, rally_batch, &work);
        if (how != CALL_P && !bench_matches(chosen, work.dest, nbytes, work.partner))
            bench_fail("wrong data after a put_signal of %zu bytes", nbytes);
        bench_report(chosen, "pingpong", call_names[how], nbytes, result);
    }
    shmem_free(work.arrived);
    shmem_free(work.dest);
    shmem_free(work.source);
}

void bench_pingpong(const options *chosen)
{
    if (shmem_n_pes() < 2)
        bench_fail("pingpong needs two PEs");
    if (!(chosen->calls & (1 << CALL_P | 1 << CALL_PUT_SIGNAL)))
        bench_fail("pingpong has only the calls p and put_signal");
    if (chosen->calls >> CALL_P & 1)
        measure(chosen, CALL_P, sizeof(uint64_t));
    if (chosen->calls >> CALL_PUT_SIGNAL & 1)
        for (size_t nbytes = chosen->min_size; nbytes; nbytes = bench_next_size(chosen, nbytes))
            measure(chosen, CALL_PUT_SIGNAL, nbytes);
}
