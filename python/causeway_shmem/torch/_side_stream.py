"""A stream beside the caller's, for asynchronous calls.

PyTorch's streams and events in Python would cost several times the launch.
"""

import threading
from collections.abc import Callable
from typing import Any

import torch

from causeway_shmem import _job, _streams
from causeway_shmem._cuda import Event


class SideStream:
    def __init__(self, gpu: int) -> None:
        self.gpu, self.job = gpu, _job.current()
        # High priority gets a call's kernel the next free multiprocessors.
        self.stream = torch.cuda.Stream(gpu, priority=-1)
        self.handle: int = self.stream.cuda_stream
        self._identity = self.stream.stream_id, gpu, self.stream.device_type
        self._spare_events: list[Event] = []

    def current(self) -> int:
        """The caller's stream on this GPU."""
        return torch._C._cuda_getCurrentRawStream(self.gpu)

    def follow(self, stream: int) -> None:
        event = self.mark(stream)
        event.hold_up(self.handle)
        self.give_back(event)

    def mark(self, stream: int) -> Event:
        event = self._spare_events.pop() if self._spare_events else Event()
        event.record(stream)
        return event

    def give_back(self, event: Event) -> None:
        self._spare_events.append(event)

    def run(self, call: Callable[..., Any], *arguments: Any) -> None:
        """With this as the current stream."""
        device, before = torch._C._cuda_getDevice(), torch._C._cuda_getCurrentStream(self.gpu)
        torch._C._cuda_setStream(*self._identity)
        _streams.background_threads.add(thread := threading.get_ident())
        try:
            call(*arguments)
        finally:
            _streams.background_threads.discard(thread)
            torch._C._cuda_setStream(*before)
            if device != self.gpu:
                torch.cuda.set_device(device)
