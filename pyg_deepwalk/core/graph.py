"""The checked CSR graph that every other layer works on."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import blake2b
from typing import TYPE_CHECKING, Any

import numpy as np

from pyg_deepwalk.core.errors import InputError, check_int
from pyg_deepwalk.core.memory import require_memory
from pyg_deepwalk.core.messages import quote
from pyg_deepwalk.core.types import ArrayLike, is_tensor, to_list

if TYPE_CHECKING:
    from scipy.sparse import csr_array
    from torch_geometric.data import Data

MAX_NODES = 2**31 - 1
#: Stands for "no node": it fills a walk after a dead end.
PAD = -1
_NODES_AT_A_TIME = 2**14
type Types = ArrayLike | Sequence[int] | None


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """Directed edges in CSR form. An undirected edge is stored in both directions.

    Build one with :meth:`from_edges`: the kernels trust these arrays and check no bounds.

    Attributes:
        rowptr: int64 ``[num_nodes + 1]``. The edges of node ``i`` are ``rowptr[i]:rowptr[i + 1]``.
        col: int32 ``[num_edges]``, the targets, sorted within each row.
        weight: Positive float32 ``[num_edges]``, or ``None`` for an unweighted graph.
        ids: The user's id for each row; a ``range`` where they gave none.
        node_type: int32 ``[num_nodes]``, each node's position in ``type_names``, or ``None`` if
            all nodes are of one kind.
        type_names: The names of the types. In a bipartite graph the first column's comes first.

    Example:
        >>> import numpy as np
        >>> Graph.from_edges(np.array([0, 1]), np.array([1, 0]), ids=["tea", "pot"])
        Graph(num_nodes=2, num_edges=2)
    """

    rowptr: np.ndarray
    col: np.ndarray
    weight: np.ndarray | None
    ids: Sequence[Hashable]
    node_type: np.ndarray | None = None
    type_names: tuple[str, ...] = ()

    @classmethod
    def from_edges(
        cls,
        source: np.ndarray,
        target: np.ndarray,
        weight: np.ndarray | None = None,
        *,
        num_nodes: int | None = None,
        ids: Sequence[Hashable] | None = None,
    ) -> Graph:
        """Checks and sorts edges between row numbers. Repeats and self-loops stay as given.

        An edge of weight 0 is no edge. The result does not depend on the order of the edges.

        Args:
            source: The row number at which each edge starts.
            target: The row number at which each edge ends.
            weight: A finite, non-negative weight for each edge.
            num_nodes: The number of nodes. By default ``len(ids)``, or else the highest row plus 1.
            ids: The id of each row. By default the row numbers.

        Returns:
            The graph, with its edges sorted.
        """
        num_nodes = count_nodes(source, target, num_nodes, ids)
        require_memory(
            16 * num_nodes + 12 * len(source),
            f"A graph of {num_nodes:,} nodes and {len(source):,} edges",
            "Check that the nodes are numbered from 0 without gaps, as read_graph does.",
        )
        keys = source.astype(np.int64)
        keys <<= 32
        np.bitwise_or(keys, target, out=keys, dtype=np.int64, casting="unsafe")
        if weight is None:
            keys.sort()
        else:
            weight = checked_weight(weight, len(keys))
            keys, weight = sort_weighted(keys[weight > 0], weight[weight > 0])
        rowptr = np.searchsorted(keys, np.arange(num_nodes + 1, dtype=np.int64) << 32)
        return cls(rowptr, keys.astype(np.int32), weight, range(num_nodes) if ids is None else ids)

    @classmethod
    def from_edge_index(
        cls,
        edge_index: ArrayLike | Sequence[Sequence[int]],
        edge_weight: ArrayLike | Sequence[float] | None = None,
        *,
        num_nodes: int | None = None,
        ids: Sequence[Hashable] | None = None,
    ) -> Graph:
        """Builds a graph from PyG's tensors, as :meth:`from_edges` does from arrays.

        Args:
            edge_index: Integers ``[2, num_edges]`` on any device, an ``EdgeIndex``, or a sparse
                ``adj_t``, whose entry ``[j, i]`` is the weight of the edge from ``i`` to ``j``.
            edge_weight: A finite, non-negative weight for each edge.
            num_nodes: The number of nodes. By default ``len(ids)``, the size of an ``EdgeIndex`` or
                ``adj_t``, or else the highest row plus 1.
            ids: The id of each row. By default the row numbers.

        Returns:
            The graph, with its edges sorted.
        """
        sizes = [size for size in getattr(edge_index, "sparse_size", tuple)() if size is not None]
        if is_adjacency(edge_index):
            if edge_weight is not None:
                raise InputError("adj_t holds its own weights. Leave edge_weight out.")
            edge_index, edge_weight, *sizes = _adjacency_edges(edge_index)
        edges = as_numpy(edge_index)
        if edges.ndim != 2 or len(edges) != 2 or edges.dtype.kind not in "iu":
            raise InputError(
                "edge_index must hold integers in the shape [2, num_edges], "
                f"not {edges.dtype} in the shape {list(edges.shape)}."
            )
        if sizes and num_nodes is None and ids is None:
            num_nodes = max(*sizes, int(edges.max()) + 1 if edges.size else 0)
        weight = None if edge_weight is None else as_flat(edge_weight)
        return cls.from_edges(edges[0], edges[1], weight, num_nodes=num_nodes, ids=ids)

    @classmethod
    def from_data(cls, data: Data, weight: str | None = "auto") -> Graph:
        """Builds a graph from a PyG ``Data``, without merging or dropping edges.

        Args:
            data: Its ``edge_index``, ``num_nodes`` and ``node_ids`` are used. Without an
                ``edge_index``, its ``adj_t`` gives the edges. If it has ``type_names``, its
                ``node_type`` gives the types.
            weight: The attribute that holds the weights, or ``None`` for no weights. By default it
                is ``edge_weight``, or else ``weight``, as ``from_networkx`` names it.

        Returns:
            The graph, with its edges sorted.
        """
        data, ids = with_edge_index(data), to_list(getattr(data, "node_ids", None))
        if ids is not None and len(set(ids)) != len(ids):
            twice = quote(Counter(ids).most_common(1)[0][0])
            raise InputError(f"node_ids holds {twice} more than once. Give each node its own id.")
        name = weight_name(data, weight)
        size = data.num_nodes if ids is None or "num_nodes" in data or "x" in data else None
        values = None if name is None else getattr(data, name)
        graph = cls.from_edge_index(data.edge_index, values, num_nodes=size, ids=ids)
        return graph.with_types(getattr(data, "node_type", None), getattr(data, "type_names", ()))

    def with_types(self, node_type: Types, type_names: Sequence[str]) -> Graph:
        """Returns the same graph with these types of node.

        Args:
            node_type: Each node's position in ``type_names``.
            type_names: The names of the types. Without any, all nodes are of one kind.
        """
        node_type = check_types(node_type, type_names, self.num_nodes)
        typed = copy(self)  # It keeps what is known of the edges.
        vars(typed).update(node_type=node_type, type_names=tuple(type_names))
        return typed

    def with_edges(
        self, source: np.ndarray, target: np.ndarray, weight: np.ndarray | None = None
    ) -> Graph:
        """Returns a graph with the same nodes, ids and types, and other edges.

        Args:
            source: The row number at which each edge starts.
            target: The row number at which each edge ends.
            weight: A finite, non-negative weight for each edge.
        """
        graph = self.from_edges(source, target, weight, ids=self.ids)
        return replace(graph, node_type=self.node_type, type_names=self.type_names)

    def to_data(self) -> Data:
        """Returns a ``Data`` with ``edge_index``, ``edge_weight``, ``num_nodes``, ``node_ids``.

        A graph with types of node also gives it ``node_type`` and ``type_names``.
        """
        import torch
        from torch_geometric.data import Data

        return Data(
            edge_index=torch.from_numpy(np.stack([self.row, self.col], dtype=np.int64)),
            edge_weight=None if self.weight is None else torch.tensor(self.weight),
            num_nodes=self.num_nodes,
            node_ids=NodeList(self.ids),
            node_type=None if self.node_type is None else torch.tensor(self.node_type).long(),
            type_names=self.type_names or None,
        )

    def to_scipy(self) -> csr_array:
        """Returns the adjacency matrix, in which repeated edges add up."""
        from scipy.sparse import csr_array

        values = np.ones(self.num_edges, np.float32) if self.weight is None else self.weight
        return csr_array((values, (self.row, self.col)), shape=(self.num_nodes,) * 2)

    @property
    def num_nodes(self) -> int:
        """The number of nodes."""
        return len(self.rowptr) - 1

    @property
    def num_edges(self) -> int:
        """The number of stored edges, in which an undirected edge counts twice."""
        return len(self.col)

    @property
    def degree(self) -> np.ndarray:
        """The number of edges that leave each node."""
        return np.diff(self.rowptr)

    @property
    def strength(self) -> np.ndarray:
        """The total weight of the edges that leave each node, as float64."""
        if self.weight is None:
            return self.degree.astype(np.float64)
        total = np.zeros(self.num_nodes)
        for row, edges in self.blocks():
            np.add.at(total, row, self.weight[edges].astype(np.float64))
        return total

    @property
    def row(self) -> np.ndarray:
        """The source of each edge."""
        return np.repeat(np.arange(self.num_nodes, dtype=np.int32), self.degree)

    @property
    def keys(self) -> np.ndarray:
        """Each edge as one int64, its source above its target. They are sorted."""
        return self.row.astype(np.int64) << 32 | self.col

    @property
    def isolated(self) -> np.ndarray:
        """A mask of the nodes that no edge enters or leaves."""
        mask = self.degree == 0
        if mask.any() and not vars(self).get("is_undirected"):
            mask[self.col] = False
        return mask

    @cached_property
    def is_undirected(self) -> bool:
        """Whether every edge is stored in both directions with the same weight."""
        if self.col.sum(dtype=np.int64) != self.degree @ np.arange(self.num_nodes):
            return False  # The targets are not the sources, which spares the sort.
        return self.same_edges(self.with_edges(self.col, self.row, self.weight))

    def blocks(self) -> Iterator[tuple[np.ndarray, slice]]:
        """Yields the sources, as int64, and the positions of the edges of a few nodes at a time."""
        for start in range(0, self.num_nodes, _NODES_AT_A_TIME):
            rowptr = self.rowptr[start : start + _NODES_AT_A_TIME + 1]
            rows = np.arange(start, start + len(rowptr) - 1, dtype=np.int64)
            yield np.repeat(rows, np.diff(rowptr)), slice(rowptr[0], rowptr[-1])

    def without(self, other: Graph) -> Graph:
        """Removes the edges of another graph.

        Args:
            other: A graph with the same nodes in the same rows.

        Returns:
            A new graph with the edges that ``other`` does not have.
        """
        lacks, known = np.ones(self.num_edges, bool), other.keys
        for row, edges in self.blocks() if len(known) else ():
            keys = row << 32 | self.col[edges]
            lacks[edges] = known.take(known.searchsorted(keys), mode="clip") != keys
        del known
        rowptr = np.searchsorted(np.flatnonzero(lacks), self.rowptr)
        weight = None if self.weight is None else self.weight[lacks]
        return replace(self, rowptr=rowptr, col=self.col[lacks], weight=weight)

    def same_edges(self, other: Graph) -> bool:
        """Compares the edges of two graphs, and ignores their ids.

        Args:
            other: The other graph.

        Returns:
            Whether both join the same rows with the same weights.
        """
        return all(
            np.array_equal(getattr(self, name), getattr(other, name))
            for name in ("rowptr", "col", "weight")
        )

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the edges by the text of their ids. Row order and weights do not count."""
        as_source, as_target = np.ascontiguousarray(hash_ids(self.ids))
        total = sum(
            int(as_source.take(row) @ as_target.take(self.col[at])) for row, at in self.blocks()
        )
        return f"{total % 2**64:016x}"

    def __repr__(self) -> str:
        return f"Graph(num_nodes={self.num_nodes}, num_edges={self.num_edges})"


class NodeList(list[Any]):
    """A list with one item for each node, which PyG's transforms can index with a tensor."""

    def __getitem__(self, index: Any) -> Any:
        if getattr(index, "ndim", 0) == 0:
            return super().__getitem__(index)
        return NodeList(map(super().__getitem__, np.arange(len(self))[as_numpy(index)]))

    def __deepcopy__(self, memo: Any) -> NodeList:
        return NodeList(self)

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        """It is saved as a plain list, so that the file loads without this package."""
        return list, (list(self),)


def check_types(node_type: Types, names: Sequence[str], size: int) -> np.ndarray | None:
    """Returns the types of ``size`` nodes as int32, or ``None`` if there are no ``names``."""
    if not len(names):
        return None
    if not all(isinstance(name, str) for name in names) or len(set(names)) < len(names):
        raise InputError(f"type_names must hold a different text for each type, not {names!r}.")
    types = as_numpy(node_type)
    fits = types.shape == (size,) and types.dtype.kind in "iub"
    if not fits or ((types < 0) | (types >= len(names))).any():
        raise InputError(
            f"node_type must hold an integer from 0 to {len(names) - 1} for each of the {size} "
            "nodes: its position in type_names."
        )
    return types.astype(np.int32)


def hash_ids(ids: Sequence[Hashable]) -> np.ndarray:
    """Returns uint64 ``[2, len(ids)]``: two independent hashes of each id's text."""
    digests = (blake2b(str(i).encode(), digest_size=16).digest() for i in ids)
    return np.fromiter(digests, "S16", len(ids)).view("<u8").reshape(-1, 2).T


def known_undirected(graph: Graph, undirected: bool = True) -> Graph:
    """Stores ``is_undirected``, for a caller that knows it. Finding it out takes a sort."""
    vars(graph)["is_undirected"] = undirected
    return graph


def weight_name(data: Data, wanted: str | None) -> str | None:
    """Returns the attribute that :meth:`Graph.from_data` takes as weights, if there is one."""
    if wanted != "auto":
        return wanted if wanted is not None and wanted in data else None
    if "edge_weight" in data:
        return "edge_weight"
    # from_networkx gives the same name to the weights of nodes.
    by_edge = "weight" in data and as_numpy(data.weight).shape[:1] == data.edge_index.shape[1:]
    return "weight" if by_edge else None


def as_numpy(values: Any) -> np.ndarray:
    """Returns a tensor on any device, or anything array-like, as an array."""
    if is_tensor(values):
        values = getattr(values, "as_tensor", values.detach)().cpu()  # EdgeIndex wraps a tensor.
        if values.is_floating_point() and values.element_size() < 4:  # NumPy has no bfloat16.
            values = values.float()
    return np.asarray(values)


def as_flat(values: Any) -> np.ndarray:
    """As :func:`as_numpy`, but the shape ``[n, 1]``, which OGB uses, becomes ``[n]``."""
    values = as_numpy(values)
    return values[:, 0] if values.shape[1:] == (1,) else values


def is_adjacency(edges: Any) -> bool:
    """Whether this is a sparse tensor of torch, or a ``SparseTensor`` of torch-sparse."""
    return hasattr(edges, "sparse_sizes") or "sparse" in str(getattr(edges, "layout", ""))


def with_edge_index(data: Data) -> Data:
    """Returns a ``Data`` that has an ``edge_index``, taken from ``adj_t`` if need be."""
    if data.edge_index is not None:
        return data
    if not is_adjacency(getattr(data, "adj_t", None)):
        raise InputError("The Data has no edge_index or sparse adj_t. Give one, or a HeteroData.")
    data = copy(data)
    data.edge_index, weight, size = _adjacency_edges(data.adj_t)
    data.edge_weight = data.edge_weight if weight is None else weight
    data.num_nodes = data.num_nodes if "num_nodes" in data or "x" in data else size
    return data


def _adjacency_edges(adj_t: Any) -> tuple[Any, Any, int]:
    """Returns the ``edge_index``, the weights unless all are 1, and the number of nodes."""
    import torch

    if hasattr(adj_t, "sparse_sizes"):
        shape, (target, source, weight) = adj_t.sparse_sizes(), adj_t.coo()
    else:
        entries = adj_t.detach().to_sparse_coo().coalesce()
        shape, weight = entries.shape[: entries.sparse_dim()], entries.values()
        target, source = entries.indices()[0], entries.indices()[-1]
    if len(shape) != 2 or shape[0] != shape[1]:
        raise InputError(f"adj_t must be a square matrix, not one of the shape {list(shape)}.")
    weight = None if weight is None or (weight == 1).all() else weight
    return torch.stack([source, target]), weight, shape[0]


def count_nodes(
    source: np.ndarray, target: np.ndarray, num_nodes: int | None, ids: Sequence[Hashable] | None
) -> int:
    """Returns the number of nodes, and refuses edges or ids that do not fit it."""
    lowest = int(min(source.min(initial=0), target.min(initial=0)))
    needed = int(max(source.max(), target.max())) + 1 if len(source) else 0
    if num_nodes is None:
        num_nodes = needed if ids is None else len(ids)
    num_nodes = check_int("num_nodes", num_nodes, 0, MAX_NODES)
    if lowest < 0:
        raise InputError(f"edge_index holds the node {lowest}, but nodes count from 0.")
    if needed > num_nodes:
        raise InputError(f"edge_index holds the node {needed - 1}, but num_nodes is {num_nodes}.")
    if ids is not None and len(ids) != num_nodes:
        raise InputError(f"node_ids holds {len(ids)} ids for {num_nodes} nodes.")
    return num_nodes


def checked_weight(weight: np.ndarray, num_edges: int) -> np.ndarray:
    """Returns the weights as float32, and refuses any that the kernels cannot use."""
    if weight.shape != (num_edges,) or weight.dtype.kind not in "biuf":
        raise InputError(
            f"edge_weight must hold one number for each of the {num_edges} edges, "
            f"not {weight.dtype} in the shape {list(weight.shape)}."
        )
    with np.errstate(over="ignore"):
        single = weight.astype(np.float32)
    bad = ~np.isfinite(single) | (weight < 0) | ((single == 0) & (weight > 0))
    if bad.any():
        raise InputError(
            f"edge_weight[{bad.argmax()}] is {weight[bad.argmax()]}, but weights must be finite, "
            "not negative, and within the range of float32."
        )
    return single


def sort_weighted(keys: np.ndarray, weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    order = np.argsort(keys)
    keys, weight = keys[order], weight[order]
    if (keys[1:] == keys[:-1]).any():  # Repeats go by weight, so that input order leaves no trace.
        weight = weight[np.lexsort((weight, keys))]
    return keys, weight
