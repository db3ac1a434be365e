"""Binding the GPU."""

import numpy as np

from causeway_shmem import _cuda, _failure, _job, _teams
from causeway_shmem._library import function


def device_init() -> None:
    """Collective. Binds the current GPU or, if there is none, a nearby one, which becomes current.

    The first symmetric array on the GPU does the same. Streams and kernels can call the library
    only after that.
    """
    job, world = _job.current(), _teams.world()
    if job.gpu is not None:
        return
    reason = _cuda.why_no_gpu()
    lacking = np.array([job.pe if reason else job.n_pes])
    world.all_reduce(lacking, lacking, "min")
    if lacking[0] < job.n_pes:
        raise RuntimeError(f"this needs a GPU: {reason or f'PE {lacking[0]} has none'}")
    with world._queue:
        function("shmemx_device_init", None)()
    job.gpu = _cuda.adopt_current_context()
    _failure.check()
