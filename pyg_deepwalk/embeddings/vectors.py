"""Trained vectors with their ids."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.graph import as_numpy
from pyg_deepwalk.io.ids import id_text
from pyg_deepwalk.io.output import StrPath
from pyg_deepwalk.io.vectors import column_names, read_vectors, write_vectors
from pyg_deepwalk.similarity import top_k

if TYPE_CHECKING:
    from pandas import DataFrame
    from torch import Tensor


class Embeddings:
    """One vector for each id. Like a ``dict``, it has ``len``, ``in``, ``[id]`` and iterates ids.

    Args:
        ids: Distinct ids in row order.
        vectors: Finite numbers ``[len(ids), dim]``. A float32 array or CPU tensor is not copied.
        metadata: How the vectors were made, in values that JSON can hold.

    Attributes:
        ids: A list of the ids.
        vectors: A float32 array.
        metadata: A ``dict``, which Parquet and ``.npz`` files keep.
    """

    def __init__(
        self, ids: Iterable[Hashable], vectors: Any, metadata: Mapping[str, Any] | None = None
    ) -> None:
        self.ids = _as_list(ids)
        self._row = _index(self.ids)
        self.vectors = _checked_vectors(vectors, self.ids)
        self.metadata = dict(metadata or {})

    @classmethod
    def load(cls, path: StrPath) -> Embeddings:
        """Opens an export, another method's vectors, a saved model or a Lightning checkpoint."""
        contents = read_vectors(path)
        try:
            return cls(*contents)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None

    def save(self, path: StrPath) -> None:
        """Writes the vectors atomically, in the format that the extension names."""
        write_vectors(path, self.ids, self.vectors, self.metadata)

    def most_similar(self, id: Hashable, k: int = 10) -> list[tuple[Hashable, float]]:
        """Returns up to ``k`` other ids with their cosine similarity, best first.

        Ties go by row order. A row of zeros has no direction: it finds none and is never found.
        """
        query = self[id]
        mask = np.asarray(self.vectors.any(axis=1) & query.any())
        mask[self._row[id]] = False
        (rows,), (scores,) = top_k(query[None], self.vectors, k, mask=mask)
        return [(self.ids[row], float(scores[i])) for i, row in enumerate(rows) if row >= 0]

    def rows(self, ids: Iterable[Hashable]) -> np.ndarray:
        """Returns the row of each id. One that is not here as it stands is matched by its text."""
        wanted = _as_list(ids)
        found = [self._row[i] if i in self._row else self._row_of_text(i) for i in wanted]
        rows = np.array(found, np.int64)
        if (missing := rows < 0).any():
            raise InputError(
                f"{missing.sum():,} of {len(rows):,} ids have no vector, first "
                f"{wanted[missing.argmax()]!r}. The vectors have ids like {self.ids[:3]}. "
                "Check that both come from the same graph."
            )
        return rows

    def aligned(self, ids: Iterable[Hashable]) -> np.ndarray:
        """Returns the vectors in the order of ``ids``, matched as in :meth:`rows`."""
        return self.vectors[self.rows(ids)]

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

    def __getitem__(self, id: Hashable) -> np.ndarray:
        if not isinstance(id, Hashable):
            raise InputError(f"Give one id, not a {type(id).__name__}. aligned takes several.")
        if id in self._row:
            return self.vectors[self._row[id]].copy()
        if (row := self._row_of_text(id)) >= 0:
            raise KeyError(f"No node has the id {id!r}. Did you mean {self.ids[row]!r}?")
        raise KeyError(f"No node has the id {id!r}. The ids are like {self.ids[:3]}.")

    def __contains__(self, id: object) -> bool:
        return id in self._row

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self.ids)

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        shown = ", ".join([*map(repr, self.ids[:3]), "..."][: len(self)])
        return f"Embeddings({len(self):,} nodes, {self.vectors.shape[1]} dimensions, ids [{shown}])"

    def _row_of_text(self, id: Hashable) -> int:
        return self._text_rows.get(id_text(id), -1)

    @cached_property
    def _text_rows(self) -> dict[str, int]:
        return {id_text(node): row for row, node in enumerate(self.ids)}


def _as_list(ids: Iterable[Hashable]) -> list[Hashable]:
    if isinstance(ids, str):
        raise InputError(f"ids must be a list of ids, such as [{ids!r}], not one string.")
    return ids.tolist() if hasattr(ids, "tolist") else list(ids)


def _index(ids: list[Hashable]) -> dict[Hashable, int]:
    index = {node: row for row, node in enumerate(ids)}
    if len(index) < len(ids):
        node = next(node for row, node in enumerate(ids) if index[node] != row)
        raise InputError(f"The id {node!r} stands more than once. Keep one row for each id.")
    return index


def _checked_vectors(vectors: Any, ids: list[Hashable]) -> np.ndarray:
    array = as_numpy(vectors)
    if (
        array.ndim != 2
        or len(array) != len(ids)
        or not array.shape[1]
        or array.dtype.kind not in "biuf"
    ):
        raise InputError(
            f"vectors must hold a row of numbers for each of the {len(ids):,} ids, "
            f"not {array.dtype} in the shape {list(array.shape)}."
        )
    with np.errstate(over="ignore"):
        array = np.ascontiguousarray(array, np.float32)
    if not np.isfinite([array.min(initial=0), array.max(initial=0)]).all():
        node = ids[np.isfinite(array).all(axis=1).argmin()]
        raise InputError(
            f"The vector of {node!r} has a missing or infinite value. Fill or drop it."
        )
    return array
