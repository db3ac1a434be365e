"""OpenSHMEM for GPUs: symmetric arrays, one-sided calls and collectives.

A call whose local arrays are on the GPU goes on the current stream of PyTorch or CuPy, and can be
captured in a CUDA graph. Any other is made by the host. `stream=` chooses otherwise: HOST, CURRENT,
a framework's stream, or a cudaStream_t as a number.
"""

from causeway_shmem._array import SymmetricArray, empty, free, zeros
from causeway_shmem._atomics import (
    atomic_add,
    atomic_compare_swap,
    atomic_fetch,
    atomic_fetch_add,
    atomic_fetch_and,
    atomic_fetch_or,
    atomic_fetch_xor,
    atomic_set,
    atomic_swap,
)
from causeway_shmem._binding import device_init
from causeway_shmem._failure import JobFailedError, check, revoke
from causeway_shmem._job import is_initialized, local_pe, my_pe, n_pes
from causeway_shmem._library import prefix
from causeway_shmem._rma import (
    barrier,
    fence,
    get,
    put,
    put_signal,
    quiet,
    signal,
    test,
    wait_until,
)
from causeway_shmem._start import finalize, get_unique_id, init
from causeway_shmem._streams import CURRENT, HOST
from causeway_shmem._teams import Team, world

__all__ = [
    "CURRENT",
    "HOST",
    "JobFailedError",
    "SymmetricArray",
    "Team",
    "atomic_add",
    "atomic_compare_swap",
    "atomic_fetch",
    "atomic_fetch_add",
    "atomic_fetch_and",
    "atomic_fetch_or",
    "atomic_fetch_xor",
    "atomic_set",
    "atomic_swap",
    "barrier",
    "check",
    "device_init",
    "empty",
    "fence",
    "finalize",
    "free",
    "get",
    "get_unique_id",
    "init",
    "is_initialized",
    "local_pe",
    "my_pe",
    "n_pes",
    "prefix",
    "put",
    "put_signal",
    "quiet",
    "revoke",
    "signal",
    "test",
    "wait_until",
    "world",
    "zeros",
]
