"""The edges and labelled pairs of a PyG ``Data`` or ``HeteroData``, in the rows of one graph."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pyg_deepwalk.core.graph import as_numpy, with_edge_index
from pyg_deepwalk.readers.hetero import stores_of

if TYPE_CHECKING:
    from torch_geometric.data import Data, HeteroData

NO_PAIRS = np.empty((2, 0), np.int64)


class Relation(NamedTuple):
    """The ``[2, n]`` edges of one edge type, and any pairs that ``RandomLinkSplit`` labelled."""

    edges: np.ndarray
    positives: np.ndarray = NO_PAIRS
    negatives: np.ndarray = NO_PAIRS

    @property
    def is_labelled(self) -> bool:
        """Whether it has an attribute of labelled pairs, even an empty one."""
        return self.positives is not NO_PAIRS


def relations_of(data: Data | HeteroData, key: str | None = None) -> list[Relation]:
    """Returns each edge type, with the pairs that are labelled under ``key``, or under any key."""
    if (stores := stores_of(data)) is None:
        return [Relation(as_numpy(with_edge_index(data).edge_index), *_pairs(data.to_dict(), key))]
    return [
        Relation(*(stores.in_rows(name, p) for p in (stores.edge_index(name), *_pairs(parts, key))))
        for name, parts in stores.edges.items()
    ]


def _pairs(parts: dict[str, Any], key: str | None) -> tuple[np.ndarray, ...]:
    """Returns the positive and the negative pairs, or nothing if no pairs are labelled."""
    keys = [name.removeprefix("pos_") for name in ("edge_label", *parts)]
    for name in keys if key is None else [key]:
        if f"pos_{name}_index" in parts:
            pairs = as_numpy(parts[f"pos_{name}_index"])
            return pairs, as_numpy(parts.get(f"neg_{name}_index", pairs[:, :0]))
        if (pairs := as_numpy(parts.get(f"{name}_index", ()))).shape[:-1] == (2,):
            linked = as_numpy(parts.get(name, np.ones(pairs.shape[1]))) != 0
            linked = linked.any(axis=tuple(range(1, linked.ndim)))
            return pairs[:, linked], pairs[:, ~linked]
    return ()
