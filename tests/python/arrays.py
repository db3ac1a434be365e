"""Symmetric arrays and the one-sided calls. On the CPU it needs only NumPy."""

import gc
import os
import pickle
import sys
import threading

import numpy as np

import causeway_shmem as shmem
import harness
from causeway_shmem import _heap
from harness import DEVICE, on_gpu, raises

with raises(RuntimeError, "call causeway_shmem.init"):
    shmem.my_pe()
shmem.init()
me, n = shmem.my_pe(), shmem.n_pes()
after, before = (me + 1) % n, (me - 1) % n
PLACES = ["cpu", "cuda"] if DEVICE == "cuda" else ["cpu"]


def fill(array, values):
    values = np.broadcast_to(np.asarray(values, array.dtype), array.shape).copy()
    shmem.put(array, values, me)
    shmem.barrier()


def read(array, pe=me):
    values = np.empty(array.shape, array.dtype)
    shmem.get(values, array, pe)
    return values


def test_shapes_and_types():
    for shape in (), 0, 5, (2, 0, 3), (3, 4):
        for dtype in "bool", np.int8, "uint16", np.dtype("f2"), int, float, "complex128":
            array, expected = shmem.zeros(shape, dtype, DEVICE), np.zeros(shape, dtype)
            assert (array.shape, array.nbytes) == (expected.shape, expected.nbytes)
            assert array.dtype == expected.dtype.name
            assert np.array_equal(read(array), expected)
    assert shmem.empty(3, "bfloat16", DEVICE).nbytes == 6


def test_views_share_memory():
    array = shmem.zeros((4, 6), "int32")
    for view in array.numpy(), np.asarray(array), np.from_dlpack(array):
        assert view.ctypes.data == array.address and view.dtype == np.int32
    array.numpy()[:] = np.arange(24).reshape(4, 6) + 100 * me
    assert np.array_equal(np.from_dlpack(array[1:, ::2]), array.numpy()[1:, ::2])
    assert array[2, 3].shape == () and array[2, 3].numpy() == 15 + 100 * me
    shmem.barrier()
    theirs = array[1].peer(after)
    assert (theirs is None) == (n > 1 and "SHMEM_PEER_GROUP" in os.environ)
    if theirs is not None:
        assert theirs.numpy()[2] == 8 + 100 * after
    assert read(array.numpy()[1], after)[2] == 8 + 100 * after
    shmem.barrier()


def test_put_and_get():
    for place in PLACES:
        for count in 0, 1, 1000, 300001:
            array = shmem.zeros(count + 2, "int64", place)
            shmem.put(array[1:-1], np.arange(count) + me, after)
            shmem.barrier()
            assert np.array_equal(read(array), np.pad(np.arange(count) + before, 1))
            assert np.array_equal(read(array[1:-1], after), np.arange(count) + me)
            shmem.barrier()


def test_signals():
    for place in PLACES:
        inbox, outbox = (shmem.zeros(5000, "float32", place) for _ in range(2))
        signals = shmem.zeros(3, "int64", place)
        fill(outbox, me + 1)
        assert not shmem.test(signals[0], "!=", 0)
        shmem.barrier()
        shmem.put_signal(inbox, outbox, signals[0], -7, after)
        shmem.wait_until(signals[0], "==", -7)
        assert (read(inbox) == before + 1).all()
        for pe in range(n):
            shmem.signal(signals[1], me + 1, pe, "add")
        shmem.wait_until(signals[1], ">=", n * (n + 1) // 2, stream=shmem.HOST)
        shmem.barrier()
        shmem.put(inbox, np.full(5000, 9, "float32"), after)
        shmem.fence()
        shmem.signal(signals[2], 1, after)
        shmem.wait_until(signals[2], ">", 0)
        assert (read(inbox) == 9).all()
        shmem.barrier()


def test_atomics():
    for place in PLACES:
        for dtype in "int32", "uint32", "int64", "uint64", "float32", "float64":
            words = shmem.zeros(2, dtype, place)
            shmem.atomic_add(words[0], 2, 0)
            shmem.atomic_fetch_add(words[0], 1, 0)
            shmem.atomic_set(words[1], 5, after)
            shmem.barrier()
            assert shmem.atomic_fetch(words[0], 0) == 3 * n
            assert shmem.atomic_swap(words[1], 12, after) == 5
            if "int" in dtype:
                assert shmem.atomic_compare_swap(words[1], 0, 1, after) == 12
                assert shmem.atomic_compare_swap(words[1], 12, 6, after) == 12
                assert shmem.atomic_fetch_and(words[1], 3, after) == 6
                assert shmem.atomic_fetch_or(words[1], 8, after) == 2
                assert shmem.atomic_fetch_xor(words[1], 3, after) == 10
                assert shmem.atomic_fetch(words[1], after) == 9
            shmem.barrier()


def test_atomics_fetch_into_arrays():
    for dtype in "int32", "uint32", "int64", "uint64", "float32", "float64":
        word, old = shmem.zeros(1, dtype, DEVICE), shmem.zeros(8, dtype, DEVICE)
        shmem.atomic_set(word, 5, after)
        shmem.fence()
        shmem.atomic_fetch_add(word, 2, after, out=old[0])
        shmem.atomic_swap(word, 12, after, out=old[1])
        if "int" in dtype:
            shmem.atomic_compare_swap(word, 12, 6, after, out=old[2])
            shmem.atomic_fetch_and(word, 3, after, out=old[3])
            shmem.atomic_fetch_or(word, 8, after, out=old[4])
            shmem.atomic_fetch_xor(word, 3, after, out=old[5])
        shmem.atomic_fetch(word, after, out=old[6])
        seen = np.empty(8, dtype)
        shmem.get(seen, old, me)
        ints = "int" in dtype
        assert list(seen) == ([5, 7, 12, 6, 2, 10, 9, 0] if ints else [5, 7, 0, 0, 0, 0, 12, 0])


def test_bad_arguments_raise():
    array, word = shmem.zeros(8, "int32", DEVICE), shmem.zeros(1, "uint64", DEVICE)
    local, frozen = np.zeros(8, "int32"), np.zeros(8, "int32")
    frozen.flags.writeable = False
    for kind, pattern, call in [
        (ValueError, "dest is not symmetric", lambda: shmem.put(local, array, after)),
        (ValueError, "source is not symmetric", lambda: shmem.get(array, local, after)),
        (ValueError, f"PE {n} is out of range", lambda: shmem.put(array, local, n)),
        (ValueError, "PE 4294967296 is out", lambda: shmem.put(array, local, 2**32)),
        (TypeError, "integer", lambda: shmem.put(array, local, 0.5)),
        (ValueError, "8 elements and source 3", lambda: shmem.put(array, local[:3], after)),
        (TypeError, "int32, but source holds float64", lambda: shmem.put(array, local * 0.5, 0)),
        (ValueError, "not contiguous", lambda: shmem.put(array[::2], local[:4], after)),
        (ValueError, "read-only", lambda: shmem.get(frozen, array, after)),
        (ValueError, "overlap", lambda: shmem.put(array[1:], array[:-1], me)),
        (TypeError, "is a list", lambda: shmem.put(array, [0] * 8, after)),
        (TypeError, "Python objects", lambda: shmem.put(array, local.astype(object), after)),
        (TypeError, "takes int64, uint64", lambda: shmem.signal(array[0], 1, after)),
        (ValueError, "has 8 elements", lambda: shmem.atomic_add(array, 1, after)),
        (OverflowError, "-1 does not fit", lambda: shmem.signal(word, -1, after)),
        (ValueError, "'=' is not one of", lambda: shmem.wait_until(word, "=", 0)),
        (ValueError, "'or' is not one of", lambda: shmem.signal(word, 1, after, "or")),
        (TypeError, "integers and slices", lambda: array[[1, 2]]),
        (TypeError, "cannot be copied", lambda: pickle.dumps(array)),
        (TypeError, "cannot hold", lambda: shmem.empty(1, "U3")),
        (ValueError, "negative", lambda: shmem.empty(-1)),
        (ValueError, "cpu.*cuda", lambda: shmem.empty(1, device="tpu")),
        (MemoryError, "no room", lambda: shmem.empty((2**40, 2**40), device=DEVICE)),
    ]:
        with raises(kind, pattern):
            call()
    if n > 1:
        with raises(ValueError, "allocate and free alike"):
            shmem.empty(1 + me)
    assert not read(array).any()


def test_uneven_garbage_collection():
    gc.disable()
    array = shmem.zeros(1000, "int64", DEVICE)
    address, cycle = array.address, [array]
    cycle.append(cycle)
    del array, cycle
    if me == 0:
        collector = threading.Thread(target=gc.collect)
        collector.start()
        collector.join()
    kept = [shmem.empty(1000, "int64", DEVICE) for _ in range(2)]
    assert (address in [array.address for array in kept]) == (n == 1)
    gc.enable()
    gc.collect()
    for _ in range(300):
        shmem.empty(1 << 20, "uint8", DEVICE)
    assert len(_heap._blocks) < 20


def test_a_view_outlives_free():
    array = shmem.zeros(4096, "int64")
    part, view = array[:5], array.numpy() if me == n - 1 else None
    shmem.free(array)
    for call in part.numpy, lambda: shmem.put(part, np.arange(5), after), lambda: shmem.free(array):
        with raises(ValueError, "was freed"):
            call()
    others = [shmem.empty(4096, "int64") for _ in range(8)]
    for other in others:
        other.numpy()[:] = 1
    assert view is None or not view.any()


def test_a_forked_child_is_refused():
    array = shmem.zeros(4)
    if (child := os.fork()) == 0:
        with raises(RuntimeError, "has forked"):
            shmem.put(array, array, 0)
        os._exit(7)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 7


def test_a_gpu_is_needed():
    if DEVICE == "cpu":
        assert "torch" not in sys.modules
        with raises(RuntimeError, "this needs a GPU"):
            shmem.empty(1, device="cuda")
        with raises(RuntimeError, "needs a bound GPU"):
            shmem.barrier(shmem.CURRENT)


@on_gpu
def test_cupy():
    import cupy

    array, signal = shmem.zeros(1 << 20, "float32", "cuda"), shmem.zeros(1, "uint64", "cuda")
    view = array.cupy()
    assert view.data.ptr == array.address
    with cupy.cuda.Stream(non_blocking=True):
        shmem.put_signal(view, cupy.full(1 << 20, me + 1, "float32"), signal, 1, after)
        shmem.wait_until(signal, "==", 1)
        assert (view == before + 1).all()
        shmem.world().all_reduce(view, view)
        assert (view == n * (n + 1) // 2).all()
    shmem.barrier()


@on_gpu
def test_atomics_in_a_graph():
    import torch

    tickets, halves = shmem.zeros(1, "int32", "cuda"), shmem.zeros(1, "float32", "cuda")
    ticket = torch.zeros(1, dtype=torch.int32, device="cuda")
    total = torch.zeros_like(ticket)
    total.add_(ticket)
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        shmem.atomic_fetch_add(tickets, 1, after, out=ticket)
        shmem.atomic_add(halves, 0.5, 0)
        total.add_(ticket)
    for _ in range(10):
        graph.replay()
    shmem.barrier()
    assert (total.item(), shmem.atomic_fetch(halves, 0)) == (45, 5 * n)


@on_gpu
def test_torch_streams_and_graphs():
    import torch

    for name in "bfloat16", "float8_e4m3fn", "bool", "complex64":
        array = shmem.zeros((3, 4), getattr(torch, name), "cuda:0")
        view = array.torch()
        assert (view.data_ptr(), view.dtype) == (array.address, getattr(torch, name))
    inbox, signal = shmem.zeros(70000, "int32", "cuda"), shmem.zeros(1, "int64", "cuda")
    step, total = torch.zeros(1, dtype=torch.int32, device="cuda"), torch.zeros(70000).cuda()

    def exchange():
        step.add_(1)
        shmem.put_signal(inbox, (step + me).repeat(70000), signal, 1, after)
        shmem.wait_until(signal, "==", 1)
        total.add_(inbox.torch())
        signal.torch().zero_()
        shmem.barrier(shmem.CURRENT)

    stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        torch.cuda._sleep(20_000_000)
        exchange()
    with torch.cuda.graph(graph):
        exchange()
        shmem.barrier()
        with raises(RuntimeError, "cannot capture"):
            shmem.atomic_fetch(signal, after)
        with raises(RuntimeError, "in a capture"):
            shmem.empty(1)
    for _ in range(9):
        graph.replay()
    assert (total == 55 + 10 * before).all()
    if (theirs := inbox.peer(after)) is not None:
        assert (theirs.torch() == 10 + me).all()
    shmem.barrier()


@on_gpu
def test_garbage_beside_a_waiting_stream():
    import torch

    signal, stream = shmem.zeros(1, "int64", "cuda"), torch.cuda.Stream()
    used = shmem.zeros(1024, "int32", "cuda")
    shmem.wait_until(signal, "==", 1, stream=stream)
    shmem.put(used, used, me, stream=stream)
    address = used.address
    del used
    assert shmem.empty(1024, "int32", "cuda").address != address
    shmem.signal(signal, 1, after, stream=shmem.HOST)
    stream.synchronize()


harness.main(globals())
last = shmem.zeros(3)
shmem.finalize()
with raises(ValueError, "has ended"):
    last.numpy()
shmem.init()
view = shmem.zeros(3).numpy()
shmem.finalize()
assert not view.any()
with raises(RuntimeError, "still in memory"):
    shmem.init()
