"""Turns the pairs that users give, as rows or as ids, into rows of a training graph."""

from collections.abc import Hashable, Mapping

import numpy as np
import pandas as pd

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.graph import Graph, as_numpy
from pyg_deepwalk.core.matching import NodeFinder
from pyg_deepwalk.core.merge import Weight, clean_graph
from pyg_deepwalk.core.messages import key, quote, some
from pyg_deepwalk.core.types import ArrayLike, GraphSource, is_data, is_path, is_tensor
from pyg_deepwalk.readers.edges import RawEdges
from pyg_deepwalk.readers.files import File
from pyg_deepwalk.readers.options import ReadOptions
from pyg_deepwalk.readers.pairs import as_pairs
from pyg_deepwalk.readers.relations import NO_PAIRS
from pyg_deepwalk.readers.source import load_source

#: Edges and non-edges.
type Sides = tuple[np.ndarray, np.ndarray]


class PairReader:
    """Reads a training graph, and then held-out pairs of its nodes.

    A list of edges cannot name a node whose edges are all held out, so the pairs may add nodes to
    it. A ``Graph``, a ``Data`` and rows with ``num_nodes`` have all of their nodes already.
    """

    def __init__(self, train: GraphSource | Mapping[str, ArrayLike], num_nodes: int | None) -> None:
        if is_array := isinstance(train, Mapping) or _is_array(train):
            weight = train.get("weight") if isinstance(train, Mapping) else None
            pairs = _ogb(train, "train")[0] if isinstance(train, Mapping) else _ends(train, "train")
            listed = Graph.from_edge_index(pairs, weight, num_nodes=num_nodes)
            train = clean_graph(listed.row, listed.col, listed.weight, ids=listed.ids)
        elif num_nodes is not None:
            raise InputError("num_nodes goes with training edges that are an array. Drop it.")
        train = Graph.from_data(train) if is_data(train) else train
        self.source = load_source(train)
        self.graph, self.index = self.source.graph, NodeFinder(self.source.graph.ids)
        self.by_row = isinstance(train, Graph)  # Nobody knows the rows that a reader chose.
        self.may_grow = num_nodes is None if is_array else not self.by_row
        self.new: dict[Hashable, int] = {}

    def part(self, part: str, edges: object, non_edges: object) -> Sides:
        """Returns edges ``[2, n]``, and non-edges ``[2, m]`` or, for each edge, ``[2, n, k]``."""
        if isinstance(edges, Mapping):
            positives, negatives = (self._rows(pairs, part) for pairs in _ogb(edges, part))
        else:
            positives, negatives = self._read(edges, part, alone=non_edges is None)
        if non_edges is not None:
            negatives, labelled = self._read(non_edges, f"{part}_negatives", alone=False)
            if labelled.size:
                raise InputError(f"{part}_negatives must hold only non-edges. Drop its labels.")
        if positives.ndim != 2 or negatives.shape[1:-1] not in ((), positives.shape[1:]):
            raise InputError(
                f"There are {positives[0].size:,} {part} edges, but negatives for "
                f"{negatives.shape[1]:,}. Give them in the shapes [n, 2] and [n, k, 2]."
            )
        return positives, negatives if negatives.size else NO_PAIRS

    def with_new_nodes(self) -> Graph:
        """Returns the training graph with the nodes that only the pairs have."""
        graph = self.graph
        if not self.new:
            return graph
        ids = range(max(self.new.values()) + 1) if self.by_row else [*graph.ids, *self.new]
        return Graph.from_edges(graph.row, graph.col, graph.weight, ids=ids)

    def _read(self, pairs: object, name: str, alone: bool) -> Sides:
        """Returns the pairs, and apart from them any that a table labels as non-edges."""
        name = str(pairs) if is_path(pairs) else name
        if is_path(pairs) and (file := File.at(pairs, self.source.encoding)).suffix == ".npy":
            with file.parsed_as("an array"):
                pairs = np.load(file.path, allow_pickle=False)
        if _is_array(pairs):
            return self._rows(_ends(pairs, name), name), NO_PAIRS
        edges = self._pairs([] if pairs is None else pairs, name)
        rows = self._find(list(edges.ids), name)[np.stack([edges.source, edges.target])]
        others = {key(str(column)): column for column in edges.unused}
        if "label" in others:
            named = [others[column] for column in ("label", "group") if column in others]
            return _by_label(name, rows, *(self._pairs(pairs, name, n).weight for n in named))
        if alone and others.keys() - {"weight"}:
            raise InputError(
                f"{name} has more columns than a source and a target: {some(edges.unused)}. Name a "
                "column label if it holds 1 for an edge and 0 for a non-edge, or else remove them."
            )
        return rows, NO_PAIRS

    def _pairs(self, pairs: object, name: str, numbers: int | str | None = None) -> RawEdges:
        """Reads pairs as the training edges were read, with ``numbers`` as their weights."""
        options = ReadOptions(weight=numbers, encoding=self.source.encoding)
        return as_pairs(pairs, name, options, self.source.schema, self.index)

    def _rows(self, pairs: np.ndarray, name: str) -> np.ndarray:
        if not pairs.size:
            return NO_PAIRS
        if not self.by_row or pairs.dtype.kind not in "iu":
            codes, ids = pd.factorize(pairs.ravel(), use_na_sentinel=False)
            return self._find(ids.tolist(), name)[codes].reshape(pairs.shape)
        if self.may_grow and (last := int(pairs.max())) >= self.graph.num_nodes:
            self.new[last] = last
        return pairs

    def _find(self, ids: list[Hashable], name: str) -> np.ndarray:
        rows = self.index.find_all(ids)
        unknown = np.flatnonzero(rows < 0).tolist()
        if unknown and (self.by_row or not self.may_grow or len(unknown) == len(ids)):
            raise InputError(
                f"{name}: {len(unknown):,} of {len(ids):,} ids, such as {quote(ids[unknown[0]])}, "
                "are not in the training graph. Use its ids."
            )
        for i in unknown:
            node = str(ids[i]) if isinstance(self.graph.ids[0], str) else ids[i]
            rows[i] = self.new.setdefault(node, self.graph.num_nodes + len(self.new))
        return rows


def _is_array(value: object) -> bool:
    return isinstance(value, np.ndarray) or is_tensor(value)


def _ends(array: object, name: str) -> np.ndarray:
    """Returns an array of pairs with the two ends on its first axis."""
    if (pairs := as_numpy(array)).shape == (2, 2):
        raise InputError(f"The pairs of {name} may be its rows or its columns. Give a list.")
    has_ends = 2 in pairs.shape if pairs.ndim == 2 else pairs.shape[2:] == (2,)
    if pairs.dtype.kind in "fb" or not has_ends:
        raise InputError(
            f"{name} must hold nodes in the shape [n, 2] or [2, n], or [n, k, 2] for negatives, "
            f"not {pairs.dtype} in the shape {list(pairs.shape)}."
        )
    return np.moveaxis(pairs, -1, 0) if pairs.shape[-1] == 2 else pairs


def _ogb(part: Mapping, name: str) -> Sides:
    """Returns the edges and the non-edges of one value of OGB's ``get_edge_split()``."""
    if "edge" in part:
        edges = as_numpy(part["edge"]), as_numpy(part.get("edge_neg", NO_PAIRS.T))
        positives, negatives = (e.T if e.shape == (2, 2) else _ends(e, name) for e in edges)
        return positives, negatives
    if not {"source_node", "target_node"} <= part.keys():
        raise InputError(f"{name} must have the key edge, or source_node and target_node.")
    source, target = as_numpy(part["source_node"]), as_numpy(part["target_node"])
    others = as_numpy(part.get("target_node_neg", np.empty((len(source), 0), np.int64)))
    ends = np.broadcast_arrays(source[:, None], others.reshape(len(source), -1))
    return np.stack([source, target]), np.stack(ends)


def _by_label(name: str, rows: np.ndarray, label: Weight, group: Weight = None) -> Sides:
    if label is None or not np.isin(label, (0, 1)).all():
        raise InputError(f"{name}: a label must be 1 for an edge or 0 for a non-edge.")
    if group is None:
        return rows[:, label == 1], rows[:, label == 0]
    order, sizes = np.lexsort((-label, group)), np.unique(group, return_counts=True)[1]
    if len(set(sizes)) != 1 or (label[order] != (np.arange(len(order)) % sizes[0] == 0)).any():
        raise InputError(f"{name}: each group needs one edge, and the same number of non-edges.")
    groups = rows[:, order].reshape(2, len(sizes), -1)
    return groups[:, :, 0], groups[:, :, 1:]
