"""torch.distributed's calls, beside results that each rank computes alone."""

import itertools
import threading
from datetime import timedelta

import torch
import torch.distributed as dist
from torch.distributed import ReduceOp

import causeway_shmem as shmem
import causeway_shmem.torch as ops
import harness
from harness import DEVICE, SEED, on_gpu, raises

dist.init_process_group("causeway")
me, n = dist.get_rank(), dist.get_world_size()
after, before = (me + 1) % n, (me - 1) % n
LAYOUTS = [
    lambda t: t.clone(),
    lambda t: t.clone().transpose(0, -1).contiguous().transpose(0, -1),
    lambda t: torch.stack([t, t], -1)[..., 1],
]
SHAPES = (0,), (1,), (3, 5), (257, 1031)


def inputs(*shape, dtype=torch.float32, ranks=n):
    generator = torch.Generator().manual_seed(SEED)
    return torch.randint(0, 4, (ranks, *shape), generator=generator).to(DEVICE, dtype)


def same(actual, expected):
    torch.testing.assert_close(actual, expected)


def variants():
    """Each rank has another layout, and every other call is asynchronous."""
    for turn, (shape, _) in enumerate(itertools.product(SHAPES, LAYOUTS)):

        def run(call, *arguments, later=turn % 2 == 1):
            if work := call(*arguments, async_op=later):
                work.wait()

        yield shape, LAYOUTS[(turn + me) % len(LAYOUTS)], run


def test_reductions():
    folds = {
        ReduceOp.SUM: lambda t: t.sum(0),
        ReduceOp.PRODUCT: lambda t: t.prod(0),
        ReduceOp.MIN: lambda t: t.amin(0),
        ReduceOp.MAX: lambda t: t.amax(0),
        ReduceOp.AVG: lambda t: t.sum(0) / n,
    }
    for name in "bool uint8 int8 int32 int64 float16 bfloat16 float32 float64".split():
        dtype = getattr(torch, name)
        for op, fold in folds.items():
            if op != ReduceOp.AVG or dtype != torch.bool:
                all_ = inputs(50, dtype=dtype)
                dist.all_reduce(own := all_[me].clone(), op)
                same(own, fold(all_.double()).to(dtype))
    dist.all_reduce(bits := torch.tensor([1 << me], device=DEVICE), ReduceOp.BXOR)
    assert bits == 2**n - 1
    all_ = inputs(5, dtype=torch.complex64) * (1 + 2j)
    dist.all_reduce(own := all_[me].clone())
    same(own, all_.sum(0))
    for factor in 0.5, torch.tensor([0.5], device=DEVICE):
        dist.all_reduce(own := inputs(5)[me], dist._make_nccl_premul_sum(factor))
        same(own, inputs(5).sum(0) / 2)


def test_layouts():
    for shape, lay, run in variants():
        all_, blocks, root = inputs(*shape), inputs(n, *shape), n - 1
        run(dist.all_reduce, own := lay(all_[me]))
        same(own, all_.sum(0))
        run(dist.reduce, own := lay(all_[me]), root, ReduceOp.AVG)
        same(own, all_.mean(0) if me == root else all_[me])
        run(dist.broadcast, own := lay(all_[me]), root)
        same(own, all_[root])
        run(dist.all_gather_into_tensor, whole := lay(0 * all_), lay(all_[me]))
        same(whole, all_)
        run(dist.all_gather, parts := [lay(0 * part) for part in all_], lay(all_[me]))
        same(torch.stack(parts), all_)
        run(dist.reduce_scatter_tensor, own, lay(blocks[me]))
        same(own, blocks.sum(0)[me])
        run(dist.reduce_scatter, own.zero_(), [lay(part) for part in blocks[me]])
        same(own, blocks.sum(0)[me])
        run(dist.all_to_all_single, whole, lay(blocks[me]))
        same(whole, blocks[:, me])
        run(dist.all_to_all, parts, [lay(part) for part in blocks[me]])
        same(torch.stack(parts), blocks[:, me])
        run(dist.gather, lay(all_[me]), parts if me == root else None, root)
        same(torch.stack(parts), all_ if me == root else blocks[:, me])
        run(dist.scatter, own, [lay(part) for part in all_] if me == root else None, root)
        same(own, all_[me])
        run(dist.barrier)


def test_in_place_and_overlapping():
    all_ = inputs(n, 6)
    dist.reduce_scatter_tensor((whole := all_[me].clone())[me], whole)
    dist.all_gather_into_tensor(whole, whole[me])
    same(whole, all_.sum(0))
    dist.all_gather_into_tensor(whole := all_[me].clone(), whole.view(-1)[:6])
    same(whole, all_[:, 0])


def test_uneven():
    def run_of(sender, receiver):
        return torch.full(((sender + 2 * receiver) % 3 * 700, 2), 10.0 * sender + receiver)

    sent, due = [run_of(me, r) for r in range(n)], [run_of(r, me) for r in range(n)]
    got = torch.zeros_like(torch.cat(due), device=DEVICE)
    dist.all_to_all_single(got, torch.cat(sent).to(DEVICE), *([*map(len, x)] for x in (due, sent)))
    same(got.cpu(), torch.cat(due))
    parts = [torch.zeros(r, device=DEVICE) for r in range(n)]
    dist.all_gather(parts, torch.ones(me, device=DEVICE))
    assert all(part.all() for part in parts)
    dist.reduce_scatter(own := torch.zeros(me, device=DEVICE), parts)
    assert (own == n).all() and all((part == 1).all() for part in parts)


def test_other_tensors():
    dist.broadcast(weight := torch.nn.Parameter(inputs(4, 3)[me].t()), 0)
    same(weight.data, inputs(4, 3)[0].t())
    with torch.inference_mode():
        own = inputs(4, 3)[me].t()
        dist.all_reduce(own, async_op=True).wait()
    same(own, inputs(4, 3).sum(0).t())
    dist.all_reduce(own := inputs(7, 2)[me].to_sparse(1), async_op=True).wait()
    same(own.to_dense(), inputs(7, 2).sum(0))
    dist.broadcast(own := inputs(9, dtype=torch.float8_e4m3fn)[me], 0)
    same(own.float(), inputs(9)[0])
    dist.all_gather_object(names := [None] * n, "x" * me)
    assert names == ["x" * rank for rank in range(n)]


def test_asynchronous_calls_keep_their_order():
    all_ = inputs(20, 3000)
    own = all_[me].clone()
    works = [dist.all_reduce(row, async_op=True) for row in own]
    chained = works[3].get_future().then(lambda done: done.value()[0] * 2)
    dist.all_reduce(last := all_[me, 0].clone(), ReduceOp.MAX)
    for work in reversed(works):
        assert work.wait()
    same(own, all_.sum(0))
    same(last, all_[:, 0].amax(0))
    same(chained.wait(), 2 * all_[:, 3].sum(0))
    works[0].wait(timedelta(seconds=30))
    assert works[0].is_completed()


def test_lists_may_be_reused_at_once():
    parts, results, works = [], torch.zeros(2, 1, device=DEVICE), []
    for value, result in enumerate(results):
        parts[:] = torch.full((n, 1), value + 1.0, device=DEVICE)
        works.append(dist.reduce_scatter(result, parts, async_op=True))
    parts.clear()
    assert all(work.wait() for work in works) and results.tolist() == [[n], [2 * n]]
    dist.group.WORLD.allreduce(tensor=results, op=ReduceOp.MAX).wait()
    assert results.tolist() == [[n], [2 * n]]


def test_callbacks_that_communicate():
    def again(done):
        return dist.all_reduce(done.value()[0][1:], async_op=True).get_future().wait()[0]

    futures = []
    for length in range(2, 30):
        work = dist.all_reduce(torch.ones(length, device=DEVICE), async_op=True)
        futures.append(work.get_future().then(again))
    assert all((future.wait() == n * n).all() for future in futures)


def test_groups_keep_their_messages_apart():
    groups = [dist.new_group([0, 1]) for _ in range(2)]
    values = torch.tensor([[1.0], [2.0]], device=DEVICE) * (me == 0)
    if me < 2:
        call, turns = (dist.irecv, (1, 0)) if me else (dist.isend, (0, 1))
        for work in [call(values[turn], 1 - me, groups[turn]) for turn in turns]:
            work.wait()
        assert values.tolist() == [[1], [2]]


def test_coalescing():
    for device in None, torch.device(DEVICE):
        own = [inputs(3)[me], inputs(5)[me]]
        with dist._coalescing_manager(device=device, async_ops=True) as manager:
            for tensor in own:
                dist.all_reduce(tensor)
        manager.wait()
        same(own, [inputs(3).sum(0), inputs(5).sum(0)])


def test_sends_and_receives():
    for shape, lay, _ in variants():
        all_ = inputs(*shape)
        works = [dist.isend(lay(all_[me]), after), dist.irecv(got := lay(0 * all_[me]), before)]
        for work in works:
            work.wait()
        same(got, all_[before])
        got, peers = [lay(0 * part) for part in all_], [r for r in range(n) if r != me]
        batch = [dist.P2POp(dist.isend, all_[me], peer) for peer in peers]
        batch += [dist.P2POp(dist.irecv, got[peer], peer) for peer in reversed(peers)]
        for work in dist.batch_isend_irecv(batch):
            work.wait()
        same([got[peer] for peer in peers], [all_[peer] for peer in peers])
    token = torch.zeros(1, device=DEVICE)
    if me > 0:
        dist.recv(token, before)
    if me < n - 1:
        dist.send(token + 1, after)
    assert token == me


def test_a_send_waits_for_no_collective():
    sent, got = inputs(500000)[me], torch.zeros(500000, device=DEVICE)
    ones = torch.ones(1, device=DEVICE)
    work = dist.isend(sent, 1) if me == 0 else None
    dist.all_reduce(ones)
    if me == 1:
        dist.recv(got, 0)
        same(got, inputs(500000)[0])
    if work:
        work.wait()


def test_tags_and_any_source():
    if me == 0:
        got = torch.zeros(1)
        assert sorted(dist.recv(got, tag=2) for _ in range(1, n)) == list(range(1, n))
        assert got == 2 and dist.recv(got, 1, tag=1) == 1 and got == 1
        with raises(TimeoutError, "receive from rank 1, with tag 9"):
            dist.irecv(got, 1, tag=9).wait(timedelta(milliseconds=10))
    else:
        for work in [dist.isend(torch.tensor([float(tag)]), 0, tag=tag) for tag in (1, 2)]:
            work.wait()


def test_subgroups():
    for _ in range(3):
        groups = [dist.new_group(list(range(first, n, 2))) for first in range(2)]
        own = groups[me % 2]
        dist.all_reduce(total := torch.tensor([float(me)], device=DEVICE), group=own)
        assert total == sum(range(me % 2, n, 2))
        assert ops.team_of(own).handle < 1 << 20
        dist.destroy_process_group(own)
    pair = dist.new_group([0, n - 1])
    if me in (0, n - 1):
        dist.broadcast(own := torch.tensor([me], device=DEVICE), n - 1, pair)
        assert own == n - 1


def test_abort_after_destroy_leaves_other_groups_alone():
    dist.destroy_process_group(old := dist.new_group())
    first = dist.new_group()
    old.abort()
    assert ops.team_of(first) is not ops.team_of(dist.new_group())


def test_groups_in_threads():
    groups, totals = [dist.new_group() for _ in range(2)], [torch.ones(9) for _ in range(2)]

    def work(group, total):
        for _ in range(50):
            dist.all_reduce(total, ReduceOp.AVG, group)

    threads = [threading.Thread(target=work, args=pair) for pair in zip(groups, totals)]  # noqa: B905
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    same(totals, [torch.ones(9)] * 2)


def test_symmetric_tensors():
    work = dist.all_reduce(torch.ones(1), async_op=True)
    own = shmem.empty(1000, torch.bfloat16, DEVICE).torch().fill_(me)
    work.wait()
    dist.all_reduce(own)
    assert (own == sum(range(n))).all()


def test_bad_arguments_raise():
    own = torch.zeros(n + 1, device=DEVICE)
    for kind, pattern, call in [
        (ValueError, "they must be", lambda: dist.all_gather_into_tensor(own, own[:1].clone())),
        (ValueError, "the list has 1", lambda: dist.all_gather([own], own)),
        (ValueError, "do not divide", lambda: dist.all_to_all_single(own.clone(), own)),
        (ValueError, "cannot be split", lambda: dist.all_to_all_single(own, own, [1] * n, [1] * n)),
        (ValueError, "no reduction 'and'", lambda: dist.all_reduce(own, ReduceOp.BAND)),
        (TypeError, "no memory here", lambda: dist.all_reduce(own.to("meta"))),
        (RuntimeError, "no_grad", lambda: ops.all_reduce(own.clone().requires_grad_())),
    ]:
        with raises(kind, pattern):
            call()


def inference_step(x, residual, weight, group):
    normed, residual = ops.all_reduce_rmsnorm(x + 1, residual, weight, 1e-5, group)
    whole = ops.all_gather(ops.reduce_scatter(normed.t() * 2, group), group)
    dist.all_reduce(whole, group=group)
    return ops.all_reduce(whole, op="max") / dist.get_world_size(group) + 1, residual


def test_inference_ops():
    all_, weight, group = inputs(5, 24 * n), inputs(24 * n)[0], dist.new_group()
    added = (all_ + 1).sum(0) + all_[0]
    expected = 2 * n * torch.nn.functional.rms_norm(added, weight.shape, weight, 1e-5).t() + 1
    compiler = "inductor" if DEVICE == "cuda" else "aot_eager"
    for step in inference_step, torch.compile(inference_step, backend=compiler, fullgraph=True):
        same(step(all_[me], residual := all_[0].clone(), weight, group), (expected, added))
        same(residual, all_[0])


def test_custom_allreduce():
    engine = ops.CustomAllreduce(dist.new_group(backend="gloo"), DEVICE, 4096)
    all_ = inputs(1024, dtype=torch.bfloat16)
    with engine.capture():
        same(engine.custom_all_reduce(own := all_[me].clone()), all_.sum(0))
    same(own, all_[me])
    assert engine.custom_all_reduce(own.repeat(3)) is None and not engine.should_custom_ar(
        own.int()
    )
    engine.close()
    assert engine.disabled and engine.custom_all_reduce(own) is None


@on_gpu
def test_streams_and_the_allocator():
    for turn in range(20):
        with torch.cuda.stream(torch.cuda.Stream()):
            torch.cuda._sleep(3_000_000 * ((turn + me) % 2))
            whole = torch.empty(n, 1 << 18, device="cuda")
            work = dist.all_gather_into_tensor(whole, whole.new_full([1 << 18], me), async_op=True)
            if turn % 2:
                work = dist.all_reduce(torch.ones(1, device="cuda"), async_op=True)
            whole.new_full([1 << 18], -1)
            work.wait()
            assert (whole == torch.arange(n, device="cuda")[:, None]).all()


@on_gpu
def test_graphs():
    own, got, whole = (torch.zeros(size, 5000, device="cuda") for size in (1, 1, n))
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        dist.all_gather_into_tensor(whole, own, async_op=True).wait()
        batch = [dist.P2POp(dist.isend, own, after), dist.P2POp(dist.irecv, got, before)]
        for work in dist.batch_isend_irecv(batch):
            work.wait()
        dist.all_reduce(own)
        total = ops.all_reduce(own)
    for turn in range(3):
        own.fill_(me + turn)
        graph.replay()
        assert (whole[after] == after + turn).all() and (got == before + turn).all()
        assert (total == n * (sum(range(n)) + n * turn)).all()


@on_gpu
def test_first_launches_beside_a_waiting_collective():
    if me == 0:
        torch.cuda._sleep(100_000_000)
    work = dist.all_reduce(own := torch.ones(9, device="cuda"), async_op=True)
    torch.ones(9, device="cuda").erfinv().cummax(0)
    work.wait()
    assert (own == n).all()


def test_a_new_default_group():
    dist.destroy_process_group()
    dist.init_process_group("causeway", "causeway://")
    dist.all_reduce(own := torch.ones(1, device=DEVICE))
    assert own == n and ops.team_of() is shmem.world()


harness.main(globals())
dist.destroy_process_group()
