"""Copying to a GPU, and deciding whether Triton runs there."""

import logging
import os
from collections.abc import Callable, Hashable
from functools import cache
from textwrap import shorten

import numpy as np
import torch
from torch import Tensor
from torch.torch_version import TorchVersion

from pyg_deepwalk.core.errors import InputError, check_choice

logger = logging.getLogger(__name__)
TRITON_VARIABLE = "PYG_DEEPWALK_TRITON"
MIN_TRITON = "3.6"
#: Where the Numba kernels run. Tests empty it, to take a GPU's path on the CPU.
HOST_TYPES: tuple[str, ...] = ("cpu",)


def is_host(device: torch.device) -> bool:
    return device.type in HOST_TYPES


def upload(values: np.ndarray | Tensor, device: torch.device) -> Tensor:
    """Copies to ``device`` without waiting for its queue, as a copy from pageable memory would."""
    tensor = torch.as_tensor(values)
    if tensor.is_cpu and device.type == "cuda":
        return tensor.pin_memory().to(device, non_blocking=True)
    return tensor.to(device)


def use_triton(
    device: torch.device, kernel: str, agrees: Callable[..., bool], *variant: Hashable
) -> bool:
    """Whether to take a Triton kernel: as the environment says, or else if it passes its check.

    Args:
        device: Where the kernel would run.
        kernel: Its name in the log.
        agrees: The check. ``agrees(device, *variant)`` is called once in a process.
        *variant: What the kernel is compiled for.
    """
    choice = os.environ.get(TRITON_VARIABLE)
    if not choice:
        return _triton_runs_on(device) and _passes(device, kernel, agrees, *variant)
    wanted = check_choice(TRITON_VARIABLE, choice, ("0", "1")) == "1"
    if wanted and not _has_triton():
        raise InputError(
            f"{TRITON_VARIABLE} is 1, but Triton {MIN_TRITON} or later is not installed. "
            "Unset it, or upgrade torch, which brings Triton on Linux."
        )
    return wanted


@cache
def _passes(
    device: torch.device, kernel: str, agrees: Callable[..., bool], *variant: Hashable
) -> bool:
    try:
        with torch.device("cpu"), torch.inference_mode(False):  # Whatever the caller has set.
            if agrees(device, *variant):
                return True
        fault = "gave a wrong result"
    except Exception as error:
        fault = f"failed ({_one_line(error)})"
    logger.warning(
        "The Triton %s %s in a check on %s, so training takes a slower one.", kernel, fault, device
    )
    return False


@cache
def _triton_runs_on(device: torch.device) -> bool:
    if device.type != "cuda":
        return False
    if torch.version.hip or torch.cuda.get_device_capability(device) < (8, 0):
        obstacle = "the Triton kernels need an NVIDIA card from Ampere on"
    elif not _has_triton():
        obstacle = f"Triton {MIN_TRITON} or later is not installed"
    else:
        import triton

        try:  # This builds a C module, and many containers have no compiler or no Python.h.
            triton.runtime.driver.active.get_current_target()
            return True
        except Exception as error:
            obstacle = f"Triton cannot start ({_one_line(error)})"
    logger.warning("Training goes on without the Triton kernels: %s.", obstacle)
    return False


def _one_line(error: Exception) -> str:
    return shorten(f"{type(error).__name__}: {error}", 200)


def _has_triton() -> bool:
    try:
        import triton
    except ImportError:
        return False
    return TorchVersion(triton.__version__) >= MIN_TRITON
