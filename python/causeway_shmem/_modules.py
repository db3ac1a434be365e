"""The loaded CUDA modules that call the library. They may be older than a job, and outlive it."""

import ctypes
import functools
import re
import threading
from collections.abc import Callable

from causeway_shmem import _cuda
from causeway_shmem._library import function, prefix

_lock = threading.Lock()
# By CUmodule, what keeps it loaded.
_owners: dict[int, object] = {}
finalize_hooks: list[Callable[[], None]] = []


@functools.cache
def state_symbol() -> bytes:
    """The name of the variable that such a module has, and that the library fills in."""
    header = (prefix() / "include/shmem/detail/state.h").read_bytes()
    return bytes(re.findall(rb"#define SHMEMI_STATE_SYMBOL (\w+)", header)[0])


def _has_job() -> bool:
    initialized = ctypes.c_int()
    function("shmem_query_initialized", None, ctypes.c_void_p)(ctypes.byref(initialized))
    return bool(initialized.value)


def _introduce(module: int) -> None:
    if function("shmemx_cumodule_init", ctypes.c_int, ctypes.c_void_p)(module):
        raise RuntimeError("Causeway refused a CUDA module, and has printed why")


def add(module: int, owner: object = None) -> None:
    """Serves a module in this job and in later ones."""
    with _lock:
        if module not in _owners:
            if _has_job():
                _introduce(module)
            _owners[module] = owner


def after_init() -> None:
    """Introduces those that are already loaded to a new job."""
    with _lock:
        for module in list(_owners):
            _introduce(module)


def at_finalize() -> None:
    """Clears their state, so that a later kernel is told that no GPU is bound."""
    with _lock:
        if not _owners:
            return
        for hook in finalize_hooks:
            hook()
        _cuda.clear_variables(list(_owners), state_symbol())
