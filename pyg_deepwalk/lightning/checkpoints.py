"""Writing checkpoints safely, and checking that one belongs to the run at hand."""

import logging
import shlex
import warnings
from datetime import timedelta
from typing import Any

from lightning.pytorch import LightningModule, Trainer
from lightning.pytorch.callbacks import ModelCheckpoint
from lightning.pytorch.plugins import TorchCheckpointIO
from lightning.pytorch.utilities.exceptions import SIGTERMException

from pyg_deepwalk.embedder import Embedder
from pyg_deepwalk.errors import InputError
from pyg_deepwalk.graph import Graph
from pyg_deepwalk.io.checkpoint import KEY, read_checkpoint, write_checkpoint
from pyg_deepwalk.io.ids import encode_ids
from pyg_deepwalk.io.output import check_outputs

logger = logging.getLogger(__name__)


class SafeCheckpointIO(TorchCheckpointIO):
    """Writes local files atomically and checks them on reading.

    Lightning's own writer holds two more copies in memory, and moves the file in from the system's
    temporary folder, which is not atomic across file systems.

    Args:
        opened: Checkpoints that have been read already, by path. Each serves for one load.
    """

    def __init__(self, opened: dict[str, dict[str, Any]] | None = None) -> None:
        super().__init__()
        self._opened = opened or {}

    def install(self, trainer: Trainer) -> None:
        """Takes the place of Lightning's own, but not of one that the user chose."""
        if type(trainer.strategy.checkpoint_io) is TorchCheckpointIO:
            trainer.strategy.checkpoint_io = self

    def save_checkpoint(
        self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None
    ) -> None:
        if "://" in str(path):
            return super().save_checkpoint(checkpoint, path, storage_options)
        return write_checkpoint(path, checkpoint)

    def load_checkpoint(self, path: Any, *args: Any, **kwargs: Any) -> dict[str, Any]:
        if "://" in str(path):
            return super().load_checkpoint(path, *args, **kwargs)
        return self._opened.pop(str(path), None) or read_checkpoint(path)


class LatestCheckpoint(ModelCheckpoint):
    """Keeps one file, ``last.ckpt``, written at intervals, at the end, on Ctrl-C and on SIGTERM.

    Args:
        dirpath: Its folder. By default, ``checkpoints`` in the run's log folder.
        every_seconds: The time between two writes.
    """

    def __init__(self, dirpath: str | None = None, every_seconds: float = 600) -> None:
        super().__init__(
            dirpath,
            "last",
            train_time_interval=timedelta(seconds=every_seconds),
            enable_version_counter=False,
        )

    @property
    def state_key(self) -> str:
        """Without the interval, so that a run can resume with another."""
        return type(self).__name__

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        with warnings.catch_warnings():  # It is about best scores, of which this keeps none.
            warnings.filterwarnings("ignore", "The dirpath has changed")
            super().load_state_dict(state_dict)

    def on_exception(
        self, trainer: Trainer, pl_module: LightningModule, exception: BaseException
    ) -> None:
        # Several ranks are interrupted at different places, from where they cannot gather.
        alone = trainer.world_size == 1 and trainer.state.fn == "fit"
        if (
            isinstance(exception, KeyboardInterrupt | SIGTERMException)
            and alone
            and trainer.global_step
        ):
            path = self.format_checkpoint_name({})
            trainer.save_checkpoint(path)
            logger.info("To go on, add to the same command: --ckpt_path %s", shlex.quote(path))

    def setup(self, trainer: Trainer, pl_module: LightningModule, stage: str) -> None:
        super().setup(trainer, pl_module, stage)
        path = self.format_checkpoint_name({})
        if stage == "fit" and trainer.is_global_zero and "://" not in path:
            check_outputs(path)

    def on_train_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if not self._should_skip_saving_checkpoint(trainer):
            self._save_topk_checkpoint(trainer, self._monitor_candidates(trainer))


def check_same_graph(stored: Graph, given: Graph) -> None:
    if stored is given:
        return
    if not stored.same_edges(given) or encode_ids(stored.ids) != encode_ids(given.ids):
        raise InputError(
            f"The model was trained on another graph ({stored.num_nodes:,} nodes and "
            f"{stored.num_edges:,} directed edges; this one has {given.num_nodes:,} and "
            f"{given.num_edges:,}), or on another split of it. Use the data options of that run."
        )


def check_same_run(checkpoint: dict[str, Any], options: dict[str, Any], given: Embedder) -> None:
    """Refuses to resume a run with other settings than it began with."""
    stored = checkpoint["hyper_parameters"] | {"features": checkpoint[KEY]["features"] is not None}
    options = options | {"features": given.features is not None}
    if options["seed"] in (None, checkpoint[KEY]["settings"]["seed"]):
        del options["seed"]
    check_same_options(stored, options)


def check_same_options(stored: dict[str, Any], given: dict[str, Any]) -> None:
    """Refuses options that a checkpoint would override. Those for scoring are free."""
    for name, value in given.items():
        if name not in ("classifiers", "repeats") and value != stored[name]:
            raise InputError(
                f"The checkpoint's run has {name}={stored[name]}, not {value}. "
                "Keep its settings, or start a new run."
            )


def run_of(checkpoint: dict[str, Any]) -> dict[str, Any]:
    """Returns where a checkpoint's run stands, and the arguments of its data."""
    if "run" not in checkpoint.get(KEY, {}):
        raise InputError(
            "This file is not a checkpoint of fit. For a saved model, use the evaluate command "
            "or Embeddings.load."
        )
    return checkpoint[KEY]["run"]
