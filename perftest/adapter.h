/* The library under test. The benchmarks use Causeway's names; BENCH_NVSHMEM or BENCH_OPENSHMEM
 * builds them for NVSHMEM or for another OpenSHMEM, which has a host heap only. */
#ifndef BENCH_ADAPTER_H
#define BENCH_ADAPTER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(BENCH_NVSHMEM)

#ifdef __CUDACC__
#include <nvshmem.h>
#include <nvshmemx.h>
#else
/* Its headers are C++ only. */
typedef void transfer_call(void *dest, const void *source, size_t nbytes, int pe);
transfer_call nvshmem_putmem, nvshmem_putmem_nbi, nvshmem_getmem, nvshmem_getmem_nbi;
int nvshmem_my_pe(void);
int nvshmem_n_pes(void);
void nvshmem_free(void *ptr);
void nvshmem_info_get_name(char *name);
void nvshmem_quiet(void);
void nvshmem_barrier_all(void);
typedef int32_t nvshmem_team_t;
#define NVSHMEM_TEAM_WORLD 0
typedef int float_collective(nvshmem_team_t team, float *dest, const float *source, size_t nelems);
float_collective nvshmem_float_fcollect, nvshmem_float_alltoall, nvshmem_float_sum_reduce,
    nvshmem_float_sum_reducescatter;
int nvshmem_float_broadcast(nvshmem_team_t team, float *dest, const float *source, size_t nelems,
                            int root);
int nvshmem_team_sync(nvshmem_team_t team);
#endif

#define shmem_my_pe nvshmem_my_pe
#define shmem_n_pes nvshmem_n_pes
#define shmem_info_get_name nvshmem_info_get_name
#define shmem_free nvshmem_free
#define shmem_ptr nvshmem_ptr
#define shmem_putmem nvshmem_putmem
#define shmem_putmem_nbi nvshmem_putmem_nbi
#define shmem_getmem nvshmem_getmem
#define shmem_getmem_nbi nvshmem_getmem_nbi
#define shmem_quiet nvshmem_quiet
#define shmem_barrier_all nvshmem_barrier_all
#define shmemx_putmem_on_stream nvshmemx_putmem_on_stream
#define shmemx_putmem_nbi_on_stream nvshmemx_putmem_nbi_on_stream
#define shmemx_getmem_on_stream nvshmemx_getmem_on_stream
#define shmemx_getmem_nbi_on_stream nvshmemx_getmem_nbi_on_stream
#define shmemx_quiet_on_stream nvshmemx_quiet_on_stream
#define shmemx_barrier_all_on_stream nvshmemx_barrier_all_on_stream
#define shmemx_putmem_signal_on_stream nvshmemx_putmem_signal_on_stream
#define shmemx_signal_wait_until_on_stream nvshmemx_signal_wait_until_on_stream
#define BENCH_SCOPED(name) nvshmemx_##name

#define shmem_team_t nvshmem_team_t
#define SHMEM_TEAM_WORLD NVSHMEM_TEAM_WORLD
#define shmem_team_sync nvshmem_team_sync
#define shmem_float_broadcast nvshmem_float_broadcast
#define shmem_float_fcollect nvshmem_float_fcollect
#define shmem_float_alltoall nvshmem_float_alltoall
#define shmem_float_sum_reduce nvshmem_float_sum_reduce
#define shmemx_float_sum_reduce_scatter nvshmem_float_sum_reducescatter
#define shmemx_team_sync_on_stream nvshmemx_team_sync_on_stream
#define shmemx_float_broadcast_on_stream nvshmemx_float_broadcast_on_stream
#define shmemx_float_fcollect_on_stream nvshmemx_float_fcollect_on_stream
#define shmemx_float_alltoall_on_stream nvshmemx_float_alltoall_on_stream
#define shmemx_float_sum_reduce_on_stream nvshmemx_float_sum_reduce_on_stream
#define shmemx_float_sum_reduce_scatter_on_stream nvshmemx_float_sum_reducescatter_on_stream

/* In CUDA sources only. */
#define shmem_bfloat16_sum_reduce nvshmem_bfloat16_sum_reduce
#define shmem_float_sum_reducescatter nvshmem_float_sum_reducescatter
#define shmemx_bfloat16_sum_reduce_on_stream nvshmemx_bfloat16_sum_reduce_on_stream
#define SHMEM_CMP_EQ NVSHMEM_CMP_EQ
#define SHMEM_CMP_GE NVSHMEM_CMP_GE
#define SHMEM_SIGNAL_SET NVSHMEM_SIGNAL_SET
#define SHMEM_SIGNAL_ADD NVSHMEM_SIGNAL_ADD
#define shmemx_signal_op nvshmemx_signal_op
#define shmem_putmem_signal nvshmem_putmem_signal
#define shmem_signal_wait_until nvshmem_signal_wait_until
#define shmem_float_p nvshmem_float_p
#define shmem_ulong_p nvshmem_ulong_p
#define shmem_ulong_g nvshmem_ulong_g
#define shmem_ulong_wait_until nvshmem_ulong_wait_until
/* Its ulong fetch-add works on 32 bits only. */
#define shmem_ulong_atomic_fetch nvshmem_uint64_atomic_fetch
#define shmem_ulong_atomic_swap nvshmem_uint64_atomic_swap
#define shmem_ulong_atomic_compare_swap nvshmem_uint64_atomic_compare_swap
#define shmem_ulong_atomic_fetch_inc nvshmem_uint64_atomic_fetch_inc
#define shmem_ulong_atomic_fetch_add nvshmem_uint64_atomic_fetch_add
#define shmem_ulong_atomic_fetch_and nvshmem_uint64_atomic_fetch_and
#define shmem_ulong_atomic_fetch_or nvshmem_uint64_atomic_fetch_or
#define shmem_ulong_atomic_fetch_xor nvshmem_uint64_atomic_fetch_xor
#define shmem_ulong_atomic_set nvshmem_uint64_atomic_set
#define shmem_ulong_atomic_inc nvshmem_uint64_atomic_inc
#define shmem_ulong_atomic_add nvshmem_uint64_atomic_add
#define shmem_ulong_atomic_and nvshmem_uint64_atomic_and
#define shmem_ulong_atomic_or nvshmem_uint64_atomic_or
#define shmem_ulong_atomic_xor nvshmem_uint64_atomic_xor

#elif defined(BENCH_OPENSHMEM)

#include <shmem.h>

/* What older versions lack, from the calls that they have. */
#if SHMEM_MAJOR_VERSION == 1 && SHMEM_MINOR_VERSION < 6
#define shmem_ctx_pe_quiet(ctx, target_pes, npes) shmem_ctx_quiet(ctx)
#define shmem_ctx_signal_add shmem_ctx_ulong_atomic_add
#endif

#if SHMEM_MAJOR_VERSION == 1 && SHMEM_MINOR_VERSION < 5
#define SHMEM_SIGNAL_SET 0
static inline void shmem_putmem_signal(void *dest, const void *source, size_t nbytes,
                                       uint64_t *sig_addr, uint64_t signal, int set, int pe)
{
    (void)set;
    shmem_putmem(dest, source, nbytes, pe);
    shmem_fence();
    shmem_ulong_atomic_set(sig_addr, signal, pe);
}
#endif

#else

#include <shmem.h>
#include <shmemx.h>
#define BENCH_SCOPED(name) shmemx_##name
#define BENCH_CAUSEWAY

#endif

#ifdef BENCH_CAUSEWAY
#define shmem_half_sum_reduce shmemx_half_sum_reduce
#define shmem_bfloat16_sum_reduce shmemx_bfloat16_sum_reduce
#else
typedef uint16_t shmemx_half_t, shmemx_bfloat16_t;
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* What must precede the library's start and is not counted as part of it. */
void adapter_prepare(void);
/* Other libraries are slower with threads, so only a job that has some asks for them. */
void adapter_init(bool threaded);
void adapter_finalize(void);
/* NULL if the library has no such heap, or no room. */
void *adapter_malloc(size_t nbytes, bool on_gpu);

#ifdef __cplusplus
}
#endif

#endif
