"""What this process knows of its job. It never waits."""

import operator
import os
from dataclasses import dataclass
from typing import Any


@dataclass
class Job:
    pe: int
    n_pes: int
    local_pe: int
    name: int = 0  # random, and the same on all PEs
    gpu: int | None = None  # the ordinal of the one that is bound
    failure: Exception | None = None  # once it is finalized
    is_finalized: bool = False  # but still in memory, which views of arrays use


running: Job | None = None
is_forked = False
survives = False  # the running job, or the last, has SHMEM_ON_FAILURE=return


def current() -> Job:
    if running and not running.is_finalized:
        return running
    if is_forked:
        raise RuntimeError("a process that a PE has forked is not in the job, and cannot call it")
    raise RuntimeError("Causeway is not running; call causeway_shmem.init() first")


def checked_index(number: Any, count: int, what: str) -> int:
    index = operator.index(number)
    if not 0 <= index < count:
        raise ValueError(f"{what} {index} is out of range; there are 0 to {count - 1}")
    return index


def checked_pe(pe: Any) -> int:
    return checked_index(pe, current().n_pes, "PE")


def bound_gpu(role: str) -> int:
    gpu = current().gpu
    if gpu is None:
        raise RuntimeError(
            f"{role} is on a GPU, but none is bound; call causeway_shmem.device_init() on all PEs"
        )
    return gpu


def is_initialized() -> bool:
    """Whether this process is between init() and finalize()."""
    return running is not None and not running.is_finalized


def my_pe() -> int:
    """This process's number in the job."""
    return current().pe


def n_pes() -> int:
    """The number of processes in the job."""
    return current().n_pes


def local_pe() -> int:
    """This process's number among those of its node."""
    return current().local_pe


def _leave_in_child() -> None:
    global running, is_forked
    is_forked |= running is not None
    running = None


os.register_at_fork(after_in_child=_leave_in_child)
