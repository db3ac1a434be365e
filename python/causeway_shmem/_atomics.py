"""Atomics on one symmetric element of 32 or 64 bits.

Those that fetch return the old value, and are then the host's. With `out`, an array of one such
element, they store it there and return None, so they can go on a stream like the others.
"""

from ctypes import c_int, c_void_p
from typing import Any

from causeway_shmem import _failure, _job, _streams
from causeway_shmem._buffers import Array, Buffer, check_sizes, describe
from causeway_shmem._library import function
from causeway_shmem._streams import Stream
from causeway_shmem._words import C_TYPES, INTEGERS, NUMBERS, checked_value, checked_word

_TYPES = dict.fromkeys(("set", "add", "fetch", "swap", "fetch_add"), NUMBERS)


def _describe(
    op: str, array: Array, pe: int, values: tuple[Any, ...]
) -> tuple[Buffer, str, list[Any], list[Any]]:
    """The word, and the host function's name, argument types and arguments."""
    pe, word = _job.checked_pe(pe), checked_word(array, "the word", _TYPES.get(op, INTEGERS))
    family = "shmemx" if "float" in word.dtype.name and "add" in op else "shmem"
    return (
        word,
        f"{family}_{word.dtype.typename}_atomic_{op}",
        [c_void_p, *[C_TYPES[word.dtype.name]] * len(values), c_int],
        [word.address, *(checked_value(value, word) for value in values), pe],
    )


def _update(op: str, array: Array, value: float, pe: int, stream: Stream) -> None:
    word, name, types, arguments = _describe(op, array, pe, (value,))
    handle = _streams.choose(stream, word.on_gpu, word.on_gpu, array)
    _streams.call(name, tuple(types), handle, *arguments)


def _fetch(op: str, array: Array, pe: int, out: Array, stream: Stream, *values: float) -> Any:
    word, name, types, arguments = _describe(op, array, pe, values)
    if out is None:
        if _streams.choose(stream, False, word.on_gpu, array) is not None:
            raise ValueError("a stream cannot return a value; pass an array for it as `out`")
        value = function(name, C_TYPES[word.dtype.name], *types)(*arguments)
        _failure.check()
        return value
    old = describe(out, "out", True)
    check_sizes(old, word)
    if old.address % old.nbytes:
        raise ValueError("out is not aligned to its size")
    handle = _streams.choose(stream, old.on_gpu, old.on_gpu or word.on_gpu, out)
    if handle is not None and not old.on_gpu:
        raise ValueError("out is in host memory; on a stream, pass an array on the GPU")
    _streams.call(f"{name}_nbi", (c_void_p, *types), handle, old.address, *arguments, receives=True)
    if handle is None:
        _streams.call("shmem_quiet", (), None)
    return None


def atomic_set(word: Array, value: float, pe: int, *, stream: Stream = None) -> None:
    """Stores the value on that PE."""
    _update("set", word, value, pe, stream)


def atomic_add(word: Array, value: float, pe: int, *, stream: Stream = None) -> None:
    """Adds the value on that PE."""
    _update("add", word, value, pe, stream)


def atomic_fetch(word: Array, pe: int, *, out: Array = None, stream: Stream = None) -> Any:
    """Fetches that PE's value."""
    return _fetch("fetch", word, pe, out, stream)


def atomic_swap(
    word: Array, value: float, pe: int, *, out: Array = None, stream: Stream = None
) -> Any:
    """Stores the value on that PE, and fetches the old one."""
    return _fetch("swap", word, pe, out, stream, value)


def atomic_fetch_add(
    word: Array, value: float, pe: int, *, out: Array = None, stream: Stream = None
) -> Any:
    """Adds the value on that PE, and fetches the old one."""
    return _fetch("fetch_add", word, pe, out, stream, value)


def atomic_compare_swap(
    word: Array, expected: int, value: int, pe: int, *, out: Array = None, stream: Stream = None
) -> Any:
    """Stores the value on that PE if it has the expected one, and fetches the old one."""
    return _fetch("compare_swap", word, pe, out, stream, expected, value)


def atomic_fetch_and(
    word: Array, value: int, pe: int, *, out: Array = None, stream: Stream = None
) -> Any:
    """A bitwise and on that PE, which fetches the old value."""
    return _fetch("fetch_and", word, pe, out, stream, value)


def atomic_fetch_or(
    word: Array, value: int, pe: int, *, out: Array = None, stream: Stream = None
) -> Any:
    """A bitwise or on that PE, which fetches the old value."""
    return _fetch("fetch_or", word, pe, out, stream, value)


def atomic_fetch_xor(
    word: Array, value: int, pe: int, *, out: Array = None, stream: Stream = None
) -> Any:
    """A bitwise exclusive or on that PE, which fetches the old value."""
    return _fetch("fetch_xor", word, pe, out, stream, value)
