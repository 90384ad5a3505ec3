"""Writing checkpoints safely, and checking that one belongs to the run at hand."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from lightning.pytorch import Trainer
from lightning.pytorch.plugins import TorchCheckpointIO

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.core.options import option_names
from pyg_deepwalk.embedder.job import Embedder
from pyg_deepwalk.embeddings.options import Sharpening
from pyg_deepwalk.io.checkpoint import KEY, read_checkpoint, write_checkpoint
from pyg_deepwalk.io.ids import encode_ids
from pyg_deepwalk.lightning.loop import interrupts_deferred
from pyg_deepwalk.lightning.options import Scoring
from pyg_deepwalk.nn.settings import Settings


class SafeCheckpointIO(TorchCheckpointIO):
    """Writes local files atomically and checks them on reading.

    Lightning's own writer holds two more copies in memory, and moves the file in from the system's
    temporary folder, which is not atomic across file systems.
    """

    def __init__(self) -> None:
        super().__init__()
        self._opened: dict[str, dict[str, Any]] = {}

    def install(self, trainer: Trainer) -> None:
        """Replaces Lightning's default writer, but not one that the user chose."""
        self._trainer = trainer
        if type(trainer.strategy.checkpoint_io) is TorchCheckpointIO:
            trainer.strategy.checkpoint_io = self

    def open(self, path: Any) -> dict[str, Any]:
        """Reads a checkpoint, and keeps it for the next load."""
        return self._opened.setdefault(str(path), read_checkpoint(path))

    def save_checkpoint(
        self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None
    ) -> None:
        """Writes before the ranking is fitted and after, so that a failure there loses nothing."""
        self._write(checkpoint, path, storage_options)
        stopping = self._trainer.interrupted or self._trainer.received_sigterm or is_requeued(path)
        if not stopping and self._trainer.lightning_module.add_ranking(checkpoint):  # type: ignore[operator]
            self._write(checkpoint, path, storage_options)

    def load_checkpoint(self, path: Any, *args: Any, **kwargs: Any) -> dict[str, Any]:
        if "://" in str(path):
            return super().load_checkpoint(path, *args, **kwargs)
        return self._opened.pop(str(path), None) or read_checkpoint(path)

    def _write(self, checkpoint: dict[str, Any], path: Any, storage_options: Any) -> None:
        if "://" in str(path):
            return super().save_checkpoint(checkpoint, path, storage_options)
        with interrupts_deferred():  # The clean-up of a file lock could swallow a Ctrl-C.
            return write_checkpoint(path, checkpoint)


def is_requeued(path: object) -> bool:
    """Whether this is the name that Lightning gives to the checkpoint of a requeued SLURM job."""
    return Path(str(path)).match("hpc_ckpt_*.ckpt")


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


def check_same_run(checkpoint: dict[str, Any], hparams: dict[str, Any], given: Embedder) -> None:
    """Refuses to resume a run with other settings than it began with."""
    header, in_force = checkpoint[KEY], asdict(given.model.settings)
    stored = options_of(checkpoint) | {"features": header["features"] is not None}
    stored["sequences"] = header["schema"].get("sequences", False)
    stored["seed"] = in_force["seed"] = header["settings"]["seed"]
    # An option may be left unset if its default comes to the value that the run has.
    chosen = {k: v for k, v in hparams.items() if v is not None or in_force.get(k) != stored[k]}
    chosen |= {"features": given.features is not None, "sequences": given.schema.sequences}
    check_same_options(stored, chosen)


def check_same_options(stored: dict[str, Any], given: dict[str, Any]) -> None:
    """Refuses options that a checkpoint would override. Those for scoring may differ."""
    for name, value in given.items():
        if name not in option_names(Scoring) and value != stored[name]:
            raise InputError(
                f"The checkpoint's run has {name}={stored[name]}, not {value}. "
                "Keep its settings, or start a new run."
            )


def options_of(checkpoint: dict[str, Any]) -> dict[str, Any]:
    """Returns the module's options. One that is newer than the checkpoint has its default."""
    defaults = asdict(Scoring()) | asdict(Settings()) | asdict(Sharpening())
    return defaults | {"recipe": "plain"} | checkpoint["hyper_parameters"]


def run_of(checkpoint: dict[str, Any]) -> dict[str, Any]:
    """Returns the progress of a checkpoint's run, and the arguments of its data."""
    if "run" not in checkpoint.get(KEY, {}):
        raise InputError(
            "This file is not a checkpoint of fit. For a saved model, use the evaluate command "
            "or Embeddings.load."
        )
    return checkpoint[KEY]["run"]
