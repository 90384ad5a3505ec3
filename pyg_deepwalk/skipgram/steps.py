"""Choosing the step that suits the tables' device and type."""

from collections.abc import Callable

import torch

from pyg_deepwalk.backends.cpu.threads import num_threads
from pyg_deepwalk.backends.gpu.support import is_host, use_triton
from pyg_deepwalk.skipgram.cpu.sharded import ShardedCpuStep
from pyg_deepwalk.skipgram.cpu.step import CpuStep
from pyg_deepwalk.skipgram.reference import TorchStep
from pyg_deepwalk.skipgram.tables import Chunk, Objective, Shape, Shard, Tables

#: Whether a GPU takes the Triton step unasked. It should once that has passed on a real card.
TRITON_BY_DEFAULT = False
# The Triton step holds a whole row in registers.
_MAX_TRITON_COLUMNS = 2**14


def make_step(
    tables: Tables, objective: Objective, shape: Shape, shard: Shard | None = None
) -> Callable[[Chunk], None]:
    """Returns the fastest back end that can train these tensors."""
    device = tables.inputs.device
    tied = device.type != "meta" and tables.inputs.data_ptr() == tables.contexts.data_ptr()
    plain = not tied and all(t.dtype == torch.float32 and t.is_contiguous() for t in tables)
    narrow = tables.inputs.size(1) <= _MAX_TRITON_COLUMNS
    if plain and narrow and not is_host(device) and use_triton(device, TRITON_BY_DEFAULT):
        from pyg_deepwalk.skipgram.triton.step import TritonStep

        return TritonStep(tables, objective, shape, shard)
    if not (plain and is_host(device)):
        return TorchStep(tables, objective, shape, shard)
    problem = Tables(*(t.numpy() for t in tables)), objective, shape
    step = CpuStep(*problem) if shard is None else ShardedCpuStep(*problem, shard)
    return lambda chunk: step(chunk, num_threads())
