/* Ordered access to 64-bit words that CPUs and GPUs share, in the common subset of C and CUDA. On
 * the GPU everything is at system scope. It brings in bool, so shmemx.h leaves it out in C. */
#ifndef SHMEMI_WORDS_H
#define SHMEMI_WORDS_H

#include "standard.h"

#ifndef __cplusplus
#include <stdbool.h>
#endif

#ifdef __CUDACC__
#define SHMEMI_INLINE static __host__ __device__ __forceinline__
#else
#define SHMEMI_INLINE static inline __attribute__((always_inline))
#endif

#define SHMEMI_ALIGNED(bytes) __attribute__((aligned(bytes)))

SHMEMI_INLINE uint64_t shmemi_load_relaxed(const uint64_t *word)
{
#ifdef __CUDA_ARCH__
    uint64_t value;
    asm volatile("ld.relaxed.sys.global.u64 %0, [%1];" : "=l"(value) : "l"(word) : "memory");
    return value;
#else
    return __atomic_load_n(word, __ATOMIC_RELAXED);
#endif
}

SHMEMI_INLINE uint64_t shmemi_load_acquire(const uint64_t *word)
{
#ifdef __CUDA_ARCH__
    uint64_t value;
    asm volatile("ld.acquire.sys.global.u64 %0, [%1];" : "=l"(value) : "l"(word) : "memory");
    return value;
#else
    return __atomic_load_n(word, __ATOMIC_ACQUIRE);
#endif
}

SHMEMI_INLINE void shmemi_store_relaxed(uint64_t *word, uint64_t value)
{
#ifdef __CUDA_ARCH__
    asm volatile("st.relaxed.sys.global.u64 [%0], %1;" ::"l"(word), "l"(value) : "memory");
#else
    __atomic_store_n(word, value, __ATOMIC_RELAXED);
#endif
}

SHMEMI_INLINE void shmemi_store_release(uint64_t *word, uint64_t value)
{
#ifdef __CUDA_ARCH__
    asm volatile("st.release.sys.global.u64 [%0], %1;" ::"l"(word), "l"(value) : "memory");
#else
    __atomic_store_n(word, value, __ATOMIC_RELEASE);
#endif
}

/* The read-modify-writes are only for words that one processor keeps to itself. */

SHMEMI_INLINE uint64_t shmemi_fetch_add_relaxed(uint64_t *word, uint64_t value)
{
#ifdef __CUDA_ARCH__
    return atomicAdd((unsigned long long *)word, value);
#else
    return __atomic_fetch_add(word, value, __ATOMIC_RELAXED);
#endif
}

SHMEMI_INLINE uint64_t shmemi_swap_relaxed(uint64_t *word, uint64_t value)
{
#ifdef __CUDA_ARCH__
    return atomicExch((unsigned long long *)word, value);
#else
    return __atomic_exchange_n(word, value, __ATOMIC_RELAXED);
#endif
}

SHMEMI_INLINE void shmemi_raise_release(uint64_t *word, uint64_t value)
{
#ifdef __CUDA_ARCH__
    asm volatile("red.release.gpu.global.max.u64 [%0], %1;" ::"l"(word), "l"(value) : "memory");
#else
    uint64_t seen = shmemi_load_relaxed(word);
    while (seen < value && !__atomic_compare_exchange_n(word, &seen, value, true, __ATOMIC_RELEASE,
                                                        __ATOMIC_RELAXED))
        continue;
#endif
}

#endif
