"""DeepWalk as a PyG transform."""

from dataclasses import asdict
from typing import Any

import torch
from torch_geometric.data import Data
from torch_geometric.transforms import BaseTransform

from pyg_deepwalk.core.errors import InputError, check_int
from pyg_deepwalk.nn.model import DeepWalk
from pyg_deepwalk.nn.settings import Settings


class AddDeepWalk(BaseTransform):
    """Trains DeepWalk on a graph's ``edge_index`` and ``edge_weight``, and adds the vectors.

    Each call trains anew, so use it as a ``pre_transform`` or call it once. For link prediction,
    apply it to the training graph alone.

    Args:
        attr_name: The attribute that gets the vectors. With ``None`` they are appended to ``x``.
        epochs: As for :meth:`DeepWalk.fit`.
        **settings: Those of :class:`~pyg_deepwalk.nn.settings.Settings`.
    """

    def __init__(
        self, attr_name: str | None = "deepwalk", epochs: int = 1, **settings: Any
    ) -> None:
        self.attr_name, self.epochs = attr_name, check_int("epochs", epochs)
        self.settings = Settings(**settings)

    def forward(self, data: Data) -> Data:
        if not isinstance(data, Data) or data.edge_index is None:
            raise InputError("AddDeepWalk needs a Data with an edge_index. Try to_homogeneous().")
        device = data.edge_index.device
        if data.num_edges:
            graph = {"edge_weight": data.edge_weight, "num_nodes": data.num_nodes}
            model = DeepWalk(data.edge_index, **graph, **asdict(self.settings))
            z = model.to(device).fit(self.epochs)().detach()
        else:
            z = torch.zeros(data.num_nodes, self.settings.embedding_dim, device=device)
        if self.attr_name is None and data.x is not None:
            z = torch.cat([data.x.to_dense().reshape(len(z), -1), z], dim=1)
        data[self.attr_name or "x"] = z
        return data

    def __repr__(self) -> str:
        # PyG compares this text to tell whether a processed dataset is stale.
        return f"{type(self).__name__}({self.attr_name!r}, epochs={self.epochs}, {self.settings})"
