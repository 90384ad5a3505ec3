"""DeepWalk as a PyG transform."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch_geometric.data import Data, HeteroData
from torch_geometric.transforms import BaseTransform

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.graph import Graph, as_numpy, with_edge_index
from pyg_deepwalk.core.options import split_options, takes_options
from pyg_deepwalk.embedder.job import Embedder
from pyg_deepwalk.embedder.options import EMBEDDING, Config
from pyg_deepwalk.readers.convert import as_source
from pyg_deepwalk.readers.hetero import Stores
from pyg_deepwalk.readers.options import ReadOptions
from pyg_deepwalk.readers.source import Source, load_source


@takes_options(*EMBEDDING)
class AddDeepWalk(BaseTransform):
    """Trains DeepWalk on a graph's ``edge_index`` or ``adj_t``, and adds the vectors.

    Each call trains again, so use it as a ``pre_transform`` or call it once. The exception is the
    three graphs of a ``RandomLinkSplit``, given in order as ``Compose`` does: they all get the
    vectors of the training graph. By default it trains on the device of the edges. In a
    ``HeteroData``, each node type gets its own tensor.

    Args:
        attr_name: The attribute that gets the vectors. With ``None`` they are appended to ``x``.
        epochs: The number of passes, each with new walks.
        **options: Those of ``Embedder.of``.

    Example:
        >>> from torch_geometric.datasets import KarateClub
        >>> from pyg_deepwalk import AddDeepWalk
        >>> AddDeepWalk(embedding_dim=16, seed=0)(KarateClub()[0]).deepwalk.shape
        torch.Size([34, 16])
    """

    def __init__(self, attr_name: str | None = "deepwalk", epochs: int = 1, **options: Any) -> None:
        self.attr_name, self.options = attr_name, {"epochs": epochs, **options}
        config, read = split_options(self.options, Config, ReadOptions)
        self.settings = config.settings
        self._others = config.training, config.sharpening, read
        self._split: _Split | None = None

    def forward(self, data: Data | HeteroData) -> Data | HeteroData:
        """Trains on a graph and adds the vectors to it.

        Args:
            data: A ``Data`` with an ``edge_index`` or a sparse ``adj_t``, or a ``HeteroData``.

        Returns:
            The graph, with the vectors in ``attr_name``, or appended to ``x`` if that is None.
        """
        if isinstance(data, HeteroData) and data.edge_types:
            stores, source = Stores(data.to_dict()), load_source(data, self._others[-1])
            found = [
                stores.in_rows(t, p) for t, parts in stores.edges.items() for p in _pairs(parts)
            ]
            z = self._vectors(source, found, data.edge_stores[0].edge_index.device, read=True)
            for name, rows in stores.rows.items():
                self._add(data[name], z[rows].clone())
        elif isinstance(data, Data):
            source, device = as_source(data), with_edge_index(data).edge_index.device
            self._add(data, self._vectors(source, list(_pairs(data.to_dict())), device))
        else:
            raise InputError(
                "AddDeepWalk needs one Data or HeteroData with an edge_index, not this "
                f"{type(data).__name__}. Use Compose for the parts of a split."
            )
        return data

    def _add(self, store: Any, z: Tensor) -> None:
        if self.attr_name is None and "x" in store:
            z = torch.cat([store.x.to_dense().reshape(len(z), -1), z], dim=1)
        store[self.attr_name or "x"] = z

    def _vectors(
        self, source: Source, labelled: list[np.ndarray], device: torch.device, read: bool = False
    ) -> Tensor:
        """Trains, unless this is a later part of a split. A ``read`` source has had its options."""
        graph, pairs = source.graph, _keys(labelled)
        split, self._split = self._split, None
        if split is not None and pairs is not None and split.goes_on_with(graph, pairs):
            self._split = replace(split, graph=graph, pairs=pairs, parts=split.parts + 1)
            return split.vectors.to(device, copy=True)
        if graph.num_edges:
            options = {"device": device, **self.options, **(asdict(ReadOptions()) if read else {})}
            z = torch.from_numpy(Embedder.of(source, **options).fit().vectors()).to(device)
        else:
            z = torch.zeros(graph.num_nodes, self.settings.embedding_dim, device=device)
        if pairs is not None:
            self._split = _Split(z.to("cpu", copy=True), pairs, graph, pairs)
        return z

    def __repr__(self) -> str:
        # PyG compares this text to tell whether a processed dataset is stale.
        return f"{type(self).__name__}({self.attr_name!r}, {[self.settings, *self._others]})"


@dataclass(frozen=True, eq=False)
class _Split:
    """A link split whose training graph has been embedded. ``Compose`` hands over one part a call.

    Attributes:
        vectors: Those of the training graph.
        training_pairs: The labelled pairs of the training graph.
        graph: The edges of the latest part.
        pairs: The labelled pairs of the latest part.
        parts: How many parts have had these vectors.
    """

    vectors: Tensor
    training_pairs: np.ndarray
    graph: Graph
    pairs: np.ndarray
    parts: int = 1

    def goes_on_with(self, graph: Graph, pairs: np.ndarray) -> bool:
        """Whether this is the next part: the latest graph, plus at most that graph's own pairs.

        Such a graph holds every edge that the vectors were trained on, so they give nothing away.
        """
        if self.parts == 3 or np.array_equal(pairs, self.training_pairs):
            return False
        if list(graph.ids) != list(self.graph.ids):
            return False
        if graph.num_edges <= self.graph.num_edges:
            return graph.same_edges(self.graph)
        added, lost = graph.without(self.graph), self.graph.without(graph)
        return not lost.num_edges and bool(np.isin(added.keys, self.pairs).all())


def _pairs(attributes: dict[str, Any]) -> Iterator[np.ndarray]:
    """Yields ``edge_label_index`` and its like."""
    for name, value in attributes.items():
        labelled = name.endswith("_index") and name != "edge_index"
        if labelled and isinstance(value, Tensor) and value.shape[:-1] == (2,):
            yield as_numpy(value)


def _keys(pairs: list[np.ndarray]) -> np.ndarray | None:
    """Returns pairs, in both directions, as edge keys."""
    if not pairs:
        return None
    first, second = np.hstack(pairs).astype(np.int64)
    return np.union1d(first << 32 | second, second << 32 | first)
