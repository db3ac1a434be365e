"""Ends a process that is held up in C, where Python can raise nothing: at Ctrl-C, or a timeout."""

import contextlib
import os
import select
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from types import FrameType
from typing import NoReturn

from causeway_shmem import _failure, _job

Check = Callable[[float], str | None]
"""Takes the time, and returns why the job must fail."""

_TICK_MS = 250
# Elsewhere the main thread may be computing, and the program may want to catch the exception.
_GRACE_IN_PACKAGE_S, _GRACE_WITH_GPU_S = 1, 5

checks: set[Check] = set()
_signal_pipe: tuple[int, int] | None = None
_raised = 0


def _end(status: int, message: str) -> NoReturn:
    with contextlib.suppress(Exception):
        sys.stdout.flush()
    os.write(2, message.encode())
    os._exit(status)


def _fail_job(message: str) -> None:
    if not _job.survives:
        _end(1, message)
    os.write(2, message.encode())
    _failure.revoke()


def _raise_interrupt(number: int, frame: FrameType | None) -> None:
    """Python's default, but it shows that the main thread got to raise."""
    global _raised
    _raised += 1
    raise KeyboardInterrupt


def _end_if_stuck(waited: float) -> None:
    frame = sys._current_frames().get(threading.main_thread().ident or 0)
    if frame is None:
        return
    is_ours = frame.f_globals.get("__name__", "").startswith(__package__)
    has_gpu = _job.running is not None and _job.running.gpu is not None
    if (is_ours and waited > _GRACE_IN_PACKAGE_S) or (has_gpu and waited > _GRACE_WITH_GPU_S):
        stack = "".join(traceback.format_stack(frame))
        _end(128 + signal.SIGINT, f"Interrupted while waiting in:\n{stack}KeyboardInterrupt\n")


def _watch(signals: int) -> None:
    waiting = select.poll()
    waiting.register(signals, select.POLLIN)
    raised_before = _raised
    interrupted_at = None
    while True:
        numbers = os.read(signals, 64) if waiting.poll(_TICK_MS) else b""
        now = time.monotonic()
        is_heard = signal.getsignal(signal.SIGINT) is _raise_interrupt
        if interrupted_at is None and is_heard and signal.SIGINT in numbers:
            interrupted_at = now
        if interrupted_at is not None and (_raised != raised_before or not is_heard):
            interrupted_at, raised_before = None, _raised
            # Those that came meanwhile may have been raised as one.
            with contextlib.suppress(BlockingIOError):
                os.read(signals, 4096)
        if interrupted_at is not None:
            _end_if_stuck(now - interrupted_at)
        for check in list(checks):
            if (reason := check(now)) and not _failure.status():
                _fail_job(f"shmem: {reason}\n")


def _hear_interrupts(descriptor: int) -> None:
    """A program with a handler of its own, or an event loop's, is left to that."""
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        return
    taken = signal.set_wakeup_fd(descriptor, warn_on_full_buffer=False)
    if taken == -1:
        signal.signal(signal.SIGINT, _raise_interrupt)
    else:
        signal.set_wakeup_fd(taken)


def start() -> None:
    global _signal_pipe
    if _signal_pipe is None:
        _signal_pipe = read_end, write_end = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        _hear_interrupts(write_end)
        threading.Thread(target=_watch, args=[read_end], name="causeway", daemon=True).start()


def _stop_in_child() -> None:
    if _signal_pipe and (taken := signal.set_wakeup_fd(-1)) != _signal_pipe[1]:
        signal.set_wakeup_fd(taken)


os.register_at_fork(after_in_child=_stop_in_child)
