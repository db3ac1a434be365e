// Every covered call, from each origin that NVSHMEM documents for it. The lists owe nothing to the
// library's tables. This is compiled and linked, as C++ and as CUDA, and never called.
#include <nvshmem.h>
#include <nvshmemx.h>

#include <cstddef>
#include <cstdint>
#include <type_traits>

// clang-format off
#define GIVES(Result, call) static_assert(std::is_same<decltype(call), Result>::value, #call); call;

#define BITWISE_ATOMIC_TYPES(X)                                                                  \
    X(uint, unsigned) X(ulong, unsigned long) X(ulonglong, unsigned long long) X(int32, int32_t) \
    X(int64, int64_t) X(uint32, uint32_t) X(uint64, uint64_t)
#define COUNTER_TYPES(X) \
    BITWISE_ATOMIC_TYPES(X) X(int, int) X(long, long) X(longlong, long long) X(size, size_t)
#define ATOMIC_TYPES(X) COUNTER_TYPES(X) X(ptrdiff, ptrdiff_t)
#define SWAP_TYPES(X) ATOMIC_TYPES(X) X(float, float) X(double, double)
#define WAIT_TYPES(X) ATOMIC_TYPES(X) X(short, short) X(ushort, unsigned short)
#define NARROW_TYPES(X)                                                                     \
    X(uchar, unsigned char) X(ushort, unsigned short) X(int8, int8_t) X(int16, int16_t) \
    X(uint8, uint8_t) X(uint16, uint16_t)
#define BITWISE_TYPES(X) BITWISE_ATOMIC_TYPES(X) NARROW_TYPES(X) X(size, size_t)
#define REDUCE_TYPES(X)                                                                 \
    COUNTER_TYPES(X) NARROW_TYPES(X) X(char, char) X(schar, signed char) X(short, short) \
    X(float, float) X(double, double) IF_CUDA(X(half, half) X(bfloat16, __nv_bfloat16))
#define RMA_TYPES(X) REDUCE_TYPES(X) X(ptrdiff, ptrdiff_t)

#ifdef CUDART_VERSION
#define IF_CUDA(...) __VA_ARGS__
#else
#define IF_CUDA(...)
#endif

// AT names an origin.
#define PLAIN(name, ...) nvshmem_##name(__VA_ARGS__)
#define STREAM(name, ...) nvshmemx_##name##_on_stream(__VA_ARGS__, stream)
#define WARP(name, ...) nvshmemx_##name##_warp(__VA_ARGS__)
#define BLOCK(name, ...) nvshmemx_##name##_block(__VA_ARGS__)

#define BUFFERS(T) (T *)memory, (const T *)memory
#define CONTIGUOUS(AT, put, get, T)                                        \
    GIVES(void, AT(put, BUFFERS(T), n, pe))                                \
    GIVES(void, AT(get, BUFFERS(T), n, pe))                                \
    GIVES(void, AT(put##_nbi, BUFFERS(T), n, pe))                          \
    GIVES(void, AT(get##_nbi, BUFFERS(T), n, pe))
#define SIGNALLING(AT, put, T)                                                             \
    GIVES(void, AT(put##_signal, BUFFERS(T), n, signal, 1, NVSHMEM_SIGNAL_SET, pe))        \
    GIVES(void, AT(put##_signal_nbi, BUFFERS(T), n, signal, 1, NVSHMEM_SIGNAL_ADD, pe))
#define TRANSFERS(AT, put, get, iput, iget, T)          \
    CONTIGUOUS(AT, put, get, T) SIGNALLING(AT, put, T)  \
    GIVES(void, AT(iput, BUFFERS(T), 2, 3, n, pe))      \
    GIVES(void, AT(iget, BUFFERS(T), 2, 3, n, pe))
#define MOVING(AT, broadcast, fcollect, alltoall, T)    \
    GIVES(int, AT(broadcast, team, BUFFERS(T), n, pe))  \
    GIVES(int, AT(fcollect, team, BUFFERS(T), n))       \
    GIVES(int, AT(alltoall, team, BUFFERS(T), n))
#define REDUCTION(stem, T)                                \
    GIVES(int, ORIGIN(stem##reduce, team, BUFFERS(T), n)) \
    GIVES(int, ORIGIN(stem##reducescatter, team, BUFFERS(T), n))

#define SIZED(bits) TRANSFERS(ORIGIN, put##bits, get##bits, iput##bits, iget##bits, void)
#define TYPED(N, T)                                            \
    TRANSFERS(ORIGIN, N##_put, N##_get, N##_iput, N##_iget, T) \
    MOVING(ORIGIN, N##_broadcast, N##_fcollect, N##_alltoall, T)
#define ARITHMETIC(N, T) \
    REDUCTION(N##_sum_, T) REDUCTION(N##_prod_, T) REDUCTION(N##_min_, T) REDUCTION(N##_max_, T)
#define BITWISE(N, T) REDUCTION(N##_and_, T) REDUCTION(N##_or_, T) REDUCTION(N##_xor_, T)

#define OF_EVERY_ORIGIN                                                          \
    CONTIGUOUS(ORIGIN, putmem, getmem, void) SIGNALLING(ORIGIN, putmem, void)    \
    SIZED(8) SIZED(16) SIZED(32) SIZED(64) SIZED(128)                            \
    MOVING(ORIGIN, broadcastmem, fcollectmem, alltoallmem, void)                 \
    RMA_TYPES(TYPED) REDUCE_TYPES(ARITHMETIC) BITWISE_TYPES(BITWISE)             \
    GIVES(int, ORIGIN(barrier, team)) GIVES(int, ORIGIN(team_sync, team))

#define VALUE(T) *(T *)memory
#define P(N, T) GIVES(void, ORIGIN(N##_p, (T *)memory, VALUE(T), pe))
#define G(N, T) GIVES(T, ORIGIN(N##_g, (const T *)memory, pe))

#define UPDATE(update, fetching, T)                        \
    GIVES(void, PLAIN(update, (T *)memory, VALUE(T), pe))  \
    GIVES(T, PLAIN(fetching, (T *)memory, VALUE(T), pe))
#define SWAPS(N, T) \
    UPDATE(N##_atomic_set, N##_atomic_swap, T) GIVES(T, PLAIN(N##_atomic_fetch, (const T *)memory, pe))
#define COUNTS(N, T)                                        \
    UPDATE(N##_atomic_add, N##_atomic_fetch_add, T)         \
    GIVES(void, PLAIN(N##_atomic_inc, (T *)memory, pe))     \
    GIVES(T, PLAIN(N##_atomic_fetch_inc, (T *)memory, pe))  \
    GIVES(T, PLAIN(N##_atomic_compare_swap, (T *)memory, VALUE(T), VALUE(T), pe))
#define MASKS(N, T)                                 \
    UPDATE(N##_atomic_and, N##_atomic_fetch_and, T) \
    UPDATE(N##_atomic_or, N##_atomic_fetch_or, T)   \
    UPDATE(N##_atomic_xor, N##_atomic_fetch_xor, T)

#define OF_HOST_AND_THREAD                                                             \
    OF_EVERY_ORIGIN RMA_TYPES(P) RMA_TYPES(G)                                          \
    SWAP_TYPES(SWAPS) ATOMIC_TYPES(COUNTS) BITWISE_ATOMIC_TYPES(MASKS)                 \
    GIVES(void, nvshmem_fence()) GIVES(void, nvshmem_quiet())                          \
    GIVES(void, nvshmem_barrier_all()) GIVES(void, nvshmem_sync_all())                 \
    GIVES(int, nvshmem_sync(team)) GIVES(uint64_t, nvshmem_signal_fetch(signal))       \
    GIVES(int, nvshmem_my_pe()) GIVES(int, nvshmem_n_pes())                            \
    GIVES(int, nvshmem_team_my_pe(team)) GIVES(int, nvshmem_team_n_pes(team))          \
    GIVES(int, nvshmem_team_translate_pe(NVSHMEMX_TEAM_NODE, pe, NVSHMEM_TEAM_SHARED)) \
    GIVES(void *, nvshmem_ptr(memory, pe)) GIVES(void *, nvshmemx_mc_ptr(team, memory)) \
    GIVES(void, nvshmem_info_get_version(&pe, &pe))                                    \
    GIVES(void, nvshmem_info_get_name((char *)memory))                                 \
    GIVES(void, nvshmem_global_exit(1))

#define WATCH_ALL(Result, stem, T)                                                     \
    GIVES(Result, ORIGIN(stem, (T *)memory, NVSHMEM_CMP_EQ, VALUE(T)))                 \
    GIVES(Result, ORIGIN(stem##_all, (T *)memory, n, &pe, NVSHMEM_CMP_NE, VALUE(T)))   \
    GIVES(Result, ORIGIN(stem##_all_vector, (T *)memory, n, &pe, NVSHMEM_CMP_GT, (T *)memory))
#define WATCH_SOME(stem, T)                                                                  \
    GIVES(size_t, PLAIN(stem##_any, (T *)memory, n, &pe, NVSHMEM_CMP_GE, VALUE(T)))          \
    GIVES(size_t, PLAIN(stem##_any_vector, (T *)memory, n, &pe, NVSHMEM_CMP_LT, (T *)memory)) \
    GIVES(size_t, PLAIN(stem##_some, (T *)memory, n, &n, &pe, NVSHMEM_CMP_LE, VALUE(T)))     \
    GIVES(size_t, PLAIN(stem##_some_vector, (T *)memory, n, &n, &pe, NVSHMEM_CMP_LE, (T *)memory))
#define WAITS_FOR_ALL(N, T) WATCH_ALL(void, N##_wait_until, T)
#define OTHER_WAITS(N, T) \
    WATCH_ALL(int, N##_test, T) WATCH_SOME(N##_wait_until, T) WATCH_SOME(N##_test, T)

#define ARGUMENTS void *memory, uint64_t *signal, size_t n, int pe, nvshmem_team_t team

#define ORIGIN PLAIN
void on_host(ARGUMENTS, nvshmem_team_config_t *config, struct CUmod_st *module,
             struct CUlib_st *library)
{
    nvshmemx_init_attr_t attributes = NVSHMEMX_INIT_ATTR_INITIALIZER;
    GIVES(void, nvshmem_init())
    GIVES(int, nvshmem_init_thread(NVSHMEM_THREAD_SERIALIZED, &pe))
    GIVES(void, nvshmem_query_thread(&pe))
    GIVES(int, nvshmemx_set_attr_mpi_comm_args(memory, &attributes))
    GIVES(int, nvshmemx_init_attr(NVSHMEMX_INIT_WITH_SHMEM, &attributes))
    GIVES(int, nvshmemx_hostlib_init_attr(0, &attributes))
    GIVES(int, nvshmemx_init_status())
    GIVES(void, nvshmemx_vendor_get_version_info(&pe, &pe, &pe))
    GIVES(void *, nvshmem_malloc(n))
    GIVES(void *, nvshmem_calloc(n, n))
    GIVES(void *, nvshmem_align(n, n))
    GIVES(void, nvshmem_free(memory))
    GIVES(int, nvshmemx_buffer_register(memory, n))
    GIVES(int, nvshmemx_buffer_unregister(memory))
    GIVES(void, nvshmemx_buffer_unregister_all())
    GIVES(void *, nvshmemx_buffer_register_symmetric(memory, n, 0))
    GIVES(int, nvshmemx_buffer_unregister_symmetric(memory, n))
    GIVES(int, nvshmemx_culibrary_init(library))
    GIVES(int, nvshmemx_culibrary_finalize(library))
    GIVES(int, nvshmemx_cumodule_init(module))
    GIVES(int, nvshmemx_cumodule_finalize(module))
    GIVES(int, nvshmem_team_split_strided(NVSHMEM_TEAM_WORLD, 0, 1, 2, config, 0, &team))
    GIVES(int, nvshmem_team_split_2d(team, 2, config, 0, &team, config, 0, &team))
    GIVES(void, nvshmem_team_get_config(team, config))
    GIVES(void, nvshmem_team_destroy(NVSHMEM_TEAM_INVALID))
    GIVES(void, nvshmemx_hostlib_finalize())
    GIVES(void, nvshmem_finalize())
    WAIT_TYPES(OTHER_WAITS)
    OF_HOST_AND_THREAD
}

#ifdef __CUDACC__
// Unused, so that only the compiler's front end has work.
#define IN_KERNEL static __device__ __attribute__((unused))

IN_KERNEL void in_thread(ARGUMENTS)
{
    WAIT_TYPES(WAITS_FOR_ALL) WAIT_TYPES(OTHER_WAITS)
    GIVES(void, nvshmemx_signal_op(signal, 1, NVSHMEM_SIGNAL_ADD, pe))
    GIVES(uint64_t, nvshmem_signal_wait_until(signal, NVSHMEM_CMP_GE, 1))
    OF_HOST_AND_THREAD
}

#undef ORIGIN
#define ORIGIN WARP
IN_KERNEL void in_warp(ARGUMENTS)
{
    OF_EVERY_ORIGIN GIVES(void, nvshmemx_barrier_all_warp()) GIVES(void, nvshmemx_sync_all_warp())
}

#undef ORIGIN
#define ORIGIN BLOCK
IN_KERNEL void in_block(ARGUMENTS)
{
    OF_EVERY_ORIGIN GIVES(void, nvshmemx_barrier_all_block()) GIVES(void, nvshmemx_sync_all_block())
}
#endif

#undef ORIGIN
#define ORIGIN STREAM
void on_stream(ARGUMENTS, struct CUstream_st *stream)
{
    OF_EVERY_ORIGIN RMA_TYPES(P) WAIT_TYPES(WAITS_FOR_ALL)
    GIVES(void, nvshmemx_signal_op_on_stream(signal, 1, NVSHMEM_SIGNAL_SET, pe, stream))
    GIVES(void, nvshmemx_signal_wait_until_on_stream(signal, NVSHMEM_CMP_EQ, 1, stream))
    GIVES(void, nvshmemx_quiet_on_stream(stream))
    GIVES(void, nvshmemx_barrier_all_on_stream(stream))
    GIVES(void, nvshmemx_sync_all_on_stream(stream))
#if defined(CUDART_VERSION) && !defined(UNLINKED_RUNTIME)
    RMA_TYPES(G)
    GIVES(int, nvshmemx_collective_launch(memory, 1, 1, &memory, n, stream))
    GIVES(int, nvshmemx_collective_launch_query_gridsize(memory, 1, &memory, n, &pe))
#endif
}
// clang-format on

int main()
{
    // These need no header of their own.
    assert(nvshmemx_init_status() == NVSHMEM_STATUS_NOT_INITIALIZED);
    IF_CUDA(static_assert(sizeof(CUmodule) > 0, "");)
    exit(puts("linked") < 0);
}
