"""The LightningDataModule."""

from dataclasses import asdict, replace
from functools import cached_property
from typing import Any

from lightning.pytorch import LightningDataModule

import pyg_deepwalk.evaluation as evaluation
from pyg_deepwalk.core.errors import InputError, check_choice, check_int
from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.core.options import split_options, takes_options
from pyg_deepwalk.core.types import is_path
from pyg_deepwalk.embedder.options import Training
from pyg_deepwalk.io.output import user_path
from pyg_deepwalk.lightning.datasets import build_dataset, dataset_spec
from pyg_deepwalk.lightning.loop import Ticks
from pyg_deepwalk.lightning.options import DataOptions
from pyg_deepwalk.links.sources import load_training_source
from pyg_deepwalk.readers.options import LabelOptions, ReadOptions
from pyg_deepwalk.readers.source import Source, is_dataset


@takes_options(DataOptions, Training, ReadOptions, skip=("epochs", "device"))
class GraphDataModule(LightningDataModule):
    """A graph, and the labels or held-out edges that its vectors are scored on.

    Args:
        **reading: ``features``, ``init``, and those of ``DataOptions`` and ``ReadOptions``.
    """

    def __init__(
        self,
        graph: Any = None,
        labels: Any = None,
        label: LabelOptions = DataOptions.label,
        features: Any = None,
        link_prediction: bool = DataOptions.link_prediction,
        split_seed: int = DataOptions.split_seed,
        root: str = ReadOptions.root,
        split: str | None = DataOptions.split,
        init: Any = None,
        **reading: Any,
    ) -> None:
        super().__init__()
        self.source, self.label_source, self.label = graph, labels, label
        self.features, self.init, self.link_prediction = features, init, link_prediction
        self.split_seed = check_int("split_seed", split_seed, 0)
        self.node_split = split and check_choice("split", split, ["random"])
        (self.options,) = split_options(reading | {"root": root}, ReadOptions)

    def prepare_data(self) -> None:
        """Downloads and processes a dataset. Lightning calls it on one rank of each machine."""
        if dataset_spec(self.source) or is_dataset(self.source):
            features = self.data.features
            if features is not None and self.features is True:
                features()

    @cached_property
    def data(self) -> Source:
        """The whole graph and its labels, which features must not give away."""
        if self.source is None:
            raise InputError("No graph is given. Name a dataset or a file with --data.graph.")
        source = build_dataset(spec) if (spec := dataset_spec(self.source)) else self.source
        data = load_training_source(source, self.options, self.label_source, self.label)
        if self.node_split and data.labels is not None:
            data = replace(data, labels=replace(data.labels, split=None))
        return replace(data, target=data.labels)

    @cached_property
    def split(self) -> "evaluation.EdgeSplit | None":
        """The training, validation and test edges, for link prediction."""
        if not self.link_prediction:
            return None
        return evaluation.split_edges(self.data.graph, seed=self.split_seed)

    def train_source(self) -> Source:
        """Returns what to train on. Features that have seen held-out edges are refused."""
        if self.split is None:
            return self.data
        from pyg_deepwalk.experiments.seeds import for_scoring

        return for_scoring(self.data, self.split, self.features, self.init)

    @property
    def train_graph(self) -> Graph:
        """The only graph that the model sees."""
        return self.data.graph if self.split is None else self.split.train

    @property
    def can_be_scored(self) -> bool:
        """Whether there are labels or held-out edges."""
        return self.link_prediction or self.data.labels is not None

    def train_dataloader(self) -> Ticks:
        """Returns one empty batch for each training step of an epoch."""
        return Ticks(range(self.trainer.lightning_module.start_run()))  # type: ignore[union-attr, operator]

    def val_dataloader(self) -> Ticks:
        """Returns one empty batch, because scoring takes all the vectors at once."""
        return Ticks([0])

    test_dataloader = predict_dataloader = val_dataloader

    def arguments(self) -> dict[str, Any]:
        """Returns the arguments as plain data, so that a checkpoint can find its data again."""
        return asdict(self.options) | {
            "graph": dataset_spec(self.source) or _address(self.source),
            "labels": _address(self.label_source),
            "label": asdict(self.label),
            "features": self.features is True or _address(self.features),
            "init": _address(self.init),
            "link_prediction": self.link_prediction,
            "split_seed": self.split_seed,
            "split": self.node_split,
            "root": str(user_path(self.options.root).resolve()),
        }


def _address(source: object) -> str | None:
    """Returns a file's full path or a dataset's name, and ``None`` for an object in memory."""
    if not is_path(source):
        return None
    return str(user_path(source).resolve()) if user_path(source).is_file() else str(source)
