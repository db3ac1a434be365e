// Traffic from a stream and from a kernel. Each waits in loops of its own, since the library's
// waits end the job when they give up.
#include "tools/check/origin.h"

#include <shmem.h>
#include <shmemx.h>

#include <cstdio>

namespace
{

constexpr unsigned THREADS = 512;
// Enough bytes in flight to fill an NVLink.
constexpr unsigned BLOCKS = 64;
constexpr size_t LEAST_SLICE = 64 << 10;
constexpr unsigned POLLS_PER_CLOCK = 64;

struct Outcome {
    check_score score;
    unsigned wrong_fetches;
};

cudaStream_t stream;
Outcome *outcome; // in GPU memory

__device__ uint64_t now_ns()
{
    uint64_t ns;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(ns));
    return ns;
}

__device__ bool arrives(uint64_t *word, uint64_t number)
{
    uint64_t start = 0;
    for (unsigned polls = 1; !shmem_uint64_test(word, SHMEM_CMP_EQ, number); polls++) {
        if (polls % POLLS_PER_CLOCK)
            continue;
        uint64_t now = now_ns();
        start = start ? start : now;
        if (now > start + CHECK_PATIENCE_NS)
            return shmem_uint64_test(word, SHMEM_CMP_EQ, number);
    }
    return true;
}

// By a whole block, in which each thread keeps the same score.
__device__ bool receive(const check_arena &arena, check_rally rally, check_score &score)
{
    uint64_t number = rally.first + score.received;
    check_message message = check_message_of(rally, number);
    if (!__syncthreads_or(threadIdx.x == 0 && arrives(&arena.arrival[message.style], number)))
        return false;
    score.received++;
    if (!rally.with_data)
        return true;
    const uint64_t *words = (const uint64_t *)arena.inbox;
    bool wrong = false;
    // From the end, which is written last.
    for (size_t back = threadIdx.x; back < message.words; back += blockDim.x) {
        size_t i = message.words - 1 - back;
        wrong |= words[i] != check_pattern(rally.peer, message.first_word + i);
    }
    if (__syncthreads_or(wrong))
        score.early[message.style]++;
    return true;
}

// By a whole block.
__device__ void send(const check_arena &arena, check_rally rally, uint64_t number)
{
    check_message message = check_message_of(rally, number);
    const char *data = arena.source + message.first_word * sizeof(uint64_t);
    size_t nbytes = message.words * sizeof(uint64_t);
    uint64_t *word = &arena.arrival[message.style];
    if (!rally.with_data) {
        if (threadIdx.x == 0)
            shmem_signal_set(word, number, rally.peer);
    } else if (message.style == CHECK_BY_SIGNAL) {
        shmemx_putmem_signal_block(arena.inbox, data, nbytes, word, number, SHMEM_SIGNAL_SET,
                                   rally.peer);
    } else {
        shmemx_putmem_nbi_block(arena.inbox, data, nbytes, rally.peer);
        if (threadIdx.x == 0) {
            shmem_fence();
            shmem_uint64_p(word, number, rally.peer);
        }
    }
}

__global__ __launch_bounds__(THREADS) void play(check_arena arena, check_rally rally,
                                                check_score *result)
{
    check_score score = {};
    for (unsigned i = 0; i < rally.count; i++) {
        if (rally.leads)
            send(arena, rally, rally.first + i);
        if (!receive(arena, rally, score))
            break;
        if (!rally.leads)
            send(arena, rally, rally.first + i);
    }
    if (threadIdx.x == 0) {
        shmem_quiet();
        *result = score;
    }
}

__global__ __launch_bounds__(THREADS) void receive_one(check_arena arena, check_rally rally,
                                                       unsigned index, check_score *result)
{
    check_score score = *result;
    // After a loss, the kernels that are queued behind it must not each wait too.
    if (score.received == index && receive(arena, rally, score) && threadIdx.x == 0)
        *result = score;
}

__global__ __launch_bounds__(THREADS) void move_slices(check_arena arena, check_moves moves)
{
    for (unsigned i = 0; i < moves.count * moves.repeats; i++) {
        check_piece piece = moves.pieces[i % moves.count];
        size_t units = (piece.nbytes + LEAST_SLICE - 1) / LEAST_SLICE;
        size_t slice = (units + gridDim.x - 1) / gridDim.x * LEAST_SLICE;
        size_t start = blockIdx.x * slice;
        if (start >= piece.nbytes)
            continue;
        size_t nbytes = piece.nbytes - start < slice ? piece.nbytes - start : slice;
        char *dest = arena.inbox + piece.to + start;
        const char *source = arena.source + piece.from + start;
        if (moves.gets)
            shmemx_getmem_nbi_block(dest, source, nbytes, moves.peer);
        else
            shmemx_putmem_nbi_block(dest, source, nbytes, moves.peer);
    }
    if (threadIdx.x == 0)
        shmem_quiet();
}

__global__ void add_often(uint64_t *counter, int peer, unsigned done, unsigned count,
                          unsigned *result)
{
    unsigned wrong = 0;
    for (unsigned i = 0; i < count; i++) {
        wrong += (uint32_t)shmem_uint64_atomic_fetch_add(counter, 1, peer) != done + i;
        shmem_uint64_atomic_add(counter, CHECK_OWN_STEP, shmem_my_pe());
    }
    shmem_quiet();
    *result = wrong;
}

void require(cudaError_t error, const char *what)
{
    if (error == cudaSuccess)
        return;
    fprintf(stderr, "shmem-check: PE %d: %s: %s; --origin host leaves out streams and kernels\n",
            shmem_my_pe(), what, cudaGetErrorString(error));
    shmem_global_exit(1);
}

void finish(const char *what)
{
    require(cudaGetLastError(), what);
    require(cudaStreamSynchronize(stream), what);
}

// A copy that waited for a kernel would hold up the library's other threads, so it comes after.
Outcome outcome_of(const char *what)
{
    Outcome copy;
    finish(what);
    require(cudaMemcpyAsync(&copy, outcome, sizeof copy, cudaMemcpyDeviceToHost, stream), what);
    finish(what);
    return copy;
}

void kernel_move(const check_arena *arena, const check_moves *moves)
{
    move_slices<<<BLOCKS, THREADS, 0, stream>>>(*arena, *moves);
    finish("transfers in a kernel");
}

check_score kernel_rally(const check_arena *arena, check_rally rally)
{
    play<<<1, THREADS, 0, stream>>>(*arena, rally, &outcome->score);
    return outcome_of("messages in a kernel").score;
}

unsigned kernel_add(const check_arena *arena, int peer, unsigned done, unsigned count)
{
    add_often<<<1, 1, 0, stream>>>(arena->counter, peer, done, count, &outcome->wrong_fetches);
    return outcome_of("atomics in a kernel").wrong_fetches;
}

void stream_move(const check_arena *arena, const check_moves *moves)
{
    for (unsigned i = 0; i < moves->count * moves->repeats; i++) {
        check_piece piece = moves->pieces[i % moves->count];
        char *dest = arena->inbox + piece.to;
        const char *source = arena->source + piece.from;
        if (moves->gets)
            shmemx_getmem_nbi_on_stream(dest, source, piece.nbytes, moves->peer, stream);
        else
            shmemx_putmem_nbi_on_stream(dest, source, piece.nbytes, moves->peer, stream);
    }
    shmemx_quiet_on_stream(stream);
    finish("transfers on a stream");
}

void stream_send(const check_arena *arena, check_rally rally, uint64_t number)
{
    check_message message = check_message_of(rally, number);
    const char *data = arena->source + message.first_word * sizeof(uint64_t);
    size_t nbytes = message.words * sizeof(uint64_t);
    uint64_t *word = &arena->arrival[message.style];
    if (!rally.with_data) {
        shmemx_signal_set_on_stream(word, number, rally.peer, stream);
    } else if (message.style == CHECK_BY_SIGNAL) {
        shmemx_putmem_signal_on_stream(arena->inbox, data, nbytes, word, number, SHMEM_SIGNAL_SET,
                                       rally.peer, stream);
    } else {
        // On a stream, a p comes after a fence.
        shmemx_putmem_nbi_on_stream(arena->inbox, data, nbytes, rally.peer, stream);
        shmemx_uint64_p_on_stream(word, number, rally.peer, stream);
    }
}

check_score stream_rally(const check_arena *arena, check_rally rally)
{
    const char *what = "messages on a stream";
    require(cudaMemsetAsync(outcome, 0, sizeof *outcome, stream), what);
    for (unsigned i = 0; i < rally.count; i++) {
        if (rally.leads)
            stream_send(arena, rally, rally.first + i);
        receive_one<<<1, THREADS, 0, stream>>>(*arena, rally, i, &outcome->score);
        if (!rally.leads)
            stream_send(arena, rally, rally.first + i);
    }
    shmemx_quiet_on_stream(stream);
    return outcome_of(what).score;
}

// A stream fetches nothing, so only the sums can be wrong.
unsigned stream_add(const check_arena *arena, int peer, unsigned, unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        shmemx_signal_add_on_stream(arena->counter, 1, peer, stream);
        shmemx_signal_add_on_stream(arena->counter, CHECK_OWN_STEP, shmem_my_pe(), stream);
    }
    shmemx_quiet_on_stream(stream);
    finish("atomics on a stream");
    return 0;
}

void open_origins(int *driver, int *runtime)
{
    const char *what = "starting CUDA";
    require(cudaDriverGetVersion(driver), what);
    require(cudaRuntimeGetVersion(runtime), what);
    require(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), what);
    require(cudaMalloc(&outcome, sizeof *outcome), what);
    require(cudaMemsetAsync(outcome, 0, sizeof *outcome, stream), what);
    finish(what);
}

void close_origins()
{
    require(cudaFree(outcome), "ending CUDA");
    require(cudaStreamDestroy(stream), "ending CUDA");
}

} // namespace

// A stream's batch fits into CUDA's queue of launches.
extern "C" __attribute__((visibility("default")))
const check_gpu_origins check_gpu = {open_origins,
                                     close_origins,
                                     {64, stream_move, stream_rally, stream_add},
                                     {4096, kernel_move, kernel_rally, kernel_add}};
