"""What calls need that run one after another."""

import functools

from causeway_shmem import _job
from causeway_shmem._teams import Team
from causeway_shmem.torch._side_stream import SideStream
from causeway_shmem.torch._timeout import Timeout


class Way:
    def __init__(self, team: Team, timeout: Timeout) -> None:
        self.team, self.timeout = team, timeout

    @functools.cached_property
    def side(self) -> SideStream:
        return SideStream(_job.bound_gpu("a tensor"))
