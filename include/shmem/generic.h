/* The names that pick their type from the first pointer: macros in C11, and overloads in C++, which
 * also work in a kernel. */
#ifndef SHMEM_GENERIC_H
#define SHMEM_GENERIC_H

#include "detail/generic.h"

/* clang-format off */
#if defined(SHMEMI_DEVICE_API) && defined(__CUDA_ARCH__)
SHMEMI_DISTINCT_GPU_RMA_TYPES(SHMEMI_GENERIC_ROWS, SHMEMI_TYPED_RMA_ROWS, SHMEMI_NAMELESS)
SHMEMI_DISTINCT_EXTENDED_AMO_TYPES(SHMEMI_GENERIC_ROWS, SHMEMI_EXTENDED_ATOMIC_ROWS, SHMEMI_NAMELESS)
SHMEMI_DISTINCT_AMO_TYPES(SHMEMI_GENERIC_ROWS, SHMEMI_STANDARD_ATOMIC_ROWS, SHMEMI_NAMELESS)
SHMEMI_DISTINCT_BITWISE_AMO_TYPES(SHMEMI_GENERIC_ROWS, SHMEMI_BITWISE_ATOMIC_ROWS, SHMEMI_NAMELESS)
SHMEMI_DISTINCT_WAIT_TYPES(SHMEMI_GENERIC_ROWS, SHMEMI_ONE_WAIT_ROWS, SHMEMI_NAMELESS)
SHMEMI_DISTINCT_WAIT_TYPES(SHMEMI_GENERIC_ROWS, SHMEMI_MANY_WAIT_ROWS, SHMEMI_NAMELESS)
SHMEMI_DISTINCT_GPU_RMA_TYPES(SHMEMI_GENERIC_ROWS, SHMEMI_GENERIC_COLLECTIVES, SHMEMI_NAMELESS)
SHMEMI_DISTINCT_BITWISE_TYPES(SHMEMI_GENERIC_ROWS, SHMEMI_GENERIC_BITWISE, SHMEMI_NAMELESS)
#ifndef __CUDACC_RTC__
SHMEMI_CPU_RMA_TYPES(SHMEMI_GENERIC_ROWS, SHMEMI_GENERIC_COLLECTIVES, SHMEMI_NAMELESS_ON_HOST)
SHMEMI_CPU_RMA_TYPES(SHMEMI_GENERIC_ROWS, SHMEMI_TYPED_RMA_ROWS, SHMEMI_NAMELESS_ON_HOST)
#endif
#endif

#if defined(__cplusplus) && !defined(__CUDACC_RTC__)

SHMEMI_CTX_OVERLOADS(DISTINCT_RMA, _put)
SHMEMI_CTX_OVERLOADS(DISTINCT_RMA, _get)
SHMEMI_CTX_OVERLOADS(DISTINCT_RMA, _put_nbi)
SHMEMI_CTX_OVERLOADS(DISTINCT_RMA, _get_nbi)
SHMEMI_CTX_OVERLOADS(DISTINCT_RMA, _p)
SHMEMI_CTX_OVERLOADS(DISTINCT_RMA, _g)
SHMEMI_CTX_OVERLOADS(DISTINCT_RMA, _iput)
SHMEMI_CTX_OVERLOADS(DISTINCT_RMA, _iget)
SHMEMI_CTX_OVERLOADS(DISTINCT_RMA, _ibput)
SHMEMI_CTX_OVERLOADS(DISTINCT_RMA, _ibget)
SHMEMI_CTX_OVERLOADS(DISTINCT_RMA, _put_signal)
SHMEMI_CTX_OVERLOADS(DISTINCT_RMA, _put_signal_nbi)

SHMEMI_CTX_OVERLOADS(DISTINCT_EXTENDED_AMO, _atomic_fetch)
SHMEMI_CTX_OVERLOADS(DISTINCT_EXTENDED_AMO, _atomic_fetch_nbi)
SHMEMI_CTX_OVERLOADS(DISTINCT_EXTENDED_AMO, _atomic_set)
SHMEMI_CTX_OVERLOADS(DISTINCT_EXTENDED_AMO, _atomic_swap)
SHMEMI_CTX_OVERLOADS(DISTINCT_EXTENDED_AMO, _atomic_swap_nbi)

SHMEMI_CTX_OVERLOADS(DISTINCT_AMO, _atomic_compare_swap)
SHMEMI_CTX_OVERLOADS(DISTINCT_AMO, _atomic_compare_swap_nbi)
SHMEMI_CTX_OVERLOADS(DISTINCT_AMO, _atomic_inc)
SHMEMI_CTX_OVERLOADS(DISTINCT_AMO, _atomic_fetch_inc)
SHMEMI_CTX_OVERLOADS(DISTINCT_AMO, _atomic_fetch_inc_nbi)
SHMEMI_CTX_OVERLOADS(DISTINCT_AMO, _atomic_add)
SHMEMI_CTX_OVERLOADS(DISTINCT_AMO, _atomic_fetch_add)
SHMEMI_CTX_OVERLOADS(DISTINCT_AMO, _atomic_fetch_add_nbi)

SHMEMI_CTX_OVERLOADS(DISTINCT_BITWISE_AMO, _atomic_and)
SHMEMI_CTX_OVERLOADS(DISTINCT_BITWISE_AMO, _atomic_fetch_and)
SHMEMI_CTX_OVERLOADS(DISTINCT_BITWISE_AMO, _atomic_fetch_and_nbi)
SHMEMI_CTX_OVERLOADS(DISTINCT_BITWISE_AMO, _atomic_or)
SHMEMI_CTX_OVERLOADS(DISTINCT_BITWISE_AMO, _atomic_fetch_or)
SHMEMI_CTX_OVERLOADS(DISTINCT_BITWISE_AMO, _atomic_fetch_or_nbi)
SHMEMI_CTX_OVERLOADS(DISTINCT_BITWISE_AMO, _atomic_xor)
SHMEMI_CTX_OVERLOADS(DISTINCT_BITWISE_AMO, _atomic_fetch_xor)
SHMEMI_CTX_OVERLOADS(DISTINCT_BITWISE_AMO, _atomic_fetch_xor_nbi)

SHMEMI_OVERLOADS(DISTINCT_WAIT, _wait_until)
SHMEMI_OVERLOADS(DISTINCT_WAIT, _test)
SHMEMI_OVERLOADS(DISTINCT_WAIT, _wait_until_all)
SHMEMI_OVERLOADS(DISTINCT_WAIT, _wait_until_all_vector)
SHMEMI_OVERLOADS(DISTINCT_WAIT, _wait_until_any)
SHMEMI_OVERLOADS(DISTINCT_WAIT, _wait_until_any_vector)
SHMEMI_OVERLOADS(DISTINCT_WAIT, _wait_until_some)
SHMEMI_OVERLOADS(DISTINCT_WAIT, _wait_until_some_vector)
SHMEMI_OVERLOADS(DISTINCT_WAIT, _test_all)
SHMEMI_OVERLOADS(DISTINCT_WAIT, _test_all_vector)
SHMEMI_OVERLOADS(DISTINCT_WAIT, _test_any)
SHMEMI_OVERLOADS(DISTINCT_WAIT, _test_any_vector)
SHMEMI_OVERLOADS(DISTINCT_WAIT, _test_some)
SHMEMI_OVERLOADS(DISTINCT_WAIT, _test_some_vector)

SHMEMI_OVERLOADS(DISTINCT_RMA, _broadcast)
SHMEMI_OVERLOADS(DISTINCT_RMA, _collect)
SHMEMI_OVERLOADS(DISTINCT_RMA, _fcollect)
SHMEMI_OVERLOADS(DISTINCT_RMA, _alltoall)
SHMEMI_OVERLOADS(DISTINCT_RMA, _alltoalls)
SHMEMI_OVERLOADS(DISTINCT_RMA, _min_reduce)
SHMEMI_OVERLOADS(DISTINCT_RMA, _max_reduce)
SHMEMI_OVERLOADS(DISTINCT_BITWISE, _and_reduce)
SHMEMI_OVERLOADS(DISTINCT_BITWISE, _or_reduce)
SHMEMI_OVERLOADS(DISTINCT_BITWISE, _xor_reduce)
SHMEMI_OVERLOADS(DISTINCT_RMA, _sum_reduce)
SHMEMI_COMPLEXES(SHMEMI_HOST_OVERLOAD, _sum_reduce)
SHMEMI_OVERLOADS(DISTINCT_RMA, _prod_reduce)
SHMEMI_COMPLEXES(SHMEMI_HOST_OVERLOAD, _prod_reduce)
SHMEMI_OVERLOADS(DISTINCT_RMA, _sum_inscan)
SHMEMI_COMPLEXES(SHMEMI_HOST_OVERLOAD, _sum_inscan)
SHMEMI_OVERLOADS(DISTINCT_RMA, _sum_exscan)
SHMEMI_COMPLEXES(SHMEMI_HOST_OVERLOAD, _sum_exscan)

SHMEMI_OLD_OVERLOADS(OLD_EXTENDED_AMO, _fetch)
SHMEMI_OLD_OVERLOADS(OLD_EXTENDED_AMO, _set)
SHMEMI_OLD_OVERLOADS(OLD_EXTENDED_AMO, _swap)

SHMEMI_OLD_OVERLOADS(OLD_AMO, _cswap)
SHMEMI_OLD_OVERLOADS(OLD_AMO, _finc)
SHMEMI_OLD_OVERLOADS(OLD_AMO, _inc)
SHMEMI_OLD_OVERLOADS(OLD_AMO, _fadd)
SHMEMI_OLD_OVERLOADS(OLD_AMO, _add)

SHMEMI_OVERLOAD(shmem_sync, shmem_team_sync)
SHMEMI_OVERLOAD(shmem_signal_set, shmem_ctx_signal_set)
SHMEMI_OVERLOAD(shmem_signal_add, shmem_ctx_signal_add)

/* Before OpenSHMEM 1.4, these took volatile variables. */
SHMEMI_OLD_WAIT_TYPES(SHMEMI_VOLATILE_WAITS, ~)
SHMEMI_REDECLARE(void shmem_wait(volatile long *, long), shmem_wait)
SHMEMI_REDECLARE(void shmem_set_lock(volatile long *), shmem_set_lock)
SHMEMI_REDECLARE(int shmem_test_lock(volatile long *), shmem_test_lock)
SHMEMI_REDECLARE(void shmem_clear_lock(volatile long *), shmem_clear_lock)

#elif defined(__STDC_VERSION__) && __STDC_VERSION__ >= 201112L

#define shmem_put(...) SHMEMI_CTX_GENERIC(DISTINCT_RMA, _put, __VA_ARGS__)
#define shmem_get(...) SHMEMI_CTX_GENERIC(DISTINCT_RMA, _get, __VA_ARGS__)
#define shmem_put_nbi(...) SHMEMI_CTX_GENERIC(DISTINCT_RMA, _put_nbi, __VA_ARGS__)
#define shmem_get_nbi(...) SHMEMI_CTX_GENERIC(DISTINCT_RMA, _get_nbi, __VA_ARGS__)
#define shmem_p(...) SHMEMI_CTX_GENERIC(DISTINCT_RMA, _p, __VA_ARGS__)
#define shmem_g(...) SHMEMI_CTX_GENERIC(DISTINCT_RMA, _g, __VA_ARGS__)
#define shmem_iput(...) SHMEMI_CTX_GENERIC(DISTINCT_RMA, _iput, __VA_ARGS__)
#define shmem_iget(...) SHMEMI_CTX_GENERIC(DISTINCT_RMA, _iget, __VA_ARGS__)
#define shmem_ibput(...) SHMEMI_CTX_GENERIC(DISTINCT_RMA, _ibput, __VA_ARGS__)
#define shmem_ibget(...) SHMEMI_CTX_GENERIC(DISTINCT_RMA, _ibget, __VA_ARGS__)
#define shmem_put_signal(...) SHMEMI_CTX_GENERIC(DISTINCT_RMA, _put_signal, __VA_ARGS__)
#define shmem_put_signal_nbi(...) SHMEMI_CTX_GENERIC(DISTINCT_RMA, _put_signal_nbi, __VA_ARGS__)

#define shmem_atomic_fetch(...) SHMEMI_CTX_GENERIC(DISTINCT_EXTENDED_AMO, _atomic_fetch, __VA_ARGS__)
#define shmem_atomic_fetch_nbi(...) SHMEMI_CTX_GENERIC(DISTINCT_EXTENDED_AMO, _atomic_fetch_nbi, __VA_ARGS__)
#define shmem_atomic_set(...) SHMEMI_CTX_GENERIC(DISTINCT_EXTENDED_AMO, _atomic_set, __VA_ARGS__)
#define shmem_atomic_swap(...) SHMEMI_CTX_GENERIC(DISTINCT_EXTENDED_AMO, _atomic_swap, __VA_ARGS__)
#define shmem_atomic_swap_nbi(...) SHMEMI_CTX_GENERIC(DISTINCT_EXTENDED_AMO, _atomic_swap_nbi, __VA_ARGS__)

#define shmem_atomic_compare_swap(...) SHMEMI_CTX_GENERIC(DISTINCT_AMO, _atomic_compare_swap, __VA_ARGS__)
#define shmem_atomic_compare_swap_nbi(...) SHMEMI_CTX_GENERIC(DISTINCT_AMO, _atomic_compare_swap_nbi, __VA_ARGS__)
#define shmem_atomic_inc(...) SHMEMI_CTX_GENERIC(DISTINCT_AMO, _atomic_inc, __VA_ARGS__)
#define shmem_atomic_fetch_inc(...) SHMEMI_CTX_GENERIC(DISTINCT_AMO, _atomic_fetch_inc, __VA_ARGS__)
#define shmem_atomic_fetch_inc_nbi(...) SHMEMI_CTX_GENERIC(DISTINCT_AMO, _atomic_fetch_inc_nbi, __VA_ARGS__)
#define shmem_atomic_add(...) SHMEMI_CTX_GENERIC(DISTINCT_AMO, _atomic_add, __VA_ARGS__)
#define shmem_atomic_fetch_add(...) SHMEMI_CTX_GENERIC(DISTINCT_AMO, _atomic_fetch_add, __VA_ARGS__)
#define shmem_atomic_fetch_add_nbi(...) SHMEMI_CTX_GENERIC(DISTINCT_AMO, _atomic_fetch_add_nbi, __VA_ARGS__)

#define shmem_atomic_and(...) SHMEMI_CTX_GENERIC(DISTINCT_BITWISE_AMO, _atomic_and, __VA_ARGS__)
#define shmem_atomic_fetch_and(...) SHMEMI_CTX_GENERIC(DISTINCT_BITWISE_AMO, _atomic_fetch_and, __VA_ARGS__)
#define shmem_atomic_fetch_and_nbi(...) SHMEMI_CTX_GENERIC(DISTINCT_BITWISE_AMO, _atomic_fetch_and_nbi, __VA_ARGS__)
#define shmem_atomic_or(...) SHMEMI_CTX_GENERIC(DISTINCT_BITWISE_AMO, _atomic_or, __VA_ARGS__)
#define shmem_atomic_fetch_or(...) SHMEMI_CTX_GENERIC(DISTINCT_BITWISE_AMO, _atomic_fetch_or, __VA_ARGS__)
#define shmem_atomic_fetch_or_nbi(...) SHMEMI_CTX_GENERIC(DISTINCT_BITWISE_AMO, _atomic_fetch_or_nbi, __VA_ARGS__)
#define shmem_atomic_xor(...) SHMEMI_CTX_GENERIC(DISTINCT_BITWISE_AMO, _atomic_xor, __VA_ARGS__)
#define shmem_atomic_fetch_xor(...) SHMEMI_CTX_GENERIC(DISTINCT_BITWISE_AMO, _atomic_fetch_xor, __VA_ARGS__)
#define shmem_atomic_fetch_xor_nbi(...) SHMEMI_CTX_GENERIC(DISTINCT_BITWISE_AMO, _atomic_fetch_xor_nbi, __VA_ARGS__)

#define shmem_wait_until(...) SHMEMI_GENERIC(DISTINCT_WAIT, _wait_until, __VA_ARGS__)
#define shmem_test(...) SHMEMI_GENERIC(DISTINCT_WAIT, _test, __VA_ARGS__)
#define shmem_wait_until_all(...) SHMEMI_GENERIC(DISTINCT_WAIT, _wait_until_all, __VA_ARGS__)
#define shmem_wait_until_all_vector(...) SHMEMI_GENERIC(DISTINCT_WAIT, _wait_until_all_vector, __VA_ARGS__)
#define shmem_wait_until_any(...) SHMEMI_GENERIC(DISTINCT_WAIT, _wait_until_any, __VA_ARGS__)
#define shmem_wait_until_any_vector(...) SHMEMI_GENERIC(DISTINCT_WAIT, _wait_until_any_vector, __VA_ARGS__)
#define shmem_wait_until_some(...) SHMEMI_GENERIC(DISTINCT_WAIT, _wait_until_some, __VA_ARGS__)
#define shmem_wait_until_some_vector(...) SHMEMI_GENERIC(DISTINCT_WAIT, _wait_until_some_vector, __VA_ARGS__)
#define shmem_test_all(...) SHMEMI_GENERIC(DISTINCT_WAIT, _test_all, __VA_ARGS__)
#define shmem_test_all_vector(...) SHMEMI_GENERIC(DISTINCT_WAIT, _test_all_vector, __VA_ARGS__)
#define shmem_test_any(...) SHMEMI_GENERIC(DISTINCT_WAIT, _test_any, __VA_ARGS__)
#define shmem_test_any_vector(...) SHMEMI_GENERIC(DISTINCT_WAIT, _test_any_vector, __VA_ARGS__)
#define shmem_test_some(...) SHMEMI_GENERIC(DISTINCT_WAIT, _test_some, __VA_ARGS__)
#define shmem_test_some_vector(...) SHMEMI_GENERIC(DISTINCT_WAIT, _test_some_vector, __VA_ARGS__)

#define shmem_broadcast(...) SHMEMI_TEAM_GENERIC(DISTINCT_RMA, _broadcast, __VA_ARGS__)
#define shmem_collect(...) SHMEMI_TEAM_GENERIC(DISTINCT_RMA, _collect, __VA_ARGS__)
#define shmem_fcollect(...) SHMEMI_TEAM_GENERIC(DISTINCT_RMA, _fcollect, __VA_ARGS__)
#define shmem_alltoall(...) SHMEMI_TEAM_GENERIC(DISTINCT_RMA, _alltoall, __VA_ARGS__)
#define shmem_alltoalls(...) SHMEMI_TEAM_GENERIC(DISTINCT_RMA, _alltoalls, __VA_ARGS__)
#define shmem_min_reduce(...) SHMEMI_TEAM_GENERIC(DISTINCT_RMA, _min_reduce, __VA_ARGS__)
#define shmem_max_reduce(...) SHMEMI_TEAM_GENERIC(DISTINCT_RMA, _max_reduce, __VA_ARGS__)
#define shmem_and_reduce(...) SHMEMI_TEAM_GENERIC(DISTINCT_BITWISE, _and_reduce, __VA_ARGS__)
#define shmem_or_reduce(...) SHMEMI_TEAM_GENERIC(DISTINCT_BITWISE, _or_reduce, __VA_ARGS__)
#define shmem_xor_reduce(...) SHMEMI_TEAM_GENERIC(DISTINCT_BITWISE, _xor_reduce, __VA_ARGS__)
#define shmem_sum_reduce(...) SHMEMI_TEAM_GENERIC(DISTINCT_ARITHMETIC, _sum_reduce, __VA_ARGS__)
#define shmem_prod_reduce(...) SHMEMI_TEAM_GENERIC(DISTINCT_ARITHMETIC, _prod_reduce, __VA_ARGS__)
#define shmem_sum_inscan(...) SHMEMI_TEAM_GENERIC(DISTINCT_ARITHMETIC, _sum_inscan, __VA_ARGS__)
#define shmem_sum_exscan(...) SHMEMI_TEAM_GENERIC(DISTINCT_ARITHMETIC, _sum_exscan, __VA_ARGS__)

#define shmem_fetch(...) SHMEMI_GENERIC(OLD_EXTENDED_AMO, _fetch, __VA_ARGS__)
#define shmem_set(...) SHMEMI_GENERIC(OLD_EXTENDED_AMO, _set, __VA_ARGS__)
#define shmem_swap(...) SHMEMI_GENERIC(OLD_EXTENDED_AMO, _swap, __VA_ARGS__)

#define shmem_cswap(...) SHMEMI_GENERIC(OLD_AMO, _cswap, __VA_ARGS__)
#define shmem_finc(...) SHMEMI_GENERIC(OLD_AMO, _finc, __VA_ARGS__)
#define shmem_inc(...) SHMEMI_GENERIC(OLD_AMO, _inc, __VA_ARGS__)
#define shmem_fadd(...) SHMEMI_GENERIC(OLD_AMO, _fadd, __VA_ARGS__)
#define shmem_add(...) SHMEMI_GENERIC(OLD_AMO, _add, __VA_ARGS__)

#define shmem_sync(...) SHMEMI_FIFTH(__VA_ARGS__, (shmem_sync), ~, ~, shmem_team_sync, ~)(__VA_ARGS__)
#define shmem_signal_set(...) \
    SHMEMI_FIFTH(__VA_ARGS__, shmem_ctx_signal_set, (shmem_signal_set), ~)(__VA_ARGS__)
#define shmem_signal_add(...) \
    SHMEMI_FIFTH(__VA_ARGS__, shmem_ctx_signal_add, (shmem_signal_add), ~)(__VA_ARGS__)

#endif
/* clang-format on */

#endif
