/* The latency of atomics from PE 0 on a word of the last PE, checked against a model of the word.
 */
#include "bench.h"

#define FIRST_VALUE 0x0123456789abcdefu

typedef struct {
    atomic_kind kind;
    uint64_t *word, *model;
    int pe;
} series;

/* Returns what was fetched, or else the model's old value. */
static uint64_t apply(const series *work, uint64_t *model, uint64_t operand)
{
    uint64_t *word = work->word, old = *model;
    int pe = work->pe;
    switch (work->kind) {
    case FETCH:
        return shmem_ulong_atomic_fetch(word, pe);
    case SWAP:
        *model = operand;
        return shmem_ulong_atomic_swap(word, operand, pe);
    case COMPARE_SWAP:
        *model = operand;
        return shmem_ulong_atomic_compare_swap(word, old, operand, pe);
    case FETCH_INC:
        *model += 1;
        return shmem_ulong_atomic_fetch_inc(word, pe);
    case FETCH_ADD:
        *model += operand;
        return shmem_ulong_atomic_fetch_add(word, operand, pe);
    case FETCH_AND:
        *model &= ~operand;
        return shmem_ulong_atomic_fetch_and(word, ~operand, pe);
    case FETCH_OR:
        *model |= operand;
        return shmem_ulong_atomic_fetch_or(word, operand, pe);
    case FETCH_XOR:
        *model ^= operand;
        return shmem_ulong_atomic_fetch_xor(word, operand, pe);
    case SET:
        *model = operand;
        shmem_ulong_atomic_set(word, operand, pe);
        break;
    case INC:
        *model += 1;
        shmem_ulong_atomic_inc(word, pe);
        break;
    case ADD:
        *model += operand;
        shmem_ulong_atomic_add(word, operand, pe);
        break;
    case AND:
        *model &= ~operand;
        shmem_ulong_atomic_and(word, ~operand, pe);
        break;
    case OR:
        *model |= operand;
        shmem_ulong_atomic_or(word, operand, pe);
        break;
    default:
        *model ^= operand;
        shmem_ulong_atomic_xor(word, operand, pe);
    }
    shmem_quiet();
    return old;
}

static double atomic_batch(const void *argument, size_t iterations)
{
    const series *work = argument;
    uint64_t model = *work->model, wrong_bits = 0, last;
    double start = bench_seconds();
    for (size_t i = 0; i < iterations; i++) {
        uint64_t expected = model;
        wrong_bits |= apply(work, &model, i + 16) ^ expected;
    }
    double seconds = bench_seconds() - start;

    shmem_getmem(&last, work->word, sizeof last, work->pe);
    if (wrong_bits || last != model)
        bench_fail("wrong data after an atomic %s", atomic_names[work->kind]);
    *work->model = model;
    return seconds;
}

void bench_atomics(const options *chosen)
{
    for (atomic_kind kind = 0; kind < ATOMICS; kind++) {
        if (!(chosen->atomics >> kind & 1))
            continue;
        uint64_t model = FIRST_VALUE;
        series work = {kind, bench_words(chosen, 1, model), &model, shmem_n_pes() - 1};
        if (shmem_my_pe() == 0)
            bench_report(chosen, "atomic", atomic_names[kind], sizeof model,
                         bench_time(chosen, sizeof model, atomic_batch, &work));
        shmem_free(work.word);
    }
}
