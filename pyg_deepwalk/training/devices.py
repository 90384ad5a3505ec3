"""Checking the device that a user asks for."""

import multiprocessing
import os

import torch

from pyg_deepwalk.errors import InputError
from pyg_deepwalk.graph import Graph
from pyg_deepwalk.settings import Settings
from pyg_deepwalk.training.defaults import SHARED_NEGATIVES

_FIRST_PROCESS = os.getpid()


def avoid_fork_hang() -> None:
    """Keeps torch to one thread in a forked process, as ``DataLoader`` does in its workers.

    The child has none of its parent's OpenMP threads, and would wait for them for ever.
    """
    in_worker = multiprocessing.parent_process() is not None
    forked_worker = in_worker and multiprocessing.get_start_method(allow_none=True) == "fork"
    if forked_worker or os.getpid() != _FIRST_PROCESS:
        torch.set_num_threads(1)


def check_device(device: str | torch.device) -> torch.device:
    """Returns ``device`` if this machine has it."""
    try:
        device = torch.device(device)
    except (RuntimeError, TypeError) as error:
        raise InputError(f"device must be cpu, cuda or cuda:N, not {device!r}.") from error
    if device.type not in ("cpu", "cuda"):
        raise InputError(f"device must be cpu, cuda or cuda:N, not {str(device)!r}.")
    if device.type == "cuda" and (device.index or 0) >= (count := torch.cuda.device_count()):
        raise InputError(f"device is {device}, but torch finds {count} GPUs. Use the device cpu.")
    return device


def check_device_memory(
    device: torch.device, graph: Graph, settings: Settings, columns: int
) -> None:
    """Refuses a GPU without room for the tables, the graph, the samplers and the gradients."""
    assert settings.batch_size is not None
    assert settings.walks_per_node is not None
    walks = min(settings.batch_size, graph.num_nodes * settings.walks_per_node)
    needed = graph.num_nodes * (8 * columns + 52)
    needed += graph.num_edges * (4 if graph.weight is None else 16 + 4 * settings.is_biased)
    needed += 4 * columns * walks * (2 * settings.walk_length + SHARED_NEGATIVES)
    # What torch has reserved and does not use is free to us, though not to the driver.
    spare = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
    if needed > (free := torch.cuda.mem_get_info(device)[0] + spare):
        raise InputError(
            f"Training {graph.num_nodes:,} nodes in {settings.embedding_dim:,} dimensions would "
            f"need {needed / 1e9:,.1f} GB on {device}, and {free / 1e9:,.1f} GB are free. "
            "Lower embedding_dim or batch_size, or use more GPUs (--trainer.devices)."
        )
