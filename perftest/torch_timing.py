"""Checks and times one piece of work on several backends of torch.distributed, in turns."""

import faulthandler
import statistics
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass

import torch
import torch.distributed as dist

# A call that takes this many times a turn's seconds gets one turn.
LONG_FACTOR = 20
# Then the process prints its stacks and ends, as nothing else gets a rank out of a hang.
HANG_SECONDS = 15

Call = Callable[[], object]


@dataclass(frozen=True)
class Trial:
    """Work on one backend. `is_right` judges the first call after `reset`."""

    call: Call
    is_right: Callable[[], bool]
    reset: Call = lambda: None


@dataclass(frozen=True)
class Case:
    """Work that `trial` sets up for any group. A turn lasts about `seconds`."""

    name: str
    nbytes: int
    trial: Callable[[dist.ProcessGroup], Trial]
    seconds: float = 5e-3
    turns: int = 3


class OnHost:
    """Calls that have ended when they return."""

    most_calls = 500

    def prepare(self, call: Call) -> None:
        """Does what must not be left to the first of `repeated`."""

    def repeated(self, call: Call, count: int) -> Call:
        def run() -> None:
            for _ in range(count):
                call()

        return run

    def seconds(self, run: Call) -> float:
        began = time.perf_counter()
        run()
        return time.perf_counter() - began


class OneByOne(OnHost):
    """Calls on the current stream. The slower of the host and the GPU sets the time."""

    most_calls = 200

    def seconds(self, run: Call) -> float:
        began, ended = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
        began.record()
        run()
        ended.record()
        ended.synchronize()
        return float(began.elapsed_time(ended)) / 1e3


class InGraph(OneByOne):
    """Calls that a CUDA graph replays."""

    most_calls = 50

    def prepare(self, call: Call) -> None:
        call()
        torch.cuda.synchronize()

    def repeated(self, call: Call, count: int) -> Call:
        graph = torch.cuda.CUDAGraph()
        # torch.cuda.graph would empty the allocator's cache each time. NCCL has a watchdog thread.
        graph.capture_begin(capture_error_mode="thread_local")
        try:
            super().repeated(call, count)()
        finally:
            graph.capture_end()
        replay: Call = graph.replay
        return replay

    def seconds(self, run: Call) -> float:
        run()  # keeps the GPU busy while the timed replay is launched
        return super().seconds(run)


@dataclass(frozen=True)
class Timer:
    """All ranks get the same answers from it, by way of the CPU group `control`."""

    launch: OnHost
    control: dist.ProcessGroup
    announce: Callable[[str], None]  # the backend whose turn begins

    def largest(self, value: float) -> float:
        tensor = torch.tensor(value, dtype=torch.float64)
        dist.all_reduce(tensor, dist.ReduceOp.MAX, self.control)
        return float(tensor)

    def sample(self, run: Call, count: int, lead_in: Call) -> float:
        """The seconds of one of the `count` calls of `run`, on the slowest rank."""
        if count > 1:
            lead_in()  # ranks leave a call of the control group at different times
        return self.largest(self.launch.seconds(run)) / count

    def sampler(self, trial: Trial, seconds: float) -> Callable[[], float] | None:
        """Gives a sample at each call. None if the data is wrong."""
        self.launch.prepare(trial.call)
        once = self.launch.repeated(trial.call, 1)
        trial.reset()
        once()
        if self.largest(not trial.is_right()):
            return None
        run, count = once, 1
        while count < self.launch.most_calls:
            fitting = int(seconds / self.sample(run, count, once))
            if fitting < 2 * count:
                break
            count = min(fitting, self.launch.most_calls)
            run = self.launch.repeated(trial.call, count)
        return lambda: self.sample(run, count, once)

    def measure(self, case: Case, groups: dict[str, dist.ProcessGroup]) -> dict[str, float | str]:
        """For each group, the median seconds of a call, or what went wrong."""
        faulthandler.dump_traceback_later(HANG_SECONDS, exit=True)
        samplers, faults = {}, {}
        for name, group in groups.items():
            self.announce(name)
            try:
                sampler = self.sampler(case.trial(group), case.seconds)
            except Exception as error:
                traceback.print_exc()
                faults[name] = type(error).__name__
                continue
            if sampler:
                samplers[name] = sampler
            else:
                faults[name] = "wrong data"
        samples: dict[str, list[float]] = {name: [] for name in samplers}
        for _ in range(case.turns):
            faulthandler.dump_traceback_later(HANG_SECONDS, exit=True)
            for name, sampler in samplers.items():
                if min(samples[name], default=0) < LONG_FACTOR * case.seconds:
                    self.announce(name)
                    samples[name].append(sampler())
        return {**{name: statistics.median(some) for name, some in samples.items()}, **faults}
