// Elements of any type, and the operators on them. The inputs are chosen so that a reduction over
// up to 8 PEs is exact in float, whatever its order.
#ifndef TEST_NUMBERS_CUH
#define TEST_NUMBERS_CUH

#include "gpu/kernels/kernels.cuh"

enum Operator {
    SUM,
    PROD,
    MIN,
    MAX,
    AND,
    OR,
    XOR,
    COMPOSE
};

// A user's type of an odd size: the map from x to scale * x + shift, and a weight.
struct Affine {
    byte scale, shift, weight;
};

// SUM commutes, and COMPOSE does not.
struct AffineOperator {
    Operator op;

    __device__ Affine operator()(const Affine &left, const Affine &right) const
    {
        return {byte(left.scale * right.scale),
                byte(left.shift * (op == COMPOSE ? right.scale : 1) + right.shift),
                byte(left.weight + right.weight)};
    }
};

struct Type {
    enum Family {
        SIGNED,
        UNSIGNED,
        AFFINE,
        REAL,
        HALF,
        BFLOAT16,
        COMPLEX
    } family;
    unsigned size;

    __host__ __device__ bool is_floating() const { return family >= REAL; }
};

template <class T> constexpr Type type_of()
{
    return {std::is_same_v<T, Affine>              ? Type::AFFINE
            : std::is_same_v<T, shmemx_half_t>     ? Type::HALF
            : std::is_same_v<T, shmemx_bfloat16_t> ? Type::BFLOAT16
            : std::is_floating_point_v<T>          ? Type::REAL
            : !std::is_integral_v<T>               ? Type::COMPLEX
            : std::is_signed_v<T>                  ? Type::SIGNED
                                                   : Type::UNSIGNED,
            sizeof(T)};
}

// A floating type uses the last two members, and any other the first.
struct Number {
    uint64_t bits = 0;
    float real = 0, imaginary = 0;
};

// An element as it lies in memory.
struct Bytes {
    uint64_t low = 0, high = 0;

    __device__ byte at(unsigned index) const { return (index < 8 ? low : high) >> index % 8 * 8; }
};

static inline __device__ Number number_from(Type type, Operator op, uint64_t random)
{
    if (type.family == Type::AFFINE)
        return {random | 1};
    if (!type.is_floating()) {
        // Otherwise many PEs would make the result all zeros or all ones.
        uint64_t rare = random & scramble(random) & scramble(~random);
        uint64_t bits = op == AND ? ~rare : op == OR ? rare : op == PROD ? random | 1 : random;
        int spare = 64 - 8 * type.size;
        bits <<= spare;
        return {type.family == Type::SIGNED ? uint64_t((int64_t)bits >> spare) : bits >> spare};
    }
    float sign = random >> 63 ? -1 : 1;
    if (op == PROD && type.family == Type::COMPLEX) {
        // No power of 2 + i has a part that is zero, whose sign would depend on the order.
        float factor = sign * (1 + (random & 1));
        return random & 2 ? Number{0, 2 * factor, factor} : Number{0, -factor, 2 * factor};
    }
    // A 16-bit float holds each of these, but not their sums.
    unsigned most = op == PROD ? 7 : type.family == Type::BFLOAT16 ? 255 : 2047;
    return {0, sign * (1 + (unsigned)random % most),
            type.family == Type::COMPLEX ? 1.0f + (random >> 32 & 255) : 0};
}

static inline __device__ Number combine(Type type, Operator op, Number left, Number right)
{
    uint64_t a = left.bits, b = right.bits;
    if (type.family == Type::AFFINE) {
        Affine both = AffineOperator{op}({byte(a), byte(a >> 8), byte(a >> 16)},
                                         {byte(b), byte(b >> 8), byte(b >> 16)});
        return {uint64_t(both.scale | both.shift << 8 | both.weight << 16)};
    }
    if (op == SUM)
        return {a + b, left.real + right.real, left.imaginary + right.imaginary};
    if (op == PROD)
        return {a * b, left.real * right.real - left.imaginary * right.imaginary,
                left.real * right.imaginary + left.imaginary * right.real};
    if (op != MIN && op != MAX)
        return {op == AND ? a & b : op == OR ? a | b : a ^ b};
    bool less = type.is_floating()            ? left.real < right.real
                : type.family == Type::SIGNED ? (int64_t)a < (int64_t)b
                                              : a < b;
    return less == (op == MIN) ? left : right;
}

static inline __device__ Bytes bytes_of(Type type, Number number)
{
    if (!type.is_floating())
        return {number.bits & UINT64_MAX >> (64 - 8 * type.size)};
    if (type.family == Type::HALF)
        return {__half_as_ushort(__float2half_rn(number.real))};
    if (type.family == Type::BFLOAT16)
        return {__bfloat16_as_ushort(__float2bfloat16_rn(number.real))};
    if (type.family != Type::COMPLEX)
        number.imaginary = 0; // a product can leave -0 there
    if (type.size == (type.family == Type::COMPLEX ? 8 : 4))
        return {__float_as_uint(number.real) | (uint64_t)__float_as_uint(number.imaginary) << 32};
    return {(uint64_t)__double_as_longlong(number.real),
            (uint64_t)__double_as_longlong(number.imaginary)};
}

#endif
