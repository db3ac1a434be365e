// Random puts and gets from every origin, to every kind of symmetric memory, with every kind of
// local buffer.
#include "gpu.cuh"
#include "plan.h"

#include <functional>
#include <string>
#include <vector>

using byte = unsigned char;

enum Buffer {
    ARENA,
    GLOBAL_SCRATCH,
    SHARED,
    LOCAL
};

const size_t SHARED_BYTES = 5000, LOCAL_BYTES = 1200;

struct Memory {
    std::string name;
    byte *bytes;
};

static byte global_arena[PLAN_ARENA];
static uint64_t random_state;

// A scratch buffer is spoilt, or read, as soon as the call's contract allows.
template <class Scope>
__device__ void run_move(const move &m, bool put, Buffer kind, byte *local, byte *remote,
                         byte *buffer)
{
    int rank = thread_in_block() % Scope::size(), pe = pe_after(m.steps);
    int first = kind == LOCAL ? 0 : rank, step = kind == LOCAL ? 1 : Scope::size();
    for (size_t i = first; kind != ARENA && put && i < m.nbytes; i += step)
        buffer[i] = local[i];
    if (put)
        Scope::put(remote, buffer, m.nbytes, pe, m.blocking);
    else
        Scope::get(buffer, remote, m.nbytes, pe, m.blocking);
    if (kind == ARENA)
        return;
    if (!m.blocking && rank == 0)
        shmem_quiet();
    Scope::sync();
    for (size_t i = rank; !put && i < m.nbytes; i += Scope::size())
        local[i] = buffer[i];
    for (size_t i = first; put && i < m.nbytes; i += step)
        ((volatile byte *)buffer)[i] = 0;
}

// One scope per move.
template <class Scope>
__global__ void __launch_bounds__(1024)
    run_plan(const plan *round, Buffer kind, byte *local, byte *remote, byte *scratch)
{
    __shared__ __align__(16) byte shared[4][SHARED_BYTES + 24];
    __align__(16) byte own[LOCAL_BYTES + 16];
    int scopes = blockDim.x * blockDim.y / Scope::size(), scope = thread_in_block() / Scope::size();
    const move m = round->moves[blockIdx.x * scopes + scope];
    byte *buffers[] = {local + m.local_at, scratch + m.local_at, shared[scope] + m.local_at % 16,
                       own + m.local_at % 16};
    run_move<Scope>(m, round->put, kind, local + m.local_at, remote + m.remote_at, buffers[kind]);
}

// `run` must leave the transfers complete on all PEs.
static void check_rounds(const std::string &what, byte *local, byte *remote, size_t largest,
                         bool aligned, const std::function<void(const plan &)> &run)
{
    static std::vector<byte> host(PLAN_ARENA);
    static plan round;
    for (bool put : {true, false}) {
        plan_make(&round, &random_state, put, largest, aligned);
        for (bool is_remote : {false, true}) {
            plan_fill(&round, is_remote, host.data());
            copy_now(is_remote ? remote : local, host.data(), PLAN_ARENA);
        }
        shmem_barrier_all();
        run(round);
        copy_now(host.data(), put ? remote : local, PLAN_ARENA);
        plan_verify(&round, host.data(), what.c_str());
    }
}

static void check_host(const Memory &local, const Memory &remote)
{
    auto run = [&](const plan &round) {
        for (const move &m : round.moves)
            plan_run_move(&m, round.put, local.bytes + m.local_at, remote.bytes);
        shmem_barrier_all();
    };
    check_rounds("host, " + local.name + " and " + remote.name, local.bytes, remote.bytes,
                 PLAN_ARENA, false, run);
}

static void check_stream(const Memory &local, const Memory &remote, cudaStream_t stream)
{
    auto run = [&](const plan &round) {
        for (const move &m : round.moves) {
            byte *here = local.bytes + m.local_at, *there = remote.bytes + m.remote_at;
            if (round.put)
                (m.blocking ? shmemx_putmem_on_stream : shmemx_putmem_nbi_on_stream)(
                    there, here, m.nbytes, pe_after(m.steps), stream);
            else
                (m.blocking ? shmemx_getmem_on_stream : shmemx_getmem_nbi_on_stream)(
                    here, there, m.nbytes, pe_after(m.steps), stream);
        }
        shmemx_barrier_all_on_stream(stream);
        CUDA(cudaStreamSynchronize(stream));
    };
    check_rounds("stream, " + local.name + " and " + remote.name, local.bytes, remote.bytes,
                 PLAN_ARENA, false, run);
}

// The host's barrier must complete what the finished kernel left outstanding.
template <class Scope>
static void check_kernel(const char *name, dim3 threads, int scopes, const Memory &remote)
{
    static plan *on_gpu = gpu_array<plan>(1);
    static byte *in_heap = (byte *)symmetric(2 * PLAN_ARENA, 0),
                *plain = gpu_array<byte>(PLAN_ARENA);
    const struct {
        Buffer kind;
        const char *name;
        size_t largest;
        bool aligned;
        byte *local;
    } cases[] = {{ARENA, "device heap", PLAN_ARENA, false, in_heap},
                 {ARENA, "cudaMalloc", 100 * KIB, false, plain},
                 {GLOBAL_SCRATCH, "aligned device heap", 100 * KIB, true, plain},
                 {SHARED, "shared", SHARED_BYTES, false, plain},
                 {LOCAL, "local", LOCAL_BYTES, false, plain}};
    for (const auto &c : cases) {
        if (c.kind == LOCAL && threads.x * threads.y > 128)
            continue;
        auto run = [&](const plan &round) {
            copy_now(on_gpu, &round, sizeof round);
            run_plan<Scope><<<PLAN_MOVES / scopes, threads>>>(on_gpu, c.kind, c.local, remote.bytes,
                                                              in_heap + PLAN_ARENA);
            finish_kernels();
            shmem_barrier_all();
        };
        check_rounds(std::string(name) + ", " + c.name + " and " + remote.name, c.local,
                     remote.bytes, c.largest, c.aligned, run);
    }
}

int main()
{
    random_state = test_seed();
    shmem_init();
    const Memory remotes[] = {{"device heap", (byte *)symmetric(PLAN_ARENA, 0)},
                              {"host heap", (byte *)symmetric(PLAN_ARENA, SHMEMX_MALLOC_HOST)},
                              {"global variable", global_arena}};
    byte *pinned, *managed;
    CUDA(cudaMallocHost(&pinned, PLAN_ARENA));
    CUDA(cudaMallocManaged(&managed, PLAN_ARENA));
    const Memory locals[] = {{"cudaMalloc", gpu_array<byte>(PLAN_ARENA)},
                             {"malloc", (byte *)checked_malloc(PLAN_ARENA)},
                             {"pinned", pinned},
                             {"managed", managed},
                             {"device heap", (byte *)symmetric(PLAN_ARENA, 0)},
                             {"host heap", (byte *)symmetric(PLAN_ARENA, SHMEMX_MALLOC_HOST)}};
    cudaStream_t stream = new_stream();

    for (const Memory &remote : remotes) {
        for (const Memory &local : locals) {
            check_host(local, remote);
            check_stream(local, remote, stream);
        }
        check_kernel<ByThread>("thread", 4, 4, remote);
        check_kernel<ByWarp>("warp", 64, 2, remote);
        check_kernel<ByBlock>("block", dim3(17, 3), 1, remote);
    }
    check_kernel<ByWarp>("short warp", 13, 1, remotes[0]);
    check_kernel<ByBlock>("full block", 1024, 1, remotes[0]);
    shmem_finalize();
    return 0;
}
