"""The few calls of CUDA's driver that the package makes itself."""

import contextlib
import ctypes
import functools
import weakref
from collections.abc import Callable, Iterator
from ctypes import byref, c_char_p, c_int, c_size_t, c_void_p

_NOT_READY = 600
_RELAXED_CAPTURE = 2
_NON_BLOCKING = 1
_DISABLE_TIMING = 2

_context = c_void_p()


@functools.cache
def _driver() -> ctypes.CDLL:
    return ctypes.CDLL("libcuda.so.1")


def _check(status: int) -> None:
    if status:
        text = c_char_p(b"an unknown error")
        _driver().cuGetErrorString(status, byref(text))
        raise RuntimeError(f"CUDA reports: {(text.value or b'').decode()}")


def why_no_gpu() -> str | None:
    try:
        _check(_driver().cuInit(0))
    except (OSError, RuntimeError) as error:
        return str(error)
    return None


def current_gpu() -> int | None:
    ordinal = c_int()
    return None if why_no_gpu() or _driver().cuCtxGetDevice(byref(ordinal)) else ordinal.value


def adopt_current_context() -> int:
    """Notes the context that the library has just bound, and returns its GPU's ordinal."""
    ordinal = c_int()
    _check(_driver().cuCtxGetCurrent(byref(_context)) or _driver().cuCtxGetDevice(byref(ordinal)))
    return ordinal.value


@contextlib.contextmanager
def _bound_context() -> Iterator[ctypes.CDLL]:
    """For any thread. In relaxed mode, its calls leave another thread's capture alone."""
    driver, mode = _driver(), c_int(_RELAXED_CAPTURE)
    _check(driver.cuCtxPushCurrent_v2(_context))
    driver.cuThreadExchangeStreamCaptureMode(byref(mode))
    try:
        yield driver
    finally:
        driver.cuThreadExchangeStreamCaptureMode(byref(mode))
        driver.cuCtxPopCurrent_v2(byref(c_void_p()))


def is_capturing(stream: int) -> bool:
    status = c_int()
    if stream:
        _driver().cuStreamIsCapturing(c_void_p(stream), byref(status))
    return status.value != 0


def synchronize_stream(stream: int) -> None:
    with _bound_context() as driver:
        _check(driver.cuStreamSynchronize(c_void_p(stream)))


def synchronize() -> None:
    with _bound_context() as driver:
        _check(driver.cuCtxSynchronize())


def zero(address: int, nbytes: int) -> None:
    """Waits for that alone, and for none of the program's streams."""
    stream = c_void_p()
    with _bound_context() as driver:
        _check(driver.cuStreamCreate(byref(stream), _NON_BLOCKING))
        status = driver.cuMemsetD8Async(c_void_p(address), 0, c_size_t(nbytes), stream)
        status = status or driver.cuStreamSynchronize(stream)
        driver.cuStreamDestroy_v2(stream)
        _check(status)


def clear_variables(modules: list[int], name: bytes) -> None:
    """Once the GPU is idle. If CUDA has failed or shut down, no kernel will read them."""
    driver, address, nbytes = _driver(), c_void_p(), c_size_t()
    driver.cuCtxSynchronize()
    for module in map(c_void_p, modules):
        if driver.cuModuleGetGlobal_v2(byref(address), byref(nbytes), module, name) == 0:
            driver.cuMemsetD8_v2(address, 0, nbytes)
    driver.cuCtxSynchronize()


class Event:
    """Any thread may use it, also while another captures."""

    def __init__(self) -> None:
        self._handle = c_void_p()
        with _bound_context() as driver:
            _check(driver.cuEventCreate(byref(self._handle), _DISABLE_TIMING))
        self._record, self._await = driver.cuEventRecord, driver.cuStreamWaitEvent
        weakref.finalize(self, driver.cuEventDestroy_v2, self._handle).atexit = False

    def record(self, stream: int) -> None:
        if self._record(self._handle, c_void_p(stream)):
            _retry(self._record, self._handle, c_void_p(stream))

    def hold_up(self, stream: int) -> None:
        if self._await(c_void_p(stream), self._handle, 0):
            _retry(self._await, c_void_p(stream), self._handle, 0)

    def synchronize(self) -> None:
        with _bound_context() as driver:
            _check(driver.cuEventSynchronize(self._handle))

    def is_pending(self) -> bool:
        with _bound_context() as driver:
            return bool(driver.cuEventQuery(self._handle) == _NOT_READY)


def _retry(call: Callable[..., int], *arguments: object) -> None:
    """Only the default stream needs the context to be current, and entering it is slow."""
    with _bound_context():
        _check(call(*arguments))
