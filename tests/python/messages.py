"""Tagged messages. All PEs draw the same plan from the seed, and each plays its part."""

import ctypes
import os
import random
import signal
import threading
import time
from collections import defaultdict, namedtuple
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

import harness
from causeway_shmem import _library, _messages

PATIENCE = 60
LONG = (1 << 20) + 3
GUARD = 0xA5
# Around the longest message that travels whole, and around one slot and a sender's share of them.
EDGES = [0, 1, 8, (64 << 10) - 40, 256 << 10, 1 << 20]
NOISE = np.random.default_rng(harness.SEED).integers(0, 256, 4 << 20, np.uint8)

Message = namedtuple("Message", "source dest context tag data")


def call(name, result=None):
    return _library.function(f"shmem_{name}", result)()


call("init")
_messages.open()
ME, N = call("my_pe", ctypes.c_int), call("n_pes", ctypes.c_int)
NEXT, PREVIOUS = (ME + 1) % N, (ME - 1) % N


def send(data, pe, tag, context=0):
    return _messages.Request(True, data.ctypes.data, data.nbytes, int(pe), context, tag)


def receive(data, pe, tag, context=0):
    return _messages.Request(False, data.ctypes.data, data.nbytes, pe, context, tag)


def blank(nbytes):
    return np.full(nbytes, GUARD, np.uint8)


def finish(*requests):
    for request in requests:
        assert request.wait(PATIENCE)


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.001)


def draw_size(rng):
    if rng.random() < 0.15:
        return max(0, rng.choice(EDGES) + rng.randint(-1, 1))
    return int(2 ** rng.uniform(0, 21 if rng.random() < 0.3 else 12))


def draw_plan(rng, contexts):
    """A negative tag is received from any source, so its messages have one size."""
    sizes = defaultdict(lambda: draw_size(rng))
    plan = []
    for _ in range(rng.randint(1, 40 * N)):
        tag, start = rng.randint(-2, 3), rng.randrange(1 << 20)
        data = NOISE[start : start + (sizes[tag] if tag < 0 else draw_size(rng))]
        plan.append(Message(rng.randrange(N), rng.randrange(N), rng.choice(contexts), tag, data))
    return plan


def play(plan, rng):
    """Starts this PE's part in an order of its own, which keeps only each stream's."""
    streams, expected = defaultdict(list), defaultdict(list)
    for message in plan:
        source, dest, context, tag, data = message
        if source == ME:
            streams[send, dest, tag, context].append(data)
        if dest == ME:
            streams[receive, None if tag < 0 else source, tag, context].append(data)
            expected[source, tag, context].append(data)
    turns = [key for key, stream in streams.items() for _ in stream]
    rng.shuffle(turns)
    if rng.random() < 0.5:
        turns.sort(key=lambda key: key[0] is send, reverse=rng.random() < 0.5)

    requests, received = [], []
    for key in turns:
        start, pe, tag, context = key
        data = streams[key].pop(0)
        if start is receive:
            guarded = blank(data.size + 2)
            data = guarded[1:-1]
        requests.append(start(data, pe, tag, context))
        if start is receive:
            received.append((requests[-1], tag, context, guarded))
        if rng.random() < 0.1:
            rng.choice(requests).wait(0)
    rng.shuffle(requests)
    finish(*requests)
    for request, tag, context, guarded in received:
        assert np.array_equal(guarded[1:-1], expected[request.source, tag, context].pop(0))
        assert guarded[0] == guarded[-1] == GUARD


def play_rounds(player, rounds):
    shared = random.Random(f"{harness.SEED} {player}")
    own = random.Random(f"{harness.SEED} {player} {ME}")
    for turn in range(rounds):
        context = 1 + player * 1000 + turn
        play(draw_plan(shared, [context, context | 1 << 63]), own)


def test_random_plans():
    play_rounds(0, 20)


def test_threads_beside_barriers():
    with ThreadPoolExecutor(3) as pool:
        players = [pool.submit(play_rounds, player, 6) for player in (1, 2, 3)]
        for _ in range(20):
            call("barrier_all")
        for player in players:
            player.result()


def test_short_sends_need_no_receive():
    finish(*(send(NOISE[tag : tag + 1000], NEXT, tag) for tag in range(20)))
    call("barrier_all")
    for tag in reversed(range(20)):
        data = blank(1000)
        finish(receive(data, PREVIOUS, tag))
        assert np.array_equal(data, NOISE[tag : tag + 1000])


def test_unmatched_block_nothing():
    sizes = [30000] * 200 + [LONG] * 20 + [5]
    sends = [send(NOISE[tag : tag + size], NEXT, tag) for tag, size in enumerate(sizes)]
    call("barrier_all")
    for tag, size in reversed(list(enumerate(sizes))):
        data = blank(size)
        finish(receive(data, PREVIOUS, tag))
        assert np.array_equal(data, NOISE[tag : tag + size])
    finish(*sends)
    assert sends[0].source == ME


def test_dropped_requests_go_on_unattended():
    data = blank(NOISE.size)
    receive(data, PREVIOUS, 0)
    send(NOISE, NEXT, 0)
    until(lambda: np.array_equal(data, NOISE))
    call("barrier_all")


def test_sizes_that_differ():
    for sent, wanted in (8, 4), (0, 4), (4, 0), (LONG, 4), (4, LONG), (LONG, LONG - 1), (LONG, 0):
        data = blank(LONG)
        sending = send(NOISE[:sent], NEXT, 7)
        with harness.raises(RuntimeError, f"PE {PREVIOUS} sent {sent} bytes .* {wanted} bytes"):
            finish(receive(data[:wanted], None, 7))
        finish(sending)
        assert (data == GUARD).all()


def test_bad_arguments():
    for pe in -1, N:
        with harness.raises(ValueError, f"PE {pe} is out of range"):
            receive(blank(1), pe, 0)
    with harness.raises(ValueError, "no buffer of 8 bytes"):
        _messages.Request(True, 0, 8, ME, 0, 0)


def test_timeout_and_interrupt():
    data = blank(4)
    request = receive(data, ME, 0)
    assert not request.wait(0) and not request.wait(0.05)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with harness.raises(KeyboardInterrupt, ""):
        threading.Timer(0.02, os.kill, (os.getpid(), signal.SIGINT)).start()
        request.wait(float("inf"))
    signal.signal(signal.SIGINT, before)
    finish(send(NOISE[:4], ME, 0), request)


def test_fork():
    data = blank(LONG)
    request = receive(data, PREVIOUS, 0)
    if (child := os.fork()) == 0:
        status = 1
        try:
            with harness.raises(RuntimeError, "fork"):
                send(data, ME, 0)
            _messages.close()
            status = 0
        finally:
            ctypes.CDLL(None).exit(status)
    assert os.waitpid(child, 0)[1] == 0
    finish(send(NOISE[:LONG], NEXT, 0), request)
    assert np.array_equal(data, NOISE[:LONG])


def has_thread():
    names = []
    for path in Path("/proc/self/task").glob("*/comm"):
        try:
            names.append(path.read_text())
        except OSError:  # it has just ended
            continue
    return "shmem-messages\n" in names


def test_close_and_open():
    """What was sent arrives after its sender has closed, and what was pending is cancelled."""
    data = blank(4)
    pending = [receive(data, None, 1), send(NOISE, NEXT, 2)]
    until(has_thread)
    if ME == 0:
        finish(send(NOISE[:4], 1, 3))
        _messages.close()
    call("barrier_all")
    if ME == 1:
        finish(receive(data, 0, 3))
        assert np.array_equal(data, NOISE[:4])
    _messages.close()
    until(lambda: not has_thread())
    with harness.raises(RuntimeError, "not open"):
        send(data, ME, 0)

    call("finalize")
    call("init")
    _messages.open()
    assert not has_thread()
    for request in pending:
        with harness.raises(RuntimeError, "left the job"):
            request.wait(0)
    play_rounds(4, 2)


def test_exit_with_requests_outstanding():
    """The job must end well, with no close and no finalize."""
    assert not send(NOISE, NEXT, 1).wait(0)
    assert not _messages.Request(False, 0, 0, None, 0, 2).wait(0)


harness.main(globals())
