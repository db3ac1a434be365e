"""Every collective at every size and team size, beside the fastest peer that has the call."""

import statistics
import sys
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import dataclass

from comparison.jobs import Job, Run, run_in_turns
from comparison.model import RELEASE, Case, Format, Results, Role, Side
from comparison.suites import CAUSEWAY, NVSHMEM
from comparison.tables import failures, markdown, show_number, show_size

NAME = "collectives"
MIB = 1 << 20
MOST_FUSED_OVER_PLAIN = 1.15
# Without these, neither lets several ranks share a GPU.
NCCL = Side(
    "NCCL",
    "perftest-nccl",
    "--heap device",
    {
        "NCCL_MULTI_RANK_GPU_ENABLE": "1",
        "NCCL_NVLS_ENABLE": "0",
        "NCCL_CGA_CLUSTER_SIZE": "0",
        "NCCL_SOCKET_IFNAME": "lo",
        "NCCL_IB_DISABLE": "1",
    },
)
PYTORCH = Side(
    "PyTorch",
    "perftest-torch",
    "",
    {
        "TORCH_SYMM_MEM_ALLOW_OVERLAPPING_DEVICES": "1",
        "TORCH_SYMM_MEM_DISABLE_MULTICAST": "1",
        "GLOO_SOCKET_IFNAME": "lo",
        "OMP_NUM_THREADS": "1",
    },
)


@dataclass(frozen=True)
class Party:
    side: Side
    role: Role = Role.PEER

    def title(self, results: Results) -> str:
        return results.release(self.role) if self.side is NVSHMEM else self.side.title


OURS = Party(CAUSEWAY, Role.OURS)
NVSHMEMS = [Party(NVSHMEM), Party(NVSHMEM, Role.NEWER)]


@dataclass(frozen=True)
class Part:
    code: str
    title: str
    runs: dict[Party, list[str]]  # the arguments of each


def sized(options: str, *ranges: str) -> list[str]:
    """Both types of sums, and the other calls in float."""
    calls = "--collective sum,reduce_scatter,fcollect,alltoall,broadcast --type float,bfloat16"
    return [f"collectives {calls} {options} {sizes} -f 4 -r 3" for sizes in ranges]


GRAPH = "-o stream --graph"
SCOPES = "-o thread,warp,block"
ALL_SIZES = ("-s 8 -S 32m", "-s 64m -S 64m")
IN_GRAPH = sized(GRAPH, *ALL_SIZES)
BARRIER = f"barrier {GRAPH} -n 200 -r 3"
IN_KERNELS = [f"barrier {SCOPES} -n 200 -r 3", *sized(SCOPES, "-s 8 -S 32k", "-s 64k -S 64k")]
# From 32 MiB NVSHMEM 3.4.5's reduce-scatter gives wrong data, and the job may then hang.
WITHOUT_LARGE_SCATTER = [
    BARRIER,
    *sized(GRAPH, "-s 8 -S 8m"),
    *(run.replace("reduce_scatter,", "") for run in sized(GRAPH, "-s 32m -S 32m", "-s 64m -S 64m")),
]
ORDINARY = sized(f"{GRAPH} --ordinary", *ALL_SIZES)
WIDTHS = (4096, 8192)
TWO_KERNELS = "stream sum then rmsnorm"

PARTS = [
    Part(
        "A1",
        "in a graph",
        {
            OURS: [BARRIER, *IN_GRAPH],
            **dict.fromkeys(NVSHMEMS, WITHOUT_LARGE_SCATTER),
            Party(NCCL): IN_GRAPH,
            Party(PYTORCH): [""],
        },
    ),
    Part("A2", "in kernels", dict.fromkeys([OURS, *NVSHMEMS], IN_KERNELS)),
    Part("A3", "on cudaMalloc buffers", dict.fromkeys([OURS, Party(NCCL)], ORDINARY)),
]
FUSED = [
    Part("A4", f"width {width}", {OURS: [f"rmsnorm {GRAPH} --width {width} -s 1 -S 128 -f 2 -r 3"]})
    for width in WIDTHS
]
CODES = {part.code for part in [*PARTS, *FUSED]}


def label_of(part: Part, pes: int, party: Party) -> str:
    return f"{NAME}: {part.title}: {pes} PEs: {party.side.title}"


def times_of(results: Results, part: Part, pes: int, party: Party) -> dict[Case, float]:
    return results.medians(label_of(part, pes, party), party.role)


def plan(chosen: Namespace) -> Iterator[Job]:
    """A peer that is not built is left out."""
    parts = [part for part in [*PARTS, *FUSED] if not chosen.row or part.code in chosen.row]
    for party in dict.fromkeys(party for part in parts for party in part.runs):
        build = chosen.newer if party.role is Role.NEWER else chosen.build
        if not build:
            continue
        program = (build / "libexec/shmem" / party.side.program).resolve()
        if party is not OURS and not program.exists():
            print(f"compare: {program} is not built (see docs/performance.md)", file=sys.stderr)
            continue
        for pes in chosen.pes:
            runs = [Run(RELEASE, party.role, "version")] * (party.side is NVSHMEM)
            runs += [
                Run(label_of(part, pes, party), party.role, arguments)
                for part in parts
                for arguments in part.runs.get(party, [])
            ]
            yield Job(party.side, program, pes, runs)


def measure(chosen: Namespace, results: Results) -> bool:
    jobs = sorted(plan(chosen), key=lambda job: job.pes)
    return run_in_turns(chosen, NAME, Format.PERFTEST, jobs, results)


@dataclass(frozen=True)
class Contest:
    pes: int
    operation: str
    nbytes: int
    mine: float
    best: float
    peer: str

    @property
    def ratio(self) -> float:
        return self.best / self.mine

    @property
    def is_met(self) -> bool:
        return self.ratio >= (1.1 if self.nbytes < MIB else 1)


def contests(results: Results, part: Part, team_sizes: list[int]) -> Iterator[Contest]:
    for pes in team_sizes:
        peers = {party: times_of(results, part, pes, party) for party in part.runs}
        for case, mine in peers.pop(OURS).items():
            theirs = [(of[case], peer.title(results)) for peer, of in peers.items() if case in of]
            if theirs:
                yield Contest(pes, *case, mine, *min(theirs))


def show_mean(some: list[Contest]) -> str:
    ratios = [contest.ratio for contest in some]
    return f"{statistics.geometric_mean(ratios):.2f} ({min(ratios):.2f})" if ratios else ""


def mean_table(part: Part, every: list[Contest], team_sizes: list[int]) -> str:
    def line(name: str, some: list[Contest]) -> list[str]:
        means = [show_mean([each for each in some if each.pes == pes]) for pes in team_sizes]
        met = f"{sum(each.is_met for each in some)} of {len(some)}"
        return [f"{part.code} {part.title}", name, *means, show_mean(some), met]

    lines = [
        line(name, [each for each in every if each.operation == name])
        for name in dict.fromkeys(each.operation for each in every)
    ]
    heading = ["Row", "Operation", *(f"{pes} PEs" for pes in team_sizes), "All", "Met"]
    return markdown(heading, [*lines, line("all", every)] if every else [])


def miss_table(every: list[Contest]) -> str:
    lines = [
        [
            f"{each.operation}, {show_size(each.nbytes)}".rstrip(", "),
            each.peer,
            str(each.pes),
            show_number(each.mine),
            show_number(each.best),
            f"{each.ratio:.2f}",
        ]
        for each in every
        if not each.is_met
    ]
    return markdown(["Not met", "Fastest peer", "PEs", "Causeway, us", "Peer, us", "Ratio"], lines)


def fused_table(results: Results, team_sizes: list[int]) -> str:
    """A cell has the fused call's time over the plain sum's, and in brackets over two kernels'."""
    lines = []
    for part in FUSED:
        for pes in team_sizes:
            times = times_of(results, part, pes, OURS)
            ratios = [
                (time / times["stream sum bfloat16", size], time / times[TWO_KERNELS, size])
                for (operation, size), time in times.items()
                if operation == "stream rmsnorm"
            ]
            met = f"{sum(plain <= MOST_FUSED_OVER_PLAIN for plain, _ in ratios)} of {len(ratios)}"
            shown = [f"{plain:.2f} ({two:.2f})" for plain, two in ratios]
            lines += [[f"{part.code} {part.title}", f"{pes} PEs", *shown, met]] * bool(ratios)
    tokens = [str(2**power) for power in range(8)]
    return markdown(["RMSNorm over the plain sum (two kernels)", "Tokens:", *tokens, "Met"], lines)


def table(results: Results, team_sizes: list[int]) -> str:
    """A cell has the geometric mean of the ratios, and in brackets the least."""
    text = ""
    for part in PARTS:
        every = list(contests(results, part, team_sizes))
        text += mean_table(part, every, team_sizes) + miss_table(every)
    return text + fused_table(results, team_sizes) + failures(NAME, results)
