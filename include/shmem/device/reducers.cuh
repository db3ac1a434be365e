// What a reduction computes with. A reducer has the type of the buffers' elements, Item, and the
// type that they are accumulated in, Accumulator. Its tag tells it from others, for the digest of a
// call. One that takes any bits may also be given those beyond a buffer's end.
#ifndef SHMEMI_REDUCERS_CUH
#define SHMEMI_REDUCERS_CUH

#include "../detail/halves.h"
#include "scope.cuh"

struct __half;
struct __nv_bfloat16;

namespace shmemi
{

struct Half {
    uint16_t bits;
};

struct Bfloat16 {
    uint16_t bits;
};

template <class T> struct Complex {
    T real, imaginary;
};

// A NaN on either side wins, so the order of combining does not matter.
template <class T> SHMEMI_FAST T compute_real(shmemi_operator op, T a, T b)
{
    return op == SHMEMI_SUM                                ? a + b
           : op == SHMEMI_PROD                             ? a * b
           : (op == SHMEMI_MIN ? b < a : a < b) | (b != b) ? b
                                                           : a;
}

template <class T> SHMEMI_FAST T compute(shmemi_operator op, T a, T b)
{
    return op == SHMEMI_AND   ? a & b
           : op == SHMEMI_OR  ? a | b
           : op == SHMEMI_XOR ? a ^ b
                              : compute_real(op, a, b);
}

SHMEMI_FAST float compute(shmemi_operator op, float a, float b)
{
    return compute_real(op, a, b);
}

SHMEMI_FAST double compute(shmemi_operator op, double a, double b)
{
    return compute_real(op, a, b);
}

// Never fused with a sum, since the host's are not.
SHMEMI_FAST float rounded_product(float a, float b)
{
    return __fmul_rn(a, b);
}

SHMEMI_FAST double rounded_product(double a, double b)
{
    return __dmul_rn(a, b);
}

template <class T> SHMEMI_FAST Complex<T> compute(shmemi_operator op, Complex<T> a, Complex<T> b)
{
    if (op == SHMEMI_SUM)
        return {a.real + b.real, a.imaginary + b.imaginary};
    return {rounded_product(a.real, b.real) - rounded_product(a.imaginary, b.imaginary),
            rounded_product(a.real, b.imaginary) + rounded_product(a.imaginary, b.real)};
}

template <class T> struct Accumulation {
    typedef T Item, Accumulator;
    SHMEMI_FAST Accumulator widen(Item item) { return item; }
    SHMEMI_FAST Item narrow(Accumulator sum) { return sum; }
    SHMEMI_FAST unsigned type() { return 4 * sizeof(T) + ((T)0.5 != 0 ? 2 : (T)-1 < 1); }
};

template <> struct Accumulation<Half> {
    typedef Half Item;
    typedef float Accumulator;
    SHMEMI_FAST Accumulator widen(Item item) { return shmemi_widen_half(item.bits); }
    SHMEMI_FAST Item narrow(Accumulator sum) { return {shmemi_narrow_half(sum)}; }
    SHMEMI_FAST unsigned type() { return 0; }
};

template <> struct Accumulation<Bfloat16> {
    typedef Bfloat16 Item;
    typedef float Accumulator;
    SHMEMI_FAST Accumulator widen(Item item) { return shmemi_widen_bfloat16(item.bits); }
    SHMEMI_FAST Item narrow(Accumulator sum) { return {shmemi_narrow_bfloat16(sum)}; }
    SHMEMI_FAST unsigned type() { return 1; }
};

template <> struct Accumulation<__half> : Accumulation<Half> {
};
template <> struct Accumulation<__nv_bfloat16> : Accumulation<Bfloat16> {
};

template <class T> struct StandardReducer : Accumulation<T> {
    typedef typename Accumulation<T>::Accumulator Accumulator;
    static const bool takes_any_bits = true;
    shmemi_operator op;

    __device__ __forceinline__ Accumulator operator()(Accumulator left, Accumulator right) const
    {
        return compute(op, left, right);
    }
    __device__ __forceinline__ unsigned tag() const { return 8 * this->type() + op; }
};

template <class T, class Op> struct UsersReducer {
    static_assert(sizeof(T) <= SHMEMI_MOST_ELEMENT_BYTES, "an element has at most 2,048 bytes");
    typedef T Item, Accumulator;
    static const bool takes_any_bits = false;
    Op op;

    SHMEMI_FAST Accumulator widen(const Item &item) { return item; }
    SHMEMI_FAST Item narrow(const Accumulator &sum) { return sum; }
    __device__ __forceinline__ Accumulator operator()(const Accumulator &left,
                                                      const Accumulator &right) const
    {
        return op(left, right);
    }
    SHMEMI_FAST unsigned tag() { return 8 * sizeof(T) + SHMEMI_XOR + 1; }
};

// One that works on another's accumulators.
template <class Reducer> struct OnAccumulators {
    typedef typename Reducer::Accumulator Item, Accumulator;
    const Reducer &reducer;

    SHMEMI_FAST Accumulator widen(const Item &item) { return item; }
    SHMEMI_FAST Item narrow(const Accumulator &sum) { return sum; }
    __device__ __forceinline__ Accumulator operator()(const Accumulator &left,
                                                      const Accumulator &right) const
    {
        return reducer(left, right);
    }
};

// A reducer that chooses its operator at run time overloads these, so that its sums get code of
// their own, with no choices in it.
template <class Reducer> SHMEMI_FAST bool is_usual(const Reducer &)
{
    return true;
}

template <class Reducer> SHMEMI_FAST const Reducer &as_usual(const Reducer &reducer)
{
    return reducer;
}

// Takes in the next rank's items, of which `present` exist. A reducer may overload these two.
template <int Count, class Reducer>
SHMEMI_FAST void accumulate(const Reducer &reducer, typename Reducer::Accumulator (&sums)[Count],
                            const typename Reducer::Item *items, bool is_first, int present = Count)
{
#pragma unroll
    for (int i = 0; i < Count; i++)
        if (i < present)
            sums[i] =
                is_first ? reducer.widen(items[i]) : reducer(sums[i], reducer.widen(items[i]));
}

template <int Count, class Reducer>
SHMEMI_FAST void conclude(const Reducer &reducer, typename Reducer::Item *items,
                          const typename Reducer::Accumulator (&sums)[Count])
{
#pragma unroll
    for (int i = 0; i < Count; i++)
        items[i] = reducer.narrow(sums[i]);
}

} // namespace shmemi

#endif
