/* The library under test. The benchmarks use Causeway's names; BENCH_NVSHMEM or BENCH_OPENSHMEM
 * builds them for NVSHMEM or for another OpenSHMEM, which has a host heap only. */
#ifndef BENCH_ADAPTER_H
#define BENCH_ADAPTER_H

#include <stdbool.h>
#include <stddef.h>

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
void nvshmem_quiet(void);
void nvshmem_barrier_all(void);
#endif

#define shmem_my_pe nvshmem_my_pe
#define shmem_n_pes nvshmem_n_pes
#define shmem_free nvshmem_free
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
#define BENCH_SCOPED(name) nvshmemx_##name

#elif defined(BENCH_OPENSHMEM)

#include <shmem.h>

#else

#include <shmem.h>
#include <shmemx.h>
#define BENCH_SCOPED(name) shmemx_##name

#endif

#ifdef __cplusplus
extern "C" {
#endif

/* What must precede the library's start and is not counted as part of it. */
void adapter_prepare(void);
void adapter_init(void);
void adapter_finalize(void);
/* NULL if the library has no such heap, or no room. */
void *adapter_malloc(size_t nbytes, bool on_gpu);

#ifdef __cplusplus
}
#endif

#endif
