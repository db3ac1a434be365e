"""Sends and receives of GPU tensors. As with NCCL, those of two ranks match in order."""

from datetime import timedelta
from typing import Any

import torch
from torch import Tensor

from causeway_shmem._buffers import describe
from causeway_shmem.torch._tensors import packed, unpack
from causeway_shmem.torch._way import Way
from causeway_shmem.torch._work import StreamWork, Work, WorkList

Transfers = list[tuple[Tensor, int]]


class Batch(Work):
    """Messages that start together, so that their order cannot matter.

    One way carries those to lower ranks and one those to higher ones, so that neighbours may both
    send before they receive.
    """

    def __init__(self, ways: list[Way]) -> None:
        super().__init__()
        self._ways = ways
        self._transfers: dict[Way, tuple[Transfers, Transfers]] = {way: ([], []) for way in ways}
        self._copies: list[tuple[Tensor, Tensor]] = []
        self._works: list[Work] = []

    def add(self, tensor: Tensor, rank: int, sends: bool) -> None:
        moved = packed(tensor)
        describe(moved, "the tensor")
        own = self._ways[0].team.rank
        way = self._ways[rank > own if sends else rank < own]
        self._transfers[way][not sends].append((moved, rank))
        self._tensors.append(tensor)
        if moved is not tensor and not sends:
            self._copies.append((tensor, moved))

    def start(self) -> None:
        ways = [way for way, transfers in self._transfers.items() if any(transfers)]
        caller = ways[0].side.current()
        # All launches come first: streams can share a hardware queue, which an event would block.
        for way in ways:
            way.side.follow(caller)
        for way in ways:
            way.team.sendrecv(*self._transfers[way], stream=way.side.handle)
        for way in ways:
            way.timeout.follow("a send or receive", way.side.handle)
            used = [tensor for transfers in self._transfers[way] for tensor, _ in transfers]
            self._works.append(StreamWork(way.side, caller, self._tensors, used))
        self._transfers.clear()

    def _started(self) -> Work:
        if not self._works:
            raise RuntimeError("this message starts with its batch, which has not ended yet")
        return WorkList(self._works)

    def wait(self, timeout: timedelta | None = None) -> bool:
        self._started().wait(timeout)
        for tensor, moved in self._copies:
            moved.record_stream(torch.cuda.current_stream(moved.device))
            unpack(tensor, moved)
        self._copies.clear()
        return True

    def is_completed(self) -> bool:
        return self._started().is_completed() and self.wait()

    def exception(self) -> Any:
        return self._started().exception()

    def get_future(self) -> torch.futures.Future[object]:
        """Unless one stream ends the batch, the current one waits for it."""
        if len(self._works) == 1 and not self._copies:
            return self._works[0].get_future()
        future: torch.futures.Future[object] = torch.futures.Future(
            devices=[self._tensors[0].device]
        )
        future.set_result(self.result())
        return future
