"""Starting and ending the job."""

import atexit
import contextlib
import ctypes
import gc
import multiprocessing
import operator
import os
import secrets
import socket
import sys
from ctypes import c_char_p, c_int, c_uint, c_void_p
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from causeway_shmem import (
    _cuda,
    _failure,
    _heap,
    _job,
    _messages,
    _modules,
    _store,
    _teams,
    _watchdog,
)
from causeway_shmem._library import function

_ID_BYTES = 128
_INTERFACES = "SHMEM_UID_IFNAME"
_WITH_UNIQUE_ID = 8
_ATTRIBUTES_BYTES = 64

_exit_at_once = os._exit


def get_unique_id() -> bytes:
    """Names a job that is yet to start. Send it to every PE, and live until they have started.

    It holds a secret: whoever has it can join.
    """
    made = ctypes.create_string_buffer(_ID_BYTES)
    if function("shmemx_get_uniqueid", c_int, c_void_p)(made):
        raise RuntimeError("no unique id could be made; the library has printed why")
    return made.raw


def _start_library(unique_id: bytes | None, pe: int, n_pes: int) -> None:
    if unique_id is None:
        function("shmem_init", None)()
        return
    attributes = ctypes.create_string_buffer(_ATTRIBUTES_BYTES)
    note = function("shmemx_set_attr_uniqueid_args", c_int, c_int, c_int, c_char_p, c_void_p)
    note(pe, n_pes, unique_id, attributes)
    function("shmemx_init_attr", c_int, c_uint, c_void_p)(_WITH_UNIQUE_ID, attributes)


def _has_views() -> bool:
    if _heap.invalidate_arrays():
        gc.collect()
    return _heap.invalidate_arrays()


def _end_library() -> None:
    function("shmem_finalize", None)()
    _heap.forget_all()
    _job.running = None


def start(unique_id: bytes | None = None, pe: int = 0, n_pes: int = 1) -> None:
    if _job.is_forked:
        _job.current()
    if _job.running and _failure.status() and not _has_views():
        _end_library()
    if _job.running:
        raise RuntimeError(
            "the last job is still in memory, since views of its arrays were alive at finalize(); "
            "delete them before that"
        )
    _watchdog.start()
    if multiprocessing.parent_process():
        os._exit = _exit_as_child
    _start_library(unique_id, pe, n_pes)
    _job.survives = os.environ.get("SHMEM_ON_FAILURE") == "return"
    local_pe = function("shmem_team_my_pe", c_int, c_void_p)(_teams.NODE_HANDLE)
    job = _job.Job(function("shmem_my_pe", c_int)(), function("shmem_n_pes", c_int)(), local_pe)
    _job.running = job
    name = np.array([secrets.randbits(63)])
    _teams.world().broadcast(name, 0)
    job.name = int(name[0])
    _messages.open()
    _modules.after_init()


def _id_on_loopback() -> bytes:
    if _INTERFACES in os.environ:
        return get_unique_id()
    os.environ[_INTERFACES] = "=lo"
    try:
        return get_unique_id()
    finally:
        del os.environ[_INTERFACES]


def start_by(gather: _store.Gather, pe: int, n_pes: int) -> None:
    """PEs that share a loopback interface open no port to the network."""
    boot = Path("/proc/sys/kernel/random/boot_id").read_text()
    places = gather(f"{socket.gethostname()} {boot} {os.readlink('/proc/self/ns/net')}")
    make_id = _id_on_loopback if len(set(places)) == 1 else get_unique_id
    start(bytes.fromhex(gather(make_id().hex() if pe == 0 else "")[0]), pe, n_pes)


def _checked_numbers(unique_id: bytes, pe: Any, n_pes: Any) -> tuple[int, int]:
    if not isinstance(unique_id, bytes) or len(unique_id) != _ID_BYTES:
        raise ValueError(f"a unique id is the {_ID_BYTES} bytes that get_unique_id() returns")
    if pe is None or n_pes is None or not 0 < operator.index(n_pes) < 2**31:
        raise ValueError("with a unique id, give this process's pe, and n_pes of at least 1")
    return _job.checked_index(pe, n_pes, "PE"), int(n_pes)


def init(
    *,
    comm: Any = None,
    unique_id: bytes | None = None,
    pe: int | None = None,
    n_pes: int | None = None,
) -> None:
    """Collective. Starts the job, unless it is running.

    The PEs are the ranks of an mpi4py communicator, or the processes that have the unique id. With
    neither, they are the ranks of torch.distributed, torchrun, oshrun or srun, or this process.
    """
    if (unique_id is None and (pe, n_pes) != (None, None)) or None not in (comm, unique_id):
        raise ValueError("pass comm, or unique_id with pe and n_pes, or nothing")
    if unique_id is not None:
        pe, n_pes = _checked_numbers(unique_id, pe, n_pes)
    elif comm is not None:
        pe, n_pes = comm.Get_rank(), comm.Get_size()
    if _job.is_initialized():
        if pe is not None and (pe, n_pes) != (_job.my_pe(), _job.n_pes()):
            raise RuntimeError(f"this is PE {_job.my_pe()} of {_job.n_pes()}; finalize() first")
    elif pe is None or n_pes is None:
        ranks = _store.of_torch()
        start_by(*ranks) if ranks else start()
    elif comm is not None:
        start_by(comm.allgather, pe, n_pes)
    else:
        start(unique_id, pe, n_pes)


def _finish_calls() -> None:
    """Here, and not in the library, the groups' timeouts still act."""
    _teams.finish_queued()
    if _job.current().gpu is not None:
        _cuda.synchronize()


def finalize() -> None:
    """Collective. Ends the job, its teams and its arrays. The end of the program does so too.

    If some PE still has a view of an array, the memory stays until the processes end, and they
    cannot start another job. If the job has failed, only this PE's views count.
    """
    if not _job.is_initialized():
        return
    job = _job.current()
    _finish_calls()
    has_views = _has_views()
    with contextlib.suppress(_failure.JobFailedError):
        _teams.world().all_reduce(any_has := np.array([False]), np.array([has_views]), "or")
        has_views = bool(any_has[0])
    _watchdog.checks.clear()
    _messages.close()
    _teams.forget_all()
    job.failure, job.is_finalized = _failure.error(), True
    _modules.at_finalize()
    if has_views:
        function("shmem_barrier_all", None)()
    else:
        _end_library()


@atexit.register
def _finish_at_exit() -> None:
    """The library itself then waits for the other PEs, if the status is 0."""
    if _job.is_initialized() and not hasattr(sys, "last_value"):
        _teams.finish_queued()
    _watchdog.checks.clear()


def _exit_as_child(status: int) -> NoReturn:
    """A process that multiprocessing has forked leaves by os._exit, and so past all exit handlers.
    The other PEs would take that for a failure."""
    if status == 0 and _job.running:
        if _job.is_initialized():
            _finish_calls()
        _messages.close()
        function("shmem_finalize", None)()
    _exit_at_once(status)
