/* The 16-bit floats, by their bits, in the common subset of C and CUDA. */
#ifndef SHMEMI_HALVES_H
#define SHMEMI_HALVES_H

#include "words.h"

typedef union {
    uint32_t bits;
    float value;
} shmemi_float_bits;

SHMEMI_INLINE float shmemi_widen_bfloat16(uint16_t bits)
{
    shmemi_float_bits wide = {(uint32_t)bits << 16};
    return wide.value;
}

/* To the nearest, and ties to even, as all of these round. */
SHMEMI_INLINE uint16_t shmemi_narrow_bfloat16(float value)
{
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    uint16_t bits;
    asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    return bits;
#else
    shmemi_float_bits wide;
    wide.value = value;
    return value != value ? 0x7fff : (wide.bits + 0x7fff + (wide.bits >> 16 & 1)) >> 16;
#endif
}

SHMEMI_INLINE float shmemi_widen_half(uint16_t bits)
{
    shmemi_float_bits wide = {(uint32_t)(bits & 0x7fff) << 13};
#ifdef __CUDA_ARCH__
    asm("cvt.f32.f16 %0, %1;" : "=f"(wide.value) : "h"(bits));
#else
    if ((bits & 0x7c00) == 0x7c00)
        wide.bits |= 0x7f800000;
    else if (bits & 0x7c00)
        wide.bits += (127 - 15) << 23;
    else
        wide.value = (float)(bits & 0x3ff) / (1 << 24);
    wide.bits |= (uint32_t)(bits & 0x8000) << 16;
#endif
    return wide.value;
}

SHMEMI_INLINE uint16_t shmemi_narrow_half(float value)
{
#ifdef __CUDA_ARCH__
    uint16_t bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    return bits;
#else
    shmemi_float_bits wide;
    wide.value = value;
    uint32_t sign = wide.bits >> 16 & 0x8000;
    wide.bits &= 0x7fffffff;
    if (!(wide.value < 65520))
        return value != value ? 0x7fff : sign | 0x7c00;
    if (wide.bits >= (127 - 14) << 23)
        return sign | (wide.bits - ((127 - 15) << 23) + 0xfff + (wide.bits >> 13 & 1)) >> 13;
    /* Beside 0.5, a float's last bit is a subnormal half's. */
    wide.value += 0.5f;
    return sign | (wide.bits & 0x7ff);
#endif
}

#endif
