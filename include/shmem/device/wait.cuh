// Waits and tests on this PE's own variables; waiting.h gives the contract. Every look acquires.
#ifndef SHMEMI_WAIT_CUH
#define SHMEMI_WAIT_CUH

#include "../constants.h"
#include "atomic.cuh"

namespace shmemi
{

SHMEMI_FAST uint16_t load_acquire(const uint16_t *word)
{
    uint16_t value;
    asm volatile("ld.acquire.sys.global.u16 %0, [%1];" : "=h"(value) : "l"(word) : "memory");
    return value;
}

SHMEMI_FAST uint32_t load_acquire(const uint32_t *word)
{
    uint32_t value;
    asm volatile("ld.acquire.sys.global.u32 %0, [%1];" : "=r"(value) : "l"(word) : "memory");
    return value;
}

SHMEMI_FAST uint64_t load_acquire(const uint64_t *word)
{
    return shmemi_load_acquire(word);
}

SHMEMI_FAST bool is_comparison(int cmp)
{
    return (cmp >= SHMEM_CMP_EQ) & (cmp <= SHMEM_CMP_LE);
}

template <class T> SHMEMI_FAST bool compare(T seen, int cmp, T wanted)
{
    return cmp == SHMEM_CMP_EQ   ? seen == wanted
           : cmp == SHMEM_CMP_NE ? seen != wanted
           : cmp == SHMEM_CMP_GT ? seen > wanted
           : cmp == SHMEM_CMP_GE ? seen >= wanted
           : cmp == SHMEM_CMP_LT ? seen < wanted
                                 : seen <= wanted;
}

SHMEMI_FAST void check_array(const char *call, const void *array, size_t nbytes)
{
    if (nbytes && !array)
        fault(call, SHMEMI_FAULT_NULL_BUFFER, nbytes);
}

// A call on variables of any integer type, and how far it has got. It stays in local memory.
struct Condition {
    const char *call;
    const char *ivars, *values;
    const int *status;
    size_t nelems, index;
    int cmp;
    uint8_t width, step;
    bool is_signed, blocking, near;
    uint64_t seen, wanted; // by the last look, widened
    Spin spin;

    template <class T>
    __device__ __forceinline__ Condition(const char *name, bool blocks, const T *variables,
                                         size_t count, const int *left_out, int how,
                                         const T *cmp_values, size_t values_step)
        : call(name), ivars((const char *)variables), values((const char *)cmp_values),
          status(left_out), nelems(count), index(0), cmp(how), width(sizeof(T)),
          step(values_step * sizeof(T)), is_signed((T)-1 < (T)1), blocking(blocks)
    {
    }
};

SHMEMI_RARE void check_condition(OnStack<Condition> condition_at)
{
    SHMEMI_USE_ABI(check_condition);
    Condition &condition = *condition_at;
    require_binding(condition.call);
    if (!is_comparison(condition.cmp))
        fault(condition.call, SHMEMI_FAULT_COMPARISON, condition.cmp);
    size_t nbytes = checked_bytes(condition.call, condition.nelems, condition.width);
    if (nbytes == 0)
        return;
    check_array(condition.call, condition.values, nbytes);
    check_alignment(condition.call, condition.ivars, condition.width);
    condition.near = in_heap(condition.ivars, nbytes) ||
                     checked_segment(condition.call, condition.ivars, nbytes) == SHMEMI_DEVICE_HEAP;
}

SHMEMI_FAST bool is_left_out(const Condition &condition)
{
    return condition.status && condition.status[condition.index];
}

SHMEMI_FAST uint64_t widened(const Condition &condition, uint64_t bits)
{
    unsigned unused = 64 - 8 * condition.width;
    return condition.is_signed ? (int64_t)(bits << unused) >> unused : bits;
}

SHMEMI_FAST uint64_t load_far(const char *call, const void *word, unsigned width)
{
    const AtomicCall load = {call, word, {0, 0, SHMEMI_ATOMIC_LOAD, width}, state().my_pe, true};
    return far_atomic(load);
}

// Looks at the element that the search has got to.
SHMEMI_RARE bool is_met(OnStack<Condition> condition_at)
{
    SHMEMI_USE_ABI(is_met);
    Condition &condition = *condition_at;
    const void *ivar = condition.ivars + condition.index * condition.width;
    uint64_t seen = !condition.near        ? load_far(condition.call, ivar, condition.width)
                    : condition.width == 8 ? load_acquire((const uint64_t *)ivar)
                    : condition.width == 4 ? load_acquire((const uint32_t *)ivar)
                                           : load_acquire((const uint16_t *)ivar);
    const void *value = condition.values + condition.index * condition.step;
    uint64_t wanted = condition.width == 8   ? *(const uint64_t *)value
                      : condition.width == 4 ? *(const uint32_t *)value
                                             : *(const uint16_t *)value;
    condition.seen = seen = widened(condition, seen);
    condition.wanted = wanted = widened(condition, wanted);
    uint64_t sign = (uint64_t)condition.is_signed << 63;
    return compare(seen ^ sign, condition.cmp, wanted ^ sign);
}

// After the last look, at that element, failed: whether to look again. A test's caller will be
// back, so its loop is one of our spins too.
SHMEMI_RARE bool go_on(OnStack<Condition> condition_at, size_t index)
{
    SHMEMI_USE_ABI(go_on);
    Condition &condition = *condition_at;
    keep_in_memory(index);
    if (!condition.blocking)
        serve_amo_queue();
    else if (is_due(condition.spin))
        return !gives_up(condition.call, SHMEMI_AWAITING_VALUE,
                         (uintptr_t)condition.ivars + index * condition.width, condition.wanted,
                         condition.seen, condition.is_signed ? -condition.cmp : condition.cmp);
    return condition.blocking;
}

SHMEMI_RARE bool all_hold(OnStack<Condition> condition_at)
{
    SHMEMI_USE_ABI(all_hold);
    Condition &condition = *condition_at;
    check_condition(condition);
#pragma unroll 1
    while (condition.index < condition.nelems) {
        if (is_left_out(condition) || is_met(condition)) {
            condition.index++;
            condition.spin = Spin();
        } else if (!go_on(condition, condition.index)) {
            return false;
        }
    }
    return true;
}

// Goes round the set from the condition's index on, until a round has found something. Returns how
// many it has put into `indices`, which holds `most`.
SHMEMI_RARE size_t search(OnStack<Condition> condition_at, size_t *indices, size_t most)
{
    SHMEMI_USE_ABI(search);
    Condition &condition = *condition_at;
    size_t count = 0, left = 0, missed = 0;
    keep_in_memory(indices, most, count, left, missed);
    check_condition(condition);
    do {
        missed = SIZE_MAX;
#pragma unroll 1
        for (left = condition.nelems; left > 0 && count < most; left--) {
            if (!is_left_out(condition)) {
                if (is_met(condition))
                    indices[count++] = condition.index;
                else
                    missed = condition.index;
            }
            condition.index = condition.index + 1 < condition.nelems ? condition.index + 1 : 0;
        }
    } while (count == 0 && missed != SIZE_MAX && go_on(condition, missed));
    return count;
}

// Repeated calls must come round to every element that holds, so each starts at a random place.
SHMEMI_RARE size_t search_one(OnStack<Condition> condition_at)
{
    SHMEMI_USE_ABI(search_one);
    Condition &condition = *condition_at;
    condition.index = __umul64hi(clock64() * 0x9e3779b97f4a7c15ull, condition.nelems);
    size_t first = SIZE_MAX;
    search(condition, &first, 1);
    return first;
}

template <class T>
SHMEMI_RARE T last_look(const char *call, bool blocking, const T *ivar, int cmp, T wanted)
{
    SHMEMI_USE_ABI(last_look<T>);
    Condition condition(call, blocking, ivar, 1, nullptr, cmp, &wanted, 0);
    keep_in_memory(condition);
    require_binding(call);
    if (!blocking)
        serve_amo_queue();
    all_hold(condition);
    return condition.seen;
}

template <class T> SHMEMI_FAST T await_value(const char *call, const T *ivar, int cmp, T wanted)
{
    ivar = pinned(ivar);
    T seen;
    if (__builtin_expect(is_near_word(ivar) & is_comparison(cmp), true) && comes_quickly([&] {
            return compare<T>(seen = load_acquire((const WordOf<T> *)ivar), cmp, wanted);
        }))
        return seen;
    return last_look(call, true, ivar, cmp, wanted);
}

// Programs poll with this, so it serves the AMO queue. Asking that first lets the loads overlap.
template <class T> SHMEMI_FAST T look_once(const char *call, const T *ivar, int cmp)
{
    ivar = pinned(ivar);
    if (__builtin_expect(is_near_word(ivar) & is_comparison(cmp), true)) {
        bool needed = needs_serving(&state().control->amo_queue);
        T seen = load_acquire((const WordOf<T> *)ivar);
        if (!needed)
            return seen;
    }
    return last_look(call, false, ivar, cmp, T());
}

template <class Scope, class T>
SHMEMI_FAST int wait_until(const char *call, bool blocking, int, const T *ivar, int cmp,
                           const T *value)
{
    return compare(blocking ? await_value(call, ivar, cmp, *value) : look_once(call, ivar, cmp),
                   cmp, *value);
}

template <class Scope>
SHMEMI_FAST uint64_t signal_wait_until(const char *call, uint64_t *sig_addr, int cmp,
                                       uint64_t cmp_value)
{
    return await_value(call, sig_addr, cmp, cmp_value);
}

template <class Scope> SHMEMI_FAST uint64_t signal_fetch(const char *call, const uint64_t *sig_addr)
{
    return look_once(call, sig_addr, SHMEM_CMP_EQ);
}

template <class Scope, class T>
SHMEMI_FAST int wait_until_all(const char *call, bool blocking, int, const T *ivars, size_t nelems,
                               const int *status, int cmp, const T *values, size_t step)
{
    set_apart();
    Condition condition(call, blocking, ivars, nelems, status, cmp, values, step);
    return all_hold(condition);
}

template <class Scope, class T>
SHMEMI_FAST size_t wait_until_any(const char *call, bool blocking, int, const T *ivars,
                                  size_t nelems, const int *status, int cmp, const T *values,
                                  size_t step)
{
    set_apart();
    Condition condition(call, blocking, ivars, nelems, status, cmp, values, step);
    return search_one(condition);
}

template <class Scope, class T>
SHMEMI_FAST size_t wait_until_some(const char *call, bool blocking, int, const T *ivars,
                                   size_t nelems, const int *status, int cmp, const T *values,
                                   size_t step, size_t *indices)
{
    set_apart();
    check_array(call, indices, nelems * sizeof *indices);
    Condition condition(call, blocking, ivars, nelems, status, cmp, values, step);
    return search(condition, indices, nelems);
}

} // namespace shmemi

#endif
