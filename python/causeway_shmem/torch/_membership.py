"""Gives a set of ranks a team, starting the job and binding the GPU if need be.

Destroying a team waits for all its members, which a rank that is failing must not do. So a team
that is given back stays, for the next set of the same PEs.
"""

import collections
import contextlib
import os
import socket
from collections.abc import Sequence

import torch

from causeway_shmem import _binding, _failure, _job, _start, _teams
from causeway_shmem._store import Gather
from causeway_shmem._teams import Team

_made: dict[tuple[tuple[int, ...], bool], list[Team]] = collections.defaultdict(list)
_taken: set[Team] = set()


class SeparateJobsError(RuntimeError):
    """All ranks raise it together."""


def _default_gpu(hosts: list[str], rank: int) -> int:
    """The current one if the program has used it. Many only choose once they have their group."""
    if torch.cuda.is_initialized():
        current = torch.cuda.current_device()
        if torch._C._cuda_hasPrimaryContext(current):  # type: ignore[attr-defined]
            return current
    local_rank = int(os.environ.get("LOCAL_RANK", hosts[:rank].count(hosts[rank])))
    return local_rank % torch.cuda.device_count()


def _idle(pes: tuple[int, ...], is_small: bool) -> list[int]:
    """The places in _made of the teams that no group has here."""
    made = _made[pes, is_small] = [team for team in _made[pes, is_small] if team.handle]
    if not made and not is_small and pes == tuple(range(_job.n_pes())):
        made.append(_teams.world())
    return [place for place, team in enumerate(made) if team not in _taken]


def _take(
    pes: tuple[int, ...], is_small: bool, idle_by_rank: Sequence[list[int]], count: int
) -> list[Team]:
    made, common = _made[pes, is_small], set(idle_by_rank[0]).intersection(*idle_by_rank)
    teams = [made[place] for place in sorted(common)[:count]]
    while len(teams) < count:
        made.append(Team.of(pes, small_area=is_small))
        teams.append(made[-1])
    return teams


def join(
    gather: Gather, rank: int, wants_gpu: bool, gpu: int | None, more_with_gpu: int = 0
) -> list[Team]:
    """Collective over the ranks. Further teams have small work areas, and need GPUs."""
    job = _job.running if _job.is_initialized() else None
    own = socket.gethostname(), wants_gpu and torch.cuda.is_available(), job and job.name
    has_failed = bool(job and _failure.status())
    hosts, have_gpus, jobs, failed, busy = zip(
        *gather([*own, has_failed, bool(_taken)]), strict=True
    )
    if any(failed) and any(busy):
        raise _failure.JobFailedError("the job has failed; destroy all groups before making one")
    if any(failed):
        _failure.revoke()  # this rank may not have heard yet
        _start.finalize()
        job, jobs = None, (None,) * len(jobs)
    if len(set(jobs)) > 1:
        raise SeparateJobsError(
            "these ranks are not in one Causeway job, since an earlier group started it with only "
            "some of them; call causeway_shmem.init() on all ranks before making groups"
        )
    binds = all(have_gpus) and (not job or (job.gpu is None and job.n_pes == len(jobs)))
    with contextlib.ExitStack() as stack:
        if binds:
            # Before the start, which chooses the network card by the current GPU.
            stack.enter_context(
                torch.cuda.device(_default_gpu(list(hosts), rank) if gpu is None else gpu)
            )
            torch.cuda.current_stream().query()
        if not job:
            _start.start_by(gather, rank, len(jobs))
        if binds:
            _binding.device_init()
    pes = tuple(gather(_job.my_pe()))
    large, small = zip(*gather([_idle(pes, False), _idle(pes, True)]), strict=True)
    teams = _take(pes, False, large, 1) + _take(pes, True, small, more_with_gpu * all(have_gpus))
    _taken.update(teams)
    # The store may be one rank's, which must not leave while others read it.
    teams[0]._meet(None)
    return teams


def give_back(team: Team) -> None:
    _taken.discard(team)
