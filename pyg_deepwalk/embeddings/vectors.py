"""Trained vectors with their ids."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import cached_property
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.graph import Graph, as_numpy, check_types
from pyg_deepwalk.core.ids import IntegerIds
from pyg_deepwalk.core.matching import NodeFinder
from pyg_deepwalk.core.scratch import row_blocks
from pyg_deepwalk.core.types import ArrayLike, IdList, Matrix, NodeIds, StrPath, is_table, to_list
from pyg_deepwalk.embeddings.alignment import rotate
from pyg_deepwalk.io.vectors import write_vectors
from pyg_deepwalk.io.vectors.common import Contents, column_names
from pyg_deepwalk.similarity import top_k

if TYPE_CHECKING:
    from pandas import DataFrame
    from torch import Tensor


class Embeddings:
    """One vector for each id. Like a ``dict``, it has ``len``, ``in``, ``[id]`` and iterates ids.

    ``np.asarray`` gives its matrix.

    Args:
        ids: Distinct ids in row order.
        vectors: Finite numbers ``[len(ids), dim]``. A float32 array or CPU tensor is not copied.
        metadata: How the vectors were made, in values that JSON can hold.
        node_type: Each node's position in ``type_names``.
        type_names: The names of the types of node. Without any, all nodes are of one kind.

    Attributes:
        vectors: A float32 array.
        metadata: A ``dict``, which Parquet and ``.npz`` files keep.
        node_type: An int32 array, or ``None`` for one kind of node. Those files keep it too.
        type_names: A tuple of the names.

    Example:
        >>> vectors = Embeddings(["tea", "pot", "saw"], [[1, 0], [3, 0], [-1, 0]])
        >>> vectors.most_similar("tea", k=1)
        [('pot', 1.0)]
        >>> vectors.aligned(["saw", "tea"]).tolist()
        [[-1.0, 0.0], [1.0, 0.0]]
    """

    def __init__(
        self,
        ids: NodeIds,
        vectors: Matrix,
        metadata: Mapping[str, Any] | None = None,
        node_type: ArrayLike | Sequence[int] | None = None,
        type_names: Sequence[str] = (),
    ) -> None:
        self._ids = ids if isinstance(ids, IntegerIds) else _as_list(ids)
        self.node_type = check_types(node_type, type_names, len(self))
        self.type_names = tuple(type_names)
        if isinstance(self._ids, list) and len(rows := self._index.exact) < len(self):
            node = next(node for row, node in enumerate(self.ids) if rows[node] != row)
            raise InputError(f"The id {node!r} occurs more than once. Keep one row for each id.")
        self.vectors = checked_vectors(vectors, self._ids)
        self.metadata = dict(metadata or {})

    @property
    def ids(self) -> list[Hashable]:
        """A list of the ids."""
        if not isinstance(self._ids, list):  # Saving and counting need no Python object for each.
            self._ids = list(self._ids)
        return self._ids

    @cached_property
    def _index(self) -> NodeFinder:
        return NodeFinder(self.ids, self.node_type, self.type_names)

    @classmethod
    def of_graph(cls, graph: Graph, vectors: Matrix, metadata: Mapping[str, Any]) -> Embeddings:
        """Returns vectors with the ids and the types of a graph's nodes.

        Args:
            graph: The graph.
            vectors: One row for each of its nodes.
            metadata: How the vectors were made.
        """
        return cls(graph.ids, vectors, metadata, graph.node_type, graph.type_names)

    @classmethod
    def load(cls, path: StrPath) -> Embeddings:
        """Opens an export, another method's vectors, a saved model or a Lightning checkpoint.

        Args:
            path: A file in a format of :meth:`save`, or a ``.tsv``, ``.pt`` or ``.ckpt`` file.
                Text formats may be compressed, as in ``vectors.csv.gz``.

        Returns:
            The vectors. Ids from text formats are strings.

        Raises:
            InputError: If the file is missing or damaged, or holds no vectors.
        """
        from pyg_deepwalk.readers.vectors import read_vectors  # It loads Arrow.

        contents = read_vectors(path)
        try:
            return cls(*contents)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None

    def save(self, path: StrPath) -> None:
        """Writes the vectors. A failed write leaves an existing file as it was.

        Args:
            path: Its extension selects the format: ``.parquet``, ``.npz``, ``.csv``, ``.npy``,
                word2vec text (``.emb``, ``.txt``, ``.vec``, ``.w2v``) or binary (``.bin``).
        """
        types = self.node_type, self.type_names
        write_vectors(path, Contents(self._ids, self.vectors, self.metadata, *types))

    def most_similar(
        self,
        id: Hashable,
        k: int = 10,
        *,
        kind: str | None = None,
        prefixes: bool = True,
        only: IdList = None,
        exclude: IdList = None,
    ) -> list[tuple[Hashable, float]]:
        """Finds the nearest neighbours of a node by cosine similarity.

        A vector of zeros has no direction, so it has no neighbours and is never one.

        If ``metadata["centre"]`` is true, as it is for a bipartite graph or a log whose rows fade,
        each type's mean vector is subtracted first. A node with few or faded edges learns little
        but that mean, and would otherwise resemble every popular node.

        Args:
            id: The node, which is matched as in :meth:`rows`.
            k: The largest number of neighbours to return.
            kind: The kind of node to return, such as ``item``, or ``any``. By default it is the
                node's own type. Without types, it selects the ids that start with ``item:``.
            prefixes: With false, ``id`` and the results are of ``kind``, and lack its prefix.
            only: The nodes that may be found: a list, or a file with one id on each line.
            exclude: The nodes that must not be found, given in the same way.

        Returns:
            Pairs of another id and its similarity, best first. Ties are in row order.
        """
        index, wanted = self._index, None if kind is None else self._index.mask(kind)
        (row,) = index.match([_one_id(id)], None if prefixes else kind, "most_similar")
        if not prefixes and (row < 0 or (wanted is not None and not wanted[row])):
            raise InputError(f"No node of the kind {kind} has the id {id!r}. Check kind.")
        if row < 0:
            raise self._unknown(id)
        mask = index.node_type == index.node_type[row] if wanted is None else wanted
        mask &= self.vectors.any(axis=1) & self.vectors[row].any()
        mask[row] = False
        if only is not None or exclude is not None:
            from pyg_deepwalk.readers.id_lists import filter_mask  # It loads Arrow.

            own = index.type_names[index.node_type[row]] if index.type_names else None
            mask &= filter_mask(index, only, exclude, kind or own)
        vectors = self.vectors
        if self.metadata.get("centre"):
            vectors = vectors.copy()
            for of_type in index.node_type == np.unique(index.node_type)[:, None]:
                vectors[of_type] -= vectors[of_type].mean(axis=0)
        (rows,), (scores,) = top_k(vectors[row][None], vectors, k, mask=mask)
        name = self.ids.__getitem__ if prefixes else index.bare
        return [(name(row), float(scores[i])) for i, row in enumerate(rows) if row >= 0]

    def rows(self, ids: NodeIds) -> np.ndarray:
        """Finds the rows of several nodes.

        Args:
            ids: The nodes. If an id has no exact match, its text is matched: 7, 7.0 and "7"
                agree, and so do the composed and decomposed forms of an accent. An id needs no
                prefix if just one node has it, or if it is in a column named after its kind.

        Returns:
            An int64 array with the row of each id.

        Raises:
            InputError: If an id has no vector.
        """
        return self._find(ids, every=True)

    def aligned(self, ids: NodeIds, fill: float | None = None) -> np.ndarray:
        """Selects vectors in the order of another list of ids.

        Args:
            ids: The nodes, as a list or as one column of a DataFrame or an array. They are matched
                as in :meth:`rows`.
            fill: The number, such as 0 or NaN, that fills the row of an id with no vector.

        Returns:
            A new float32 array ``[len(ids), dim]``.

        Raises:
            InputError: If an id has no vector and there is no ``fill``, or if no id has one.
        """
        if fill is None:
            return self.vectors[self.rows(ids)]
        if not isinstance(fill, Real):
            raise InputError(f"fill must be a number, such as 0 or NaN, not {fill!r}.")
        rows = self._find(ids, every=False)
        vectors = np.full((len(rows), self.vectors.shape[1]), fill, np.float32)
        vectors[rows >= 0] = self.vectors[rows[rows >= 0]]
        return vectors

    def rotated_to(self, reference: Embeddings) -> Embeddings:
        """Rotates the vectors into the space of others, such as those of an earlier training.

        The rotation, which may include a reflection, brings the ids that both have as close as
        possible. It is applied to all vectors, and keeps their lengths and similarities.

        Args:
            reference: Vectors of the same dimension. They must share at least that many ids.

        Returns:
            New ``Embeddings`` with the same ids, types and metadata.

        Example:
            >>> old = Embeddings(["tea", "pot"], [[1, 0], [0, 1]])
            >>> new = Embeddings(["pot", "tea", "cup"], [[1, 0], [0, 1], [0, 2]])
            >>> new.rotated_to(old)["cup"].tolist()
            [2.0, 0.0]
        """
        dim = self.vectors.shape[1]
        if not isinstance(reference, Embeddings) or reference.vectors.shape[1] != dim:
            raise InputError(f"reference must be Embeddings of {dim} dimensions: {reference!r:.80}")
        rows, vectors = reference._index.find_all(self.ids), self.vectors.copy()
        common = np.append(reference.vectors.any(axis=1), False)[rows] & vectors.any(axis=1)
        if common.sum() < min(dim, len(self), len(reference)) or not common.any():
            raise InputError(
                f"Only {common.sum():,} ids have a vector in both, which is too few for {dim} "
                f"dimensions. Check the ids, which are like {self.ids[:3]} and {reference.ids[:3]}."
            )
        rotate(vectors[common], reference.vectors[rows[common]], vectors)
        return Embeddings(self.ids, vectors, self.metadata, self.node_type, self.type_names)

    def to_dataframe(self) -> DataFrame:
        """Returns a copy with the ids as its index and one column for each dimension."""
        import pandas as pd

        # Left to itself, pandas would turn the ids 1 and 2.5 into floats, and None into NaN.
        uniform = {type(node) for node in self.ids} in ({int}, {str})
        index = pd.Index(self.ids, None if uniform else object, name="id", tupleize_cols=False)
        return pd.DataFrame(self.vectors, index, column_names(self.vectors), copy=True)

    def to_tensor(self) -> Tensor:
        """Returns a copy of the vectors as a CPU tensor."""
        import torch

        return torch.tensor(self.vectors)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.vectors, dtype) if copy else np.asarray(self.vectors, dtype)

    def __getitem__(self, id: Hashable) -> np.ndarray:
        if _one_id(id) not in self._index.exact:
            raise self._unknown(id)
        return self.vectors[self._index.exact[id]].copy()

    def __contains__(self, id: object) -> bool:
        return id in self._index.exact

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self.ids)

    def __len__(self) -> int:
        return len(self._ids)

    def __repr__(self) -> str:
        shown = ", ".join([*map(repr, self._ids[:3]), "..."][: len(self)])
        return f"Embeddings({len(self):,} nodes, {self.vectors.shape[1]} dimensions, ids [{shown}])"

    def _find(self, ids: NodeIds, *, every: bool) -> np.ndarray:
        """Returns the rows of the ids, or -1. ``every`` id must have one, or else at least one."""
        column = next(iter(getattr(ids, "columns", [getattr(ids, "name", "")])), "")
        wanted = _as_list(ids)
        rows = self._index.match(wanted, self._index.kind_of_column(str(column or "")), "ids")
        if (missing := rows < 0).any() and (every or missing.all()):
            raise InputError(
                f"{missing.sum():,} of {len(rows):,} ids have no vector, first "
                f"{wanted[missing.argmax()]!r}. The vectors have ids like {self.ids[:3]}. "
                "Check that both come from the same graph."
            )
        return rows

    def _unknown(self, id: Hashable) -> KeyError:
        if (row := self._index.find(id)) >= 0:
            return KeyError(f"No node has the id {id!r}. Did you mean {self.ids[row]!r}?")
        return KeyError(f"No node has the id {id!r}. The ids are like {self.ids[:3]}.")


def _one_id(id: Hashable) -> Hashable:
    if not isinstance(id, Hashable):
        raise InputError(f"Give one id, not a {type(id).__name__}. aligned takes several.")
    return id


def _as_list(ids: Any) -> list[Hashable]:
    if isinstance(ids, str):
        raise InputError(f"ids must be a list of ids, such as [{ids!r}], not one string.")
    if is_table(ids) or getattr(ids, "ndim", 1) > 1:
        if tuple(ids.shape[1:]) != (1,):
            raise InputError(f"ids must be one column, not of the shape {list(ids.shape)}.")
        ids = as_numpy(ids)[:, 0]
    return list(to_list(ids))


def checked_vectors(vectors: Any, ids: Sequence[Hashable]) -> np.ndarray:
    """Returns a finite float32 row for each id, without a copy if none is needed."""
    array = as_numpy(vectors)
    has_rows = array.ndim == 2 and len(array) == len(ids) and array.shape[1] > 0
    if not has_rows or array.dtype.kind not in "biuf":
        raise InputError(
            f"vectors must hold a row of numbers for each of the {len(ids):,} ids, "
            f"not {array.dtype} in the shape {list(array.shape)}."
        )
    with np.errstate(over="ignore"):
        array = np.ascontiguousarray(array, np.float32)
    if not all(np.isfinite(array[rows]).all() for rows in row_blocks(array)):
        node = ids[int(np.isfinite(array).all(axis=1).argmin())]
        raise InputError(
            f"The vector of {node!r} has a missing or infinite value. Fill or drop it."
        )
    return array
