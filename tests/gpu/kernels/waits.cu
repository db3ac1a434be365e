// Every form of wait and test, in a kernel.
#include "calls.h"
#include "kernels.cuh"

#include <limits>

const int COUNT = 6, MASKS = 6;
const unsigned ALL = (1 << COUNT) - 1;

template <class T> struct Values {
    T at[COUNT];
};

template <class T> __device__ bool compares(T seen, int cmp, T wanted)
{
    switch (cmp) {
    case SHMEM_CMP_EQ:
        return seen == wanted;
    case SHMEM_CMP_NE:
        return seen != wanted;
    case SHMEM_CMP_GT:
        return seen > wanted;
    case SHMEM_CMP_GE:
        return seen >= wanted;
    case SHMEM_CMP_LT:
        return seen < wanted;
    default:
        return seen <= wanted;
    }
}

// Sets are masks, with a bit per element.

static __device__ bool is_one_of(size_t index, unsigned set)
{
    return set ? index < COUNT && set >> index & 1 : index == SIZE_MAX;
}

static __device__ bool are_exactly(const size_t *indices, size_t count, unsigned set)
{
    unsigned found = 0;
    if (count != __popc(set))
        return false;
    for (size_t i = 0; i < count; i++)
        found |= indices[i] < COUNT ? 1 << indices[i] : 0;
    return found == set;
}

// The variables do not change, so a wait is made only if it will return.
template <class T>
__device__ void check_set(T *ivars, size_t n, const int *status, int cmp, T value, unsigned set,
                          unsigned holding)
{
    size_t found[COUNT];
    KERNEL_CHECK(shmem_test_all(ivars, n, status, cmp, value) == (holding == set));
    KERNEL_CHECK(is_one_of(shmem_test_any(ivars, n, status, cmp, value), holding));
    KERNEL_CHECK(are_exactly(found, shmem_test_some(ivars, n, found, status, cmp, value), holding));
    if (holding == set)
        shmem_wait_until_all(ivars, n, status, cmp, value);
    if (set && !holding)
        return;
    KERNEL_CHECK(is_one_of(shmem_wait_until_any(ivars, n, status, cmp, value), holding));
    size_t count = shmem_wait_until_some(ivars, n, found, status, cmp, value);
    KERNEL_CHECK(are_exactly(found, count, holding));
}

template <class T>
__device__ void check_vector(T *ivars, size_t n, const int *status, int cmp, T *values,
                             unsigned set, unsigned holding)
{
    size_t found[COUNT];
    KERNEL_CHECK(shmem_test_all_vector(ivars, n, status, cmp, values) == (holding == set));
    KERNEL_CHECK(is_one_of(shmem_test_any_vector(ivars, n, status, cmp, values), holding));
    size_t count = shmem_test_some_vector(ivars, n, found, status, cmp, values);
    KERNEL_CHECK(are_exactly(found, count, holding));
    if (holding == set)
        shmem_wait_until_all_vector(ivars, n, status, cmp, values);
    if (set && !holding)
        return;
    KERNEL_CHECK(is_one_of(shmem_wait_until_any_vector(ivars, n, status, cmp, values), holding));
    count = shmem_wait_until_some_vector(ivars, n, found, status, cmp, values);
    KERNEL_CHECK(are_exactly(found, count, holding));
}

// A block per comparison, and a thread per value and set. The first set has no status array, and
// the last has no arrays at all.
template <class T> __global__ void compare(T *ivars, Values<T> values)
{
    const int cmps[] = {SHMEM_CMP_EQ, SHMEM_CMP_NE, SHMEM_CMP_GT,
                        SHMEM_CMP_GE, SHMEM_CMP_LT, SHMEM_CMP_LE};
    const unsigned sets[MASKS] = {ALL, ALL, 0b101010, 0b000100, 0, 0};
    int cmp = cmps[blockIdx.x], status[COUNT];
    unsigned set = sets[threadIdx.y], holding = 0, vector_holding = 0;
    T value = values.at[threadIdx.x], vector[COUNT];
    for (int i = 0; i < COUNT; i++) {
        status[i] = set >> i & 1 ? 0 : i - 7;
        vector[i] = values.at[(i + threadIdx.x) % COUNT];
        holding |= compares(values.at[i], cmp, value) << i;
        vector_holding |= compares(values.at[i], cmp, vector[i]) << i;
    }

    static_assert(MASKS == COUNT, "each row of threads also takes one variable");
    bool holds = holding >> threadIdx.y & 1;
    KERNEL_CHECK(shmem_test(ivars + threadIdx.y, cmp, value) == holds);
    if (holds)
        shmem_wait_until(ivars + threadIdx.y, cmp, value);

    bool none = threadIdx.y == MASKS - 1;
    const int *mask = none || threadIdx.y == 0 ? nullptr : status;
    check_set(none ? nullptr : ivars, none ? 0 : COUNT, mask, cmp, value, set, holding & set);
    check_vector(none ? nullptr : ivars, none ? 0 : COUNT, mask, cmp, none ? nullptr : vector, set,
                 vector_holding & set);
}

template <class T> static void compare_type(void *memory)
{
    typedef std::numeric_limits<std::make_signed_t<T>> Signed;
    // Their order depends on the sign, and 1 has a twin in the lower half of the word.
    const Values<T> values = {
        {0, 1, T(-1), T(Signed::min()), T(Signed::max()), T((T(1) << 4 * sizeof(T)) + 1)}};
    copy_now(memory, &values, sizeof values);
    compare<<<6, dim3(COUNT, MASKS)>>>((T *)memory, values);
    finish_kernels();
}

// All the zeros hold, and repeated calls must come round to each.
static __global__ void come_round(int *zeros)
{
    int values[COUNT] = {};
    unsigned seen = 0;
    KERNEL_CHECK(eventually([&] {
        size_t index = blockIdx.x == 0   ? shmem_wait_until_any(zeros, COUNT, NULL, SHMEM_CMP_EQ, 0)
                       : blockIdx.x == 1 ? shmem_test_any(zeros, COUNT, NULL, SHMEM_CMP_EQ, 0)
                       : blockIdx.x == 2
                           ? shmem_wait_until_any_vector(zeros, COUNT, NULL, SHMEM_CMP_EQ, values)
                           : shmem_test_any_vector(zeros, COUNT, NULL, SHMEM_CMP_EQ, values);
        KERNEL_CHECK(index < COUNT);
        return (seen |= 1 << index % COUNT) == ALL;
    }));
}

void check_comparisons()
{
    for (long heap : HEAPS) {
        uint64_t *memory = zeroed<uint64_t>(COUNT, heap);
        come_round<<<4, 1>>>((int *)memory);
        finish_kernels();
        compare_type<short>(memory);
        compare_type<unsigned short>(memory);
        compare_type<int>(memory);
        compare_type<unsigned>(memory);
        compare_type<long>(memory);
        compare_type<unsigned long>(memory);
    }
}

enum Form {
    WAIT,
    TEST,
    WAIT_ALL,
    WAIT_ALL_VECTOR,
    TEST_ALL,
    WAIT_ANY,
    WAIT_ANY_VECTOR,
    TEST_ANY,
    WAIT_SOME,
    WAIT_SOME_VECTOR,
    TEST_SOME,
    FORMS
};

// Elements 0, 1 and 3 change in that order, and 0 is left out. Returns one that has changed.
template <class T> __device__ size_t await_set(int form, T *ivars, T value)
{
    const int eq = SHMEM_CMP_EQ, status[] = {1, 0, 1, 0};
    T values[] = {value, value, 0, value};
    size_t found[4] = {3};
    if (form == WAIT_ALL)
        shmem_wait_until_all(ivars, 4, status, eq, value);
    else if (form == WAIT_ALL_VECTOR)
        shmem_wait_until_all_vector(ivars, 4, status, eq, values);
    else if (form == WAIT_ANY)
        found[0] = shmem_wait_until_any(ivars, 4, status, eq, value);
    else if (form == WAIT_ANY_VECTOR)
        found[0] = shmem_wait_until_any_vector(ivars, 4, status, eq, values);
    else if (form == WAIT_SOME)
        KERNEL_CHECK(shmem_wait_until_some(ivars, 4, found, status, eq, value) > 0);
    else if (form == WAIT_SOME_VECTOR)
        KERNEL_CHECK(shmem_wait_until_some_vector(ivars, 4, found, status, eq, values) > 0);
    else
        KERNEL_CHECK(eventually([&]() -> bool {
            if (form == TEST_ANY)
                return (found[0] = shmem_test_any(ivars, 4, status, eq, value)) != SIZE_MAX;
            return form == TEST_ALL ? shmem_test_all(ivars, 4, status, eq, value)
                                    : shmem_test_some(ivars, 4, found, status, eq, value);
        }));
    return found[0];
}

template <class T> __device__ void await_change(int form, T *ivars, T value)
{
    size_t index = 3;
    if (form == WAIT)
        shmem_wait_until(ivars + 3, SHMEM_CMP_LE, value);
    else if (form == TEST)
        KERNEL_CHECK(eventually([&] { return shmem_test(ivars + 3, SHMEM_CMP_LE, value); }));
    else
        index = await_set(form, ivars, value);
    KERNEL_CHECK((index == 1 || index == 3) && shmem_g(ivars + index, shmem_my_pe()) == value);
}

// The sender is late, so a wait that returns too early finds the old value.
template <class T> __global__ void wake_up(T *ivars, int forms)
{
    for (int turn = 0; turn < 2 * forms; turn++) {
        T value = -1 - turn;
        if (turn % 2 == shmem_my_pe()) {
            await_change(turn / 2, ivars, value);
        } else {
            for (int index = 0; index < 4; index = 2 * index + 1) {
                delay_us(300);
                shmem_p(ivars + index, value, pe_after(1));
            }
        }
        shmem_barrier_all();
    }
}

void check_wake_ups()
{
    CHECK_EQ(shmem_n_pes(), 2);
    for (long heap : HEAPS) {
        wake_up<<<1, 1>>>(zeroed<short>(4, heap), FORMS);
        finish_everywhere();
        wake_up<<<1, 1>>>(zeroed<int>(4, heap), FORMS);
        finish_everywhere();
        wake_up<<<1, 1>>>(zeroed<long>(4, heap), FORMS);
        finish_everywhere();
    }
}
