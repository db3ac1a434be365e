/* The timed loop of atomics, for the host in C and for a kernel in CUDA. */
#ifndef BENCH_ATOMICS_H
#define BENCH_ATOMICS_H

#include "bench.h"

#ifdef __CUDACC__
#define BENCH_CALLER static __device__ __forceinline__
#else
#define BENCH_CALLER static inline
#endif

/* Returns what was fetched, or else the model's old value. */
BENCH_CALLER uint64_t apply_atomic(const series *work, uint64_t *model, uint64_t operand)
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

/* Returns whether all that they fetched was right. */
BENCH_CALLER bool apply_atomics(const series *work, uint64_t *model, size_t iterations)
{
    for (size_t i = 0; i < iterations; i++) {
        uint64_t expected = *model;
        /* The branch also keeps a GPU from starting the next before this one has returned. */
        if (apply_atomic(work, model, i + 16) != expected)
            return false;
    }
    return true;
}

#endif
