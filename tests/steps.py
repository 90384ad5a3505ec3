"""What the tests of every Skip-Gram step share."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from threading import Barrier
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from hypothesis import strategies as st

from pyg_deepwalk.skipgram.reference import TorchStep
from pyg_deepwalk.skipgram.tables import Chunk, Shape, Shard, Tables


def shapes(tiles, length, turns):
    """Shapes up to these sizes, with up to five walks in a tile."""
    return st.builds(
        lambda tiles, length, turns, used, packed: Shape(
            tiles * packed, length, turns * used, used, packed
        ),
        *(st.integers(1, tiles), st.integers(2, length), st.integers(1, turns)),
        *(st.sampled_from([4, 8, 12, 20]), st.integers(1, 5)),
    )


def problem(nodes, dim, shape, window=5, scale=1.0):
    """Two and a half mini-batches, in which nodes repeat and a third of the walks end early."""
    rng = np.random.default_rng(dim)
    count = 2 * shape.batch_size + -(-shape.batch_size // 2)
    walks = rng.integers(nodes, size=(count, shape.length), dtype=np.int32)
    for walk in walks[::3]:
        walk[rng.integers(1, shape.length) :] = -1
    tiles, widest = -(-count // shape.packed), min(window, shape.length - 1)
    negatives = rng.integers(nodes, size=(tiles, shape.shared), dtype=np.int32)
    windows = rng.integers(1, widest + 1, tiles, dtype=np.int32)
    windows[0] = widest
    rates = np.float32([0.2, 0.1, 0.05])[: -(-count // shape.batch_size)]
    weights = rng.normal(0, scale * dim**-0.25, (2, nodes, dim))
    tables = [
        torch.tensor(x, dtype=torch.float32) for x in (*weights, *rng.uniform(1, 9, (2, nodes)))
    ]
    return Tables(*tables), Chunk(walks, negatives, windows, rates)


def assert_matches_torch(tables, objective, shape, chunk, train):
    expected = Tables(*(table.double().cpu() for table in tables))
    TorchStep(expected, objective, shape)(chunk)
    train()
    for found, wanted in zip(tables, expected, strict=True):
        torch.testing.assert_close(found.double().cpu(), wanted, rtol=2e-4, atol=2e-5)


def assert_rounds_as_torch(tables, objective, shape, chunk, make_step):
    """In one mini-batch on bfloat16 tables, each value is next to the exact one.

    Only the few that lie near their row's threshold may be rounded the other way than in torch.
    """
    count = shape.batch_size
    chunk = Chunk(chunk.walks[:count], *(p[: shape.tiles] for p in chunk[1:3]), chunk.rates[:1])
    found = Tables(*(table.bfloat16() for table in tables[:2]), *tables[2:])
    exact = Tables(*(table.double().cpu() for table in found))
    rounded = Tables(*(table.cpu().clone() for table in (*found[:2], *exact[2:])))
    for expected in (exact, rounded):
        TorchStep(expected, objective, shape)(chunk)
    make_step(found, objective, shape)(chunk)
    for ours, right, same in zip(found[:2], exact[:2], rounded[:2], strict=True):
        assert (ours.cpu() != same).sum() <= 1 + ours.numel() // 200
        torch.testing.assert_close(ours.double().cpu(), right, rtol=2**-7 + 2e-4, atol=2e-5)
    torch.testing.assert_close([t.double().cpu() for t in found[2:]], exact[2:], rtol=2e-4, atol=0)


def in_ranks(tables, ranks, train):
    """Splits the columns, runs ``train(tables, shard, rank)`` in threads, and joins them."""
    barrier, posted = Barrier(ranks, timeout=100), [None] * ranks

    def run(rank):
        def all_reduce(tensor):
            posted[rank] = tensor.clone()
            barrier.wait()
            tensor.copy_(sum(posted))
            barrier.wait()

        columns = [table.tensor_split(ranks, dim=1)[rank] for table in tables[:2]]
        part = Tables(
            *(
                table.clone(memory_format=torch.contiguous_format)
                for table in (*columns, *tables[2:])
            )
        )
        train(part, Shard(tables.inputs.size(1), all_reduce), rank)
        return part

    with ThreadPoolExecutor(ranks) as pool:
        parts = list(pool.map(run, range(ranks)))
    for number, table in enumerate(tables):
        pieces = [part[number] for part in parts]
        assert number < 2 or all(torch.equal(piece, pieces[0]) for piece in pieces)
        table.copy_(torch.cat(pieces, dim=1) if number < 2 else pieces[0])


def record_as_a_call(launch, tensors):
    """Stands in for a CUDA graph, which likewise sees only the tensors that it was recorded on."""
    arguments = [torch.empty_like(tensor) for tensor in tensors]
    return SimpleNamespace(replay=partial(launch, *arguments)), arguments


@contextmanager
def on_the_host():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("pyg_deepwalk.backends.gpu.support.HOST_TYPES", ("cpu",))
        yield
