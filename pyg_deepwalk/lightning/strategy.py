"""The strategy for several devices and machines."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import asdict
from datetime import timedelta
from typing import Any

from lightning.pytorch import Trainer
from lightning.pytorch.plugins.environments import SLURMEnvironment
from lightning.pytorch.strategies import DDPStrategy

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.nn.model import DeepWalk
from pyg_deepwalk.nn.sharded import check_agreement


class SplitColumns(DDPStrategy):
    """Trains one model whose embedding dimension is split among the ranks.

    It launches and connects the ranks as DDP does, but neither wraps nor synchronises the module,
    whose ranks hold different columns on purpose.

    Args:
        timeout_seconds: How long a rank waits for the others, even while rank 0 scores or saves.
        process_group_backend: How the ranks communicate. By default NCCL on GPUs and gloo on CPUs.
    """

    def __init__(
        self, timeout_seconds: float = 1800, process_group_backend: str | None = None
    ) -> None:
        super().__init__(
            timeout=timedelta(seconds=timeout_seconds), process_group_backend=process_group_backend
        )

    def setup_distributed(self) -> None:
        with _patient_threads() if self.root_device.type == "cpu" else nullcontext():
            super().setup_distributed()

    def setup(self, trainer: Trainer) -> None:
        assert self.accelerator is not None
        assert self.model is not None
        self.accelerator.setup(trainer)
        if trainer.state.fn == "fit":  # Scoring and exports need no device.
            self.precision_plugin.convert_module(self.model)
            self.model_to_device()
            self.setup_optimizers(trainer)
        self.setup_precision_plugin()

    def teardown(self) -> None:
        """Gathers the model before Lightning moves it to the CPU, where NCCL cannot send it."""
        module: Any = self.lightning_module
        if module and module.trainer.state.fn == "fit" and not module.trainer.interrupted:
            module.gather()
        super().teardown()


@contextmanager
def _patient_threads() -> Iterator[None]:
    """Makes the threads that start inside it wait for a free core when they wake.

    With every core busy, gloo's event thread otherwise interrupts the thread that it waits for,
    and each exchange takes several times as long.
    """
    if sys.platform != "linux" or os.sched_getscheduler(0) != os.SCHED_OTHER:
        yield
        return
    with suppress(OSError):  # Some sandboxes forbid it, which costs only speed.
        os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    try:
        yield
    finally:
        with suppress(OSError):
            os.sched_setscheduler(0, os.SCHED_OTHER, os.sched_param(0))


def check_trainer(trainer: Trainer) -> None:
    """Refuses a device, a precision or a strategy with which the kernels would not work."""
    if (kind := trainer.strategy.root_device.type) not in ("cpu", "cuda"):
        raise InputError(
            f"The trainer has accelerator={kind}, but DeepWalk runs only on the CPU and on CUDA "
            'GPUs. Use Trainer(accelerator="cpu") or --trainer.accelerator cpu.'
        )
    if trainer.precision != "32-true":
        raise InputError(
            f"The trainer has precision={trainer.precision}, but DeepWalk's kernels do not use "
            "it. Leave it at 32-true. For 16-bit tables, set the model's dtype to bfloat16."
        )
    # DDP synchronises only the gradients of autograd, which the kernels do not use.
    if trainer.world_size > 1 and not isinstance(trainer.strategy, SplitColumns):
        raise InputError(
            f"{type(trainer.strategy).__name__} would train {trainer.world_size} unrelated copies. "
            "Write Trainer(strategy=SplitColumns(), ...), from pyg_deepwalk.lightning."
        )


def check_ranks(model: DeepWalk, trainer: Trainer, **run: object) -> None:
    """Refuses ranks that would take different steps, and so wait for each other forever."""
    if model.shard is not None:
        names = "max_steps", "limit_train_batches", "limit_val_batches", "val_check_interval"
        run |= {name: getattr(trainer, name) for name in (*names, "check_val_every_n_epoch")}
        run["epochs_trained"] = model.epochs_trained
        check_agreement(model.graph, **asdict(model.settings), **run)


def choose_strategy(strategy: object, devices: object, num_nodes: int) -> dict[str, object]:
    """Returns the trainer arguments to change so that the ranks asked for train one model."""
    changes: dict[str, object] = {}
    if (devices, num_nodes) in ((1, 1), ("1", 1)):
        ranks, machines = _launched()
        if ranks == 1:
            return changes
        changes = {"devices": ranks // machines, "num_nodes": machines}
    return changes | ({"strategy": SplitColumns()} if strategy in ("auto", "ddp") else {})


def _launched() -> tuple[int, int]:
    """The ranks and machines that ``torchrun`` or ``srun`` has started."""
    names = "WORLD_SIZE", "GROUP_WORLD_SIZE"
    # An interactive shell has the variables of a step too, though no other task runs the command.
    if names[1] not in os.environ and SLURMEnvironment.detect():
        names = "SLURM_STEP_NUM_TASKS", "SLURM_STEP_NUM_NODES"
    if all(name in os.environ for name in names):
        return int(os.environ[names[0]]), int(os.environ[names[1]])
    return 1, 1
