"""Collectives on tensors of any layout, by a team's calls on contiguous ones."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.distributed import ReduceOp

from causeway_shmem._failure import check
from causeway_shmem._teams import OverlapError, Team

_OPS = {
    ReduceOp.SUM.value: "sum",
    ReduceOp.PREMUL_SUM.value: "scaled",
    ReduceOp.AVG.value: "avg",
    ReduceOp.PRODUCT.value: "prod",
    ReduceOp.MIN.value: "min",
    ReduceOp.MAX.value: "max",
    ReduceOp.BAND.value: "and",
    ReduceOp.BOR.value: "or",
    ReduceOp.BXOR.value: "xor",
}


def _name_of(op: Any) -> Any:
    return _OPS[int(getattr(op, "op", op))]


def _unwrapped(tensor: Tensor) -> Tensor:
    """The result of a functional collective is a wrapper, until it is waited for."""
    return tensor.trigger_wait() if hasattr(tensor, "trigger_wait") else tensor


def packed(tensor: Tensor) -> Tensor:
    """Itself, or a contiguous copy."""
    if type(tensor) is not Tensor:
        tensor = _unwrapped(tensor)
    if tensor.is_sparse:
        raise TypeError("of all collectives, only all_reduce takes a sparse tensor")
    if tensor.is_contiguous() and not tensor.is_conj() and not tensor.is_neg():
        return tensor
    return tensor.detach().resolve_conj().resolve_neg().contiguous()


def unpack(tensor: Tensor, result: Tensor) -> None:
    """As other backends, it writes past autograd, also to a parameter or an inference tensor."""
    if result is not tensor:
        with torch.inference_mode():
            _unwrapped(tensor).data.copy_(result.view(tensor.shape))


def _into(
    dest: Tensor, call: Callable[..., None], source: Tensor, *more: Any, **named: Any
) -> None:
    result, given = packed(dest), packed(source)
    try:
        call(result, given, *more, **named)
    except OverlapError:
        call(result, given.detach().clone(), *more, **named)
    unpack(dest, result)


def _reduce(dest: Tensor, call: Callable[..., None], source: Tensor, op: Any, ranks: int) -> None:
    name = _name_of(op)
    if name == "scaled":
        factor = op.__getstate__()[1]
        if isinstance(factor, Tensor):
            _into(dest, call, source.detach() * factor.to(source.dtype), "sum")
        else:
            _into(dest, call, source, "sum", scale=factor)
    elif name == "avg" and not source.is_floating_point():
        _into(dest, call, source, "sum")
        rounding = None if dest.is_complex() else "trunc"
        unpack(dest, torch.div(dest.detach(), ranks, rounding_mode=rounding).contiguous())
    else:
        _into(dest, call, source, name)


def _gather_uneven(team: Team, tensor: Tensor, lengths: list[int]) -> Tensor:
    result = tensor.new_empty((sum(lengths), *tensor.shape[1:]))
    all_to_all(team, result.split(lengths), [tensor.contiguous()] * team.size)
    return result


def _sum_sparse(team: Team, tensor: Tensor, op: Any) -> None:
    if _name_of(op) != "sum":
        raise ValueError("the only reduction of sparse tensors is SUM")
    own, lengths = tensor.detach().coalesce(), torch.empty(team.size, dtype=torch.int64)
    lengths = lengths.to(tensor.device)
    team.all_gather(lengths, lengths.new_tensor([own._nnz()]))
    counts = lengths.tolist()
    check()
    indices = _gather_uneven(team, own.indices().t(), counts).t()
    values = _gather_uneven(team, own.values(), counts)
    total = torch.sparse_coo_tensor(indices, values, own.shape, check_invariants=False)
    with torch.no_grad():
        tensor.copy_(total.coalesce())


def all_reduce(team: Team, tensors: Sequence[Tensor], op: Any) -> None:
    name = _name_of(op)
    for tensor in tensors:
        if tensor.is_sparse:
            _sum_sparse(team, tensor, op)
            continue
        result = packed(tensor)
        if name in ("scaled", "avg"):
            _reduce(result, team.all_reduce, result, op, team.size)
        else:  # the usual call, with fewer steps
            team.all_reduce(result, result, name)
        unpack(tensor, result)


def reduce(team: Team, tensor: Tensor, root: int, op: Any) -> None:
    def to_root(dest: Tensor, source: Tensor, name: Any, scale: float | None = None) -> None:
        team.reduce(dest, source, root, name, scale=scale)

    result = packed(tensor)
    if team.rank != root:
        _reduce(torch.empty_like(result), to_root, result, op, team.size)
        return
    _reduce(result, to_root, result, op, team.size)
    unpack(tensor, result)


def broadcast(team: Team, tensor: Tensor, root: int) -> None:
    result = packed(tensor)
    team.broadcast(result, root)
    if team.rank != root:
        unpack(tensor, result)


def all_gather_flat(team: Team, dests: Sequence[Tensor], sources: Sequence[Tensor]) -> None:
    for dest, source in zip(dests, sources, strict=True):
        _into(dest, team.all_gather, source)


def reduce_scatter_flat(
    team: Team, dests: Sequence[Tensor], sources: Sequence[Tensor], op: Any
) -> None:
    for dest, source in zip(dests, sources, strict=True):
        _reduce(dest, team.reduce_scatter, source, op, team.size)


def _check_list(team: Team, parts: Sequence[Tensor], own: Tensor) -> bool:
    """Returns whether the parts are equally large."""
    if len(parts) != team.size:
        raise ValueError(f"the list has {len(parts)} tensors, but the group {team.size} ranks")
    for part in parts:
        if (part.dtype, part.device) != (own.dtype, own.device):
            raise TypeError(
                f"the list has {part.dtype} on {part.device}, "
                f"but the tensor is {own.dtype} on {own.device}"
            )
    if parts[team.rank].numel() != own.numel():
        raise ValueError(
            f"the tensor has {own.numel()} elements, but this rank's in the list "
            f"{parts[team.rank].numel()}"
        )
    return all(part.numel() == own.numel() for part in parts)


def _joined(parts: Sequence[Tensor]) -> Tensor:
    return torch.cat([packed(part).detach().view(-1) for part in parts])


def _unpack_rows(parts: Sequence[Tensor], rows: Tensor) -> None:
    for part, row in zip(parts, rows, strict=True):
        unpack(part, row)


def _sendrecv(
    team: Team, sends: list[tuple[Tensor, int]], receives: list[tuple[Tensor, int]]
) -> None:
    out = [(packed(tensor), rank) for tensor, rank in sends]
    into = [(packed(tensor), rank) for tensor, rank in receives]
    try:
        team.sendrecv(out, into)
    except OverlapError:
        team.sendrecv([(tensor.detach().clone(), rank) for tensor, rank in out], into)
    for (tensor, _), (result, _) in zip(receives, into, strict=True):
        unpack(tensor, result)


def _by_rank(parts: Sequence[Tensor]) -> list[tuple[Tensor, int]]:
    return [(part, rank) for rank, part in enumerate(parts)]


def all_gather(team: Team, lists: Sequence[Sequence[Tensor]], sources: Sequence[Tensor]) -> None:
    for parts, source in zip(lists, sources, strict=True):
        if _check_list(team, parts, source):
            rows = source.new_empty((team.size, source.numel()))
            team.all_gather(rows, packed(source))
            _unpack_rows(parts, rows)
        else:
            all_to_all(team, parts, [packed(source)] * team.size)


def reduce_scatter(team: Team, dest: Tensor, parts: Sequence[Tensor], op: Any) -> None:
    if _check_list(team, parts, dest):
        reduce_scatter_flat(team, [dest], [_joined(parts)], op)
        return
    for root, part in enumerate(parts):
        result = _joined([part]) if root == team.rank else part
        reduce(team, result, root, op)
        if root == team.rank:
            unpack(dest, result)


def gather(team: Team, parts: Sequence[Tensor], source: Tensor, root: int) -> None:
    """By messages, since only the root knows whether the parts are equal."""
    if team.rank == root:
        _check_list(team, parts, source)
    _sendrecv(team, [(source, root)], _by_rank(parts) if team.rank == root else [])


def scatter(team: Team, dest: Tensor, parts: Sequence[Tensor], root: int) -> None:
    if team.rank == root:
        _check_list(team, parts, dest)
    _sendrecv(team, _by_rank(parts) if team.rank == root else [], [(dest, root)])


def all_to_all(team: Team, dests: Sequence[Tensor], sources: Sequence[Tensor]) -> None:
    if len(sources) != team.size:
        raise ValueError(f"the list has {len(sources)} tensors, but the group {team.size} ranks")
    _check_list(team, dests, sources[team.rank])
    _sendrecv(team, _by_rank(sources), _by_rank(dests))


def _split(team: Team, tensor: Tensor, lengths: Sequence[int]) -> Sequence[Tensor]:
    rows = len(tensor) if tensor.dim() else 1
    lengths = lengths or [rows // team.size] * team.size
    if len(lengths) != team.size or sum(lengths) != rows or min(lengths) < 0:
        raise ValueError(f"{rows} rows cannot be split as {list(lengths)} among {team.size} ranks")
    table = tensor.detach().view(rows, math.prod(tensor.shape[1:]))
    return torch.split(table, list(lengths))


def all_to_all_flat(
    team: Team, dest: Tensor, source: Tensor, dest_rows: Sequence[int], source_rows: Sequence[int]
) -> None:
    """All ranks give splits, or none does: a rank cannot tell whether the others' are even."""
    if not dest_rows and not source_rows:
        if source.dim() and len(source) % team.size:
            raise ValueError(f"{len(source)} rows do not divide among {team.size} ranks")
        _into(dest, team.all_to_all, source)
        return
    result = packed(dest)
    all_to_all(team, _split(team, result, dest_rows), _split(team, packed(source), source_rows))
    unpack(dest, result)
