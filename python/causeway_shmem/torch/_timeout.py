"""A group's timeout. A call that waits in C or on the GPU cannot raise, so the job fails."""

import math
import time
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from causeway_shmem import _cuda, _job, _watchdog

_POLL_S = 0.0005


def comes_within(seconds: float, is_done: Callable[[], bool]) -> bool:
    end = time.monotonic() + seconds
    while not is_done():
        if time.monotonic() > end:
            return False
        time.sleep(_POLL_S)
    return True


class _Mark:
    """The end of some calls on streams."""

    def __init__(self) -> None:
        self.event = _cuda.Event()
        self.call: str | None = None  # the last of them

    def is_pending(self) -> bool:
        return self.call is not None and self.event.is_pending()


class Timeout:
    def __init__(self, limit: timedelta, group: str) -> None:
        self.limit, self._group = limit, group
        self._on_host: dict[object, str] = {}
        self._seen: dict[object, float] = {}
        # Calls move one mark on, while the watchdog times the other.
        self._moving: _Mark | None = None
        self._timed: _Mark | None = None
        self._marks: list[_Mark] = []
        self._timed_since = 0.0
        _watchdog.checks.add(self._check)

    def run_on_host(self, name: str, call: Callable[..., Any], *arguments: Any) -> None:
        token = object()
        self._on_host[token] = name
        try:
            call(*arguments)
        finally:
            del self._on_host[token]

    def follow(self, name: str, stream: int) -> None:
        """After a call on that stream. A graph's replays are not timed."""
        if _cuda.is_capturing(stream):
            return
        if self._moving is None:
            self._timed, self._moving = self._marks = [_Mark(), _Mark()]
        mark = self._moving
        mark.event.record(stream)
        mark.call = name

    def await_streams(self, patience: float = math.inf) -> bool:
        """Whether the calls on streams have finished within that many seconds."""
        return comes_within(patience, lambda: not any(map(_Mark.is_pending, self._marks)))

    def close(self) -> None:
        _watchdog.checks.discard(self._check)

    def _late_on_host(self, now: float) -> str | None:
        calls = self._on_host.copy()
        self._seen = {token: self._seen.get(token, now) for token in calls}
        late = (t for t, since in self._seen.items() if now - since > self.limit.total_seconds())
        return next((calls[token] for token in late), None)

    def _late_on_stream(self, now: float) -> str | None:
        timed, moving = self._timed, self._moving
        if not timed or not moving:
            return None
        if timed.is_pending():
            return timed.call if now - self._timed_since > self.limit.total_seconds() else None
        timed.call = None
        if moving.call:
            self._timed, self._moving, self._timed_since = moving, timed, now
        return None

    def _check(self, now: float) -> str | None:
        name = self._late_on_host(now) or self._late_on_stream(now)
        return name and (
            f"PE {_job.my_pe()}: {name} of process group {self._group} has not finished within the "
            f"group's timeout of {self.limit.total_seconds():g} s; some rank has not made this call"
        )
