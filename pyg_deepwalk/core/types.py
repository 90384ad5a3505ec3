"""The types of the public inputs.

Other libraries' classes are described by a member that they have. This imports none of them, and
gives mypy something to check: it takes a class of a library without type hints for ``Any``.
"""

import os
import sys
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, Protocol, TypeGuard


class DataLike(Protocol):
    """A PyG ``Data``."""

    @property
    def edge_index(self) -> Any: ...


class GraphLike(Protocol):
    """A ``Graph`` or a networkx graph."""

    @property
    def degree(self) -> Any: ...


class HasGraph(Protocol):
    """A ``LabelledGraph``, as ``load_dataset`` returns."""

    @property
    def graph(self) -> GraphLike: ...


class LabelsLike(Protocol):
    """``Labels``."""

    @property
    def class_names(self) -> Sequence[str]: ...


class EmbeddingsLike(Protocol):
    """``Embeddings``."""

    def to_dataframe(self) -> Any: ...


class ArrayLike(Protocol):
    """A NumPy array, a tensor, a SciPy sparse matrix, or a pandas DataFrame or Series."""

    @property
    def shape(self) -> Any: ...


#: The path of a file.
type StrPath = str | os.PathLike[str]
#: Node ids: a list, a range, an array, a tensor or any other iterable.
type NodeIds = Iterable[Hashable]
#: Ids, or a file with one on each line, or nothing.
type IdList = StrPath | NodeIds | None
#: A file's path, a dataset's name, a PyG ``Data``, a networkx graph, a SciPy sparse matrix, an
#: array, a table of pandas, Arrow or Polars, a list of edges, a ``Graph``, a ``LabelledGraph`` or,
#: with ``sequences=True``, lists of ids.
type GraphSource = StrPath | DataLike | GraphLike | HasGraph | ArrayLike | Iterable[NodeIds]
#: A NumPy array, a tensor, or a list of rows.
type Matrix = ArrayLike | Sequence[Sequence[float]]
#: A table keyed by node id: a text or Parquet file, a DataFrame, a Series or a mapping.
type NodeTable = StrPath | ArrayLike | Mapping[Any, Any]
#: ``Labels``, or a table of labels keyed by node id.
type LabelSource = LabelsLike | NodeTable
#: ``True`` for the graph's own features, a matrix in row order, a table keyed by node id, or
#: ``Embeddings``.
type FeatureSource = bool | NodeTable | Matrix | EmbeddingsLike


def is_path(source: object) -> TypeGuard[StrPath]:
    """Whether a source is a path, and not an object in memory."""
    return isinstance(source, str | os.PathLike)


def is_instance(value: object, module: str, name: str) -> bool:
    """As ``isinstance``, without the import: an object's library is loaded already."""
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))


def is_data(value: object) -> bool:
    """Whether this is a PyG ``Data`` with one type of node."""
    return is_instance(value, "torch_geometric.data", "Data") and not is_hetero(value)


def is_hetero(value: object) -> bool:
    """Whether this is a PyG ``HeteroData``, or a ``Data`` of dictionaries such as ogbn-mag's."""
    if is_instance(value, "torch_geometric.data", "Data"):
        return hasattr(value, "edge_index_dict")
    return is_instance(value, "torch_geometric.data", "HeteroData")


def is_tensor(value: object) -> bool:
    return is_instance(value, "torch", "Tensor")


def is_table(value: object) -> bool:
    """Whether this is a DataFrame, or another table that Arrow can take, such as one of Polars."""
    return hasattr(type(value), "columns") and hasattr(value, "__arrow_c_stream__")


def to_list(values: Any) -> Any:
    """Returns an array, a tensor or a Series as Python values, and anything else as it is."""
    return values.tolist() if hasattr(values, "tolist") else values
