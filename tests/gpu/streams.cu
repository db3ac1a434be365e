// Stream calls. Every case is first enqueued whole behind a gate, which shows that no call blocks
// the host or touches a buffer early. Then it is captured and replayed.
#include "painting.cuh"

#include <limits>

const size_t LARGE = 4 * MIB + 17, BYTES = LARGE + 256;
const int REPLAYS = 2;

using Calls = std::function<void()>;

struct Heap {
    Memory data;
    byte *words;
    uint64_t *signal() const { return (uint64_t *)words; }
};

static Memory locals[4];
static Heap heaps[2];
static int me, next, previous;

static void run(const std::string &what, const Calls &calls)
{
    auto gated = [&] {
        gate<<<1, 1, 0, stream>>>(board);
        calls();
    };
    gated();
    open_gate();
    finish(what);
    Graph graph(stream, gated);
    for (int i = 0; i < REPLAYS; i++) {
        open_gate();
        graph.launch(stream);
        finish("a graph of " + what);
    }
}

__global__ void linger()
{
    if (gpu_round % shmem_n_pes() == (unsigned)shmem_my_pe())
        delay_us(150);
}

// The PEs take turns to be late, so that a wait that ends early finds no data.
static void start_together()
{
    shmemx_barrier_all_on_stream(stream);
    linger<<<1, 1, 0, stream>>>();
}

static std::string name_of(const std::string &call, const Memory &local, const Memory &remote,
                           size_t width)
{
    return call + " of " + std::to_string(width) + " bytes, " + local.name + " and " + remote.name;
}

// After `send` the source must be free, and after `await` the data must be here.
static void check_put(const std::string &call, const Memory &local, Rows from, const Memory &remote,
                      Rows to, const Calls &prepare, const Calls &send, const Calls &await)
{
    run(name_of(call, local, remote, to.width), [&] {
        paint(local, from);
        spoil(remote, to);
        prepare();
        start_together();
        send();
        spoil(local, from);
        await();
        expect(remote, to, previous);
    });
}

static void check_put(const std::string &call, const Memory &local, Rows from, const Memory &remote,
                      Rows to, const Calls &send)
{
    auto complete = [] {
        shmemx_quiet_on_stream(stream);
        shmemx_sync_all_on_stream(stream);
    };
    check_put(call, local, from, remote, to, Calls([] {}), send, complete);
}

static void check_get(const std::string &call, const Memory &local, Rows to, const Memory &remote,
                      Rows from, const Calls &fetch)
{
    run(name_of(call, local, remote, to.width), [&] {
        paint(remote, from);
        spoil(local, to);
        shmemx_barrier_all_on_stream(stream);
        fetch();
        expect(local, to, next);
        shmemx_sync_all_on_stream(stream);
    });
}

static void check_flush_and_quiet(const Memory &local, const Memory &remote)
{
    for (size_t n : {(size_t)100, 200 * KIB + 1}) {
        check_put("put_nbi", local, plain(n), remote, plain(n), [&] {
            shmemx_putmem_nbi_on_stream(remote.bytes, local.bytes, n, next, stream);
            shmemx_flush_on_stream(stream);
        });
        check_get("get_nbi", local, plain(n), remote, plain(n), [&] {
            shmemx_getmem_nbi_on_stream(local.bytes, remote.bytes, n, next, stream);
            shmemx_quiet_on_stream(stream);
        });
    }
}

static void check_strided(const Memory &local, const Memory &remote)
{
    const struct {
        size_t width, count;
    } shapes[] = {{3, 50}, {48, 70}, {KIB, 5}, {KIB + 4, 35}, {40000, 3}};
    for (auto shape : shapes) {
        Rows here = {shape.width, shape.count, shape.width + 16},
             there = {shape.width, shape.count, shape.width + 32};
        check_put("ibput8", local, here, remote, there, [&] {
            shmemx_ibput8_on_stream(remote.bytes, local.bytes, there.pitch, here.pitch, here.width,
                                    here.count, next, stream);
        });
        check_get("ibget8", local, here, remote, there, [&] {
            shmemx_ibget8_on_stream(local.bytes, remote.bytes, here.pitch, there.pitch, here.width,
                                    here.count, next, stream);
        });
    }
    // More elements than one slot of the ring holds.
    const size_t count = 300;
    check_put("int_iput", local, {4, count, 4}, remote, {4, count, 12}, [&] {
        shmemx_int_iput_on_stream((int *)remote.bytes, (int *)local.bytes, 3, 1, count, next,
                                  stream);
    });
    check_get("double_iget", local, {8, count, 16}, remote, {8, count, 8}, [&] {
        shmemx_double_iget_on_stream((double *)local.bytes, (double *)remote.bytes, 2, 1, count,
                                     next, stream);
    });
}

static void check_halves(const Memory &local, const Heap &heap)
{
    const Memory &remote = heap.data;
    check_put("half_put", local, plain(66), remote, plain(66), [&] {
        shmemx_half_put_on_stream((__half *)remote.bytes, (__half *)local.bytes, 33, next, stream);
    });
    check_get("bfloat16_iget", local, {2, 33, 4}, remote, {2, 33, 6}, [&] {
        shmemx_bfloat16_iget_on_stream((__nv_bfloat16 *)local.bytes, (__nv_bfloat16 *)remote.bytes,
                                       2, 3, 33, next, stream);
    });
}

// `send` applies `sig_op` with 7. A signal that starts at 5 tells a set from an add.
static void check_signalled(const std::string &call, const Memory &local, const Memory &remote,
                            size_t nbytes, const Heap &signals, int sig_op, const Calls &send)
{
    bool adds = sig_op == SHMEM_SIGNAL_ADD;
    check_put(
        call + (adds ? " (add, " : " (set, ") + signals.data.name + ")", local, plain(nbytes),
        remote, plain(nbytes),
        [&] { shmemx_signal_set_on_stream(signals.signal(), 5, me, stream); }, send,
        [&] {
            shmemx_signal_wait_until_on_stream(signals.signal(), SHMEM_CMP_EQ, adds ? 12 : 7,
                                               stream);
        });
}

static void check_put_signal(const Memory &local, const Memory &remote, size_t nbytes,
                             const Heap &signals, int sig_op, bool blocking)
{
    auto send = [&] {
        (blocking ? shmemx_putmem_signal_on_stream : shmemx_putmem_signal_nbi_on_stream)(
            nbytes ? remote.bytes : nullptr, nbytes ? local.bytes : nullptr, nbytes,
            signals.signal(), 7, sig_op, next, stream);
        if (!blocking)
            shmemx_flush_on_stream(stream);
    };
    check_signalled(blocking ? "put_signal" : "put_signal_nbi", local, remote, nbytes, signals,
                    sig_op, send);
}

// Half of the combinations, in which any three choices still meet.
static void check_put_signals(const Memory &local)
{
    for (int choice = 0; choice < 8; choice++) {
        int data = choice % 2, signal = choice / 2 % 2, adds = choice / 4;
        bool blocking = data ^ signal ^ adds;
        for (size_t nbytes : {(size_t)0, (size_t)12, KIB, KIB + 1, 32 * KIB, 32 * KIB + 1, LARGE})
            if (nbytes < LARGE || choice % 3 == 0 || choice == 4)
                check_put_signal(local, heaps[data].data, nbytes, heaps[signal],
                                 adds ? SHMEM_SIGNAL_ADD : SHMEM_SIGNAL_SET, blocking);
    }
}

// Only the signal's own fence keeps it behind the put.
static void check_signals_after_put(const Memory &local, const Memory &remote, const Heap &signals)
{
    const size_t nbytes = 100 * KIB;
    for (int sig_op : {SHMEM_SIGNAL_SET, SHMEM_SIGNAL_ADD}) {
        for (bool by_op : {false, true}) {
            auto send = [&] {
                shmemx_putmem_nbi_on_stream(remote.bytes, local.bytes, nbytes, next, stream);
                if (by_op)
                    shmemx_signal_op_on_stream(signals.signal(), 7, sig_op, next, stream);
                else if (sig_op == SHMEM_SIGNAL_SET)
                    shmemx_signal_set_on_stream(signals.signal(), 7, next, stream);
                else
                    shmemx_signal_add_on_stream(signals.signal(), 7, next, stream);
                shmemx_flush_on_stream(stream);
            };
            check_signalled(by_op ? "signal_op" : "signal", local, remote, nbytes, signals, sig_op,
                            send);
        }
    }
}

template <class T> using P = void (*)(T *, T, int, cudaStream_t);

// The neighbours must stay as they were.
template <class T> static void check_p(const char *type, P<T> p, T value)
{
    static T found[3];
    for (const Heap &heap : heaps) {
        T *words = (T *)heap.words;
        run(std::string(type) + "_p to the " + heap.data.name, [&] {
            for (int i = 0; i < 3; i++)
                p(words + i, T(1.0f), me, stream);
            start_together();
            p(words + 1, value, next, stream);
            shmemx_barrier_all_on_stream(stream);
            shmemx_getmem_on_stream(found, words, sizeof found, me, stream);
            on_host([=] {
                for (int i = 0; i < 3; i++) {
                    if ((double)found[i] != (i == 1 ? (double)value : 1))
                        board->wrong_byte = i * sizeof(T) + 1;
                    found[i] = T(0.0f);
                }
            });
        });
    }
}

// Data goes ahead of the p that ends the wait.
template <class T>
static void check_wait(const std::string &call, P<T> p, T *word, T value, const Calls &prepare,
                       const Calls &await)
{
    const Memory &local = locals[0], &remote = heaps[0].data;
    const size_t nbytes = 2 * KIB;
    auto send = [&] {
        shmemx_putmem_on_stream(remote.bytes, local.bytes, nbytes, next, stream);
        p(word, value, next, stream);
    };
    check_put(call + " after a put", local, plain(nbytes), remote, plain(nbytes), prepare, send,
              await);
}

// These change places if the sign is mistaken.
template <class T> const T LOW = std::numeric_limits<T>::is_signed ? -5 : 1;
template <class T> const T HIGH = std::numeric_limits<T>::is_signed ? 3 : (T)-2;

template <class T>
static void check_wait_until(const std::string &type, P<T> p,
                             void (*wait_until)(T *, int, T, cudaStream_t))
{
    const T low = LOW<T>, high = HIGH<T>;
    const struct {
        T before, after;
        int cmp;
        T wanted;
    } cases[] = {{low, high, SHMEM_CMP_EQ, high}, {low, high, SHMEM_CMP_NE, low},
                 {low, high, SHMEM_CMP_GT, low},  {low, high, SHMEM_CMP_GE, high},
                 {high, low, SHMEM_CMP_LT, high}, {high, low, SHMEM_CMP_LE, low}};
    for (const Heap &heap : heaps) {
        T *word = (T *)heap.words + 1;
        for (const auto &c : cases)
            check_wait(
                type + "_wait_until " + std::to_string(c.cmp) + " in the " + heap.data.name, p,
                word, c.after, [&] { p(word, c.before, me, stream); },
                [&] { wait_until(word, c.cmp, c.wanted, stream); });
    }
}

// More than the waiting kernel has threads.
const size_t WATCHED = 150;

template <class T> struct Arrays {
    T values[WATCHED];
    int status[WATCHED];
};

template <class T> struct SetWaits {
    std::string type;
    P<T> p;
    void (*all)(T *, size_t, const int *, int, T, cudaStream_t);
    void (*all_vector)(T *, size_t, const int *, int, const T *, cudaStream_t);
};

// CUDA's own copy between two host buffers would block the host.
__global__ void copy_bytes(byte *dest, const byte *source, size_t nbytes)
{
    for (size_t i = threadIdx.x; i < nbytes; i += blockDim.x)
        dest[i] = source[i];
}

static void copy_in_order(const Memory &dest, const void *pinned, size_t nbytes)
{
    if (byte *bytes = dest.bytes; dest.host_only)
        on_host([=] { memcpy(bytes, pinned, nbytes); });
    else
        copy_bytes<<<1, 1024, 0, stream>>>(bytes, (const byte *)pinned, nbytes);
}

// Only element `late` is missing, and those that are left out never come. Except during the wait,
// the arrays ask for nothing.
template <class T>
static void check_set_wait(const SetWaits<T> &calls, const Heap &heap, const Memory &place,
                           bool vector, bool masked, size_t late)
{
    static Arrays<T> *real = pinned_array<Arrays<T>>(2), *idle = real + 1;
    static T initial[WATCHED];
    for (size_t i = 0; i < WATCHED; i++) {
        real->values[i] = vector ? HIGH<T> - 10 * i : HIGH<T>;
        real->status[i] = masked && i % 7 == 3 ? 256 : 0;
        idle->values[i] = initial[i] = real->status[i] || i == late ? LOW<T> : real->values[i];
        idle->status[i] = 1;
    }
    T *words = (T *)heap.words;
    Arrays<T> *arrays = (Arrays<T> *)place.bytes;
    auto prepare = [&] {
        shmemx_putmem_on_stream(words, initial, sizeof initial, me, stream);
        copy_in_order(place, real, sizeof *real);
    };
    auto await = [&] {
        const int *status = masked ? arrays->status : nullptr;
        calls.all(words, 0, nullptr, SHMEM_CMP_EQ, 0, stream);
        if (vector)
            calls.all_vector(words, WATCHED, status, SHMEM_CMP_EQ, arrays->values, stream);
        else
            calls.all(words, WATCHED, status, SHMEM_CMP_GT, 2, stream);
        copy_in_order(place, idle, sizeof *idle);
        calls.all(words, WATCHED, arrays->status, SHMEM_CMP_EQ, 0, stream);
    };
    check_wait(calls.type + (vector ? "_wait_until_all_vector" : "_wait_until_all") + " in the " +
                   heap.data.name + " with arrays in " + place.name,
               calls.p, words + late, real->values[late], prepare, await);
}

template <class T> static void check_set_waits(const SetWaits<T> &calls)
{
    for (const Heap &heap : heaps) {
        for (bool vector : {false, true}) {
            for (int place = 1; place < 4; place++)
                check_set_wait(calls, heap, locals[place], vector, true, WATCHED - 1);
            check_set_wait(calls, heap, locals[1], vector, false, 0);
        }
    }
}

static void check_words()
{
    check_p<char>("char", shmemx_char_p_on_stream, 'x');
    check_p<float>("float", shmemx_float_p_on_stream, -0.1f);
    check_p<double>("double", shmemx_double_p_on_stream, 0.1);
    check_p<long double>("longdouble", shmemx_longdouble_p_on_stream, -1e300L);
    check_p<__half>("half", shmemx_half_p_on_stream, -0.1f);
    check_p<__nv_bfloat16>("bfloat16", shmemx_bfloat16_p_on_stream, 3e30f);

    check_wait_until("short", shmemx_short_p_on_stream, shmemx_short_wait_until_on_stream);
    check_wait_until("ushort", shmemx_ushort_p_on_stream, shmemx_ushort_wait_until_on_stream);
    check_wait_until("int", shmemx_int_p_on_stream, shmemx_int_wait_until_on_stream);
    check_wait_until("uint", shmemx_uint_p_on_stream, shmemx_uint_wait_until_on_stream);
    check_wait_until("long", shmemx_long_p_on_stream, shmemx_long_wait_until_on_stream);
    check_wait_until("size", shmemx_size_p_on_stream, shmemx_size_wait_until_on_stream);

    check_set_waits<int>({"int", shmemx_int_p_on_stream, shmemx_int_wait_until_all_on_stream,
                          shmemx_int_wait_until_all_vector_on_stream});
    check_set_waits<size_t>({"size", shmemx_size_p_on_stream, shmemx_size_wait_until_all_on_stream,
                             shmemx_size_wait_until_all_vector_on_stream});
}

// Each hop reads what the one before it wrote, though their launches overlap. Some follow work that
// is no kernel, or the join of two streams.
static void check_relay()
{
    const int hops = 12;
    const size_t pitch = 256 * KIB;
    static cudaStream_t side = new_stream();
    cudaEvent_t event;
    CUDA(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    auto follow = [&](cudaStream_t later, cudaStream_t earlier) {
        CUDA(cudaEventRecord(event, earlier));
        CUDA(cudaStreamWaitEvent(later, event));
    };
    const Memory &first = heaps[0].data, last = {first.name, first.bytes + hops * pitch, false};
    for (size_t n : {KIB, 32 * KIB, 200 * KIB}) {
        run(name_of("a relay", first, last, n), [&] {
            paint(first, plain(n));
            spoil(last, plain(n));
            for (int hop = 0; hop < hops; hop++) {
                byte *from = first.bytes + hop * pitch, *to = from + pitch;
                if (hop == 4) {
                    CUDA(cudaMemcpyAsync(to, from, n, cudaMemcpyDeviceToDevice, stream));
                } else if (hop == 8) {
                    follow(side, stream);
                    shmemx_putmem_on_stream(to, from, n / 2, me, side);
                    shmemx_getmem_on_stream(to + n / 2, from + n / 2, n / 2, me, stream);
                    follow(stream, side);
                } else if (hop % 4 < 2) {
                    shmemx_putmem_on_stream(to, from, n, me, stream);
                } else {
                    shmemx_putmem_signal_on_stream(to, from, n, heaps[0].signal(), 1,
                                                   SHMEM_SIGNAL_SET, me, stream);
                }
            }
            expect(last, plain(n), me);
        });
    }
    CUDA(cudaEventDestroy(event));
}

const int EDGE = 1000;

// Steps alternate between two halos, so a neighbour's reply shows that the other one is free.
struct Field {
    int step, edges[2][EDGE];
    struct {
        uint64_t signals[2];
        int cells[2][EDGE];
    } halos[2];
};

static __device__ int cell(int step, int pe, int side, int index)
{
    return (int)scramble(((uint64_t)step * 128 + pe * 2 + side) * EDGE + index);
}

__global__ void __launch_bounds__(EDGE) advance(Field *field)
{
    int step = field->step, i = threadIdx.x;
    auto &halo = field->halos[step % 2];
    __syncthreads();
    for (int side = 0; side < 2; side++) {
        int neighbour = side ? pe_after(1) : pe_before(1);
        KERNEL_CHECK(step == 0 || halo.cells[side][i] == cell(step, neighbour, !side, i));
        field->edges[side][i] = cell(step + 1, shmem_my_pe(), side, i);
    }
    if (i == 0) {
        halo.signals[0] = halo.signals[1] = 0;
        field->step = step + 1;
    }
}

// Nothing but the signals keeps the PEs in step.
static void check_halo_exchange()
{
    const int replays = 500;
    Field *field = (Field *)shmem_calloc(1, sizeof(Field));
    advance<<<1, EDGE, 0, stream>>>(field);
    shmemx_barrier_all_on_stream(stream);
    Graph graph(stream, [&] {
        for (auto *halo : {field->halos + 1, field->halos}) {
            shmemx_int_put_signal_nbi_on_stream(halo->cells[0], field->edges[1], EDGE,
                                                &halo->signals[0], 1, SHMEM_SIGNAL_SET, next,
                                                stream);
            shmemx_int_put_signal_nbi_on_stream(halo->cells[1], field->edges[0], EDGE,
                                                &halo->signals[1], 1, SHMEM_SIGNAL_ADD, previous,
                                                stream);
            shmemx_uint64_wait_until_all_on_stream(halo->signals, 2, nullptr, SHMEM_CMP_EQ, 1,
                                                   stream);
            shmemx_flush_on_stream(stream);
            advance<<<1, EDGE, 0, stream>>>(field);
        }
    });
    for (int i = 0; i < replays; i++)
        graph.launch(stream);
    finish("the halo exchange");
    finish_kernels();
    CHECK_EQ(shmem_int_g(&field->step, me), 1 + 2 * replays);
}

static Heap new_heap(const char *name, long hint)
{
    return {{name, (byte *)symmetric(BYTES, hint), hint == SHMEMX_MALLOC_HOST},
            (byte *)symmetric(WATCHED * sizeof(long), hint)};
}

int main()
{
    shmem_init();
    me = shmem_my_pe(), next = pe_after(1), previous = pe_before(1);
    heaps[0] = new_heap("device heap", SHMEMX_MALLOC_DEVICE);
    heaps[1] = new_heap("host heap", SHMEMX_MALLOC_HOST);
    locals[0] = {"device heap", (byte *)symmetric(BYTES, 0), false};
    locals[1] = {"cudaMalloc", gpu_array<byte>(BYTES), false};
    locals[2] = {"pinned", pinned_array<byte>(BYTES), false};
    locals[3] = {"malloc", (byte *)checked_malloc(BYTES), true};
    start_painting();

    for (const Memory &local : locals) {
        check_put_signals(local);
        for (const Heap &heap : heaps) {
            check_flush_and_quiet(local, heap.data);
            check_strided(local, heap.data);
        }
    }
    for (const Heap &heap : heaps) {
        check_halves(locals[1], heap);
        for (const Heap &signals : heaps)
            check_signals_after_put(locals[0], heap.data, signals);
    }
    check_words();
    check_relay();
    check_halo_exchange();
    shmem_finalize();
    return 0;
}
