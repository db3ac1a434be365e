"""Blocks of the symmetric heaps, and returning those that no PE uses.

Freeing is collective, and garbage collection is not. So a finalizer only notes its block, and the
next allocation frees those that all PEs have noted.
"""

import bisect
import collections
import itertools
import threading
from ctypes import c_long, c_size_t, c_void_p

import numpy as np

from causeway_shmem import _binding, _cuda, _job, _streams, _teams
from causeway_shmem._buffers import Buffer
from causeway_shmem._library import function

_DEVICE_HINT, _HOST_HINT = 1 << 16, 1 << 17
# How long an allocation waits for kernels, which may be waiting for what follows it.
_USUAL_PATIENCE_S, _PATIENCE_WHEN_FULL_S = 0.05, 5.0


class Block:
    def __init__(self, address: int, nbytes: int, on_gpu: bool) -> None:
        self.number = next(_numbers)  # the same on all PEs
        self.address, self.nbytes, self.on_gpu = address, nbytes, on_gpu
        self.arrays: set[int] = set()
        self.views: set[int] = set()  # a framework's, which cannot be taken back
        self.is_freed = False

    def is_in_use(self) -> bool:
        return bool(self.views or (self.arrays and not self.is_freed))


_numbers = itertools.count()
_blocks: dict[int, Block] = {}  # by address
_addresses: list[int] = []  # sorted
_let_go: collections.deque[Block] = collections.deque()
_unused: list[Block] = []  # though kernels may not have finished with them
_idle: dict[int, Block] = {}  # by number
_kernel_waiter: threading.Thread | None = None


class Hold:
    """Keeps a block for as long as it lives. Its end is safe at any moment, on any thread."""

    def __init__(self, block: Block, holders: set[int]) -> None:
        self.block, self._holders, self._let_go = block, holders, _let_go
        holders.add(id(self))

    def __del__(self) -> None:
        self._holders.discard(id(self))
        if not self._holders:
            self._let_go.append(self.block)


def block_of(buffer: Buffer, role: str) -> Block:
    place = bisect.bisect_right(_addresses, buffer.address)
    block = _blocks[_addresses[place - 1]] if place else None
    if block is None or buffer.address + buffer.nbytes > block.address + block.nbytes:
        raise ValueError(
            f"{role} is not symmetric; pass a part of an array from causeway_shmem.empty() or "
            "zeros(), and not a copy of it or a peer's"
        )
    return block


def _await_kernels(blocks: list[Block]) -> None:
    if _job.current().gpu is not None:
        _cuda.synchronize()
    _idle.update({block.number: block for block in blocks})


def _find_idle(patience: float | None) -> None:
    global _kernel_waiter, _unused
    noted = {_let_go.popleft() for _ in range(len(_let_go))}
    _unused += [b for b in noted if _blocks.get(b.address) is b and not b.is_in_use()]
    if _kernel_waiter and patience != _USUAL_PATIENCE_S:
        _kernel_waiter.join(patience)
    if not _unused or (_kernel_waiter and _kernel_waiter.is_alive()):
        return
    blocks, _unused = _unused, []
    if _job.current().gpu is None or patience is None:
        _await_kernels(blocks)
        return
    _kernel_waiter = threading.Thread(target=_await_kernels, args=[blocks], daemon=True)
    _kernel_waiter.start()
    _kernel_waiter.join(patience)


def _free_where_all_idle(world: _teams.Team) -> None:
    offered = np.array(sorted(_idle.copy()), np.int64)
    count = np.array([len(offered)])
    world.broadcast(count, 0)
    offered = np.resize(offered, count[0])
    world.broadcast(offered, 0)
    agreed = np.array([number in _idle for number in offered], bool)
    world.all_reduce(agreed, agreed, "and")
    for number in offered[agreed]:
        block = _idle.pop(number)
        # A block may have been noted twice.
        if _blocks.get(block.address) is block:
            del _blocks[block.address], _addresses[bisect.bisect_left(_addresses, block.address)]
            world._run(
                lambda _, at: function("shmem_free", None, c_void_p)(at), None, block.address
            )


def collect(patience: float | None, *request: int) -> bool:
    """Collective. Returns whether all PEs made the same request."""
    world = _teams.world()
    if _streams.is_capturing():
        raise RuntimeError("symmetric memory cannot come or go in a capture; do that before it")
    _find_idle(patience)
    least = np.array([len(_idle), *request, *(-number for number in request)], np.int64)
    world.all_reduce(least, least, "min")
    if least[0]:
        _free_where_all_idle(world)
    return bool((least[1 : 1 + len(request)] == -least[1 + len(request) :]).all())


def allocate(nbytes: int, on_gpu: bool) -> Block:
    malloc = function("shmem_malloc_with_hints", c_void_p, c_size_t, c_long)
    nbytes = max(nbytes, 1)
    for patience in _USUAL_PATIENCE_S, _PATIENCE_WHEN_FULL_S:
        if not collect(patience, min(nbytes, 2**62), on_gpu):
            raise ValueError(
                f"this PE asks for {nbytes} bytes on the {'GPU' if on_gpu else 'CPU'}, and another "
                "for something else; all must allocate and free alike"
            )
        if on_gpu:
            _binding.device_init()
        with _teams.world()._queue:
            address = malloc(min(nbytes, 2**62), _DEVICE_HINT if on_gpu else _HOST_HINT)
        if address:
            bisect.insort(_addresses, address)
            block = _blocks[address] = Block(address, nbytes, on_gpu)
            return block
    raise MemoryError(f"some PE has no room for {nbytes} more symmetric bytes")


def release(block: Block) -> None:
    block.is_freed = True
    _let_go.append(block)
    if not collect(None, -1, block.number):
        raise ValueError("another PE is not freeing this array; all must allocate and free alike")


def invalidate_arrays() -> bool:
    """At the end of a job. Returns whether a framework still has views."""
    for block in _blocks.values():
        block.is_freed = True
        _let_go.append(block)
    if _job.is_initialized():
        _find_idle(None)
    return any(block.views for block in _blocks.values())


def forget_all() -> None:
    global _numbers
    _numbers = itertools.count()
    for table in _blocks, _addresses, _let_go, _unused, _idle:
        table.clear()
