"""Allocating and initialising the tables, and knowing when they change."""

import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch

from pyg_deepwalk.backends.cpu.jit import aligned_zeros, kernel
from pyg_deepwalk.backends.cpu.random import Stream, fraction, random_bits, stream_key
from pyg_deepwalk.backends.cpu.simd import SPAN
from pyg_deepwalk.backends.cpu.threads import in_shares, num_threads
from pyg_deepwalk.backends.gpu.support import upload
from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.core.memory import require_memory
from pyg_deepwalk.core.scratch import in_file, is_large, row_blocks
from pyg_deepwalk.nn import defaults
from pyg_deepwalk.nn.batch_size import most_rows
from pyg_deepwalk.nn.run import batch_size_of, chunk_size
from pyg_deepwalk.nn.settings import Settings
from pyg_deepwalk.skipgram.tables import Tables
from pyg_deepwalk.walks.metapaths import walked_graph
from pyg_deepwalk.walks.statistics import walk_lengths

# A chunk's walks and negatives on a GPU, with their sorted keys and the sort's working space.
_CHUNK_BYTES_PER_SLOT = 48
_SAMPLE_ROWS = 256
_BLOCK_VALUES = 2**22


@dataclass
class Changes:
    """Counts the changes to a model's tables.

    It is apart from the model, so that the tables' hooks form no cycle that would keep them alive.
    """

    revision: int = 0
    untouched: bool = False

    def note(self, _: object = None) -> None:
        self.revision, self.untouched = self.revision + 1, False

    def watch(self, tables: Iterable[torch.Tensor]) -> None:
        """Counts each gradient as a change, because an optimizer's step follows it."""
        for table in tables:
            if table.requires_grad:
                table.register_post_accumulate_grad_hook(self.note)


def check_memory(graph: Graph, settings: Settings, columns: int) -> None:
    """Refuses a model whose tables, samplers and gradient buffer cannot fit."""
    per_edge = 0 if graph.weight is None else 12  # The alias tables.
    needed = graph.num_nodes * (_row_bytes(settings, columns) + 96) + per_edge * graph.num_edges
    require_memory(
        needed + 4 * _slots(graph, settings)[0] * (columns + SPAN),
        f"Training {graph.num_nodes:,} nodes in {settings.embedding_dim:,} dimensions",
        f"{_less_memory(settings)}, or check that the nodes are numbered without gaps.",
    )


def new_table(num_nodes: int, columns: int, settings: Settings) -> torch.Tensor:
    """Returns zeros, which take no memory until they are written to."""
    if settings.dtype == "float32":
        return torch.from_numpy(aligned_zeros(num_nodes, columns))
    return torch.from_numpy(aligned_zeros(num_nodes, columns, dtype=np.int16)).view(torch.bfloat16)


def share_large(module: torch.nn.Module, state: dict[str, torch.Tensor]) -> None:
    """Makes the large tensors of a state the tables themselves, so that loading copies nothing."""
    for name, table in module.named_parameters():
        given = state[name]
        if is_large(table) and (given.shape, given.dtype) == (table.shape, table.dtype):
            table.data = given.cpu().contiguous()


@contextmanager
def set_aside(tables: Iterable[torch.Tensor]) -> Iterator[None]:
    """Maps large tables from temporary files for a while, to make room for another model."""
    moved = []
    try:
        for table in (t for t in tables if t.is_cpu and t.is_contiguous() and is_large(t)):
            stored = in_file([table.detach().view(torch.uint8).numpy()])
            memory, offset = weakref.ref(table.untyped_storage()), table.storage_offset()
            table.data = torch.from_numpy(stored).view(table.dtype).view(table.shape)
            if (used := memory()) is None:
                moved.append((table, stored.reshape(len(table), -1)))
            else:  # A run or a user has a view of the table, which must go on seeing it.
                table.data = table.new_empty(0).set_(used, offset, table.shape, table.stride())
        yield
    finally:
        for table, stored in moved:
            back = aligned_zeros(*stored.shape, dtype=np.uint8)
            for rows in row_blocks(stored):
                back[rows] = stored[rows]
            table.data = torch.from_numpy(back).view(table.dtype)


def _row_bytes(settings: Settings, columns: int) -> int:
    """The size of one node's rows in both tables."""
    return 2 * columns * getattr(torch, settings.dtype).itemsize


def _less_memory(settings: Settings) -> str:
    if settings.dtype == "float32":
        return 'Give dtype="bfloat16" to halve the tables, lower embedding_dim or batch_size'
    return "Lower embedding_dim or batch_size"


def check_shapes(tables: Tables, num_nodes: int, columns: int) -> None:
    """Refuses tables that were replaced by ones of another shape. The kernels check no bounds."""
    names = "embedding.weight", "context.weight", "input_state", "context_state"
    shapes = [[num_nodes, columns]] * 2 + [[num_nodes]] * 2
    for name, table, shape in zip(names, tables, shapes, strict=True):
        if list(table.shape) != shape:
            raise InputError(f"{name} must have the shape {shape}, not {list(table.shape)}.")


def initialise(tables: Tables, graph: Graph, settings: Settings, first_column: int = 0) -> None:
    """Fills tables that hold the columns from ``first_column`` on.

    A node that no walk can visit gets zeros, which it keeps, as it is never a negative either.
    """
    assert settings.seed is not None
    isolated = torch.from_numpy(np.flatnonzero(walked_graph(graph, settings).isolated))
    for number, bound in enumerate(_initial_bounds(graph, settings)):
        table, key = tables[number], stream_key(settings.seed, Stream.INIT, number)
        _fill(table, first_column, settings.embedding_dim, bound, key)
        table.index_fill_(0, isolated.to(table.device), 0)
    for state, value in zip(tables[2:], defaults.initial_states(settings), strict=True):
        state.fill_(value)


def offset_contexts(tables: Tables, graph: Graph, settings: Settings) -> None:
    """Adds ``CONTEXT_OFFSET`` to the initial contexts, against the mean of a sample of the inputs.

    It is no part of the initial values, because it slows down other optimisers.
    """
    live, device = ~walked_graph(graph, settings).isolated, tables.inputs.device
    sample = np.flatnonzero(live)
    rows = upload(sample[:: 1 + len(sample) // _SAMPLE_ROWS].copy(), device)
    signs = 2.0 * (tables.inputs[rows].double().sum(dim=0) < 0) - 1
    offset = signs * (defaults.CONTEXT_OFFSET / settings.embedding_dim**0.5)
    tables.contexts.addr_(upload(live, device).to(tables.contexts), offset.to(tables.contexts))


def _initial_bounds(graph: Graph, settings: Settings) -> list[float]:
    """The largest initial value of an input and of a context."""
    lengths = (settings.walks_per_node or 0) * walk_lengths(graph, settings)
    return [norm * (3 / settings.embedding_dim) ** 0.5 for norm in defaults.initial_norms(lengths)]


def _fill(table: torch.Tensor, first_column: int, dim: int, bound: float, key: int) -> None:
    """Values that must be converted or moved are drawn a block at a time."""
    direct, first = table.is_cpu and table.dtype == torch.float32, first_column
    for rows in table.split(1 + _BLOCK_VALUES // dim):
        values = rows.numpy() if direct else np.empty(rows.shape, np.float32)
        in_shares(partial(_uniform, values, first, dim, bound, key), len(rows), num_threads())
        first += len(rows) * dim
        if not direct:
            rows.copy_(torch.from_numpy(values))


@kernel
def _uniform(
    out: np.ndarray, first: int, dim: int, bound: float, key: int, start: int, stop: int
) -> None:
    for i in range(start, stop):
        for k in range(out.shape[1]):
            value = fraction(random_bits(key, first + i * dim + k))
            out[i, k] = (value - np.float32(0.5)) * np.float32(2 * bound)


def check_device_memory(
    device: torch.device, graph: Graph, settings: Settings, columns: int, with_tables: bool = True
) -> None:
    """Refuses a GPU without room for the tables, the graph, the samplers, a chunk and gradients."""
    needed = graph.num_nodes * (with_tables * (_row_bytes(settings, columns) + 8) + 44)
    needed += graph.num_edges * (4 if graph.weight is None else 16 + 4 * settings.is_biased)
    in_batch, in_chunk = _slots(graph, settings)
    needed += 4 * columns * in_batch + _CHUNK_BYTES_PER_SLOT * in_chunk
    # What torch has reserved and does not use is free to us, though not to the driver.
    spare = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
    if needed > (free := torch.cuda.mem_get_info(device)[0] + spare):
        raise InputError(
            f"Training {graph.num_nodes:,} nodes in {settings.embedding_dim:,} dimensions would "
            f"need {needed / 1e9:,.1f} GB on {device}, and {free / 1e9:,.1f} GB are free. "
            f"{_less_memory(settings)}, or use more GPUs (--trainer.devices)."
        )


def _slots(graph: Graph, settings: Settings) -> tuple[int, int]:
    """The number of gradient rows of one mini-batch, and of all those in a chunk."""
    assert settings.walks_per_node is not None
    walks, length = graph.num_nodes * settings.walks_per_node, settings.walk_length
    size, rows = batch_size_of(settings, walks), most_rows(length)
    return size * rows, min(chunk_size(size, length, graph.num_nodes), walks) * rows
