// Collectives on the GPU in place, with NaNs, on several streams, and against the rules. With no
// argument it runs what must work. CMakeLists.txt has the message for each other case.
#include "gpu/gpu.cuh"

#include <math.h>
#include <vector>

enum Origin {
    on_stream,
    in_thread,
    in_block,
    origins
};
enum Call {
    alltoall,
    fcollect,
    collect,
    broadcast,
    scatter_sum,
    sum,
    maximum,
    minimum,
    barrier
};

const size_t most = 300001;
static int me, pes;
static float *data;

#define MAKE_CALL(prefix, suffix, ...)                                                 \
    const shmem_team_t team = SHMEM_TEAM_WORLD;                                        \
    call == alltoall      ? prefix##_float_alltoall##suffix(team, __VA_ARGS__)         \
    : call == fcollect    ? prefix##_float_fcollect##suffix(team, __VA_ARGS__)         \
    : call == collect     ? prefix##_float_collect##suffix(team, __VA_ARGS__)          \
    : call == scatter_sum ? shmemx_float_sum_reduce_scatter##suffix(team, __VA_ARGS__) \
    : call == sum         ? prefix##_float_sum_reduce##suffix(team, __VA_ARGS__)       \
    : call == maximum     ? prefix##_float_max_reduce##suffix(team, __VA_ARGS__)       \
                          : prefix##_float_min_reduce##suffix(team, __VA_ARGS__)

static __global__ void call_in_kernel(Call call, float *dest, float *source, size_t count, int root)
{
    if (call == barrier) {
        shmemx_barrier_all_block();
    } else if (call == broadcast) {
        shmemx_float_broadcast_block(SHMEM_TEAM_WORLD, dest, source, count, root);
    } else if (blockDim.x == 1) {
        MAKE_CALL(shmem, , dest, source, count);
    } else {
        MAKE_CALL(shmemx, _block, dest, source, count);
    }
}

static void start(Origin from, Call call, float *dest, float *source, size_t count,
                  cudaStream_t stream = 0, int root = 0)
{
    if (from != on_stream) {
        call_in_kernel<<<1, from == in_block ? 256 : 1, 0, stream>>>(call, dest, source, count,
                                                                     root);
    } else if (call == broadcast) {
        shmemx_float_broadcast_on_stream(SHMEM_TEAM_WORLD, dest, source, count, root, stream);
    } else {
        MAKE_CALL(shmemx, _on_stream, dest, source, count, stream);
    }
}

static float number(int pe, size_t index)
{
    return (float)(1000 * pe + index % 997);
}

static float input_of(Call call, int pe, size_t index)
{
    return call >= maximum && index % (pes + 1) == (size_t)pe ? NAN : number(pe, index);
}

static float result_of(Call call, size_t index, size_t count)
{
    int block = index / count;
    if (call <= collect)
        return number(block, call == alltoall ? me * count + index % count : index);
    if (block != (call == scatter_sum ? me : 0))
        return input_of(call, me, index);
    if (call == broadcast)
        return number(pes - 1, index);
    if (call <= sum)
        return pes * number(0, index) + 500 * pes * (pes - 1);
    return index % (pes + 1) < (size_t)pes ? NAN : number(call == maximum ? pes - 1 : 0, index);
}

static void check_in_place(Origin from, Call call, size_t count)
{
    std::vector<float> numbers(pes * count);
    for (size_t i = 0; i < numbers.size(); i++)
        numbers[i] = input_of(call, me, i);
    copy_now(data, numbers.data(), numbers.size() * sizeof(float));
    float *own = data + me * count;
    start(from, call, call == scatter_sum ? own : data,
          call == fcollect || call == collect ? own : data, count, 0, pes - 1);
    finish_kernels();
    copy_now(numbers.data(), data, numbers.size() * sizeof(float));
    for (size_t i = 0; i < numbers.size(); i++) {
        float wanted = result_of(call, i, count);
        if (numbers[i] == wanted || (isnan(wanted) && isnan(numbers[i])))
            continue;
        fprintf(stderr, "origin %d, call %d, count %zu: element %zu is %g, not %g\n", from, call,
                count, i, numbers[i], wanted);
        exit(EXIT_FAILURE);
    }
}

static __global__ void fill(float *numbers, size_t count, float value, unsigned delay)
{
    delay_us(delay);
    for (size_t i = threadIdx.x; i < count; i += blockDim.x)
        numbers[i] = value;
}

// Each PE holds up another stream.
static void sum_on_two_streams(const cudaStream_t *streams, size_t count)
{
    for (int i = 0; i < 2; i++) {
        float *numbers = data + i * count;
        fill<<<1, 256, 0, streams[i]>>>(numbers, count, i ? 1000 : 1, i == me % 2 ? 20000 : 0);
        start(on_stream, sum, numbers, numbers, count, streams[i]);
        shmemx_barrier_all_on_stream(streams[i]);
    }
}

static void check_two_sums(size_t count)
{
    finish_kernels();
    CHECK(shmem_float_g(data + count - 1, me) == pes);
    CHECK(shmem_float_g(data + 2 * count - 1, me) == 1000 * pes);
}

static void check_two_streams(size_t count)
{
    cudaStream_t streams[] = {new_stream(), new_stream()};
    sum_on_two_streams(streams, count);
    check_two_sums(count);

    cudaEvent_t event;
    CUDA(cudaEventCreate(&event));
    Graph graph(streams[0], [&] {
        CUDA(cudaEventRecord(event, streams[0]));
        CUDA(cudaStreamWaitEvent(streams[1], event));
        sum_on_two_streams(streams, count);
        CUDA(cudaEventRecord(event, streams[1]));
        CUDA(cudaStreamWaitEvent(streams[0], event));
    });
    for (int round = 0; round < 2; round++) {
        graph.launch(streams[0]);
        check_two_sums(count);
    }
    for (cudaStream_t stream : streams)
        CUDA(cudaStreamDestroy(stream));
}

static void check_what_works()
{
    for (size_t count : {(size_t)1, (size_t)7, (size_t)1024, most}) {
        for (int from = 0; from < origins; from++)
            for (int call = 0; call < barrier && (from != in_thread || count < most); call++)
                check_in_place((Origin)from, (Call)call, count);
        start(on_stream, sum, data, data, 0);
        start(in_block, alltoall, data, data, 0);
        finish_kernels();
        check_two_streams(count);
    }
}

// The PEs run two graphs in different orders.
static void cross_graphs()
{
    cudaStream_t stream = new_stream();
    const Graph graphs[] = {{stream, [&] { start(on_stream, maximum, data, data, 1, stream); }},
                            {stream, [&] { start(on_stream, sum, data, data, 1, stream); }}};
    for (int i = 0; i < 2; i++)
        graphs[(me + i) % 2].launch(stream);
    finish_kernels();
}

// Both types have two bytes.
static void norm_other_types()
{
    const size_t width = 64;
    shmemx_half_t *halves = (shmemx_half_t *)data;
    shmemx_bfloat16_t *others = (shmemx_bfloat16_t *)data;
    if (me == 0)
        shmemx_half_sum_rmsnorm_on_stream(SHMEM_TEAM_WORLD, halves, halves + width, halves,
                                          halves + width, halves + 2 * width, 1, width, 1, 0);
    else
        shmemx_bfloat16_sum_rmsnorm_on_stream(SHMEM_TEAM_WORLD, others, others + width, others,
                                              others + width, others + 2 * width, 1, width, 1, 0);
}

// PE 1 stays away, so the first is still running when the second begins.
static void start_twice(Call call)
{
    for (int i = 0; i < 2 && me == 0; i++) {
        cudaStream_t stream = new_stream();
        fill<<<1, 1, 0, stream>>>(data, 0, 0, i * 10000);
        start(in_block, call, data, data, 1, stream);
    }
}

static __global__ void meet_by_every_block()
{
    shmemx_barrier_all_block();
    shmemx_barrier_all_block();
    shmemx_barrier_all_block();
}

static void break_rule(const char *name)
{
    auto is = [&](const char *part) { return strstr(name, part) != nullptr; };
    Origin from = is("stream") ? on_stream : in_block;
    if (is("operator"))
        start(from, me ? sum : maximum, data, data, is("large") ? most : 1);
    if (is("synced")) {
        const size_t synced = 3 << 20; // on 3 PEs, such a call begins with a sync
        float *many = (float *)symmetric(synced * sizeof *many, 0);
        start(from, sum, many, many, me ? synced / 2 : synced);
    }
    if (is("count"))
        start(from, sum, data, data, me ? most : 1);
    if (is("kind"))
        start(from, me ? sum : broadcast, data, data, 1);
    if (is("blocks"))
        meet_by_every_block<<<8, 32>>>();
    if (is("root"))
        start(from, broadcast, data, data, 1, 0, me);
    if (is("empty")) {
        start(from, sum, data, data, me);
        start(from, sum, data, data, 1);
    }
    if (is("overlap"))
        start(from, is("sum") ? sum : is("uneven") ? collect : fcollect, data + 1, data, 2);
    if (is("graphs"))
        cross_graphs();
    if (is("type-of-rows"))
        norm_other_types();
    if (is("busy"))
        start_twice(is("barrier") ? barrier : sum);
    if (is("deserted") && me == 0)
        start(from, sum, data, data, 1);
    if (is("deserted") && me != 0)
        return;
    finish_kernels();
    shmem_barrier_all();
}

int main(int argc, char **argv)
{
    shmem_init();
    me = shmem_my_pe(), pes = shmem_n_pes();
    data = (float *)symmetric(pes * most * sizeof *data, 0);
    argc > 1 ? break_rule(argv[1]) : check_what_works();
    shmem_finalize();
    return 0;
}
