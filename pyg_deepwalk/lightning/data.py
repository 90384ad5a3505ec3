"""The LightningDataModule."""

from dataclasses import asdict
from functools import cached_property
from typing import TYPE_CHECKING, Any

from lightning.pytorch import LightningDataModule

from pyg_deepwalk.core.errors import InputError, check_int
from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.datasets import LabelledGraph
from pyg_deepwalk.embeddings.features import Features, fit_features
from pyg_deepwalk.embeddings.options import Sharpening
from pyg_deepwalk.io.output import paths_among, user_path
from pyg_deepwalk.lightning.loop import Ticks
from pyg_deepwalk.lightning.options import DataOptions
from pyg_deepwalk.readers import Reading, ReadOptions
from pyg_deepwalk.readers.options import LabelOptions
from pyg_deepwalk.readers.source import load_source

if TYPE_CHECKING:
    from pyg_deepwalk.evaluation import EdgeSplit


class GraphDataModule(LightningDataModule):
    """A graph, and what its vectors are scored on.

    The options for ``reading`` are those of ``read_graph``.
    """

    def __init__(
        self,
        graph: Any = None,
        labels: Any = None,
        label: LabelOptions = DataOptions.label,
        features: Any = None,
        link_prediction: bool = DataOptions.link_prediction,
        split_seed: int = DataOptions.split_seed,
        root: str = DataOptions.root,
        **reading: Any,
    ) -> None:
        super().__init__()
        self.source, self.label_source, self.label, self.root = graph, labels, label, root
        self.features, self.link_prediction = features, link_prediction
        self.split_seed = check_int("split_seed", split_seed, 0)
        self.options = ReadOptions(**reading)

    __init__.__doc__ = DataOptions.__doc__

    @property
    def data(self) -> LabelledGraph:
        """The whole graph and its labels."""
        return self._loaded[0]

    @property
    def reading(self) -> Reading:
        return self._loaded[1]

    @cached_property
    def split(self) -> "EdgeSplit | None":
        if not self.link_prediction:
            return None
        from pyg_deepwalk.evaluation import split_edges

        return split_edges(self.data.graph, seed=self.split_seed)

    @property
    def train_graph(self) -> Graph:
        """The only graph that the model sees."""
        return self.data.graph if self.split is None else self.split.train

    @property
    def held_out(self) -> Graph | None:
        """The edges that the model does not see."""
        return None if self.split is None else self.data.graph.without(self.split.train)

    @property
    def can_be_scored(self) -> bool:
        return self.link_prediction or self.data.labels is not None

    def fit_features(self, sharpening: Sharpening) -> Features | None:
        """The features to blend in, which give away neither the labels nor held-out edges."""
        where: dict[str, Any] = {"root": self.root, "encoding": self.options.encoding}
        where["target"] = self.data.labels
        if self.split is not None:
            from pyg_deepwalk.evaluation.links.evaluate import check_features

            check_features(self.features, self.split)
        return fit_features(
            self.features, self.train_graph, sharpening, source=self.source, **where
        )

    def train_dataloader(self) -> Ticks:
        assert self.trainer is not None
        module: Any = self.trainer.lightning_module
        return Ticks(module.start_run())

    def val_dataloader(self) -> Ticks:
        """Scoring takes all the vectors at once."""
        return Ticks(1)

    test_dataloader = predict_dataloader = val_dataloader

    def arguments(self) -> dict[str, Any]:
        """The arguments as plain data, by which a command finds a checkpoint's data again."""
        return {
            "graph": _address(self.source),
            "labels": _address(self.label_source),
            "label": asdict(self.label),
            "features": self.features is True or _address(self.features),
            "link_prediction": self.link_prediction,
            "split_seed": self.split_seed,
            "root": str(user_path(self.root).resolve()),
            **asdict(self.options),
        }

    @cached_property
    def _loaded(self) -> tuple[LabelledGraph, Reading]:
        if self.source is None:
            raise InputError("No graph is given. Name a dataset or a file with --data.graph.")
        return load_source(self.source, self.options, self.label_source, self.label, self.root)


def _address(source: Any) -> str | None:
    """A file's full path or a dataset's name. An object has no address."""
    if not paths_among(source):
        return None
    return str(user_path(source).resolve()) if user_path(source).is_file() else str(source)
