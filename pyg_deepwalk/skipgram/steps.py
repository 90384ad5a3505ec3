"""Choosing the step that suits the tables' device and type."""

import logging
from collections.abc import Callable

import torch

from pyg_deepwalk.backends.cpu.threads import num_threads
from pyg_deepwalk.backends.gpu.support import is_host, use_triton
from pyg_deepwalk.skipgram.cpu.sharded import ShardedCpuStep
from pyg_deepwalk.skipgram.cpu.step import CpuStep
from pyg_deepwalk.skipgram.reference import TorchStep
from pyg_deepwalk.skipgram.tables import Chunk, Objective, Shape, Shard, Tables
from pyg_deepwalk.skipgram.triton.check import step_agrees

logger = logging.getLogger(__name__)
# The Triton step holds a whole row in registers.
_MAX_TRITON_COLUMNS = 2**14
_KERNEL_TYPES = [(t, t, torch.float32, torch.float32) for t in (torch.float32, torch.bfloat16)]


def make_step(
    tables: Tables, objective: Objective, shape: Shape, shard: Shard | None = None
) -> Callable[[Chunk], None]:
    """Returns the fastest back end that can train these tensors."""
    device = tables.inputs.device
    tied = device.type != "meta" and tables.inputs.data_ptr() == tables.contexts.data_ptr()
    usual = tuple(t.dtype for t in tables) in _KERNEL_TYPES
    plain = usual and not tied and all(t.is_contiguous() for t in tables)
    if not is_host(device) and _takes_triton(tables, objective, shape, shard, plain):
        from pyg_deepwalk.skipgram.triton.step import TritonStep

        return TritonStep(tables, objective, shape, shard)
    if not (plain and is_host(device)):
        return TorchStep(tables, objective, shape, shard)
    bits = (t.view(torch.uint16) if t.dtype == torch.bfloat16 else t for t in tables)
    problem = Tables(*(t.numpy() for t in bits)), objective, shape
    step = CpuStep(*problem) if shard is None else ShardedCpuStep(*problem, shard)
    return lambda chunk: step(chunk, num_threads())


def _takes_triton(
    tables: Tables, objective: Objective, shape: Shape, shard: Shard | None, plain: bool
) -> bool:
    """The two steps lay out what they exchange differently, so all ranks must take the same one."""
    device, dim = tables.inputs.device, tables.inputs.size(1)
    # The kernels are the same for every batch size and packing, so one check serves all.
    shape = shape._replace(batch_size=0, packed=1)
    variant = dim, tables.inputs.dtype, objective, shape, shard and shard.dim
    suited = plain and dim <= _MAX_TRITON_COLUMNS
    able = suited and use_triton(device, "step", step_agrees, *variant)
    if shard is None:
        return able
    unable = torch.tensor([not able], dtype=torch.int32, device=device)
    shard.all_reduce(unable)
    if able and unable.item():
        logger.warning("Another rank cannot take the Triton step, so all take the torch step.")
    return not unable.item()
