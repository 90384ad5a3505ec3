"""Writing checkpoints safely, and checking that one belongs to the run at hand."""

import logging
import re
import shlex
import warnings
from contextlib import ExitStack
from dataclasses import asdict
from datetime import timedelta
from itertools import count
from pathlib import Path
from typing import Any

from lightning.fabric.utilities.cloud_io import get_filesystem
from lightning.pytorch import LightningModule, Trainer
from lightning.pytorch.callbacks import ModelCheckpoint
from lightning.pytorch.plugins import TorchCheckpointIO
from lightning.pytorch.utilities.exceptions import SIGTERMException

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.embedder.job import Embedder
from pyg_deepwalk.embedder.recipes import Recipe
from pyg_deepwalk.embeddings.options import Sharpening
from pyg_deepwalk.io.checkpoint import KEY, read_checkpoint, write_checkpoint
from pyg_deepwalk.io.ids import encode_ids
from pyg_deepwalk.io.output import check_outputs, user_path
from pyg_deepwalk.lightning.options import Scoring
from pyg_deepwalk.nn.settings import Settings

logger = logging.getLogger(__name__)


class SafeCheckpointIO(TorchCheckpointIO):
    """Writes local files atomically and checks them on reading.

    Lightning's own writer holds two more copies in memory, and moves the file in from the system's
    temporary folder, which is not atomic across file systems.

    Args:
        opened: Checkpoints that have been read already, by path. Each is used for one load.
    """

    def __init__(self, opened: dict[str, dict[str, Any]] | None = None) -> None:
        super().__init__()
        self._opened = opened or {}

    def install(self, trainer: Trainer) -> None:
        """Replaces Lightning's default writer, but not one that the user chose."""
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

    If another run's file has that name, it takes the first free one of ``last-v1.ckpt``,
    ``last-v2.ckpt`` and so on. A run that resumes from such a file in its folder keeps writing it.

    Args:
        dirpath: The file's folder. By default, ``checkpoints`` in the run's log folder.
        every_seconds: The time between two writes.
    """

    def __init__(self, dirpath: str | None = None, every_seconds: float = 600) -> None:
        super().__init__(dirpath, "last", train_time_interval=timedelta(seconds=every_seconds))

    @property
    def state_key(self) -> str:
        """The name alone, so that a run can resume with another interval."""
        return type(self).__name__

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        """Ignores the stored paths, which may name another run's file by now."""

    def setup(self, trainer: Trainer, pl_module: LightningModule, stage: str) -> None:
        with warnings.catch_warnings():  # This callback replaces no file of another run.
            warnings.filterwarnings("ignore", "Checkpoint directory .* is not empty")
            super().setup(trainer, pl_module, stage)
        self.dirpath = _full_path(self.dirpath)
        path = self.format_checkpoint_name({})
        saves = stage == "fit" and not trainer.fast_dev_run  # type: ignore[attr-defined]
        if saves and trainer.is_global_zero and "://" not in path:
            check_outputs(path)

    def on_fit_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        resumed = _full_path(trainer.ckpt_path) if trainer.ckpt_path else ""
        stem = self.format_checkpoint_name({}).removesuffix(".ckpt")
        own = re.fullmatch(rf"{re.escape(stem)}(-v\d+)?\.ckpt", resumed)
        self.best_model_path = trainer.strategy.broadcast(resumed if own else "")
        self._last_global_step_saved = 0

    def on_exception(
        self, trainer: Trainer, pl_module: LightningModule, exception: BaseException
    ) -> None:
        # Several ranks stop at different places, so they cannot gather the model.
        alone = trainer.world_size == 1 and trainer.state.fn == "fit"
        stopped = isinstance(exception, KeyboardInterrupt | SIGTERMException)
        if stopped and alone and trainer.global_step:
            self._save_topk_checkpoint(trainer, {})
            path = shlex.quote(self.best_model_path)
            logger.info("To resume, add to the same command: --ckpt_path %s", path)

    def on_train_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if not self._should_skip_saving_checkpoint(trainer):
            self._save_topk_checkpoint(trainer, {})

    def _save_topk_checkpoint(self, trainer: Trainer, monitor_candidates: dict[str, Any]) -> None:
        with ExitStack() as saving:
            if not self.best_model_path:
                path = self._reserve_path(saving) if trainer.is_global_zero else ""
                self.best_model_path = trainer.strategy.broadcast(path)
            self._save_checkpoint(trainer, self.best_model_path)

    def _reserve_path(self, saving: ExitStack) -> str:
        """Returns the first free path, which other local runs skip until ``saving`` closes."""
        for version in count():
            path = self.format_checkpoint_name({}, ver=version or None)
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


def _full_path(path: Any) -> str:
    return str(path) if "://" in str(path) else str(user_path(path).resolve())


def check_same_graph(stored: Graph, given: Graph) -> None:
    """Refuses a graph other than the one that a model was trained on."""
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
    header, in_force = checkpoint[KEY], asdict(given.model.settings)
    stored = options_of(checkpoint) | {"features": header["features"] is not None}
    stored["sequences"] = header["schema"].get("sequences", False)
    stored["seed"] = in_force["seed"] = header["settings"]["seed"]
    # An option may be left unset if its default comes to the value that the run has.
    chosen = {k: v for k, v in options.items() if v is not None or in_force.get(k) != stored[k]}
    chosen |= {"features": given.features is not None, "sequences": given.schema.sequences}
    check_same_options(stored, chosen)


def check_same_options(stored: dict[str, Any], given: dict[str, Any]) -> None:
    """Refuses options that a checkpoint would override. Those for scoring may differ."""
    for name, value in given.items():
        if name not in ("classifiers", "repeats") and value != stored[name]:
            raise InputError(
                f"The checkpoint's run has {name}={stored[name]}, not {value}. "
                "Keep its settings, or start a new run."
            )


def options_of(checkpoint: dict[str, Any]) -> dict[str, Any]:
    """Returns the module's options. One that is newer than the checkpoint has its default."""
    defaults = asdict(Scoring()) | asdict(Recipe()) | asdict(Settings()) | asdict(Sharpening())
    return defaults | checkpoint["hyper_parameters"]


def run_of(checkpoint: dict[str, Any]) -> dict[str, Any]:
    """Returns the progress of a checkpoint's run, and the arguments of its data."""
    if "run" not in checkpoint.get(KEY, {}):
        raise InputError(
            "This file is not a checkpoint of fit. For a saved model, use the evaluate command "
            "or Embeddings.load."
        )
    return checkpoint[KEY]["run"]
