"""The process group. It decides where a call runs, and _tensors.py what it does."""

# PyTorch's overloads name one argument in several ways.
# mypy: disable-error-code="override, assignment"

import atexit
import functools
import math
import secrets
import signal
import sys
import types
import warnings
from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor
from torch._C._distributed_c10d import Store

from causeway_shmem import _failure, _job, _store, _streams
from causeway_shmem._autoload import NAME
from causeway_shmem._teams import Team
from causeway_shmem.torch import _membership, _tensors
from causeway_shmem.torch._point_to_point import PointToPoint
from causeway_shmem.torch._timeout import Timeout
from causeway_shmem.torch._way import Way
from causeway_shmem.torch._work import HostWork, StreamWork, Work, WorkList

Tensors = Sequence[Tensor]

_FINISHED = Work()
_PATIENCE_AT_EXIT_S = 2

by_name: dict[str, "ProcessGroup"] = {}


def _listed(tensors: Tensor | Tensors) -> Tensors:
    """A new list, since the caller may change its own before an asynchronous call has run."""
    return [tensors] if isinstance(tensors, Tensor) else list(tensors)


def _parts_beside(own: Any, lists: Any) -> Tensors:
    """One tensor comes with a list, and a list of them with a list of lists, or an empty one."""
    return _listed(lists if isinstance(own, Tensor) or not lists else lists[0])


def _op_of(options: Any) -> Any:
    return getattr(options, "reduceOp", dist.ReduceOp.SUM if options is None else options)


def _root_of(options: Any) -> int:
    return int(getattr(options, "rootRank", options or 0))


class _LikeItsBase(type(dist.ProcessGroup)):  # type: ignore[misc]
    """torch.compile only knows a group whose type equals PyTorch's own."""

    def __eq__(cls, other: object) -> bool:
        return other is cls or other is dist.ProcessGroup

    __hash__ = type.__hash__


class ProcessGroup(dist.ProcessGroup, metaclass=_LikeItsBase):
    """The names of its methods are PyTorch's."""

    def __init__(
        self, teams: list[Team], store: Store, context: int, name: str, limit: timedelta
    ) -> None:
        """The second and third team, if there are any, carry GPU tensors' messages."""
        team = teams[0]
        super().__init__(team.rank, team.size)  # type: ignore[call-arg]
        self.team, self._store, self._name, self._description = team, store, name, ""
        self._ways = [Way(each, Timeout(limit, name)) for each in teams]
        self._timeout, self._is_for_gpu = self._ways[0].timeout, len(teams) > 1
        self._messages = PointToPoint(team, context, self._timeout, self._ways[1:])
        self._coalesced: list[Work] | None = None
        self._is_closed = False
        by_name[name] = self

    def _run(
        self,
        options: Any,
        results: Tensors,
        sources: Tensors,
        call: Callable[..., None],
        *arguments: Any,
    ) -> Work:
        first, name = (sources or results)[0], call.__name__.removesuffix("_flat")
        work: Work = _FINISHED
        if getattr(options, "asyncOp", True):
            start = self._start_on_stream if first.is_cuda else self._start_on_host
            work = start(name, functools.partial(call, self.team, *arguments), results, sources)
            if self._coalesced is not None:
                self._coalesced.append(work)
        elif first.is_cuda and not _job.survives:
            call(self.team, *arguments)
            self._timeout.follow(name, torch._C._cuda_getCurrentRawStream(first.get_device()))
        else:
            self._timeout.run_on_host(name, call, self.team, *arguments)
        return work

    def _start_on_host(
        self, name: str, call: Callable[[], None], results: Tensors, sources: Tensors
    ) -> Work:
        timed = functools.partial(self._timeout.run_on_host, name, call)
        return HostWork(self.team._queue, timed, results)

    def _start_on_stream(
        self, name: str, call: Callable[[], None], results: Tensors, sources: Tensors
    ) -> Work:
        side = self._ways[0].side
        side.follow(caller := side.current())
        side.run(call)
        self._timeout.follow(name, side.handle)
        return StreamWork(side, caller, results, [*results, *sources])

    def allreduce(self, tensors: Any = None, opts: Any = None, **named: Any) -> Work:
        tensors, op = _listed(named.get("tensor", tensors)), _op_of(named.get("op", opts))
        return self._run(opts, tensors, (), _tensors.all_reduce, tensors, op)

    allreduce_coalesced = allreduce

    def reduce(self, tensors: Any = None, opts: Any = None, op: Any = None, **named: Any) -> Work:
        tensors, root = _listed(named.get("tensor", tensors)), _root_of(named.get("root", opts))
        op = getattr(opts, "reduceOp", _op_of(op))
        return self._run(opts, tensors, (), _tensors.reduce, *tensors, root, op)

    def broadcast(self, tensors: Any = None, opts: Any = None, **named: Any) -> Work:
        tensors, root = _listed(named.get("tensor", tensors)), _root_of(named.get("root", opts))
        return self._run(opts, tensors, (), _tensors.broadcast, *tensors, root)

    def allgather(self, outputs: Any, inputs: Any, opts: Any = None) -> Work:
        lists = list(map(_listed, [outputs] if isinstance(inputs, Tensor) else outputs))
        parts, inputs = [part for parts in lists for part in parts], _listed(inputs)
        return self._run(opts, parts, inputs, _tensors.all_gather, lists, inputs)

    def allgather_coalesced(self, outputs: Any, inputs: Any, opts: Any = None) -> Work:
        return self.allgather(zip(*outputs, strict=True), inputs, opts)

    def allgather_into_tensor_coalesced(self, outputs: Any, inputs: Any, opts: Any = None) -> Work:
        outputs, inputs = _listed(outputs), _listed(inputs)
        return self._run(opts, outputs, inputs, _tensors.all_gather_flat, outputs, inputs)

    _allgather_base = allgather_into_tensor_coalesced

    def reduce_scatter(self, outputs: Any, inputs: Any, opts: Any = None) -> Work:
        (dest,), parts = _listed(outputs), _parts_beside(outputs, inputs)
        return self._run(opts, [dest], parts, _tensors.reduce_scatter, dest, parts, _op_of(opts))

    def reduce_scatter_tensor_coalesced(self, outputs: Any, inputs: Any, opts: Any = None) -> Work:
        outputs, inputs, call = _listed(outputs), _listed(inputs), _tensors.reduce_scatter_flat
        return self._run(opts, outputs, inputs, call, outputs, inputs, _op_of(opts))

    _reduce_scatter_base = reduce_scatter_tensor_coalesced

    def gather(self, outputs: Any, inputs: Any, opts: Any = None) -> Work:
        parts, inputs = _parts_beside(inputs, outputs), _listed(inputs)
        return self._run(opts, parts, inputs, _tensors.gather, parts, *inputs, _root_of(opts))

    def scatter(self, outputs: Any, inputs: Any, opts: Any = None) -> Work:
        parts, outputs = _parts_beside(outputs, inputs), _listed(outputs)
        return self._run(opts, outputs, parts, _tensors.scatter, *outputs, parts, _root_of(opts))

    def alltoall(self, outputs: Any, inputs: Any, opts: Any = None) -> Work:
        outputs, inputs = _listed(outputs), _listed(inputs)
        return self._run(opts, outputs, inputs, _tensors.all_to_all, outputs, inputs)

    def alltoall_base(
        self, output: Tensor, input: Tensor, output_rows: Any, input_rows: Any, opts: Any = None
    ) -> Work:
        rows = list(output_rows), list(input_rows)
        return self._run(opts, [output], [input], _tensors.all_to_all_flat, output, input, *rows)

    def barrier(self, opts: Any = None) -> Work:
        """As NCCL's, it comes after the current stream's work and the group's."""
        if self._is_for_gpu and _job.current().gpu is not None and torch.cuda.is_initialized():
            _streams.finish_current()
            self._ways[0].side.stream.synchronize()
        meet = functools.partial(self.team._meet, None)
        if getattr(opts, "asyncOp", True):
            return self._start_on_host("barrier", meet, (), ())
        self._timeout.run_on_host("barrier", meet)
        return _FINISHED

    def send(self, tensors: Any, dstRank: int, tag: int) -> Work:
        return self._messages.start(tensors, dstRank, tag, True)

    def recv(self, tensors: Any, srcRank: int, tag: int) -> Work:
        return self._messages.start(tensors, srcRank, tag, False)

    def recv_anysource(self, tensors: Any, tag: int) -> Work:
        return self._messages.start(tensors, None, tag, False)

    def _start_coalescing(self, device: torch.device) -> None:
        self._coalesced = []
        self._messages.start_coalescing()

    def _end_coalescing(self, device: torch.device) -> Work:
        works, self._coalesced = self._coalesced or [], None
        return WorkList(works + self._messages.end_coalescing())

    def shutdown(self) -> None:
        """Finishes its calls, unless an exception is on its way out. The job stays."""
        if sys.exc_info()[0] is None:
            with self.team._queue:
                for way in self._ways:
                    way.timeout.await_streams()
        self._close()

    def abort(self) -> None:
        """With SHMEM_ON_FAILURE=return it revokes the job, which ends all ranks' calls."""
        if _job.survives and not self._is_closed and self.team.handle:
            _failure.revoke()
        self._close()

    def _close(self) -> None:
        if self._is_closed:  # its name and its teams may be another group's by now
            return
        self._is_closed = True
        by_name.pop(self._name, None)
        for way in self._ways:
            way.timeout.close()
            _membership.give_back(way.team)

    def set_timeout(self, timeout: timedelta) -> None:
        for way in self._ways:
            way.timeout.limit = timeout

    def _get_backend(self, device: torch.device) -> Any:
        return types.SimpleNamespace(
            name=self.getBackendName,
            supports_splitting=False,
            supports_coalescing=False,
            supports_time_estimate=False,
        )

    @property
    def _device_types(self) -> list[torch.device]:
        kinds = ["cpu", "cuda"] if self._is_for_gpu else ["cpu"]
        return [torch.device(kind) for kind in kinds]

    # Seeing one, a device mesh would make its groups by split_group(), which is NCCL's own.
    bound_device_id: Any = property(lambda self: None, lambda self, device: None)

    def get_group_store(self) -> Store:
        return self._store

    def getBackendName(self) -> str:
        return NAME

    _get_backend_name = getBackendName

    def getGroupName(self) -> str:
        return self._name

    def setGroupName(self, name: str) -> None:
        self._name = name

    def getGroupDesc(self) -> str:
        return self._description

    def setGroupDesc(self, description: str) -> None:
        self._description = description

    group_name = property(getGroupName)
    group_desc = property(getGroupDesc)


def create(options: Any) -> ProcessGroup:
    # Binding needs all ranks, so it cannot wait for a tensor. PyTorch tells a backend neither its
    # devices nor the device_id, but its function that calls us has both.
    given = sys._getframe(2).f_locals
    device, backend = given.get("device_id"), str(given.get("backend"))
    if by_name:
        _failure.check()
    gather = _store.gather_through(options.store, options.group_rank, options.group_size)
    context = gather(secrets.randbits(63))[0]
    wants_gpu = backend != f"cpu:{NAME}"
    teams = _membership.join(gather, options.group_rank, wants_gpu, device and device.index, 2)
    return ProcessGroup(teams, options.store, context, options.group_id, options.timeout)


@atexit.register
def _limit_the_exit() -> None:
    """The library waits for the streams if the status is 0. That is not known yet, and by then no
    thread of Python's runs, so only an alarm can keep the timeout."""
    if not _job.is_initialized() or hasattr(sys, "last_value"):
        return
    for timeout in (way.timeout for group in by_name.values() for way in group._ways):
        if not timeout.await_streams(_PATIENCE_AT_EXIT_S):
            warnings.warn(
                f"a call on the GPU is unfinished; the exit waits {timeout.limit}", stacklevel=1
            )
            signal.alarm(math.ceil(timeout.limit.total_seconds()))
            return
