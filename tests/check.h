/* What every test needs, in C and CUDA. */
#ifndef TEST_CHECK_H
#define TEST_CHECK_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define GIB ((size_t)1 << 30)
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define EXIT_SKIP 77

#ifdef __CUDACC__
#define TEST_INLINE static inline __host__ __device__
#else
#define TEST_INLINE static inline
#endif

static inline __attribute__((noreturn)) void check_failed(const char *file, int line,
                                                          const char *text)
{
    fprintf(stderr, "%s:%d: check failed: %s\n", file, line, text);
    exit(EXIT_FAILURE);
}

static inline void check_equal(const char *file, int line, const char *text, long long actual,
                               long long expected)
{
    if (actual == expected)
        return;
    fprintf(stderr, "got %lld, expected %lld\n", actual, expected);
    check_failed(file, line, text);
}

#define CHECK(condition) ((condition) ? (void)0 : check_failed(__FILE__, __LINE__, #condition))
#define CHECK_EQ(actual, expected)                                                 \
    check_equal(__FILE__, __LINE__, #actual " == " #expected, (long long)(actual), \
                (long long)(expected))

/* A hash that serves as both the random numbers and the data patterns. */
TEST_INLINE uint64_t scramble(uint64_t x)
{
    x = (x + 1) * 0x9e3779b97f4a7c15ull;
    x = (x ^ x >> 32) * 0xd6e8feb86659fd93ull;
    return x ^ x >> 32;
}

static inline uint64_t random_below(uint64_t *state, uint64_t bound)
{
    *state = scramble(*state);
    return *state % bound;
}

/* TEST_SEED repeats a run with other cases. */
static inline uint64_t test_seed(void)
{
    const char *text = getenv("TEST_SEED");
    return text ? strtoull(text, NULL, 10) : 1;
}

TEST_INLINE unsigned char pattern_byte(uint64_t salt, size_t index)
{
    return (unsigned char)(scramble((salt << 36) + index / 8) >> index % 8 * 8);
}

static inline void fill_pattern(void *memory, size_t nbytes, uint64_t salt)
{
    size_t i = 0;
    for (; i + 8 <= nbytes; i += 8) {
        uint64_t word = scramble((salt << 36) + i / 8);
        memcpy((char *)memory + i, &word, 8);
    }
    for (; i < nbytes; i++)
        ((unsigned char *)memory)[i] = pattern_byte(salt, i);
}

static inline bool has_pattern(const void *memory, size_t nbytes, uint64_t salt)
{
    size_t i = 0;
    for (; i + 8 <= nbytes; i += 8) {
        uint64_t word = scramble((salt << 36) + i / 8);
        if (memcmp((const char *)memory + i, &word, 8) != 0)
            return false;
    }
    for (; i < nbytes; i++)
        if (((const unsigned char *)memory)[i] != pattern_byte(salt, i))
            return false;
    return true;
}

static inline void *checked_malloc(size_t nbytes)
{
    void *memory = malloc(nbytes);
    CHECK(memory);
    return memory;
}

#endif
