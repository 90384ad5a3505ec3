"""The datasets as a PyG ``InMemoryDataset``."""

from collections.abc import Callable

import torch
from torch_geometric.data import Data, InMemoryDataset

from pyg_deepwalk.core.graph import NodeList
from pyg_deepwalk.core.types import StrPath
from pyg_deepwalk.datasets.download import raw_folder
from pyg_deepwalk.datasets.load import load_dataset, load_features


class PagePageDataset(InMemoryDataset):
    """The page-page networks of Rozemberczki, Allen and Sarkar, and other labelled graphs.

    Its one ``Data`` holds ``edge_index``, ``y`` and ``node_ids``, with display ``names`` and raw
    ``traffic`` where the dataset has them. For BlogCatalog, ``y`` is a matrix of zeros and ones.

    Args:
        root: The data root. Raw files live in ``root/name/raw``, and are downloaded when missing.
        name: ``facebook``, ``chameleon``, ``crocodile``, ``squirrel``, ``github``,
            ``blogcatalog`` or ``copurchase``.
        features: Whether to add the bags of words as a dense ``x``.
        transform: Applied to the ``Data`` at every access.
        pre_transform: Applied to the ``Data`` once, on loading.

    Attributes:
        class_names: The name of each class of ``y``.
    """

    def __init__(
        self,
        root: StrPath,
        name: str,
        *,
        features: bool = False,
        transform: Callable[[Data], Data] | None = None,
        pre_transform: Callable[[Data], Data] | None = None,
    ) -> None:
        super().__init__(str(root), transform, pre_transform)
        self.name = name.lower() if isinstance(name, str) else name  # PyG ignores the case too.
        x = load_features(self.name, root) if features else None
        loaded = load_dataset(self.name, root)
        data = loaded.graph.to_data()
        data.names = None if loaded.names is None else NodeList(loaded.names)
        if x is not None:
            data.x = torch.from_numpy(x.toarray())
        if loaded.traffic is not None:
            data.traffic = torch.from_numpy(loaded.traffic.y).float()
        if labels := loaded.labels:
            self.class_names = list(labels.class_names)
            data.y = torch.tensor(labels.y, dtype=torch.float if labels.kind == "multi" else None)
        self.data, self.slices = self.collate([pre_transform(data) if pre_transform else data])

    @property
    def raw_dir(self) -> str:
        return str(raw_folder(self.root, self.name))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.name!r})"
