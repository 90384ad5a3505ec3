"""DeepWalk as a PyG transform."""

from dataclasses import replace
from typing import Any

import torch
from torch_geometric.data import Data
from torch_geometric.transforms import BaseTransform

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.core.options import split_options, takes_options
from pyg_deepwalk.embedder.job import Embedder
from pyg_deepwalk.embedder.options import EMBEDDING
from pyg_deepwalk.readers.source import load_source, node_data


@takes_options(*EMBEDDING)
class AddDeepWalk(BaseTransform):
    """Trains DeepWalk on a graph's ``edge_index`` and ``edge_weight``, and adds the vectors.

    Each call trains again, so use it as a ``pre_transform`` or call it once. For link prediction,
    apply it to the training graph alone. By default it trains on the device of ``edge_index``.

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
        self.settings, *self._others = split_options(self.options, *EMBEDDING)

    def forward(self, data: Data) -> Data:
        """Trains on a graph and adds the vectors to it.

        Args:
            data: A homogeneous graph with an ``edge_index``.

        Returns:
            The graph, with the vectors in ``attr_name``, or appended to ``x`` if that is None.
        """
        if not isinstance(data, Data) or data.edge_index is None:
            raise InputError("AddDeepWalk needs a Data with an edge_index. Try to_homogeneous().")
        device = data.edge_index.device
        if data.num_edges:
            source = replace(load_source(Graph.from_data(data)), **node_data(data, data.num_nodes))
            model = Embedder.of(source, **{"device": device, **self.options}).fit()
            z = torch.from_numpy(model.vectors()).to(device)
        else:
            z = torch.zeros(data.num_nodes, self.settings.embedding_dim, device=device)
        if self.attr_name is None and data.x is not None:
            z = torch.cat([data.x.to_dense().reshape(len(z), -1), z], dim=1)
        data[self.attr_name or "x"] = z
        return data

    def __repr__(self) -> str:
        # PyG compares this text to tell whether a processed dataset is stale.
        return f"{type(self).__name__}({self.attr_name!r}, {[self.settings, *self._others]})"
