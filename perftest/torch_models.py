"""Steps of whole models with random weights, each checked against one process."""

import copy
from collections.abc import Callable, Iterator
from functools import partial

import torch
import torch.distributed as dist
from torch import Tensor, nn
from torch.distributed.device_mesh import DeviceMesh
from torch.nn import functional

from causeway_shmem.torch import all_reduce_rmsnorm
from torch_timing import Case, Trial

DEVICE = "cuda"
# Decoding has the layers of Llama 3.2 1B.
LAYERS, WIDTH, INNER, HEADS, KEY_HEADS, HEAD_WIDTH, EPSILON = 16, 2048, 8192, 32, 8, 64, 1e-5
SEQUENCES, CONTEXT = 8, 256
# Training has those of GPT-2, and each rank a batch of this shape.
TRAINED_LAYERS, TRAINED_HEADS, BATCH = 12, 12, (8, 256, 768)
# Of a result's norm. Rounding to bfloat16 stays below it, and a lost rank's part does not.
TOLERANCE = 0.15

Block = Callable[[Tensor], Tensor]
# From a rank's part of a block's output and the residual, to the next input and residual.
Join = Callable[[Tensor, Tensor], tuple[Tensor, Tensor]]


def random(*shape: int, deviation: float = 1) -> Tensor:
    return torch.empty(shape, dtype=torch.bfloat16, device=DEVICE).normal_(std=deviation)


def is_close(found: Tensor, expected: Tensor) -> bool:
    return bool((found.float() - expected.float()).norm() < TOLERANCE * expected.float().norm())


def attention(ranks: int) -> Block:
    key_heads = KEY_HEADS // ranks
    heads = key_heads * HEADS // KEY_HEADS
    into = random((heads + 2 * key_heads) * HEAD_WIDTH, WIDTH, deviation=0.02)
    out = random(WIDTH, heads * HEAD_WIDTH, deviation=0.02)
    cache = random(SEQUENCES, 2 * key_heads, CONTEXT, HEAD_WIDTH)
    keys, values = cache.chunk(2, 1)

    def block(x: Tensor) -> Tensor:
        projected = functional.linear(x, into).view(SEQUENCES, -1, HEAD_WIDTH)
        cache[:, :, -1] = projected[:, heads:]
        # The queries that share a key are the rows of one head.
        queries = projected[:, :heads].view(SEQUENCES, key_heads, -1, HEAD_WIDTH)
        mixed = functional.scaled_dot_product_attention(queries, keys, values)
        return functional.linear(mixed.flatten(1), out)

    return block


def feed_forward(ranks: int) -> Block:
    into = random(2 * (INNER // ranks), WIDTH, deviation=0.02)
    out = random(WIDTH, INNER // ranks, deviation=0.02)

    def block(x: Tensor) -> Tensor:
        gate, up = functional.linear(x, into).chunk(2, 1)
        return functional.linear(functional.silu(gate) * up, out)

    return block


def shard(rank: int, ranks: int) -> list[Block]:
    torch.manual_seed(1 + rank)
    return [make(ranks) for _ in range(LAYERS) for make in (attention, feed_forward)]


def decode(blocks: list[Block], x: Tensor, join: Join) -> Tensor:
    residual = x
    for block in blocks:
        x, residual = join(block(x), residual)
    return x


def decoding() -> Iterator[Case]:
    rank, ranks = dist.get_rank(), dist.get_world_size()
    torch.manual_seed(0)
    tokens, weight = random(SEQUENCES, WIDTH), 1 + random(WIDTH, deviation=0.1)
    shards = [shard(each, ranks) for each in range(ranks)]
    mine = shards[rank]

    def add_and_norm(total: Tensor, residual: Tensor) -> tuple[Tensor, Tensor]:
        residual = residual + total
        return functional.rms_norm(residual, (WIDTH,), weight, EPSILON), residual

    def whole(index: int, x: Tensor) -> Tensor:
        return torch.stack([blocks[index](x) for blocks in shards]).sum(0)

    expected = decode([partial(whole, index) for index in range(len(mine))], tokens, add_and_norm)

    def trial(fuses: bool, group: dist.ProcessGroup) -> Trial:
        output = torch.zeros_like(tokens)

        def plain(part: Tensor, residual: Tensor) -> tuple[Tensor, Tensor]:
            dist.all_reduce(part, group=group)
            return add_and_norm(part, residual)

        fused = partial(all_reduce_rmsnorm, weight=weight, eps=EPSILON, group=group)
        join: Join = fused if fuses and dist.get_backend(group) == "causeway" else plain
        return Trial(
            lambda: output.copy_(decode(mine, tokens, join)),
            lambda: is_close(output, expected),
            output.zero_,
        )

    yield Case("decoding", 0, partial(trial, False), 0.02)
    yield Case("decoding, with Causeway's fused RMSNorm", 0, partial(trial, True), 0.02)


def backward(model: nn.Module, batch: Tensor) -> None:
    with torch.autocast(DEVICE, torch.bfloat16):
        loss = (model(batch) - batch.flip(1)).square().mean()
    loss.backward()


def training(name: str, wrap: Callable[[nn.Module, dist.ProcessGroup], nn.Module]) -> Case:
    rank, ranks = dist.get_rank(), dist.get_world_size()
    torch.manual_seed(0)
    width = BATCH[-1]
    layer = partial(
        nn.TransformerEncoderLayer, dropout=0, activation="gelu", batch_first=True, norm_first=True
    )
    initial = nn.Sequential(
        *(layer(width, TRAINED_HEADS, 4 * width, device=DEVICE) for _ in range(TRAINED_LAYERS))
    )
    batches = torch.randn(ranks, *BATCH, device=DEVICE)
    alone = copy.deepcopy(initial)
    backward(alone, batches.flatten(0, 1))

    def has_right_gradient(mine: Tensor, whole: Tensor) -> bool:
        assert mine.grad is not None and whole.grad is not None
        if not hasattr(mine.grad, "to_local"):
            return is_close(mine.grad, whole.grad)
        # A shard alone may be all rounding, as that of the keys' bias is.
        shards = list(whole.grad.chunk(ranks))
        shards[rank] = mine.grad.to_local()
        return is_close(torch.cat(shards), whole.grad)

    def trial(group: dist.ProcessGroup) -> Trial:
        model = wrap(copy.deepcopy(initial), group)
        optimizer = torch.optim.AdamW(model.parameters(), lr=1e-5, fused=True)

        def step() -> None:
            optimizer.zero_grad()
            backward(model, batches[rank])
            optimizer.step()

        return Trial(
            step, lambda: all(map(has_right_gradient, model.parameters(), alone.parameters()))
        )

    # The host sets a step's time, which moves by 20% from one turn to the next.
    return Case(name, 0, trial, 0.15, turns=30)


def replicated(model: nn.Module, group: dist.ProcessGroup) -> nn.Module:
    return nn.parallel.DistributedDataParallel(model, process_group=group)


def sharded(model: nn.Module, group: dist.ProcessGroup) -> nn.Module:
    # It takes seconds to import.
    from torch.distributed.fsdp import MixedPrecisionPolicy, fully_shard

    mesh = DeviceMesh.from_group(group, DEVICE)
    for module in (*model.children(), model):
        fully_shard(module, mesh=mesh, mp_policy=MixedPrecisionPolicy(torch.bfloat16))
    return model
