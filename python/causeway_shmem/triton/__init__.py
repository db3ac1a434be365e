"""Communication from Triton kernels.

    import causeway_shmem.triton as tshmem

    @triton.jit
    def shift(inbox, outbox, count, arrived):
        right = (tshmem.my_pe() + 1) % tshmem.n_pes()
        tshmem.put_signal(inbox, outbox, count, arrived, 1, right)
        tshmem.wait_until(arrived, "==", 1)

A program instance makes each call once, as a whole, after its earlier loads and stores and before
its later ones. So arguments are single pointers and numbers, not blocks, and calls cannot be made
in noinline functions or in a kernel with a warp-specialized loop. Counts are in elements. What is
on another PE, or is waited for, must be symmetric. Kernels are launched as usual, once a GPU is
bound.
"""

from typing import Any

import triton.language as tl

from causeway_shmem._words import COMPARISONS, SIGNAL_OPS
from causeway_shmem.triton import _loading
from causeway_shmem.triton._arguments import Arguments, Value, element_size
from causeway_shmem.triton._linking import builtin, call, call_after_sync

_loading.add_hooks()

# The values of shmemi_atomic_op.
_LOAD, _SWAP, _COMPARE_SWAP, _ADD, _AND, _OR, _XOR, _FLOAT_ADD = 0, 1, 2, 4, 5, 6, 7, 8


@builtin
def my_pe(_semantic: Any = None) -> Value:
    """This PE's number."""
    return call(_semantic, "my_pe")


@builtin
def n_pes(_semantic: Any = None) -> Value:
    """The number of PEs."""
    return call(_semantic, "n_pes")


@builtin
def peer(pointer: Value, pe: Value, _semantic: Any = None) -> Value:
    """That PE's copy of a symmetric pointer, for tl.load and tl.store, or null if it is not mapped.

    It is as aligned as `pointer`, so accesses stay as wide.
    """
    arguments = Arguments("peer", _semantic)
    here = arguments.address("pointer", pointer)
    there = call(_semantic, "peer", here, arguments.pe(pe), result=tl.int64)
    # Triton keeps the alignment of a pointer that moves by a visible multiple of it.
    vectors = _semantic.ashr(_semantic.sub(there, here, False), arguments.constant(4, tl.int64))
    per_vector = arguments.constant(16 // element_size(pointer), tl.int64)
    moved = _semantic.add(pointer, _semantic.mul(vectors, per_vector, False), False)
    zero = arguments.constant(0, tl.int64)
    null = _semantic.multiple_of(_semantic.cast(zero, pointer.dtype), [16])
    return _semantic.where(_semantic.not_equal(there, zero), moved, null)


@builtin
def is_mapped(pointer: Value, pe: Value, _semantic: Any = None) -> Value:
    """Whether `peer` gives a pointer that is not null."""
    arguments = Arguments("is_mapped", _semantic)
    here = arguments.address("pointer", pointer)
    there = call(_semantic, "peer", here, arguments.pe(pe), result=tl.int64)
    return _semantic.not_equal(there, arguments.constant(0, tl.int64))


def _transfer(
    name: str, semantic: Any, dest: Value, source: Value, count: Value, pe: Value
) -> None:
    arguments, verb = Arguments(name, semantic), name.removesuffix("_nbi")
    buffers, blocking = arguments.transfer(dest, source, count), arguments.constant(verb == name)
    call_after_sync(semantic, verb, *buffers, arguments.pe(pe), blocking)


@builtin
def put(dest: Value, source: Value, count: Value, pe: Value, _semantic: Any = None) -> None:
    """Copies to that PE's `dest`. On return, `source` may be reused."""
    _transfer("put", _semantic, dest, source, count, pe)


@builtin
def put_nbi(dest: Value, source: Value, count: Value, pe: Value, _semantic: Any = None) -> None:
    """A put whose `source` may be reused only after a quiet."""
    _transfer("put_nbi", _semantic, dest, source, count, pe)


@builtin
def get(dest: Value, source: Value, count: Value, pe: Value, _semantic: Any = None) -> None:
    """Copies from that PE's `source`. On return, the data has arrived."""
    _transfer("get", _semantic, dest, source, count, pe)


@builtin
def get_nbi(dest: Value, source: Value, count: Value, pe: Value, _semantic: Any = None) -> None:
    """A get whose data has arrived only after a quiet."""
    _transfer("get_nbi", _semantic, dest, source, count, pe)


def _signalling(
    arguments: Arguments, signal: Value, value: Value, pe: Value, op: Value
) -> tuple[Value, ...]:
    return (
        arguments.signal(signal),
        arguments.integer("value", value, tl.int64),
        arguments.choice("op", op, SIGNAL_OPS),
        arguments.pe(pe),
    )


@builtin
def put_signal(
    dest: Value,
    source: Value,
    count: Value,
    signal: Value,
    value: Value,
    pe: Value,
    op: Value = "set",
    _semantic: Any = None,
) -> None:
    """A put that then sets a 64-bit signal there, or with op="add" adds to it.

    Whoever sees the signal also sees the data. Other puts need a fence.
    """
    arguments = Arguments("put_signal", _semantic)
    words = arguments.transfer(dest, source, count) + _signalling(arguments, signal, value, pe, op)
    call_after_sync(_semantic, "put_signal", *words, arguments.constant(True))


@builtin
def put_signal_nbi(
    dest: Value,
    source: Value,
    count: Value,
    signal: Value,
    value: Value,
    pe: Value,
    op: Value = "set",
    _semantic: Any = None,
) -> None:
    """A put_signal whose `source` may be reused only after a quiet."""
    arguments = Arguments("put_signal_nbi", _semantic)
    words = arguments.transfer(dest, source, count) + _signalling(arguments, signal, value, pe, op)
    call_after_sync(_semantic, "put_signal", *words, arguments.constant(False))


@builtin
def signal(
    signal: Value, value: Value, pe: Value, op: Value = "set", _semantic: Any = None
) -> None:
    """Sets a 64-bit signal on that PE, or with op="add" adds to it.

    Whoever sees it also sees this program's earlier puts to that PE, and its stores through `peer`.
    """
    words = _signalling(Arguments("signal", _semantic), signal, value, pe, op)
    call_after_sync(_semantic, "signal", *words)


@builtin
def wait_until(word: Value, comparison: Value, value: Value, _semantic: Any = None) -> Value:
    """Waits until this PE's integer is "==", "!=", ">", ">=", "<" or "<=" the value.

    Returns what it then held.
    """
    arguments = Arguments("wait_until", _semantic)
    address, dtype = arguments.word("word", word), word.dtype.element_ty
    code = arguments.choice("comparison", comparison, COMPARISONS)
    bits = arguments.bits("value", value, dtype)
    seen = call_after_sync(_semantic, f"wait_{dtype}", address, code, bits, result=tl.int64)
    return arguments.from_bits(seen, dtype)


def _atomic(
    name: str, semantic: Any, op: int, word: Value, value: Value, pe: Value, expected: Value = 0
) -> Value:
    arguments = Arguments(name, semantic)
    address = arguments.word("word", word, floats=op in (_LOAD, _SWAP, _ADD))
    dtype = word.dtype.element_ty
    old = call_after_sync(
        semantic,
        f"atomic_{dtype.primitive_bitwidth}",
        address,
        arguments.constant(_FLOAT_ADD if op == _ADD and dtype.is_floating() else op),
        arguments.bits("value", value, dtype),
        arguments.bits("expected", expected, dtype),
        arguments.pe(pe),
        arguments.constant("fetch" in name or "swap" in name),
        result=tl.int64,
    )
    return arguments.from_bits(old, dtype)


@builtin
def atomic_fetch(word: Value, pe: Value, _semantic: Any = None) -> Value:
    """That PE's word: an integer or a float, of 32 or 64 bits.

    After any atomic that returns a value, the program sees what its writer fenced before it.
    """
    return _atomic("atomic_fetch", _semantic, _LOAD, word, 0, pe)


@builtin
def atomic_compare_swap(
    word: Value, expected: Value, value: Value, pe: Value, _semantic: Any = None
) -> Value:
    """Sets that PE's integer if it holds `expected`. Returns what it held."""
    return _atomic("atomic_compare_swap", _semantic, _COMPARE_SWAP, word, value, pe, expected)


@builtin
def atomic_swap(word: Value, value: Value, pe: Value, _semantic: Any = None) -> Value:
    """Sets that PE's word, and returns what it held."""
    return _atomic("atomic_swap", _semantic, _SWAP, word, value, pe)


@builtin
def atomic_set(word: Value, value: Value, pe: Value, _semantic: Any = None) -> None:
    """Sets that PE's word. It is complete after a quiet."""
    _atomic("atomic_set", _semantic, _SWAP, word, value, pe)


@builtin
def atomic_add(word: Value, value: Value, pe: Value, _semantic: Any = None) -> None:
    """Adds to that PE's word. It is complete after a quiet."""
    _atomic("atomic_add", _semantic, _ADD, word, value, pe)


@builtin
def atomic_fetch_add(word: Value, value: Value, pe: Value, _semantic: Any = None) -> Value:
    """Adds to that PE's word, and returns what it held."""
    return _atomic("atomic_fetch_add", _semantic, _ADD, word, value, pe)


@builtin
def atomic_and(word: Value, value: Value, pe: Value, _semantic: Any = None) -> None:
    """Applies "and" to the bits of that PE's integer. It is complete after a quiet."""
    _atomic("atomic_and", _semantic, _AND, word, value, pe)


@builtin
def atomic_fetch_and(word: Value, value: Value, pe: Value, _semantic: Any = None) -> Value:
    """Applies "and" to the bits of that PE's integer, and returns what it held."""
    return _atomic("atomic_fetch_and", _semantic, _AND, word, value, pe)


@builtin
def atomic_or(word: Value, value: Value, pe: Value, _semantic: Any = None) -> None:
    """Applies "or" to the bits of that PE's integer. It is complete after a quiet."""
    _atomic("atomic_or", _semantic, _OR, word, value, pe)


@builtin
def atomic_fetch_or(word: Value, value: Value, pe: Value, _semantic: Any = None) -> Value:
    """Applies "or" to the bits of that PE's integer, and returns what it held."""
    return _atomic("atomic_fetch_or", _semantic, _OR, word, value, pe)


@builtin
def atomic_xor(word: Value, value: Value, pe: Value, _semantic: Any = None) -> None:
    """Applies "xor" to the bits of that PE's integer. It is complete after a quiet."""
    _atomic("atomic_xor", _semantic, _XOR, word, value, pe)


@builtin
def atomic_fetch_xor(word: Value, value: Value, pe: Value, _semantic: Any = None) -> Value:
    """Applies "xor" to the bits of that PE's integer, and returns what it held."""
    return _atomic("atomic_fetch_xor", _semantic, _XOR, word, value, pe)


@builtin
def fence(_semantic: Any = None) -> None:
    """This program's earlier puts, atomics and stores reach each PE before its later ones."""
    call_after_sync(_semantic, "fence")


@builtin
def quiet(_semantic: Any = None) -> None:
    """Completes this program's earlier transfers, atomics and stores."""
    call_after_sync(_semantic, "quiet")


@builtin
def barrier(_semantic: Any = None) -> None:
    """A quiet, and then a wait for all PEs. On each, one program calls it at a time."""
    call_after_sync(_semantic, "barrier")


@builtin
def job_status(_semantic: Any = None) -> Value:
    """Not 0 once the job has failed. If it is 0, what earlier calls have delivered is good."""
    return call_after_sync(_semantic, "job_status")
