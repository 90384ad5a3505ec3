"""When a run writes its checkpoint."""

import logging
import re
import shlex
import signal
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from time import monotonic

from lightning.fabric.utilities.cloud_io import get_filesystem
from lightning.pytorch import Callback, LightningModule, Trainer
from lightning.pytorch.callbacks import Checkpoint
from lightning.pytorch.utilities.exceptions import SIGTERMException

from pyg_deepwalk.io.output import check_outputs, user_path

logger = logging.getLogger(__name__)


class LatestCheckpoint(Checkpoint):
    """Keeps one file, ``last.ckpt``, written at intervals, at the end, on Ctrl-C and on SIGTERM.

    If another run's file has that name, it takes the first free one of ``last-v1.ckpt``,
    ``last-v2.ckpt`` and so on. A run that resumes from such a file in its folder keeps writing it.

    Args:
        dirpath: The file's folder. By default, ``checkpoints`` in the run's log folder.
        every_seconds: The time between two writes.
    """

    def __init__(self, dirpath: str | None = None, every_seconds: float = 600) -> None:
        self.dirpath, self.every_seconds, self.path = dirpath, every_seconds, ""

    def on_fit_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._stem = _full_path(f"{self.dirpath or f'{trainer.log_dir}/checkpoints'}/last")
        if trainer.is_global_zero and "://" not in self._stem and not trainer.fast_dev_run:  # type: ignore[attr-defined]
            check_outputs(f"{self._stem}.ckpt")
        resumed = _full_path(trainer.ckpt_path or "")
        own = re.fullmatch(rf"{re.escape(self._stem)}(-v\d+)?\.ckpt", resumed)
        self.path = trainer.strategy.broadcast(resumed if own else "")
        self._saved_step, self._saved_at = 0, monotonic()

    def on_train_batch_end(self, trainer: Trainer, *_: object) -> None:
        if trainer.strategy.broadcast(monotonic() - self._saved_at > self.every_seconds):
            self.on_train_end(trainer, trainer.lightning_module)

    def on_train_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if trainer.global_step == self._saved_step or trainer.fast_dev_run:  # type: ignore[attr-defined]
            return
        with ExitStack() as saving:
            if not self.path:
                path = self._reserve_path(saving) if trainer.is_global_zero else ""
                self.path = trainer.strategy.broadcast(path)
            trainer.save_checkpoint(self.path, weights_only=False)
        self._saved_step, self._saved_at = trainer.global_step, monotonic()

    on_fit_end = on_train_end  # A resumed run with no step left skips on_train_end.

    def on_exception(self, trainer: Trainer, _: LightningModule, exception: BaseException) -> None:
        # Several ranks stop at different places, so they cannot gather the model.
        alone = trainer.world_size == 1 and trainer.state.fn == "fit" and trainer.global_step
        if alone and isinstance(exception, KeyboardInterrupt | SIGTERMException):
            self.on_train_end(trainer, trainer.lightning_module)
            logger.info("To resume, add to the command: --ckpt_path %s", shlex.quote(self.path))

    def _reserve_path(self, saving: ExitStack) -> str:
        """Returns the first free path, which other local runs skip until ``saving`` closes."""
        for version in count():
            path = f"{self._stem}-v{version}.ckpt" if version else f"{self._stem}.ckpt"
            if "://" not in path:
                marker = Path(path).with_name(f".reserved-{version}")
                try:
                    marker.touch(exist_ok=False)
                except FileExistsError:
                    continue
                saving.callback(marker.unlink, missing_ok=True)
            if not get_filesystem(path).exists(path):
                break
        if version:
            logger.warning("Another run has last.ckpt in that folder. This run writes %s.", path)
        return path


class RequeueBetweenSteps(Callback):
    """Delays SLURM's requeue signal until all ranks have ended the same step.

    Lightning saves inside its handler. The tables may then be half updated, and ranks that get the
    signal at different moments wait for each other for ever. After the last step it is ignored.
    """

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        environment = getattr(trainer.strategy, "cluster_environment", None)
        self._number = getattr(environment, "requeue_signal", signal.SIGUSR1)
        self._handler, self._caught = signal.getsignal(self._number), False
        if callable(self._handler):  # Lightning puts the earlier handler back when it ends.
            signal.signal(self._number, lambda *_: setattr(self, "_caught", True))

    on_test_start = on_train_start

    def on_train_batch_end(self, trainer: Trainer, *_: object) -> None:
        due = trainer.strategy.reduce_boolean_decision(self._caught, all=False)
        if due and callable(self._handler):
            self._handler(self._number, None)
            self._caught = False


def _full_path(path: str | Path) -> str:
    return str(path) if "://" in str(path) else str(user_path(path).resolve())
