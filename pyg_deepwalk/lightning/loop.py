"""The parts that let Lightning's loop drive a fused update."""

import signal
import threading
from collections import UserList
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from lightning.pytorch import Trainer, callbacks
from torch import Tensor

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.nn.run import Run

# What Lightning makes of a ``max_epochs`` that was left unset.
_UNSET_EPOCHS = (None, -1, 1000)
_UNUSABLE_CALLBACKS = (
    callbacks.BaseFinetuning,
    callbacks.BatchSizeFinder,
    callbacks.GradientAccumulationScheduler,
    callbacks.LearningRateFinder,
    callbacks.ModelPruning,
    callbacks.StochasticWeightAveraging,
    callbacks.WeightAveraging,
)


class FusedOptimizer(torch.optim.Optimizer):
    """Calls ``update`` after the training step. Lightning counts steps through optimizers alone."""

    def __init__(self, parameters: Iterable[Tensor], update: Callable[[], None]) -> None:
        super().__init__(parameters, {})
        self.update = update

    def step(self, closure: Any = None) -> Any:
        loss = closure()
        with interrupts_deferred():
            self.update()
        return loss


@contextmanager
def interrupts_deferred() -> Iterator[None]:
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


class Ticks(UserList[int]):
    """A loader with one empty batch for each chunk of an epoch.

    The module draws each chunk from its own position, which is all the state that a resume needs.
    """

    def state_dict(self) -> dict[str, Any]:
        return {}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Present so that Lightning knows that this loader resumes."""


def show_rate(trainer: Trainer, run: Run, position: int) -> None:
    """Puts the next step's learning rate where ``LearningRateMonitor`` reads it."""
    trainer.optimizers[0].param_groups[0]["lr"] = float(run.rates(position)[0])


def refuse_unusable(trainer: Any) -> None:
    """Refuses the callbacks and flags that need gradients or batches, or change the weights."""
    names = [type(c).__name__ for c in trainer.callbacks if isinstance(c, _UNUSABLE_CALLBACKS)]
    defaults = {"accumulate_grad_batches": 1, "gradient_clip_val": 0, "overfit_batches": 0}
    names += [name for name, off in defaults.items() if getattr(trainer, name) not in (off, None)]
    if names:
        raise InputError(
            f"{names[0]} cannot work, because DeepWalk's kernels draw each batch and apply its "
            "update themselves. Remove it. The model has its own options lr and batch_size."
        )


def adopt_trainer(trainer: Trainer, epochs: int, *, validates: bool) -> None:
    """Sets the trainer's epochs, which the learning rate schedule fixes."""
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
