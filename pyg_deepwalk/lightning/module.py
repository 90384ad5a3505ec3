"""The LightningModule."""

import logging
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import torch
from lightning.pytorch import LightningModule
from torch import Tensor

from pyg_deepwalk.core.errors import InputError, check_int
from pyg_deepwalk.core.options import split_options
from pyg_deepwalk.embedder.job import Embedder
from pyg_deepwalk.embeddings.options import Sharpening
from pyg_deepwalk.embeddings.vectors import Embeddings
from pyg_deepwalk.io.checkpoint import KEY, PREFIX, migrate, unpack_graph
from pyg_deepwalk.io.ids import encode_ids
from pyg_deepwalk.lightning import checkpoints, loop, ranks
from pyg_deepwalk.lightning.data import GraphDataModule
from pyg_deepwalk.lightning.options import RunOptions
from pyg_deepwalk.lightning.scoring import check_scoring, score
from pyg_deepwalk.lightning.strategy import check_hardware, check_strategy
from pyg_deepwalk.nn.model import DeepWalk
from pyg_deepwalk.nn.settings import Settings
from pyg_deepwalk.nn.sharded import ShardedDeepWalk

logger = logging.getLogger(__name__)
# The logged loss is that of about so many tokens of each chunk, before they are trained on.
_LOSS_TOKENS = 512


@dataclass(frozen=True)
class Options(Sharpening, Settings):
    """The flags that the command line finds behind the module's ``**options``."""


class LitDeepWalk(LightningModule):
    """Trains DeepWalk on the kernels of ``DeepWalk.fit``, and scores it.

    The further ``options`` are those of ``Settings`` and of ``Sharpening``.

    Attributes:
        model: The ``DeepWalk``, once a graph or a checkpoint has been seen.
        reports: The reports of the latest validation or test.
    """

    model: DeepWalk

    def __init__(
        self,
        epochs: int = RunOptions.epochs,
        classifiers: Sequence[str] | str = RunOptions.classifiers,
        repeats: int = RunOptions.repeats,
        **options: Any,
    ) -> None:
        super().__init__()
        given = asdict(Options(**options))
        self.settings, self.sharpening = split_options(given, Settings, Sharpening)
        self.epochs = check_int("epochs", epochs)
        self.classifiers, self.repeats = check_scoring(classifiers, repeats)
        scoring = {"classifiers": self.classifiers, "repeats": self.repeats}
        self.save_hyperparameters(
            {"epochs": self.epochs, **scoring, **asdict(self.settings), **asdict(self.sharpening)},
            logger=False,
        )
        self.embedder: Embedder | None = None
        self.reports: list[Any] = []
        # Once gathered, it holds the whole model on rank 0, and None on the other ranks.
        self._gathered: tuple[Embedder | None] | None = None
        self.position = self._per_epoch = 0
        self._steered = False

    __init__.__doc__ = RunOptions.__doc__

    def forward(self, batch: Tensor | None = None) -> Tensor:
        return self._held().model(batch)

    def embeddings(self) -> Embeddings:
        """Returns the vectors with their ids. With several ranks, rank 0 alone has them."""
        return self._held().embeddings()

    def restore(self, path: str) -> None:
        """Replaces the model with that of a checkpoint, such as the best one, after ``fit``."""
        checkpoint = self.trainer.strategy.load_checkpoint(path)
        self._adopt(Embedder.from_header(checkpoint[KEY]))
        self.load_state_dict(checkpoint["state_dict"])
        self.position = checkpoints.run_of(checkpoint)["position"]

    def setup(self, stage: str) -> None:
        trainer = self.trainer
        check_hardware(trainer)
        check_strategy(trainer)
        checkpoints.SafeCheckpointIO().install(trainer)
        if stage == "fit":
            loop.adopt_trainer(trainer, self.epochs)
            encode_ids(self._data.train_graph.ids)  # Ids that no checkpoint can hold stop it now.
            if not self._data.can_be_scored:
                trainer.limit_val_batches = 0
        elif stage != "predict" and not self._data.can_be_scored:
            raise InputError(
                "There is nothing to score. Give --data.labels, or train with "
                "--data.link_prediction true."
            )

    def configure_model(self) -> None:
        if self._trainer is None or self.trainer.state.fn != "fit":
            return
        self.position, self._gathered = 0, None
        if self.embedder is None:
            features = self._data.fit_features(self.sharpening)
            model = ranks.new_model(self._data.train_graph, self.settings, self.trainer.world_size)
            parts = model, self._data.reading, self.sharpening, features
            self._adopt(Embedder(*parts, held_out=self._data.held_out))
        elif self.trainer.world_size > 1 and self.model.shard is None:
            self._adopt(replace(self.embedder, model=ShardedDeepWalk.of(self.model)))
        self._check_graph()

    def on_validation_start(self) -> None:
        if self.trainer.state.fn != "fit":  # By now any checkpoint is loaded.
            self._check_graph()

    on_test_start = on_predict_start = on_validation_start

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return loop.FusedOptimizer(self.parameters(), self._update)

    def start_run(self) -> int:
        """Sets up the run, and returns its number of chunks in an epoch."""
        run = {"epochs": self.epochs, "position": self.position, **asdict(self.sharpening)}
        ranks.check_start(self.model, self.trainer, **run, labels=self._data.can_be_scored)
        self._run = self.model.new_run(self.epochs)
        self._per_epoch = self._run.chunks_per_epoch
        return self._per_epoch

    def on_fit_start(self) -> None:
        watched = (getattr(c, "monitor", None) for c in self.trainer.callbacks)  # type: ignore[attr-defined]
        self._steered |= any(str(name).startswith("val/") for name in watched)
        if self.trainer.is_global_zero:
            logger.info("Training %s with the %s walker.", self.model, self.model.settings.walker)

    def gather_columns(self) -> None:
        """Gives rank 0 the whole model. All ranks must call it while they are on their devices."""
        self._whole()

    def on_train_end(self) -> None:
        self.gather_columns()  # Next, Lightning moves the tables to the CPU, which NCCL refuses.

    def on_fit_end(self) -> None:
        self.__dict__.pop("_run", None)

    def on_train_start(self) -> None:
        for experiment in self.loggers:
            experiment.log_hyperparams({**self.hparams, **asdict(self.model.settings)})

    def training_step(self, batch: int) -> Tensor:
        self._chunk = chunk = self._run.chunk(self.position)
        count = max(1, _LOSS_TOKENS // self.settings.walk_length)
        sample = (torch.as_tensor(nodes[:count], device=self.device) for nodes in chunk[:2])
        with torch.no_grad(), loop.one_thread():
            loss = self.model.loss(*sample)
        self.log("train/loss", loss, prog_bar=True)
        self.log("train/lr", float(chunk.rates[0]))
        return loss

    def backward(self, loss: Tensor, *args: Any, **kwargs: Any) -> None:
        """The kernel differentiates, in the optimizer's step."""

    def _update(self) -> None:
        self._gathered = None
        self._run.train(self._chunk)
        self.position += 1
        if self.position == len(self._run):
            self.model.epochs_trained += self.epochs

    def validation_step(self, batch: int) -> None:
        if not self.trainer.sanity_checking:
            self._score("validation", "val", self.classifiers[:1], 1)

    def test_step(self, batch: int) -> None:
        # Validation keeps out the test nodes of the first split alone.
        self._score("test", "test", self.classifiers, 1 if self._steered else self.repeats)

    def predict_step(self, batch: int) -> Embeddings | None:
        return self.embeddings() if self.trainer.is_global_zero else None

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        data = self.trainer.datamodule  # type: ignore[attr-defined]
        run: dict[str, Any] = {"position": self.position, "per_epoch": self._per_epoch}
        run |= {"steered": self._steered, "data": data.arguments() if data else {}}
        if (whole := self._whole()) is not None:  # Only rank 0 writes.
            checkpoint[KEY] = whole.header() | {"run": run}
            checkpoint["state_dict"] = whole.model.state_dict(prefix=PREFIX)

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        run = checkpoints.run_of(checkpoint)
        migrate(checkpoint[KEY])  # For load_from_checkpoint, Lightning itself has read the file.
        self.position, self._per_epoch = run["position"], run["per_epoch"]
        self._steered = run["steered"]
        if self._trainer is None or self.trainer.state.fn != "fit":
            self._adopt(Embedder.from_header(checkpoint[KEY]))
            return
        checkpoints.check_same_graph(unpack_graph(checkpoint[KEY]["graph"]), self.model.graph)
        checkpoints.check_same_run(checkpoint, dict(self.hparams), self._trained())
        loop.align_progress(checkpoint, self.position, self._per_epoch)
        # The run keeps its walker, even where "auto" would now choose another.
        self.model.settings = Settings(**checkpoint[KEY]["settings"])
        if isinstance(self.model, ShardedDeepWalk):
            checkpoint["state_dict"] = self.model.own_part(checkpoint["state_dict"])

    @property
    def _data(self) -> GraphDataModule:
        data = self.trainer.datamodule  # type: ignore[attr-defined]
        if not isinstance(data, GraphDataModule):
            raise InputError("LitDeepWalk needs a graph. Pass datamodule=GraphDataModule(graph).")
        return data

    def _adopt(self, embedder: Embedder) -> None:
        self.embedder, self.model, self._gathered = embedder, embedder.model, None

    def _trained(self) -> Embedder:
        if self.embedder is None:
            raise InputError(
                "The model is untrained. Fit it, or name a checkpoint with --ckpt_path."
            )
        return self.embedder

    def _whole(self, *, contexts: bool = True) -> Embedder | None:
        """The whole model, which only rank 0 gets if it is split. In training, all must call.

        A full copy is kept until the next step, so the last checkpoint's also serves after ``fit``.
        """
        embedder = self._trained()
        if not isinstance(self.model, ShardedDeepWalk):
            return embedder
        if self._gathered is not None:
            return self._gathered[0]
        model = self.model.gather(contexts=contexts)
        whole = None if model is None else replace(embedder, model=model)
        self._gathered = (whole,) if contexts else None
        return whole

    def _held(self) -> Embedder:
        settled = self._gathered is not None and not hasattr(self, "_run")
        in_training = self._trained().model.shard is not None and not settled
        if in_training or (whole := self._whole()) is None:
            raise InputError("With several ranks, the whole vectors are on rank 0 after fit.")
        return whole

    def _check_graph(self) -> None:
        graph = self._trained().model.graph
        data = self.trainer.datamodule  # type: ignore[attr-defined]
        if self.trainer.state.fn != "predict" or getattr(data, "source", None) is not None:
            checkpoints.check_same_graph(graph, self._data.train_graph)

    def _score(self, part: str, prefix: str, classifiers: list[str], repeats: int) -> None:
        whole, scores = self._whole(contexts=False), {}
        if whole is not None and self.trainer.is_global_zero:
            self.reports = score(whole.embeddings(), self._data, part, classifiers, repeats)
            scores = {f"{prefix}/{k}": v for each in self.reports for k, v in each.scores.items()}
        # All ranks log the same scores, so that their callbacks decide alike.
        self.log_dict(self.trainer.strategy.broadcast(scores), batch_size=1)
