"""Comparing the Triton step with the torch step, before a device first trains with it."""

import numpy as np
import torch

from pyg_deepwalk.core.graph import PAD
from pyg_deepwalk.skipgram.reference import TorchStep
from pyg_deepwalk.skipgram.tables import Chunk, Objective, Shape, Shard, Tables

# So few that every row is a hub, whose gradients are summed in pieces.
_NODES = 5
# The largest error in a table, as a part of the largest change in it. In bfloat16, one step that is
# rounded the other way makes a large difference.
_TOLERANCE = {torch.float32: 1e-3, torch.bfloat16: 0.1}


def step_agrees(
    device: torch.device,
    dim: int,
    dtype: torch.dtype,
    objective: Objective,
    shape: Shape,
    whole_dim: int | None,
) -> bool:
    """Trains tables of its own with both steps, the torch step in float64 on the CPU.

    The kernels are compiled for ``dim``, ``dtype``, the window and the walks' shape. So these are
    the user's, which checks the very kernels that will train, and compiles no others.
    ``whole_dim`` is set for one of several ranks, which checks its own columns alone.
    """
    from pyg_deepwalk.skipgram.triton.step import TritonStep

    start, shape, chunks = _tiny_problem(dim, objective, shape)
    types = dtype, dtype, torch.float32, torch.float32
    found = Tables(*(torch.tensor(x).to(device, t) for x, t in zip(start, types, strict=True)))
    expected = Tables(*(torch.tensor(x, dtype=torch.float64) for x in start))
    shard = None if whole_dim is None else Shard(whole_dim, lambda tensor: None)
    for kind, tables in (TritonStep, found), (TorchStep, expected):
        step = kind(tables, objective, shape, shard)
        for chunk in chunks:
            step(chunk)
    return all(
        (ours.cpu() - right).abs().max() <= _TOLERANCE[dtype] * abs(right.numpy() - x).max()
        for ours, right, x in zip(found, expected, start, strict=True)
    )


def _tiny_problem(
    dim: int, objective: Objective, shape: Shape
) -> tuple[Tables, Shape, list[Chunk]]:
    """Returns tables as arrays, ``shape`` with a tiny batch size, and three chunks of it.

    The first chunk is launched from Python, the second is recorded as a CUDA graph, and the third
    is only replayed. Each has a walk that ends early, and a last mini-batch that is short.
    """
    shape = shape._replace(batch_size=2, packed=2)
    rng, count, chunks = np.random.default_rng(0), shape.batch_size + 1, []
    for turn in (1, 2, 3):
        walks = rng.integers(_NODES, size=(count, shape.length), dtype=np.int32)
        walks[0, shape.length // 2 :] = PAD
        negatives = rng.integers(_NODES, size=(2, shape.shared), dtype=np.int32)
        windows = objective.windows(rng.random(2), shape.length)
        rates = np.array([0.4, 0.2]) / (turn * dim**0.5)
        chunks.append(Chunk(walks, negatives, windows, rates.astype(np.float32)))
    rows = rng.normal(0, dim**-0.5, (2, _NODES, dim))
    return Tables(*rows, *rng.uniform(0.5, 1, (2, _NODES)) / dim), shape, chunks
