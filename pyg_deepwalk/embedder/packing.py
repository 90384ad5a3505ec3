"""What a saved model keeps of its sharpening."""

from typing import Any, NamedTuple

import numpy as np
import torch

from pyg_deepwalk.embeddings.sharpening import Affine


class Sharpened(NamedTuple):
    """Final vectors, with the whitening that made them and a checksum of the trained rows."""

    vectors: np.ndarray
    whitening: Affine | None
    checksum: int


def pack(value: Any) -> Any:
    """Turns arrays into tensors and maps into pairs of them, which load without running code."""
    if isinstance(value, dict):
        return {name: pack(item) for name, item in value.items()}
    if isinstance(value, Affine):
        return tuple(map(pack, value))
    return torch.from_numpy(value) if isinstance(value, np.ndarray) else value


def unpack(value: Any) -> Any:
    """Undoes :func:`pack`, with copies, so that nothing stays mapped from the file."""
    if isinstance(value, dict):
        return {name: unpack(item) for name, item in value.items()}
    if isinstance(value, tuple):
        return Affine(*map(unpack, value))
    return value.numpy().copy() if isinstance(value, torch.Tensor) else value
