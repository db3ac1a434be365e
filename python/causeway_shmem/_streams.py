"""Whether a call is the host's, or goes on a stream."""

import enum
import sys
import threading
from typing import Any

from causeway_shmem import _cuda, _failure, _job
from causeway_shmem._library import either_origin


class Origin(enum.Enum):
    HOST = "host"
    CURRENT = "current"


HOST = Origin.HOST
"""As `stream`: the host makes the call, once the current stream has finished with its arrays."""
CURRENT = Origin.CURRENT
"""As `stream`: the call goes on the current stream of PyTorch or CuPy."""

Stream = Any
"""None, HOST, CURRENT, a stream of PyTorch's or CuPy's, or a cudaStream_t as a number."""


background_threads: set[int] = set()
"""They are starting an asynchronous call, which whoever waits for it checks."""


def current(array: Any = None) -> int:
    """That of the array's framework. Without one, PyTorch's if it uses CUDA, or else CuPy's."""
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    if cupy and (isinstance(array, cupy.ndarray) or not (torch and torch.cuda.is_initialized())):
        return int(cupy.cuda.get_current_stream().ptr)
    if torch and torch.cuda.is_initialized():
        return int(torch._C._cuda_getCurrentRawStream(_job.current().gpu))
    return 0


def is_capturing() -> bool:
    return _job.current().gpu is not None and _cuda.is_capturing(current())


def _handle_of(stream: Stream) -> int:
    handle = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))
    if not isinstance(handle, int) or handle < 0:
        raise TypeError(
            f"the stream is {stream!r}; pass HOST, CURRENT, a stream of PyTorch's or CuPy's, "
            "or a cudaStream_t as a number"
        )
    return handle


def finish_current(array: Any = None) -> None:
    """Lets the host go on as if it were the current stream's next work."""
    stream = current(array)
    if _cuda.is_capturing(stream):
        raise RuntimeError(
            "the host makes this call, so a graph cannot capture it; move it out of the capture, "
            "or pass only arrays on the GPU"
        )
    _cuda.synchronize_stream(stream)


def choose(stream: Stream, all_on_gpu: bool, any_on_gpu: bool, array: Any = None) -> int | None:
    """The stream, or None for the host. A host array could be gone before a stream got to it."""
    if stream is None and all_on_gpu:
        return current(array)
    if stream is None or stream is HOST:
        if any_on_gpu:
            finish_current(array)
        return None
    if _job.current().gpu is None:
        raise RuntimeError("a stream needs a bound GPU; call causeway_shmem.device_init() first")
    return current(array) if stream is CURRENT else _handle_of(stream)


def choose_for_ordering(stream: Stream) -> int | None:
    """For a call with no arrays, which must cover the current stream's earlier calls."""
    return choose(stream, stream is None and is_capturing(), _job.current().gpu is not None)


def _is_current(stream: int) -> bool:
    cupy = sys.modules.get("cupy")
    return stream == current() or bool(cupy and stream == cupy.cuda.get_current_stream().ptr)


def vouch_for(stream: int | None) -> None:
    """After a call that receives something, where a job can fail and go on: raises unless that is
    good. The program's next operations on the current stream would take it as it is."""
    if (
        stream is not None
        and threading.get_ident() not in background_threads
        and _is_current(stream)
    ):
        if _cuda.is_capturing(stream):
            return
        _cuda.synchronize_stream(stream)
    _failure.check()


def call(
    name: str, types: tuple[type, ...], stream: int | None, *arguments: Any, receives: bool = False
) -> None:
    """The host's function of that name, or its form for a stream."""
    if stream is None:
        either_origin(name, False, *types)(*arguments)
    else:
        either_origin(name, True, *types)(*arguments, stream)
    if _job.survives:
        vouch_for(stream if receives else None)
