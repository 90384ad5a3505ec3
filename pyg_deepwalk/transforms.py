"""DeepWalk as a PyG transform."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch_geometric.data import Data
from torch_geometric.transforms import BaseTransform

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.graph import Graph, as_numpy, with_edge_index
from pyg_deepwalk.core.options import takes_options
from pyg_deepwalk.embedder.job import Embedder
from pyg_deepwalk.embedder.options import EMBEDDING, split_embedding
from pyg_deepwalk.readers.source import load_source, node_data


@takes_options(*EMBEDDING)
class AddDeepWalk(BaseTransform):
    """Trains DeepWalk on a graph's ``edge_index`` or ``adj_t``, and adds the vectors.

    Each call trains again, so use it as a ``pre_transform`` or call it once. The exception is the
    three graphs of a ``RandomLinkSplit``, given in order as ``Compose`` does: they all get the
    vectors of the training graph. By default it trains on the device of the edges.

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
        self.settings, *self._others = split_embedding(self.options)
        self._split: _Split | None = None

    def forward(self, data: Data) -> Data:
        """Trains on a graph and adds the vectors to it.

        Args:
            data: A homogeneous graph with an ``edge_index`` or a sparse ``adj_t``.

        Returns:
            The graph, with the vectors in ``attr_name``, or appended to ``x`` if that is None.
        """
        if not isinstance(data, Data):
            raise InputError(
                f"AddDeepWalk needs one Data with an edge_index, not a {type(data).__name__}. "
                "Use to_homogeneous() for a HeteroData, and Compose for the parts of a split."
            )
        plain = with_edge_index(data)
        graph, pairs, device = Graph.from_data(plain), _pairs(data), plain.edge_index.device
        split, self._split = self._split, None
        if split is not None and pairs is not None and split.goes_on_with(graph, pairs):
            z = split.vectors.to(device, copy=True)
            self._split = replace(split, graph=graph, pairs=pairs)
        else:
            z = self._train(data, graph, device)
            if pairs is not None:
                self._split = _Split(z.to("cpu", copy=True), pairs, graph, pairs)
        if self.attr_name is None and data.x is not None:
            z = torch.cat([data.x.to_dense().reshape(len(z), -1), z], dim=1)
        data[self.attr_name or "x"] = z
        return data

    def _train(self, data: Data, graph: Graph, device: torch.device) -> Tensor:
        if not graph.num_edges:
            return torch.zeros(graph.num_nodes, self.settings.embedding_dim, device=device)
        source = replace(load_source(graph), **node_data(data, graph.num_nodes))
        model = Embedder.of(source, **{"device": device, **self.options}).fit()
        return torch.from_numpy(model.vectors()).to(device)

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
    """

    vectors: Tensor
    training_pairs: np.ndarray
    graph: Graph
    pairs: np.ndarray

    def goes_on_with(self, graph: Graph, pairs: np.ndarray) -> bool:
        """Whether this is the next part: the latest graph, plus at most that graph's own pairs.

        Such a graph holds every edge that the vectors were trained on, so they give nothing away.
        """
        if np.array_equal(pairs, self.training_pairs):
            return False
        if list(graph.ids) != list(self.graph.ids):
            return False
        if graph.num_edges <= self.graph.num_edges:
            return graph.same_edges(self.graph)
        added, lost = graph.without(self.graph), self.graph.without(graph)
        return not lost.num_edges and bool(np.isin(added.keys, self.pairs).all())


def _pairs(data: Data) -> np.ndarray | None:
    """Returns the pairs of ``edge_label_index`` and its like, in both directions, as edge keys."""
    names = [name for name in data.keys() if name.endswith("_index") and name != "edge_index"]  # noqa: SIM118
    found = [data[name] for name in names if isinstance(data[name], Tensor)]
    if not (found := [as_numpy(pairs) for pairs in found if pairs.shape[:-1] == (2,)]):
        return None
    first, second = np.hstack(found).astype(np.int64)
    return np.union1d(first << 32 | second, second << 32 | first)
