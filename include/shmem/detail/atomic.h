/* An atomic operation, and how the processor that owns the word carries it out. */
#ifndef SHMEMI_ATOMIC_H
#define SHMEMI_ATOMIC_H

#include "words.h"

typedef enum {
    SHMEMI_ATOMIC_LOAD,
    SHMEMI_ATOMIC_SWAP,
    SHMEMI_ATOMIC_COMPARE_SWAP,
    SHMEMI_ATOMIC_INC,
    SHMEMI_ATOMIC_ADD,
    SHMEMI_ATOMIC_AND,
    SHMEMI_ATOMIC_OR,
    SHMEMI_ATOMIC_XOR,
    SHMEMI_ATOMIC_FLOAT_ADD,
    SHMEMI_ATOMIC_OPS
} shmemi_atomic_op;

/* Values of 4 bytes are in the low half. */
typedef struct {
    uint64_t operand, compare;
    uint32_t op, width;
} shmemi_atomic_request;

/* clang-format off */
#ifdef __CUDA_ARCH__
#define SHMEMI_BY_WIDTH(function, ...)                                  \
    (wide ? function##_system((unsigned long long *)word, __VA_ARGS__) \
          : function##_system((unsigned *)word, __VA_ARGS__))
#else
#define SHMEMI_BY_WIDTH(function, ...)                                \
    (wide ? function((uint64_t *)word, __VA_ARGS__, __ATOMIC_SEQ_CST) \
          : function((uint32_t *)word, __VA_ARGS__, __ATOMIC_SEQ_CST))
#endif
/* clang-format on */

SHMEMI_INLINE uint64_t shmemi_float_add(void *word, uint64_t operand, bool wide)
{
#ifdef __CUDA_ARCH__
    if (wide)
        return __double_as_longlong(
            atomicAdd_system((double *)word, __longlong_as_double(operand)));
    return __float_as_uint(atomicAdd_system((float *)word, __uint_as_float(operand)));
#else
    union {
        uint64_t bits;
        double wide;
        float narrow;
    } sum, addend = {operand};
    for (uint64_t old = 0, seen;; old = seen) {
        sum.bits = old;
        if (wide)
            sum.wide += addend.wide;
        else
            sum.narrow += addend.narrow;
        seen = wide ? __sync_val_compare_and_swap((uint64_t *)word, old, sum.bits)
                    : __sync_val_compare_and_swap((uint32_t *)word, old, sum.bits);
        if (seen == old)
            return old;
    }
#endif
}

/* Returns the old value. Sequentially consistent on the CPU, and relaxed on the GPU. */
SHMEMI_INLINE uint64_t shmemi_atomic_apply(void *word, shmemi_atomic_request request)
{
    bool wide = request.width == 8;
    uint64_t value = request.op == SHMEMI_ATOMIC_INC ? 1 : request.operand;
    switch (request.op) {
    case SHMEMI_ATOMIC_FLOAT_ADD:
        return shmemi_float_add(word, value, wide);
#ifdef __CUDA_ARCH__
    case SHMEMI_ATOMIC_LOAD:
        return wide ? *(volatile uint64_t *)word : *(volatile uint32_t *)word;
    case SHMEMI_ATOMIC_SWAP:
        return SHMEMI_BY_WIDTH(atomicExch, value);
    case SHMEMI_ATOMIC_COMPARE_SWAP:
        return SHMEMI_BY_WIDTH(atomicCAS, request.compare, value);
    case SHMEMI_ATOMIC_AND:
        return SHMEMI_BY_WIDTH(atomicAnd, value);
    case SHMEMI_ATOMIC_OR:
        return SHMEMI_BY_WIDTH(atomicOr, value);
    case SHMEMI_ATOMIC_XOR:
        return SHMEMI_BY_WIDTH(atomicXor, value);
    default:
        return SHMEMI_BY_WIDTH(atomicAdd, value);
#else
    case SHMEMI_ATOMIC_LOAD:
        return wide ? __atomic_load_n((uint64_t *)word, __ATOMIC_SEQ_CST)
                    : __atomic_load_n((uint32_t *)word, __ATOMIC_SEQ_CST);
    case SHMEMI_ATOMIC_SWAP:
        return SHMEMI_BY_WIDTH(__atomic_exchange_n, value);
    case SHMEMI_ATOMIC_COMPARE_SWAP:
        return wide ? __sync_val_compare_and_swap((uint64_t *)word, request.compare, value)
                    : __sync_val_compare_and_swap((uint32_t *)word, request.compare, value);
    case SHMEMI_ATOMIC_AND:
        return SHMEMI_BY_WIDTH(__atomic_fetch_and, value);
    case SHMEMI_ATOMIC_OR:
        return SHMEMI_BY_WIDTH(__atomic_fetch_or, value);
    case SHMEMI_ATOMIC_XOR:
        return SHMEMI_BY_WIDTH(__atomic_fetch_xor, value);
    default:
        return SHMEMI_BY_WIDTH(__atomic_fetch_add, value);
#endif
    }
}

#endif
