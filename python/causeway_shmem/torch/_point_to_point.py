"""A group's sends and receives."""

import sys
import threading
from collections.abc import Sequence

from torch import Tensor

from causeway_shmem._teams import Team
from causeway_shmem.torch._host_messages import HostMessage
from causeway_shmem.torch._stream_messages import Batch
from causeway_shmem.torch._timeout import Timeout
from causeway_shmem.torch._way import Way
from causeway_shmem.torch._work import Work


def _batch_length() -> int:
    """PyTorch shows a backend in Python the calls of batch_isend_irecv() one by one, and nothing
    else says where they end."""
    frame = sys._getframe(2)
    for _ in range(3):
        frame = frame.f_back or frame
        if frame.f_code.co_name == "batch_isend_irecv":
            return sum(op.tensor.is_cuda for op in frame.f_locals["p2p_op_list"])
    return 1


class PointToPoint(threading.local):
    def __init__(self, team: Team, context: int, timeout: Timeout, ways: list[Way]) -> None:
        self._team, self._context, self._timeout, self._ways = team, context, timeout, ways
        self._batch: Batch | None = None
        self._coalesced: list[Work] | None = None

    def start(self, tensors: Sequence[Tensor], rank: int | None, tag: int, sends: bool) -> Work:
        (tensor,) = tensors
        if not tensor.is_cuda:
            limit = self._timeout.limit
            message = HostMessage(self._team, self._context, limit, tensor, rank, tag, sends)
            if self._coalesced is not None:
                self._coalesced.append(message)
            return message
        batch, self._batch = self._batch or Batch(self._ways), None
        if rank is None:
            raise ValueError("a receive into a GPU tensor must name its source")
        if not self._ways:
            raise ValueError(
                "this group sends only CPU tensors: it is for the CPU, or a rank has no GPU"
            )
        batch.add(tensor, self._team._checked_rank(rank), sends)
        if self._coalesced is not None or len(batch._tensors) < _batch_length():
            self._batch = batch
        else:
            batch.start()
        return batch

    def start_coalescing(self) -> None:
        self._coalesced = []

    def end_coalescing(self) -> list[Work]:
        works, batch = self._coalesced or [], self._batch
        self._coalesced = self._batch = None
        if batch:
            batch.start()
            works.append(batch)
        return works
