"""The LightningModule."""

import logging
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

import torch
from lightning.pytorch import Callback, LightningModule
from lightning.pytorch.plugins.environments import SLURMEnvironment
from torch import Tensor

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.options import takes_options
from pyg_deepwalk.embedder.job import Embedder, clear_isolated, sequences_of
from pyg_deepwalk.embedder.options import Config, Training
from pyg_deepwalk.embedder.recipes import Recipe
from pyg_deepwalk.embeddings.options import Sharpening
from pyg_deepwalk.embeddings.vectors import Embeddings
from pyg_deepwalk.io.checkpoint import KEY, PREFIX, migrate, unpack_graph
from pyg_deepwalk.io.ids import encode_ids
from pyg_deepwalk.lightning import checkpoints, loop, scoring, strategy
from pyg_deepwalk.lightning.callbacks import RequeueBetweenSteps
from pyg_deepwalk.lightning.data import GraphDataModule
from pyg_deepwalk.lightning.options import Scoring
from pyg_deepwalk.nn.model import DeepWalk, default_epochs
from pyg_deepwalk.nn.settings import Settings
from pyg_deepwalk.nn.sharded import ShardedDeepWalk

logger = logging.getLogger(__name__)
# The logged loss is measured on about this many tokens of each step, before they are trained on.
_LOSS_TOKENS = 512


@takes_options(Training, Scoring, Recipe, Settings, Sharpening, skip=("device", "features", "init"))
class LitDeepWalk(LightningModule):
    """Trains and scores DeepWalk in a Lightning ``Trainer``. A seed gives the vectors of ``embed``.

    Args:
        **options: ``epochs``, and those of ``Scoring``, ``Recipe``, ``Settings`` and
            ``Sharpening``.

    Attributes:
        model: The ``DeepWalk``, once there is a graph or a checkpoint. With several ranks, it holds
            only this rank's columns.
        reports: The reports of the latest validation or test.
        position: The number of training steps that the run has taken.

    Example:
        >>> from lightning.pytorch import Trainer
        >>> from pyg_deepwalk.lightning import GraphDataModule, LitDeepWalk
        >>> module = LitDeepWalk(embedding_dim=8, walks_per_node=1, seed=0)
        >>> trainer = Trainer(accelerator="cpu", barebones=True, limit_val_batches=0)
        >>> trainer.fit(module, datamodule=GraphDataModule("copurchase"))
        >>> module.embeddings().vectors.shape
        (3000, 8)
    """

    model: DeepWalk

    def __init__(
        self,
        epochs: int | None = Training.epochs,
        classifiers: Sequence[str] | str = Scoring.classifiers,
        repeats: int = Scoring.repeats,
        ranking: bool = Scoring.ranking,
        **options: Any,
    ) -> None:
        super().__init__()
        if misplaced := options.keys() & {"device", "features", "init"}:
            raise InputError(f"Give {min(misplaced)} to the Trainer or to the GraphDataModule.")
        self._config = config = Config(epochs=epochs, **options)
        self._scoring = scoring.checked(Scoring(classifiers, repeats, ranking))
        self.settings, self.sharpening = config.settings, config.sharpening
        # save_hyperparameters would look for each option of the signature in a local variable.
        self.hparams.update(epochs=config.training.epochs, recipe=config.recipe)
        for part in (self.settings, self.sharpening, self._scoring):
            self.hparams.update(asdict(part))
        self.reports: list[Any] = []
        self.position = self._per_epoch = self._epochs = 0
        self._fitting = False  # Whether the trainer is inside fit.
        self._monitored = False  # Whether a callback has used the validation scores.
        self._local: Embedder | None = None  # This rank's model, which may be a part of the whole.
        self._copy: Embedder | None = None  # Rank 0's whole copy of a split model.
        self._copy_is_current = False  # It is the same on all ranks, which must gather together.

    @property
    def embedder(self) -> Embedder:
        """The whole trained model, for ``infer``, ``update`` and ``recommend``."""
        if (local := self._trained()).model.shard is None:
            return local
        if self._fitting or self._copy is None:
            raise InputError("With several ranks, only rank 0 has the whole model, after fit ends.")
        return self._copy

    def forward(self, batch: Tensor | None = None) -> Tensor:
        """Returns the trained rows of some nodes.

        Args:
            batch: The nodes. By default, all of them.
        """
        return self.embedder.model(batch)

    def embeddings(self) -> Embeddings:
        """Returns the final vectors with their ids. With several ranks, only rank 0 has them."""
        vectors = self.embedder.embeddings()
        if self.position < self._steps:
            vectors.metadata["unfinished"] = {"steps": self.position, "planned_steps": self._steps}
        return vectors

    def add_ranking(self, checkpoint: dict[str, Any]) -> bool:
        """Fits the ranking of a finished run, and returns whether a checkpoint has gained it.

        A model that is split among GPUs gets none, because its second training would run on a CPU.

        Args:
            checkpoint: What rank 0 has just written. It is changed in place.
        """
        whole = self._local if self.model.shard is None else self._copy
        due = self._scoring.ranking and self.position == self._steps
        if not due or whole is None or whole.ranking is not None:
            return False
        if whole.model.tables.inputs.device.type == self.trainer.strategy.root_device.type:
            whole.query_ranking()
        if whole.ranking is not None:
            checkpoint[KEY] |= whole.header()
        return whole.ranking is not None

    def restore(self, path: str) -> None:
        """Replaces the model with that of a checkpoint, after ``fit``.

        Args:
            path: The checkpoint's file.
        """
        checkpoint = self.trainer.strategy.load_checkpoint(path)
        self._adopt(Embedder.from_header(checkpoint[KEY], checkpoint["state_dict"]))
        self.position = checkpoints.run_of(checkpoint)["position"]

    def configure_callbacks(self) -> list[Callback]:
        """Also checks the trainer, as no other hook runs before the callbacks' own ``setup``."""
        loop.refuse_unusable(self.trainer)
        return [RequeueBetweenSteps()] if SLURMEnvironment.detect() else []

    def setup(self, stage: str) -> None:
        strategy.check_trainer(self.trainer)
        checkpoints.SafeCheckpointIO().install(self.trainer)
        self._fitting = stage == "fit"
        if self._fitting:
            self._set_up_fit(self._data)
        elif stage != "predict" and not self._data.can_be_scored:
            raise InputError(
                "There is nothing to score. Give --data.labels, or train with "
                "--data.link_prediction true."
            )

    def _set_up_fit(self, data: GraphDataModule) -> None:
        embedder, split = self._local, self.trainer.world_size > 1
        encode_ids(data.train_graph.ids)  # Refuses early any ids that a checkpoint cannot hold.
        if embedder is None:
            module = ShardedDeepWalk.agreed if split else DeepWalk.from_settings
            config = self._config.with_options(features=data.features, init=data.init)
            embedder = Embedder.build(data.train_source(), config, module=module)
            config = config.for_graph(embedder.model.graph, embedder.schema)
            self.hparams.update(recipe=config.recipe, **asdict(config.settings))
            if data.link_prediction:
                embedder.held_out = data.data.graph.without(data.train_graph)
        elif split and self.model.shard is None:
            embedder = replace(embedder, model=ShardedDeepWalk.of(self.model))
        else:
            embedder = replace(embedder)  # Unlike a loaded model, a copy fits its ranking when due.
        checkpoints.check_same_graph(embedder.model.graph, data.train_graph)
        sequences = sequences_of(data.data, embedder.model)
        self._epochs = self._config.training.epochs or default_epochs(sequences)
        loop.adopt_trainer(self.trainer, self._epochs, validates=data.can_be_scored)
        self._adopt(embedder)
        self.position = 0

    def on_validation_start(self) -> None:
        """Checks the graph, now that any checkpoint is loaded. ``predict`` needs no graph."""
        graph, data = self._trained().model.graph, self.trainer.datamodule  # type: ignore[attr-defined]
        has_graph = not self.trainer.predicting or getattr(data, "source", None) is not None
        if has_graph and not self._fitting:
            checkpoints.check_same_graph(graph, self._data.train_graph)

    on_test_start = on_predict_start = on_validation_start

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return loop.FusedOptimizer(self.parameters(), self._update)

    def start_run(self) -> int:
        """Sets up training, and returns the number of steps in an epoch."""
        run = {"epochs": self._epochs, "position": self.position, **asdict(self.sharpening)}
        strategy.check_ranks(self.model, self.trainer, **run, labels=self._data.can_be_scored)
        corpus = sequences_of(self._data.data, self.model)  # A checkpoint may have set the seed.
        self._run, self._trained().sequences = self.model.new_run(self._epochs, corpus), corpus
        self._per_epoch = self._run.chunks_per_epoch
        return self._per_epoch

    def on_fit_start(self) -> None:
        watched = (getattr(c, "monitor", None) for c in self.trainer.callbacks)  # type: ignore[attr-defined]
        self._monitored |= any(str(name).startswith("val/") for name in watched)
        if self.trainer.is_global_zero:
            logger.info("Training %s with the %s walker.", self.model, self.model.settings.walker)

    def on_train_start(self) -> None:
        loop.show_rate(self.trainer, self._run, self.position)
        in_force = asdict(self.model.settings) | {"epochs": self._epochs}
        for experiment in self.loggers:
            experiment.log_hyperparams({**self.hparams, **in_force})

    def on_fit_end(self) -> None:
        self._fitting = False
        vars(self).pop("_run", None)  # Frees its buffers.
        if self.position < self._steps and self.trainer.is_global_zero:
            logger.warning("The run is unfinished: %d of %d steps.", self.position, self._steps)

    def training_step(self, batch: int) -> Tensor:
        self._chunk = chunk = self._run.chunk(self.position)
        count = max(1, _LOSS_TOKENS // self.settings.walk_length)
        with torch.no_grad(), loop.one_thread():
            loss = self.model.loss(*self._run.sample(chunk, count))
        self.log("train/loss", loss, prog_bar=True)
        self.log("train/lr", float(chunk.rates[0]))
        return loss

    def backward(self, loss: Tensor, *args: Any, **kwargs: Any) -> None:
        """Does nothing, because the kernel computes the gradients in the optimizer's step."""

    def _update(self) -> None:
        self._copy, self._copy_is_current, self._trained().ranking = None, False, None
        self._run.train(self._chunk)
        self.position += 1
        loop.show_rate(self.trainer, self._run, self.position)
        if self.position == len(self._run):
            self.model.epochs_trained += self._epochs
            clear_isolated(self.model, self._trained().sequences)

    def validation_step(self, batch: int) -> None:
        if not self.trainer.sanity_checking:
            first = self._scoring.classifiers[:1]
            self._score("validation", "val", replace(self._scoring, classifiers=first, repeats=1))

    def test_step(self, batch: int) -> None:
        # Only the first split's test nodes are sure to be unseen by validation.
        repeats = 1 if self._monitored else self._scoring.repeats
        self._score("test", "test", replace(self._scoring, repeats=repeats))

    def predict_step(self, batch: int) -> Embeddings | None:
        return self.embeddings() if self.trainer.is_global_zero else None

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        data = self.trainer.datamodule  # type: ignore[attr-defined]
        run: dict[str, Any] = {"position": self.position, "per_epoch": self._per_epoch}
        run |= {"steered": self._monitored, "data": data.arguments() if data else {}}
        checkpoint["hyper_parameters"]["epochs"] = self._epochs
        if (whole := self.gather()) is not None:  # Only rank 0 writes.
            checkpoint[KEY] = whole.header() | {"run": run}
            checkpoint["state_dict"] = whole.model.state_dict(prefix=PREFIX)

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        if self._local and not self._fitting and checkpoints.is_requeued(self.trainer.ckpt_path):
            # Under SLURM, Lightning loads that half-trained model whenever no checkpoint is named.
            logger.info("Using the module's own model, and not %s.", self.trainer.ckpt_path)
            checkpoint["state_dict"] = self.state_dict()
            return
        run, header = checkpoints.run_of(checkpoint), checkpoint[KEY]
        migrate(header)  # For load_from_checkpoint, Lightning itself has read the file.
        self.position, self._per_epoch = run["position"], run["per_epoch"]
        self._monitored = run["steered"]
        if not self._fitting:
            self._epochs = checkpoint["hyper_parameters"]["epochs"]
            self._adopt(Embedder.from_header(header, checkpoint["state_dict"]))
            return
        checkpoints.check_same_graph(unpack_graph(header["graph"]), self.model.graph)
        hparams = {**self.hparams, "epochs": self._epochs}
        checkpoints.check_same_run(checkpoint, hparams, self._trained())
        loop.align_progress(checkpoint, self.position, self._per_epoch)
        self.model.resume_with(Settings(**header["settings"]))
        if isinstance(self.model, ShardedDeepWalk):
            checkpoint["state_dict"] = self.model.own_part(checkpoint["state_dict"])

    def gather(self, *, contexts: bool = True) -> Embedder | None:
        """Returns the whole model on rank 0. All ranks must call it while on their devices.

        Args:
            contexts: Whether to gather the context table too. Such a copy is kept until the next
                training step.
        """
        if not isinstance(model := self._trained().model, ShardedDeepWalk):
            return self._local
        if self._copy_is_current:
            return self._copy
        gathered = model.gather(contexts=contexts)
        whole = None if gathered is None else replace(self._trained(), model=gathered)
        self._copy, self._copy_is_current = whole if contexts else None, contexts
        return whole

    @property
    def _steps(self) -> int:
        return self._epochs * self._per_epoch

    @property
    def _data(self) -> GraphDataModule:
        data = self.trainer.datamodule  # type: ignore[attr-defined]
        if not isinstance(data, GraphDataModule):
            raise InputError("LitDeepWalk needs a graph. Pass datamodule=GraphDataModule(graph).")
        return data

    def _adopt(self, embedder: Embedder) -> None:
        self._local, self.model = embedder, embedder.model
        self._copy, self._copy_is_current = None, False

    def _trained(self) -> Embedder:
        if self._local is None:
            raise InputError("The model is untrained. Fit it, or load a checkpoint (--ckpt_path).")
        return self._local

    def _score(self, part: str, prefix: str, how: Scoring) -> None:
        links = self._data.split is not None  # The model's own link score needs both tables.
        whole, scores = self.gather(contexts=links), {}
        if whole is not None and self.trainer.is_global_zero:
            vectors = whole.with_tables() if links else whole.embeddings()
            self.reports = scoring.score(vectors, self._data, part, how)
            scores = {f"{prefix}/{k}": v for each in self.reports for k, v in each.scores.items()}
        # All ranks log the same scores, so that their callbacks make the same decisions.
        self.log_dict(self.trainer.strategy.broadcast(scores), batch_size=1)
