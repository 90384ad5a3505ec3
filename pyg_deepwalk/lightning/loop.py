"""The parts that let Lightning's loop drive a fused update."""

import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from lightning.pytorch import Trainer
from torch import Tensor

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.nn.run import Run

# What Lightning makes of a ``max_epochs`` that was left unset.
_UNSET_EPOCHS = (None, -1, 1000)
_OWN_UPDATE = "DeepWalk's kernels compute and apply each update themselves"
_UNUSABLE_CALLBACKS = {
    "BaseFinetuning": "DeepWalk has no layers to freeze",
    "BatchSizeFinder": "A step is not a mini-batch (set the model's batch_size)",
    "GradientAccumulationScheduler": _OWN_UPDATE,
    "LearningRateFinder": "DeepWalk has its own schedule (set the model's lr)",
    "ModelPruning": _OWN_UPDATE,
    "StochasticWeightAveraging": _OWN_UPDATE,
    "WeightAveraging": _OWN_UPDATE,
}


class FusedOptimizer(torch.optim.Optimizer):
    """Calls ``update`` after the training step. Lightning counts steps through optimizers alone."""

    def __init__(self, parameters: Iterable[Tensor], update: Callable[[], None]) -> None:
        super().__init__(parameters, {})
        self.update = update

    def step(self, closure: Any = None) -> Any:
        loss = closure()
        with _interrupts_deferred():
            self.update()
        return loss


@contextmanager
def _interrupts_deferred() -> Iterator[None]:
    """Delays Ctrl-C, so that the checkpoint that it saves has tables that match its position."""
    handler = signal.getsignal(signal.SIGINT)  # Not a function where the signal is ignored.
    if not callable(handler) or threading.current_thread() is not threading.main_thread():
        yield
        return
    caught: list[int] = []
    signal.signal(signal.SIGINT, lambda number, _: caught.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
    if caught:
        signal.raise_signal(signal.SIGINT)


@contextmanager
def one_thread() -> Iterator[None]:
    """Limits torch to one thread, so that its idle threads do not take cores from the kernels."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


class Ticks:
    """A loader with one empty batch for each chunk of an epoch.

    The module draws each chunk from its own position, which is all the state that a resume needs.
    """

    def __init__(self, count: int) -> None:
        self.count = count

    def __len__(self) -> int:
        return self.count

    def __iter__(self) -> Iterator[int]:
        return iter(range(self.count))

    def state_dict(self) -> dict[str, Any]:
        return {}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Present so that Lightning knows that this loader resumes."""


def show_rate(trainer: Trainer, run: Run, position: int) -> None:
    """Puts the next step's learning rate where ``LearningRateMonitor`` reads it."""
    trainer.optimizers[0].param_groups[0]["lr"] = float(run.rates(position)[0])


def check_callbacks(trainer: Trainer) -> None:
    """Refuses the callbacks that need gradients or change the weights, and their subclasses."""
    for kind in map(type, trainer.callbacks):  # type: ignore[attr-defined]
        for base in kind.__mro__:
            if reason := _UNUSABLE_CALLBACKS.get(base.__name__):
                raise InputError(f"{reason}, so {kind.__name__} cannot work. Remove that callback.")


def adopt_trainer(trainer: Trainer, epochs: int, *, validates: bool) -> None:
    """Sets the trainer's epochs, and refuses the options with which it would train wrongly."""
    if trainer.fast_dev_run:  # type: ignore[attr-defined]
        epochs = 1
    if trainer.max_epochs not in (*_UNSET_EPOCHS, epochs):
        raise InputError(
            f"The trainer has max_epochs={trainer.max_epochs}, but the model has epochs={epochs}, "
            "which its learning rate schedule needs. Set only the model's epochs (--model.epochs)."
        )
    trainer.fit_loop.max_epochs = epochs
    if not validates:
        trainer.limit_val_batches = 0
    if trainer.accumulate_grad_batches != 1:
        raise InputError("accumulate_grad_batches must be 1. Raise the model's batch_size instead.")
    if trainer.gradient_clip_val:
        raise InputError(f"{_OWN_UPDATE}, so gradient_clip_val has no effect. Leave it out.")
    if trainer.overfit_batches:  # type: ignore[attr-defined]
        raise InputError(
            "Each step draws new walks, so overfit_batches cannot work. Use max_steps."
        )


def align_progress(checkpoint: dict[str, Any], position: int, per_epoch: int) -> None:
    """Sets the loop's counters in a checkpoint to the steps that were really taken.

    Lightning counts an epoch that ``max_steps`` or ``max_time`` cut short as a whole one, and would
    skip the rest of it. There is no public way to correct that.
    """
    loop = checkpoint["loops"]["fit_loop"]
    epoch, batch = divmod(position, per_epoch)
    begun = epoch + (batch > 0)
    epochs = {"ready": begun, "started": begun, "processed": epoch, "completed": epoch}
    loop["epoch_progress"] = {"total": epochs, "current": dict(epochs)}
    loop["epoch_loop.state_dict"]["_batches_that_stepped"] = position
    for name, total, current in (("epoch_loop", position, batch), ("epoch_loop.val_loop", 0, 0)):
        counts = {"total": dict.fromkeys(epochs, total), "current": dict.fromkeys(epochs, current)}
        loop[f"{name}.batch_progress"] = counts | {"is_last_batch": False}
