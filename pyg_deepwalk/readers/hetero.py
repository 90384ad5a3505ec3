"""The edges, labels and features of a PyG ``HeteroData``."""

import logging
from collections import Counter
from functools import partial
from typing import Any

import numpy as np

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.graph import Graph, as_flat, as_numpy
from pyg_deepwalk.core.labels import PART_NAMES, Labels
from pyg_deepwalk.core.messages import some
from pyg_deepwalk.core.types import is_hetero, to_list
from pyg_deepwalk.readers.edges import RawEdges
from pyg_deepwalk.readers.objects import stated_size
from pyg_deepwalk.readers.options import ReadOptions
from pyg_deepwalk.readers.typed import check_type, typed_id, with_relations

logger = logging.getLogger(__name__)


class Stores:
    """The attributes of each node type and each edge type, from ``HeteroData.to_dict()``.

    Attributes:
        nodes: The attributes of each node type.
        edges: The attributes of each edge type.
        rows: The rows of each node type. They follow each other, as in ``to_homogeneous()``.
    """

    def __init__(self, stores: dict[Any, Any]) -> None:
        self.edges = {name: parts for name, parts in stores.items() if isinstance(name, tuple)}
        self.nodes = {n: p for n, p in stores.items() if n not in (*self.edges, "_global_store")}
        needed: Counter[str] = Counter()
        for edge_type in self.edges:
            for name, ends in zip(edge_type[::2], self.edge_index(edge_type), strict=True):
                self.nodes.setdefault(name, {})
                needed[name] = max(needed[name], int(ends.max(initial=-1)) + 1)
        self.rows, self.num_nodes = {}, 0
        for name, parts in self.nodes.items():
            check_type(name, "The HeteroData")
            if (size := stated_size(parts)) is None:
                size = max(needed[name], 0 if "y_index" in parts else len(parts.get("y", ())))
            if size < needed[name]:
                raise InputError(
                    f"An edge_index holds node {needed[name] - 1:,} of the type {name!r}, which "
                    f"has {size:,} nodes. Count each type's nodes from 0."
                )
            self.rows[name] = slice(self.num_nodes, self.num_nodes + size)
            self.num_nodes += size

    def edge_index(self, edge_type: tuple[str, ...]) -> np.ndarray:
        edges = as_numpy(self.edges[edge_type].get("edge_index", ()))
        if edges.shape[:-1] != (2,) or edges.dtype.kind not in "iu" or edges.min(initial=0) < 0:
            raise InputError(f"{edge_type} needs an edge_index [2, num_edges] that counts from 0.")
        return edges.astype(np.int64, copy=False)

    def in_rows(self, edge_type: tuple[str, ...], pairs: np.ndarray) -> np.ndarray:
        """Returns pairs of one edge type, whose ends count within their types, as graph rows."""
        return pairs + np.array([[self.rows[name].start] for name in edge_type[::2]])


def stores_of(source: Any) -> Stores | None:
    """Returns the stores of a ``HeteroData``, and ``None`` for any other source."""
    if not is_hetero(source):
        return None
    if "edge_index_dict" not in (attributes := source.to_dict()):
        return Stores(attributes)
    stores: dict[Any, Any] = {}
    for name in ("num_nodes", "x", "y", "edge_index"):  # OGB keeps each in a dictionary by type.
        for kind, value in attributes.get(f"{name}_dict", {}).items():
            stores.setdefault(kind, {})[name] = value
    return Stores(stores)


def read_stores(stores: Stores, options: ReadOptions) -> RawEdges:
    """Joins all relations. One without weights weighs 1 an edge, if others have them."""
    wanted = options.weight_attribute("edge_weight")
    # Of two relations that reverse each other the first stays, so those with weights come first.
    edge_types = sorted(stores.edges, key=lambda name: wanted not in stores.edges[name])
    parts = [Graph.from_edge_index(np.empty((2, 0), np.int64))] * (not edge_types)
    for edge_type in edge_types:
        pairs = stores.in_rows(edge_type, stores.edge_index(edge_type))
        parts.append(Graph.from_edge_index(pairs, stores.edges[edge_type].get(wanted)))
    source, target = np.hstack([(part.row, part.col) for part in parts])
    edges = RawEdges(source, target, _ids(stores), node_data=_node_data(stores))
    sizes = [rows.stop - rows.start for rows in stores.rows.values()]
    edges.node_type, edges.type_names = np.repeat(range(len(sizes)), sizes), list(stores.rows)
    if any(part.weight is not None for part in parts):
        weights = [np.full(p.num_edges, np.nan) if p.weight is None else p.weight for p in parts]
        edges.weight, edges.weight_column = np.hstack(weights, dtype=np.float32), wanted
    present = {name for attributes in stores.edges.values() for name in attributes}
    edges.unused = [name for name in ("edge_weight", "edge_attr") if name in present - {wanted}]
    relation = np.repeat(np.arange(len(parts)), [part.num_edges for part in parts])
    return with_relations(edges, edge_types, relation, bool(options.directed))


def _node_data(stores: Stores) -> dict[str, Any]:
    """Returns the ``labels``, ``labels_by_type`` and ``features``, as fields of a source."""
    labelled = {name: _labels(stores, name) for name, parts in stores.nodes.items() if "y" in parts}
    by_type = {name: labels for name, labels in labelled.items() if labels is not None}
    if len(by_type) > 1:
        logger.info("To score %s, give that type's name as labels.", some(list(by_type), 8))
    labels = next(iter(by_type.values())) if len(by_type) == 1 else None
    features = partial(_features, stores) if any("x" in p for p in stores.nodes.values()) else None
    return {"labels": labels, "labels_by_type": by_type, "features": features}


def _ids(stores: Stores) -> list[str]:
    ids = []
    for name, rows in stores.rows.items():
        own: Any = stores.nodes[name].get("node_ids", range(rows.stop - rows.start))
        own = [typed_id(name, node) for node in to_list(own)]
        if not len(own) == len(set(own)) == rows.stop - rows.start:
            raise InputError(f"node_ids of the type {name!r} must give each node its own id.")
        ids += own
    return ids


def _labels(stores: Stores, name: str) -> Labels | None:
    """Returns one type's ``y`` and masks. The nodes of other types have no label."""
    parts, rows = stores.nodes[name], np.arange(stores.num_nodes)[stores.rows[name]]

    def spread(values: np.ndarray, at: np.ndarray, blank: Any) -> np.ndarray:
        whole = np.full((stores.num_nodes, *values.shape[1:]), blank)
        whole[at] = values
        return whole

    y = as_flat(parts["y"])
    known = rows[as_numpy(parts["y_index"])] if "y_index" in parts else rows
    if y.shape[:1] != known.shape or y.dtype.kind not in "biuf":
        return None
    split = {}
    for mask in (f"{part}_mask" for part in PART_NAMES if f"{part}_mask" in parts):
        if len(values := as_numpy(parts[mask])) != len(rows):
            raise InputError(f"{mask} of the type {name!r} must have a row for each of its nodes.")
        split[mask] = spread(values, rows, False)
    blank = 0.0 if y.ndim == 2 else np.nan if y.dtype.kind == "f" else -1
    return Labels(spread(y, known, blank), split=split or None)


def _features(stores: Stores) -> Any:
    """Each type's ``x`` gets columns of its own, in which the other types have zeros."""
    from scipy.sparse import block_diag, csr_array

    blocks = []
    for name, rows in stores.rows.items():
        x, size = stores.nodes[name].get("x"), rows.stop - rows.start
        x = np.empty((size, 0)) if x is None else as_numpy(getattr(x, "to_dense", x.view)())
        blocks.append(csr_array(x[:, None] if x.ndim == 1 else x, dtype=np.float32))
    return block_diag(blocks, format="csr")
