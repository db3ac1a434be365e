"""Teams and their collectives."""

from collections.abc import Callable, Iterable, Sequence
from ctypes import byref, c_float, c_int, c_long, c_size_t, c_void_p
from typing import Any

import numpy as np

from causeway_shmem import _failure, _job, _sendrecv, _streams
from causeway_shmem._buffers import Array, Buffer, check_sizes, describe
from causeway_shmem._host_queue import HostQueue
from causeway_shmem._library import either_origin, function
from causeway_shmem._reductions import Op, function_for
from causeway_shmem._streams import Stream

WORLD_HANDLE, NODE_HANDLE = 1, 3

_SMALL_AREA = 1 << 16
_EXCHANGE = (c_void_p, c_void_p, c_void_p, c_size_t)

_live: dict[int, "Team"] = {}


class OverlapError(ValueError):
    """Raised before anything is sent."""


def _check_overlap(dest: Buffer, source: Buffer, in_place_offset: int = 0) -> None:
    if source.address != dest.address + in_place_offset and dest.overlaps(source):
        raise OverlapError("dest and source overlap, and not as the call's in-place form has them")


def _stream_for(stream: Stream, dest: Buffer, source: Buffer) -> int | None:
    return _streams.choose(
        stream, dest.on_gpu and source.on_gpu, dest.on_gpu or source.on_gpu, source.array
    )


class Team:
    """An ordered set of PEs. All its members make the same collectives, in the same order.

    The arrays need not be symmetric. dest may be the source or, where only one of them has a block
    for each rank, the other may be this rank's block of it.
    """

    def __init__(self, handle: int, pes: Sequence[int]) -> None:
        """Use world(), Team.of() or split()."""
        self.handle = handle
        """The shmem_team_t, for kernels and C libraries. It is 0 once the team is destroyed."""
        self.pes = pes
        self.rank = pes.index(_job.current().pe)
        self.size = len(pes)
        self._queue = HostQueue()
        _live[handle] = self

    def __repr__(self) -> str:
        return f"<Team of PEs {self.pes}, rank {self.rank}>"

    @staticmethod
    def of(pes: Iterable[int], *, small_area: bool = False) -> "Team":
        """Makes a team, whose ranks are in that order. Only its members call this.

        The first teams get the largest work areas, and are fastest; `small_area` leaves those.
        """
        listed = [_job.checked_pe(pe) for pe in pes]
        if len(set(listed)) < len(listed) or _job.my_pe() not in listed:
            raise ValueError(f"{listed} must have this PE, {_job.my_pe()}, and no PE twice")
        create = function("shmemx_team_create", c_int, c_void_p, c_int, c_void_p, c_long, c_void_p)
        handle = c_void_p()
        mask = _SMALL_AREA if small_area else 0
        refused = create((c_int * len(listed))(*listed), len(listed), None, mask, byref(handle))
        _failure.check()
        if refused:
            raise RuntimeError("a member is in too many teams; destroy some")
        return Team(handle.value or 0, tuple(listed))

    def split(self, color: int | None, key: int = 0) -> "Team | None":
        """Collective. Ranks of one color form a team, ordered by key. None joins no team."""
        own = np.array([color is not None, color or 0, key], np.int64)
        rows = np.empty((self.size, len(own)), np.int64)
        self.all_gather(rows, own)
        ranks = [rank for rank, row in enumerate(rows) if row[0] and row[1] == color]
        ranks.sort(key=lambda rank: rows[rank, 2])
        return Team.of(self.pes[rank] for rank in ranks) if ranks else None

    def destroy(self) -> None:
        """Collective. The team's work on streams other than the current one must have finished."""
        if self.handle == WORLD_HANDLE:
            raise ValueError("the world cannot be destroyed")
        _streams.choose_for_ordering(_streams.HOST)
        self._run(function("shmem_team_destroy", None, c_void_p), None)
        self._forget()

    def barrier(self, stream: Stream = None) -> None:
        """Completes this PE's puts, and waits for all members. Streams are as in barrier()."""
        self._meet(_streams.choose_for_ordering(stream))

    def all_reduce(
        self,
        dest: Array,
        source: Array,
        op: Op = "sum",
        *,
        scale: float | None = None,
        stream: Stream = None,
    ) -> None:
        """Every rank gets the same bits. A sum is multiplied by `scale` before it is rounded."""
        into = describe(dest, "dest", True)
        given = into
        if source is not dest:
            given = describe(source, "source")
            check_sizes(into, given)
            _check_overlap(into, given)
        self._reduce("", op, scale, into, given, stream)

    def reduce(
        self,
        dest: Array | None,
        source: Array,
        root: int,
        op: Op = "sum",
        *,
        scale: float | None = None,
        stream: Stream = None,
    ) -> None:
        """As all_reduce(), but only the root has a dest."""
        root, given = self._checked_rank(root), describe(source, "source")
        into = describe(dest, "dest", True) if root == self.rank else given
        check_sizes(into, given)
        _check_overlap(into, given)
        self._reduce("_root", op, scale, into, given, stream, root)

    def reduce_scatter(
        self,
        dest: Array,
        source: Array,
        op: Op = "sum",
        *,
        scale: float | None = None,
        stream: Stream = None,
    ) -> None:
        """Rank i gets the reduction of the sources' blocks i."""
        into, given = describe(dest, "dest", True), describe(source, "source")
        check_sizes(into, given, 1, self.size)
        _check_overlap(into, given, -self.rank * into.nbytes)
        self._reduce("_scatter", op, scale, into, given, stream)

    def all_gather(self, dest: Array, source: Array, *, stream: Stream = None) -> None:
        """Rank i's source becomes block i of every dest."""
        into, given = describe(dest, "dest", True), describe(source, "source")
        check_sizes(into, given, self.size, 1)
        _check_overlap(into, given, self.rank * given.nbytes)
        self._exchange("shmem_fcollectmem", into, given, given.nbytes, stream)

    def all_to_all(self, dest: Array, source: Array, *, stream: Stream = None) -> None:
        """Block j of rank i's source becomes block i of rank j's dest."""
        into, given = describe(dest, "dest", True), describe(source, "source")
        check_sizes(into, given)
        if given.count % self.size:
            raise ValueError(f"{given.count} elements do not divide among {self.size} ranks")
        _check_overlap(into, given)
        self._exchange("shmem_alltoallmem", into, given, given.nbytes // self.size, stream)

    def broadcast(self, array: Array, root: int, *, stream: Stream = None) -> None:
        """Every rank's array becomes the root's."""
        root, both = self._checked_rank(root), describe(array, "the array", True)
        self._exchange("shmem_broadcastmem", both, both, both.nbytes, stream, root)

    def gather(
        self, dest: Array | None, source: Array, root: int, *, stream: Stream = None
    ) -> None:
        """As all_gather(), but only the root has a dest."""
        root, given = self._checked_rank(root), describe(source, "source")
        into = Buffer(0, 0, given.dtype, given.on_gpu, None)
        if root == self.rank:
            into = describe(dest, "dest", True)
            check_sizes(into, given, self.size, 1)
            _check_overlap(into, given, self.rank * given.nbytes)
        self._exchange("shmemx_gathermem", into, given, given.nbytes, stream, root)

    def scatter(
        self, dest: Array, source: Array | None, root: int, *, stream: Stream = None
    ) -> None:
        """Rank i gets block i of the root's source."""
        root, into = self._checked_rank(root), describe(dest, "dest", True)
        given = Buffer(0, 0, into.dtype, into.on_gpu, dest)
        if root == self.rank:
            given = describe(source, "source")
            check_sizes(into, given, 1, self.size)
            _check_overlap(into, given, -self.rank * into.nbytes)
        self._exchange("shmemx_scattermem", into, given, into.nbytes, stream, root)

    def sendrecv(
        self,
        sends: Iterable[tuple[Array, int]] = (),
        receives: Iterable[tuple[Array, int]] = (),
        *,
        stream: Stream = None,
    ) -> None:
        """Moves (array, rank) pairs at once. Only the ranks that they name take part.

        Sends to a rank match its receives in order, and end only once they are received.
        """
        out = [(describe(array, "a send"), self._checked_rank(to)) for array, to in sends]
        into = [(describe(a, "a receive", True), self._checked_rank(by)) for a, by in receives]
        own = [[buffer.nbytes for buffer, peer in way if peer == self.rank] for way in (out, into)]
        if own[0] != own[1]:
            raise ValueError(f"this rank sends itself {own[0]} bytes, but receives {own[1]}")
        if not _sendrecv.are_apart(out, into):
            raise OverlapError("an array that is received into overlaps another")
        places = [buffer.on_gpu for buffer, _ in out + into]
        if not places:
            return
        handle = _streams.choose(stream, all(places), any(places), (out + into)[0][0].array)
        call = either_origin(
            "shmemx_sendrecv", handle is not None, c_void_p, c_void_p, c_int, c_void_p, c_int
        )
        for lists in _sendrecv.rounds(out, into, self.rank, self.size):
            self._run(call, handle, *lists)

    def all_reduce_rmsnorm(
        self,
        dest: Array,
        new_residual: Array,
        source: Array,
        residual: Array,
        weight: Array,
        eps: float,
        *,
        stream: Stream = _streams.CURRENT,
    ) -> None:
        """Adds the sum of the sources to the residual, and writes the new one's RMSNorm to dest.

        It is one kernel, for rows as long as the weight, and for arrays on the GPU. dest may be the
        source, and the new residual the old.
        """
        into, added = describe(dest, "dest", True), describe(new_residual, "new_residual", True)
        given, old = describe(source, "source"), describe(residual, "residual")
        scales, typename = describe(weight, "weight"), into.dtype.typename
        buffers = into, added, given, old, scales
        for other in added, given, old:
            check_sizes(into, other)
        if scales.dtype is not into.dtype or typename not in ("half", "bfloat16", "float"):
            raise TypeError("all arrays must hold the same of float16, bfloat16 and float32")
        if not scales.count or into.count % scales.count:
            raise ValueError(f"{into.count} elements are not rows of the weight's {scales.count}")
        _check_overlap(into, given)
        _check_overlap(added, old)
        if any(map(added.overlaps, (into, given, scales))) or any(
            map(into.overlaps, (old, scales))
        ):
            raise OverlapError("only dest and the source, and the two residuals, may be the same")
        if not all(buffer.on_gpu for buffer in buffers) or stream is _streams.HOST:
            raise ValueError("the fused sum takes arrays on the GPU, and a stream")
        types = *[c_void_p] * 6, c_size_t, c_size_t, c_float
        call = either_origin(f"shmemx_{typename}_sum_rmsnorm", True, *types)
        addresses = (buffer.address for buffer in buffers)
        shape = into.count // scales.count, scales.count
        self._run(call, _stream_for(stream, into, given), *addresses, *shape, float(eps))

    def _checked_rank(self, rank: int) -> int:
        return _job.checked_index(rank, self.size, "rank")

    def _meet(self, stream: int | None) -> None:
        self._run(either_origin("shmemx_team_barrier", stream is not None, c_void_p), stream)

    def _reduce(
        self,
        form: str,
        op: str,
        scale: float | None,
        dest: Buffer,
        source: Buffer,
        stream: Stream,
        *root: int,
    ) -> None:
        handle = _stream_for(stream, dest, source)
        call = function_for(form, op, dest.dtype, scale is not None, handle is not None)
        extras = root if scale is None else (float(scale), *root)
        self._run(call, handle, dest.address, source.address, dest.count, *extras)

    def _exchange(
        self, name: str, dest: Buffer, source: Buffer, nbytes: int, stream: Stream, *root: int
    ) -> None:
        handle = _stream_for(stream, dest, source)
        call = either_origin(name, handle is not None, *_EXCHANGE, *[c_int] * len(root))
        self._run(call, handle, dest.address, source.address, nbytes, *root)

    def _run(self, call: Callable[..., Any], stream: int | None, *arguments: object) -> None:
        if not self.handle or not _job.running:
            _job.current()
            raise RuntimeError("the team was destroyed, or is of a job that has ended")
        if stream is not None:
            call(self.handle, *arguments, stream)
        else:
            with self._queue:
                call(self.handle, *arguments)
        if _job.survives:
            _streams.vouch_for(stream)

    def _forget(self) -> None:
        del _live[self.handle]
        self._queue.close()
        self.handle = 0


def world() -> Team:
    """The team of all PEs."""
    job = _job.current()
    return _live.get(WORLD_HANDLE) or Team(WORLD_HANDLE, range(job.n_pes))


def finish_queued() -> None:
    for team in list(_live.values()):
        with team._queue:
            pass


def forget_all() -> None:
    for team in list(_live.values()):
        team._forget()
