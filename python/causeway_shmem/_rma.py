"""Puts, gets, signals, waits, and their order."""

from ctypes import c_int, c_size_t, c_uint64, c_void_p
from typing import Any, Literal

from causeway_shmem import _failure, _heap, _job, _streams, _teams
from causeway_shmem._buffers import Array, Buffer, check_sizes, describe
from causeway_shmem._library import function
from causeway_shmem._streams import Stream
from causeway_shmem._words import (
    C_TYPES,
    COMPARISONS,
    INTEGERS,
    SIGNAL_OPS,
    SIGNALS,
    checked_value,
    checked_word,
)

Comparison = Literal["==", "!=", ">", ">=", "<", "<="]
SignalOp = Literal["set", "add"]

_COPY = (c_void_p, c_void_p, c_size_t)
_SIGNAL = (c_void_p, c_uint64, c_int)


def _code_of(name: str, codes: dict[str, int]) -> int:
    if name not in codes:
        raise ValueError(f"{name!r} is not one of {', '.join(codes)}")
    return codes[name]


def _checked_copy(dest: Array, source: Array, pe: int, puts: bool) -> tuple[Buffer, Buffer]:
    into, given = describe(dest, "dest", True), describe(source, "source")
    check_sizes(into, given)
    if into.nbytes:
        _heap.block_of(into if puts else given, "dest" if puts else "source")
    if _job.checked_pe(pe) == _job.my_pe() and into.overlaps(given):
        if into.address != given.address:
            raise ValueError("dest and source overlap on this PE")
        into.nbytes = given.nbytes = 0
    return into, given


def put(dest: Array, source: Array, pe: int, *, stream: Stream = None) -> None:
    """Copies source to that PE's symmetric dest. Only quiet() or barrier() says it has arrived."""
    into, given = _checked_copy(dest, source, pe, True)
    handle = _streams.choose(stream, given.on_gpu, given.on_gpu or into.on_gpu, source)
    _streams.call(
        "shmem_putmem", (*_COPY, c_int), handle, into.address, given.address, into.nbytes, int(pe)
    )


def get(dest: Array, source: Array, pe: int, *, stream: Stream = None) -> None:
    """Copies that PE's symmetric source to dest."""
    into, given = _checked_copy(dest, source, pe, False)
    handle = _streams.choose(stream, into.on_gpu, given.on_gpu or into.on_gpu, dest)
    arguments = into.address, given.address, into.nbytes, int(pe)
    _streams.call("shmem_getmem", (*_COPY, c_int), handle, *arguments, receives=True)


def put_signal(
    dest: Array,
    source: Array,
    signal: Array,
    value: int,
    pe: int,
    op: SignalOp = "set",
    *,
    stream: Stream = None,
) -> None:
    """A put, and then a set or an add on that PE's 64-bit signal. Who sees that sees the data."""
    into, given = _checked_copy(dest, source, pe, True)
    word = checked_word(signal, "the signal", SIGNALS)
    update = word.address, checked_value(value, word), _code_of(op, SIGNAL_OPS)
    any_on_gpu = given.on_gpu or into.on_gpu or word.on_gpu
    handle = _streams.choose(stream, given.on_gpu, any_on_gpu, source)
    copy = into.address, given.address, into.nbytes
    _streams.call("shmem_putmem_signal", (*_COPY, *_SIGNAL, c_int), handle, *copy, *update, int(pe))


def signal(
    signal: Array, value: int, pe: int, op: SignalOp = "set", *, stream: Stream = None
) -> None:
    """Sets that PE's 64-bit signal, or adds to it. On the host, earlier puts need a fence()."""
    word, pe = checked_word(signal, "the signal", SIGNALS), _job.checked_pe(pe)
    update = word.address, checked_value(value, word), _code_of(op, SIGNAL_OPS)
    handle = _streams.choose(stream, word.on_gpu, word.on_gpu, signal)
    _streams.call("shmemx_signal_op", (*_SIGNAL, c_int), handle, *update, pe)


def _condition(word: Array, comparison: str, value: int) -> tuple[Buffer, tuple[type, ...], Any]:
    _job.current()
    found = checked_word(word, "the word", INTEGERS)
    arguments = found.address, _code_of(comparison, COMPARISONS), checked_value(value, found)
    return found, (c_void_p, c_int, C_TYPES[found.dtype.name]), arguments


def wait_until(word: Array, comparison: Comparison, value: int, *, stream: Stream = None) -> None:
    """Holds up the host or, for a word on the GPU, the stream, until this PE's word compares so."""
    found, types, arguments = _condition(word, comparison, value)
    handle = _streams.choose(stream, found.on_gpu, found.on_gpu, word)
    _streams.call(
        f"shmem_{found.dtype.typename}_wait_until", types, handle, *arguments, receives=True
    )


def test(word: Array, comparison: Comparison, value: int) -> bool:
    """Whether this PE's word compares so now. It waits for no stream."""
    found, types, arguments = _condition(word, comparison, value)
    holds = function(f"shmem_{found.dtype.typename}_test", c_int, *types)(*arguments)
    _failure.check()
    return bool(holds)


def fence(stream: Stream = None) -> None:
    """Earlier puts and atomics reach each PE before later ones. Streams are as in barrier()."""
    handle = _streams.choose_for_ordering(stream)
    _streams.call("shmem_fence" if handle is None else "shmem_quiet", (), handle)


def quiet(stream: Stream = None) -> None:
    """Completes earlier puts and atomics. Streams are as in barrier()."""
    _streams.call("shmem_quiet", (), _streams.choose_for_ordering(stream))


def barrier(stream: Stream = None) -> None:
    """A quiet(), and then a wait for all PEs.

    The host makes it, after the current stream's work. With `stream=CURRENT`, and in a capture, the
    stream does, and the host goes on. All PEs must choose alike.
    """
    handle = _streams.choose_for_ordering(stream)
    if handle is not None:
        _streams.call("shmem_barrier_all", (), handle, receives=True)
        return
    with _teams.world()._queue:
        _streams.call("shmem_barrier_all", (), None)
