/* Arithmetic, time and spinning. */
#ifndef SHMEMI_BASICS_H
#define SHMEMI_BASICS_H

#include <stdint.h>
#include <time.h>

#define SHMEMI_KIB ((size_t)1 << 10)
#define SHMEMI_MIB ((size_t)1 << 20)
#define SHMEMI_GIB ((size_t)1 << 30)

#define SHMEMI_US ((uint64_t)1000)
#define SHMEMI_MS (1000 * SHMEMI_US)
#define SHMEMI_SECOND (1000 * SHMEMI_MS)

#define SHMEMI_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define SHMEMI_ALWAYS_INLINE static inline __attribute__((always_inline))
#define SHMEMI_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define SHMEMI_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

static inline uint64_t shmemi_min(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t shmemi_max(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* `unit` is a power of two. */
static inline uint64_t shmemi_round_up(uint64_t value, uint64_t unit)
{
    return (value + unit - 1) & ~(unit - 1);
}

static inline uint64_t shmemi_now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * SHMEMI_SECOND + (uint64_t)now.tv_nsec;
}

static inline struct timespec shmemi_timespec(uint64_t ns)
{
    return (struct timespec){(time_t)(ns / SHMEMI_SECOND), (long)(ns % SHMEMI_SECOND)};
}

/* The program's signals do not cut it short. */
static inline void shmemi_sleep(uint64_t ns)
{
    struct timespec left = shmemi_timespec(ns);
    while (nanosleep(&left, &left) != 0)
        continue;
}

static inline void shmemi_relax(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

#endif
