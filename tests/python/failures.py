"""Each case fails its job, with SHMEM_ON_FAILURE=return, and the next starts a new one."""

import contextlib
import gc
import os
import time
import weakref
from datetime import timedelta

import numpy as np
import torch
import torch.distributed as dist

import causeway_shmem as shmem
import causeway_shmem.torch  # noqa: F401
import harness
from causeway_shmem._host_queue import HostQueue
from causeway_shmem.torch._timeout import comes_within
from causeway_shmem.torch._work import HostWork
from harness import DEVICE, raises

me, n = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
FAILED = shmem.JobFailedError, "the job has failed, as it was revoked"


def start_group(seconds=30):
    dist.init_process_group("causeway", timeout=timedelta(seconds=seconds))
    dist.all_reduce(total := torch.ones(3, device=DEVICE))
    assert total.tolist() == [n] * 3


def test_arrays():
    shmem.init()
    word, local = shmem.zeros(1, "int64", DEVICE), np.zeros(1, "int64")
    view = word.torch()
    with raises(*FAILED):
        shmem.barrier()
        if me == 0:
            shmem.revoke()
        shmem.wait_until(word, "==", 1)
    for call in (
        lambda: shmem.get(local, word, 0),
        lambda: shmem.atomic_fetch(word, 0),
        lambda: shmem.test(word, "==", 1),
        lambda: shmem.world().all_reduce(word, word),
        lambda: shmem.Team.of(range(n)),
        lambda: shmem.zeros(1, "int64"),
        shmem.barrier,
        shmem.check,
    ):
        with raises(*FAILED):
            call()
    shmem.finalize()
    assert view.item() == 0
    with raises(RuntimeError, "views of its arrays"):
        shmem.init()
    del view
    gc.collect()
    shmem.init()
    shmem.check()
    shmem.finalize()


@harness.on_gpu
def test_triton():
    import triton_kernels as kernels

    out = torch.empty(kernels.TILE.value, dtype=torch.int32, device=DEVICE)
    # The second job uses the kernel that the first has loaded.
    for _ in range(2):
        shmem.init()
        word = shmem.zeros(1, "int64", DEVICE).torch()
        kernels.status_after_wait[(1,)](out, word, 0)
        assert not out.any()
        with contextlib.suppress(shmem.JobFailedError):
            shmem.barrier()
        kernels.status_after_wait[(1,)](out, word, 7)
        if me == 0:
            time.sleep(0.5)
            shmem.revoke()
        assert out.all()
        # That ends the first thread, and the others must still know.
        kernels.status_after_misuse[(1,)](out.zero_(), word)
        assert (out != 0).sum() > len(out) // 2
        del word
        shmem.finalize()


def test_abort():
    start_group()
    ones, works = torch.ones(100000, device=DEVICE), []
    with raises(*FAILED):
        dist.barrier()
        if me == 0:
            time.sleep(1)
            dist.group.WORLD.abort()
            shmem.check()
        works = [dist.all_reduce(ones, async_op=True), dist.irecv(ones.clone(), 0)]
        with raises(*FAILED):
            works[1].wait()
        works[0].wait()
    dist.destroy_process_group()
    start_group()
    for work in works:
        assert not work.is_success()
        with raises(*FAILED):
            work.wait()
    dist.destroy_process_group()


def test_errors_hold_no_frames():
    """A DDP module that lived on would keep its hooks, and spoil the next one."""
    model = torch.nn.Linear(3, 1).to(DEVICE)
    inputs = torch.ones(3, device=DEVICE)

    def raise_error_of(work):
        with contextlib.suppress(shmem.JobFailedError):
            work.wait()
        raise work.exception()

    def train_after_failure(call, modules):
        module = torch.nn.parallel.DistributedDataParallel(model, init_sync=False)
        modules.add(module)
        loss = module(inputs).sum()
        with contextlib.suppress(shmem.JobFailedError):
            dist.barrier()
        shmem.revoke()
        call(loss)

    # PyTorch's imports on first use leave cycles of their own.
    start_group()
    torch.nn.parallel.DistributedDataParallel(model)(inputs).sum().backward()
    dist.destroy_process_group()
    gc.collect()
    gc.disable()
    for call in (
        lambda loss: loss.backward(),
        lambda loss: raise_error_of(dist.all_reduce(inputs.clone(), async_op=True)),
        lambda loss: dist.all_reduce(inputs.clone()),
        lambda loss: dist.all_reduce(inputs.clone(), async_op=True).wait(),
        lambda loss: dist.all_reduce(inputs.clone(), async_op=True).get_future().wait(),
        lambda loss: dist.irecv(inputs.clone(), (me + 1) % n).wait(),
    ):
        start_group()
        modules = weakref.WeakSet()
        try:
            train_after_failure(call, modules)
        except RuntimeError as error:
            assert FAILED[1] in str(error)
        else:
            raise AssertionError("no error")
        dist.destroy_process_group()
        # On a GPU, autograd's thread lets go of the error only after backward() has raised it.
        assert comes_within(5, lambda modules=modules: not modules)
    gc.enable()


def test_interrupted_work():
    def interrupt():
        raise KeyboardInterrupt

    queue = HostQueue()
    with queue, raises(KeyboardInterrupt, ""):
        (work := HostWork(queue, interrupt, [])).wait()
    queue.close()
    assert work.is_completed()
    with raises(RuntimeError, "was interrupted"):
        work.get_future().wait()


def test_timeout():
    start_group()
    dist.group.WORLD.set_timeout(timedelta(seconds=1))
    with raises(*FAILED):
        while me == 0:
            time.sleep(0.1)
            shmem.check()
        dist.all_reduce(torch.ones(3, device=DEVICE))
    with raises(*FAILED):
        dist.new_group()
    dist.destroy_process_group()


def test_a_new_group_follows():
    start_group()
    dist.destroy_process_group()


harness.main(globals())
