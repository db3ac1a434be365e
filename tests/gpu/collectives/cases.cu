// Collectives on streams and in kernels, against a serial reference. The arguments name the cases.
#include "bench.cuh"
#include "on_stream.cuh"

#include <cmath>
#include <memory>
#include <unistd.h>

static std::unique_ptr<Bench> bench, other_bench;
static shmem_team_t backwards;

static shmem_team_t split(int start, int stride, int size)
{
    shmem_team_t team;
    CHECK_EQ(shmem_team_split_strided(SHMEM_TEAM_WORLD, start, stride, size, nullptr, 0, &team), 0);
    return team;
}

static shmem_team_t reversed_world()
{
    return split(shmem_n_pes() - 1, -1, shmem_n_pes());
}

static void open_job()
{
    shmem_init();
    backwards = reversed_world(); // before the GPU is bound
    bench = std::make_unique<Bench>();
    other_bench = std::make_unique<Bench>();
}

static void close_job()
{
    bench->settle();
    other_bench->settle();
    bench.reset();
    other_bench.reset();
    shmem_finalize();
}

template <class Condition> static Collectives calls_where(Condition holds)
{
    Collectives chosen;
    for (const Collectives &calls : {calls_on_stream(), calls_in_kernels(), users_reductions()})
        std::copy_if(calls.begin(), calls.end(), std::back_inserter(chosen), holds);
    return chosen;
}

static Collectives every_call()
{
    return calls_where([](const Collective &) { return true; });
}

static Collective streamed(Shape shape)
{
    return calls_where([=](const Collective &call) { return call.shape == shape; }).front();
}

// Counts around the powers of two. The network is slow, so there each call takes only every
// `thinning`th of them, and the next call takes others. The last count is always taken.
static void sweep(const Collectives &calls, shmem_team_t team, size_t most_bytes, unsigned thinning)
{
    unsigned offset = 0;
    for (const Collective &call : calls) {
        Trial widest = {call};
        widest.size = shmem_n_pes();
        widest.count = 1;
        size_t most = std::min(most_bytes, call.most_bytes) / footprint(widest);
        unsigned turn = offset++;
        for (size_t power = 1; power <= most; power *= 2)
            for (size_t count : {power - 1, power, power + 1})
                if (!uses_network() || turn++ % thinning == 0 ||
                    (count > power && 2 * power > most))
                    bench->run(call, team, count);
        bench->settle();
    }
}

static void on_streams()
{
    sweep(calls_where([](const Collective &call) { return !call.scope; }), SHMEM_TEAM_WORLD,
          MOST_STREAM_BYTES, 4);
}

static void in_kernels()
{
    sweep(calls_where([](const Collective &call) { return call.scope; }), SHMEM_TEAM_WORLD,
          MOST_STREAM_BYTES, 7);
}

static void types()
{
    for (const Collective &call : every_type_on_stream()) {
        bench->run(call, SHMEM_TEAM_WORLD, 37);
        if (call.shape >= REDUCE)
            bench->run(call, SHMEM_TEAM_WORLD, 70001 / call.type.size);
        bench->settle();
    }
}

static void roots()
{
    for (const Collective &call : every_call()) {
        Shape shape = call.shape;
        bool rooted = shape == BROADCAST || shape == SCATTER || shape == GATHER ||
                      shape == SCATTERV || shape == GATHERV || shape == REDUCE_ROOT;
        for (int root = 0; rooted && root < shmem_n_pes(); root++) {
            for (size_t count : {(size_t)5, call.most_bytes / 64 + 1}) {
                Trial trial = bench->plan(call, root % 2 ? backwards : SHMEM_TEAM_WORLD, count);
                trial.root = root;
                bench->run(trial);
            }
        }
    }
    bench->settle();
}

// Any call follows any other, on any of these teams.
static void mix(std::vector<shmem_team_t> teams, int trials)
{
    Collectives calls = every_call();
    uint64_t random = test_seed();
    for (int i = 0; i < trials; i++) {
        const Collective &call = calls[random_below(&random, calls.size())];
        shmem_team_t team = teams[random_below(&random, teams.size())];
        size_t most = call.scope ? 100 : 1 << random_below(&random, 14);
        bench->run(call, team, random_below(&random, most + 1));
    }
    bench->settle();
}

static void teams()
{
    const int pes = shmem_n_pes(), trials = uses_network() ? 60 : 400;
    // Later teams have smaller work areas, so that these sizes take several chunks.
    std::vector<shmem_team_t> fillers(30);
    shmem_team_t evens = split(0, 2, (pes + 1) / 2), alone = split(pes - 1, 1, 1);
    for (shmem_team_t &filler : fillers)
        filler = split(0, 1, 1);
    shmem_team_t late = reversed_world();
    bench->memories = PAGEABLE;
    sweep(calls_where([](const Collective &call) { return call.shape >= REDUCE && !call.scope; }),
          backwards, MIB, 19);
    sweep(every_call(), late, 8 * KIB, 31);
    sweep(every_call(), alone, 8 * KIB, 1);
    mix({SHMEM_TEAM_WORLD, SHMEM_TEAM_SHARED, SHMEMX_TEAM_NODE, backwards, evens, alone, late},
        2 * trials);

    // The slots' next teams have other members, who have used them unequally.
    for (shmem_team_t team : {evens, alone, late})
        shmem_team_destroy(team);
    std::vector<shmem_team_t> heirs = {reversed_world(), split(0, 1, pes), split(1, 1, pes - 1)};
    mix(heirs, 2 * trials);
    for (shmem_team_t team : heirs)
        shmem_team_destroy(team);
    for (shmem_team_t team : fillers)
        shmem_team_destroy(team);
    bench->memories = SHIFTED;
}

static void two_streams()
{
    Collectives calls = every_call();
    for (size_t i = 0; i < calls.size(); i++) {
        const Collective &call = calls[i], &other = calls[(i + 7) % calls.size()];
        bench->run(call, SHMEM_TEAM_WORLD, call.most_bytes / 128);
        other_bench->run(other, backwards, other.most_bytes / 128);
    }
    bench->settle();
    other_bench->settle();
}

#define FROM_HOST(call, T, shape, ...)                                                   \
    Collective                                                                           \
    {                                                                                    \
        "shmem_" #call, shape, type_of<T>(), SUM,                                        \
            [](const Trial &trial) {                                                     \
                CUDA(cudaStreamSynchronize(trial.stream));                               \
                CHECK(shmem_##call(trial.team, (T *)trial.dest, (const T *)trial.source, \
                                   __VA_ARGS__) == 0);                                   \
            },                                                                           \
            MOST_STREAM_BYTES                                                            \
    }

static const Collective HOST_SUM = FROM_HOST(int_sum_reduce, int, REDUCE, trial.count);

static void any_buffers()
{
    bench->memories = MEMORIES;
    sweep(calls_where([](const Collective &call) { return !call.scope; }), SHMEM_TEAM_WORLD,
          MOST_STREAM_BYTES, 5);
    sweep({HOST_SUM, FROM_HOST(float_sum_inscan, float, INSCAN, trial.count),
           FROM_HOST(broadcastmem, byte, BROADCAST, trial.count, trial.root),
           FROM_HOST(short_fcollect, short, FCOLLECT, trial.count),
           FROM_HOST(long_alltoall, long, ALLTOALL, trial.count)},
          SHMEM_TEAM_WORLD, MOST_STREAM_BYTES, 5);
    bench->memories = SHIFTED;
}

// Each PE makes a kernel's call from a scope of its own.
static void mixed_scopes()
{
    for (Shape shape : {BROADCAST, FCOLLECT, ALLTOALL, REDUCE}) {
        Collectives scopes = calls_in_kernels();
        scopes.erase(std::remove_if(scopes.begin(), scopes.end(),
                                    [=](const Collective &call) { return call.shape != shape; }),
                     scopes.end());
        for (size_t count = 1; count < 2000; count += count / 2 + 1)
            bench->run(scopes[scramble(count * MOST_PES + shmem_my_pe()) % scopes.size()],
                       SHMEM_TEAM_WORLD, count);
    }
    bench->settle();
}

static void call_all_on_stream(std::initializer_list<size_t> sizes)
{
    bench->memories = PINNED;
    for (const Collective &call : calls_where([](const Collective &call) { return !call.scope; }))
        for (size_t nbytes : sizes)
            bench->run(call, SHMEM_TEAM_WORLD, nbytes / call.type.size);
    bench->memories = SHIFTED;
}

// Blocks lose patience, and one of them finishes the call.
static void late()
{
    bench->late_us = 40000;
    call_all_on_stream({6 * KIB, 300 * KIB});
    bench->late_us = 0;
    bench->settle();
}

// On 8 PEs these begin with a sync.
static void late_and_large()
{
    Collective sum = streamed(REDUCE);
    bench->late_us = 40000;
    for (int trial = 0; trial < 8; trial++)
        bench->run(sum, SHMEM_TEAM_WORLD, MOST_STREAM_BYTES / sum.type.size);
    bench->late_us = 0;
    bench->settle();
}

// A round's flags come again in the end, and the old packets must be gone by then.
static void many_rounds()
{
    const Collective small =
        calls_where([](const Collective &call) { return call.shape == FCOLLECT && call.scope; })[1];
    bench->late_us = 1000;
    for (int pass = 0; pass < 3; pass++) {
        bench->run(streamed(FCOLLECT), SHMEM_TEAM_WORLD, 4 * KIB);
        Trial repeated = bench->plan(small, SHMEM_TEAM_WORLD, 1);
        repeated.times = pass < 2 ? shmemi::most_rounds - 1 : 1;
        bench->run(repeated);
    }
    bench->late_us = 0;
    bench->settle();
}

// The even PEs' streams are inside their collective for as long as the hosts are in theirs.
static void beside_host()
{
    for (Shape shape : {SHIFT, COLLECT, REDUCE}) {
        for (size_t count : {3, 50000}) {
            Trial on_host = other_bench->plan(HOST_SUM, SHMEM_TEAM_WORLD, count);
            other_bench->prepare(on_host);
            other_bench->settle();
            shmem_barrier_all();
            if (shmem_my_pe() % 2 == 1)
                on_host.start(on_host);
            bench->run(streamed(shape), SHMEM_TEAM_WORLD, count);
            if (shmem_my_pe() % 2 == 0)
                on_host.start(on_host);
            other_bench->verify(on_host);
            bench->settle();
            other_bench->settle();
        }
    }
}

static __global__ void __launch_bounds__(1024) occupy(const volatile int *flag)
{
    KERNEL_CHECK(eventually([=] { return *flag != 0; }));
}

static int attribute(cudaDeviceAttr which)
{
    int device, value;
    CUDA(cudaGetDevice(&device));
    CUDA(cudaDeviceGetAttribute(&value, which, device));
    return value;
}

// A user's kernel leaves only a multiprocessor for each PE, and one more.
static void crowded_gpu()
{
    int *flag = zeroed<int>(1), one = 1,
        shared_bytes = attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin);
    call_all_on_stream({8}); // loads the kernels
    finish_everywhere();
    CUDA(cudaFuncSetAttribute(occupy, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes));
    if (shmem_my_pe() == 0)
        occupy<<<attribute(cudaDevAttrMultiProcessorCount) - shmem_n_pes() - 1, 1024, shared_bytes,
                 other_bench->stream>>>(flag);
    usleep(10000);
    shmem_barrier_all();
    call_all_on_stream({6 * KIB, 300 * KIB});
    CUDA(cudaStreamSynchronize(bench->stream));
    shmem_barrier_all();
    shmem_int_put(flag, &one, 1, shmem_my_pe());
    finish_everywhere();
    bench->settle();
}

// The host's reduction must not need the GPU's cores.
static void full_gpu()
{
    int *flag = zeroed<int>(1), *one = reset(zeroed<int>(1), 1, 1), last = shmem_n_pes() - 1;
    Trial trial = bench->plan(HOST_SUM, SHMEM_TEAM_WORLD, MOST_STREAM_BYTES / sizeof(int));
    bench->prepare(trial);
    bench->settle();
    shmem_barrier_all();
    if (shmem_my_pe() == last) {
        occupy<<<4 * attribute(cudaDevAttrMultiProcessorCount), 1024, 0, other_bench->stream>>>(
            flag);
        usleep(10000);
    }
    shmem_barrier_all();
    trial.start(trial);
    if (shmem_my_pe() == 0)
        shmem_int_put(flag, one, 1, last);
    finish_everywhere();
    bench->verify(trial);
    bench->settle();
}

// Each replay has new inputs and counts.
static void replay(const std::vector<Trial> &trials, int replays)
{
    Graph graph(bench->stream, [&] {
        count_replay<<<1, 1, 0, bench->stream>>>(bench->extras);
        for (const Trial &trial : trials)
            bench->run(trial);
    });
    CUDA(cudaGraphUpload(graph.executable, bench->stream));
    finish_everywhere();
    unsigned before = download(bench->extras, 1)[0].replay;
    graph.launch(bench->stream, replays);
    bench->settle();
    CHECK_EQ(download(bench->extras, 1)[0].replay, before + replays);
    shmem_barrier_all();
}

static void small_graph()
{
    replay({bench->plan(streamed(SHIFT), SHMEM_TEAM_WORLD, 8),
            bench->plan(streamed(REDUCE), SHMEM_TEAM_WORLD, 5)},
           1000);
}

static void wide_graph()
{
    std::vector<Trial> trials;
    bench->memories = PAGEABLE;
    for (const Collective &call : calls_where([](const Collective &call) { return !call.scope; }))
        for (size_t count : {9, 40000})
            trials.push_back(bench->plan(call, SHMEM_TEAM_WORLD, count));
    bench->memories = SHIFTED;
    Collective sum = streamed(REDUCE);
    if (!uses_network())
        trials.push_back(bench->plan(sum, SHMEM_TEAM_WORLD, MOST_STREAM_BYTES / sum.type.size));
    replay(trials, 3);
}

// Some PEs' runs fit, and some do not.
static void small_dest()
{
    std::vector<Trial> trials;
    for (Shape shape : {ALLTOALLV, SCATTERV, GATHERV}) {
        for (size_t count : {2, 30000}) {
            for (size_t eighths : {0, 3}) {
                trials.push_back(bench->plan(streamed(shape), SHMEM_TEAM_WORLD, count));
                trials.back().capacity = trials.back().capacity * eighths / 8;
            }
        }
    }
    replay(trials, 8);
}

static void algorithms()
{
    Collectives reductions =
        calls_where([](const Collective &call) { return call.shape >= REDUCE; });
    for (const char *name : {"packets", "flat", "doubling", "rabenseifner", "tree"}) {
        close_job();
        setenv("SHMEM_REDUCE_ALGORITHM", name, true);
        open_job();
        bench->memories = PINNED;
        sweep(reductions, SHMEM_TEAM_WORLD, uses_network() ? 512 * KIB : MOST_STREAM_BYTES, 19);
    }
}

// Few enough for PEs that take turns on the GPU.
static void few()
{
    for (Shape shape : {SHIFT, BROADCAST, ALLTOALLV, REDUCE})
        bench->run(streamed(shape), SHMEM_TEAM_WORLD, 5);
    bench->memories = PINNED;
    for (Shape shape : {REDUCE, ALLTOALL, REDUCE_SCATTER})
        bench->run(streamed(shape), backwards, 500000);
    bench->run(users_reductions().back(), SHMEM_TEAM_WORLD, 200);
}

// Each of the rest must end the job; CMakeLists.txt has the message.

static Trial plan_broadcast(bool in_kernel)
{
    auto matches = [=](const Collective &call) {
        return call.shape == BROADCAST && !!call.scope == in_kernel;
    };
    return bench->plan(calls_where(matches).back(), SHMEM_TEAM_WORLD, 8);
}

static void host_heap()
{
    Trial trial = plan_broadcast(true);
    trial.source = zeroed<byte>(trial.count, SHMEMX_MALLOC_HOST);
    trial.start(trial);
}

template <bool InKernel> static void bad_root()
{
    Trial trial = plan_broadcast(InKernel);
    trial.root = trial.size;
    trial.start(trial);
}

static __global__ void scatter_askew(int *buffer)
{
    shmemx_int_sum_reduce_scatter(SHMEM_TEAM_WORLD, buffer + 1, buffer, 2);
}

static void overlap_in_kernel()
{
    scatter_askew<<<1, 1, 0, bench->stream>>>(zeroed<int>(2 * shmem_n_pes() + 1));
}

static void no_status()
{
    size_t *count = reset<size_t>(zeroed<size_t>(1), 1, 9);
    byte *source = zeroed<byte>(9), *dest = zeroed<byte>(8);
    shmemx_alltoallv_on_stream(SHMEM_TEAM_WORLD, dest, 8, nullptr, source, count, 1, nullptr,
                               bench->stream);
}

int main(int, char **argv)
{
    open_job();
    run_cases(argv + 1, {{"streams", on_streams},
                         {"kernels", in_kernels},
                         {"types", types},
                         {"roots", roots},
                         {"teams", teams},
                         {"two-streams", two_streams},
                         {"beside-host", beside_host},
                         {"full-gpu", full_gpu},
                         {"small-graph", small_graph},
                         {"wide-graph", wide_graph},
                         {"small-dest", small_dest},
                         {"buffers", any_buffers},
                         {"scopes", mixed_scopes},
                         {"late", late},
                         {"late-and-large", late_and_large},
                         {"many-rounds", many_rounds},
                         {"crowded-gpu", crowded_gpu},
                         {"algorithms", algorithms},
                         {"few", few},
                         {"host-heap-in-kernel", host_heap},
                         {"root-on-stream", bad_root<false>},
                         {"root-in-kernel", bad_root<true>},
                         {"overlap-in-kernel", overlap_in_kernel},
                         {"no-status", no_status}});
    close_job();
    return failures ? EXIT_FAILURE : 0;
}
