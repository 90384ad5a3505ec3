"""Replaying launches as a CUDA graph. Python takes longer to launch a small kernel than it runs."""

from collections.abc import Callable
from threading import Lock

import torch
from torch import Tensor

_Recording = tuple[torch.cuda.CUDAGraph, list[Tensor]]
# torch records one graph at a time in a process, and threads may train on several GPUs.
_RECORDING = Lock()


class Replays:
    """Records what one function launches, once it meets the same shapes for a second time.

    The first call has then compiled the kernels. The function must allocate nothing, and its
    launches must depend on the shapes of its arguments alone.
    """

    def __init__(self) -> None:
        self._recordings: dict[tuple[torch.Size, ...], _Recording | None] = {}

    def __call__(self, launch: Callable[..., None], *tensors: Tensor) -> None:
        shapes = tuple(tensor.shape for tensor in tensors)
        if shapes not in self._recordings:
            self._recordings[shapes] = None
            return launch(*tensors)
        self._recordings[shapes] = recording = self._recordings[shapes] or _record(launch, tensors)
        graph, arguments = recording
        for argument, tensor in zip(arguments, tensors, strict=True):
            argument.copy_(tensor)
        graph.replay()


def _record(launch: Callable[..., None], tensors: tuple[Tensor, ...]) -> _Recording:
    """Not by ``torch.cuda.graph``, which waits for the card and empties torch's cache."""
    graph, arguments = torch.cuda.CUDAGraph(), [torch.empty_like(tensor) for tensor in tensors]
    with _RECORDING, torch.cuda.stream(torch.cuda.Stream()):
        # Relaxed, so that other threads and the garbage collector may use CUDA meanwhile.
        graph.capture_begin(capture_error_mode="relaxed")
        try:
            launch(*arguments)
        finally:
            graph.capture_end()
    return graph, arguments
