"""Copying to a GPU, and deciding whether Triton runs there."""

import logging
import os
from functools import cache

import numpy as np
import torch
from torch import Tensor
from torch.torch_version import TorchVersion

from pyg_deepwalk.core.errors import InputError, check_choice

logger = logging.getLogger(__name__)
TRITON_VARIABLE = "PYG_DEEPWALK_TRITON"
MIN_TRITON = "3.7"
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


def use_triton(device: torch.device, default: bool) -> bool:
    """Whether to take a Triton kernel: as the environment says, or else by ``default``."""
    choice = os.environ.get(TRITON_VARIABLE)
    if not choice:
        return default and device.type == "cuda" and _triton_runs_on(device)
    wanted = check_choice(TRITON_VARIABLE, choice, ("0", "1")) == "1"
    if wanted and not _has_triton():
        raise InputError(
            f"{TRITON_VARIABLE} is 1, but Triton {MIN_TRITON} or later is not installed. "
            "Unset it, or upgrade torch, which brings Triton on Linux."
        )
    return wanted


@cache
def _triton_runs_on(device: torch.device) -> bool:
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
            obstacle = f"Triton cannot start ({error})"
    logger.warning("Training goes on without the Triton kernels: %s.", obstacle)
    return False


def _has_triton() -> bool:
    try:
        import triton
    except ImportError:
        return False
    return TorchVersion(triton.__version__) >= MIN_TRITON
