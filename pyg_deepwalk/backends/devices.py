"""Checking the device that a user asks for."""

import multiprocessing
import os

import torch

from pyg_deepwalk.core.errors import InputError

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
