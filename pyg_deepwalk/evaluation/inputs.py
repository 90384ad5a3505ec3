"""Turns what users hand to an evaluation into checked arrays."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pyg_deepwalk.core.errors import InputError, check_choice
from pyg_deepwalk.core.graph import Graph, as_numpy
from pyg_deepwalk.core.labels import Labels, split_of, with_split
from pyg_deepwalk.core.matching import IdIndex
from pyg_deepwalk.core.types import is_path
from pyg_deepwalk.embeddings.leaks import copies_of, refuse_blended
from pyg_deepwalk.io.ids import id_text
from pyg_deepwalk.readers.hetero import is_hetero
from pyg_deepwalk.readers.load import is_instance
from pyg_deepwalk.readers.source import Source, load_source

PARTS = ("validation", "test")


@dataclass(frozen=True, eq=False)
class Trainings:
    """The vectors of one method from several seeds, which a report scores as one row.

    Attributes:
        vectors: One set of vectors for each training.
        seconds: How long each training took, if that is known.

    Example:
        >>> Trainings([[[0.0], [1.0]], [[1.0], [0.0]]]).notes("DeepWalk")[0]
        'DeepWalk: the mean and standard deviation are over 2 trainings.'
    """

    vectors: Sequence[Any]
    seconds: Sequence[float] = ()

    def __post_init__(self) -> None:
        if not len(self.vectors) or len(self.seconds) not in (0, len(self.vectors)):
            raise InputError("Trainings needs a list of vectors, and seconds for all or for none.")

    @classmethod
    def of(cls, vectors: Any) -> "Trainings":
        """Returns one set of vectors as a single training.

        Args:
            vectors: One set of vectors, or ``Trainings``, which are returned as they are.
        """
        return vectors if isinstance(vectors, cls) else cls([vectors])

    @property
    def metadata(self) -> dict[str, Any]:
        """What the first set of vectors says of its own making."""
        return metadata_of(self.vectors[0])

    def notes(self, name: str) -> list[str]:
        """Returns a note on what the spread of a row covers, if there are several trainings.

        Args:
            name: The name of the row.
        """
        note = f"{name}: the mean and standard deviation are over {len(self.vectors)} trainings."
        return [note] * (len(self.vectors) > 1)


def as_source(graph: Any, labels: Any = None) -> Source:
    """Loads any graph source, with checked ``labels`` or else those of a dataset.

    A ``Graph`` or ``Data`` is taken as it is, with its repeated edges and self-loops. Its rows are
    known to the user, so pandas labels follow them by position, unless they have a column of ids.
    """
    source, graph = graph, Graph.from_data(graph) if is_data(graph) else graph
    if _is_source(labels):
        labels = None if labels is source else load_source(labels).labels
    is_series = is_instance(labels, "pandas", "Series")
    by_id = _has_ids(labels) or (is_series and not isinstance(graph, Graph))
    data = load_source(graph, labels=labels if by_id else None)
    labels = data.labels if by_id or labels is None else labels
    if labels is not None:
        splits = split_of(source), data.split, split_of(data.labels)
        labels = with_split(as_labels(labels, data.graph.num_nodes), *splits)
    return replace(data, labels=labels)


def labelled_source(graph: Any, labels: Any) -> tuple[Graph, Labels]:
    """As :func:`as_source`, for a task that needs labels. A ``Data`` offers its ``y``."""
    own = getattr(graph, "y", None) if is_data(graph) else None
    data = as_source(graph, own if labels is None else labels)
    if data.labels is None:
        raise InputError("There are no labels. Give labels, or a graph that has its own.")
    return data.graph, data.labels


def graph_for(vectors: Any, labels: Any, graph: Any) -> Any:
    """Returns the graph whose rows the labels follow, or ``None`` if they follow the vectors."""
    if graph is not None or is_data(labels) or _is_source(labels):
        return labels if graph is None else graph
    return without_edges(vectors) if _has_ids(labels) else None


def without_edges(vectors: Any) -> Graph:
    """Returns a graph that has the ids of the vectors and no edges."""
    # Splits go by row, and two methods' files must get the same splits in whatever order they are.
    ids = vectors.ids if hasattr(vectors, "ids") else range(len(vectors))
    ids = sorted(ids, key=lambda node: (len(text := id_text(node)), text))
    return Graph.from_edge_index(np.empty((2, 0), np.int64), ids=ids)


def is_data(graph: Any) -> bool:
    """Whether this is a PyG ``Data``, with an ``edge_index`` or an ``adj_t``."""
    edges = (getattr(graph, name, None) for name in ("edge_index", "adj_t"))
    return not _is_pyg_dataset(graph) and any(each is not None for each in edges)


def _is_source(labels: Any) -> bool:
    return _is_pyg_dataset(labels) or is_hetero(labels)


def _is_pyg_dataset(graph: Any) -> bool:
    return is_instance(graph, "torch_geometric.data", "Dataset")


def _has_ids(labels: Any) -> bool:
    if is_instance(labels, "pandas", "DataFrame"):  # Or else it is a 0/1 column for each class.
        return labels.shape[1] > 1 and not labels.isin([0, 1]).all(axis=None)
    return is_path(labels) or isinstance(labels, Mapping)


def as_vectors(vectors: Any, graph: Graph | None = None, needed: Any = None) -> np.ndarray:
    """Returns finite float32 rows: by id in the graph's order if ``vectors`` has ids, else as is.

    Args:
        vectors: An array, a tensor or ``Embeddings``.
        graph: The graph whose rows the result must have.
        needed: A mask of the graph's nodes that must have a vector. By default, all of them.
    """
    if hasattr(vectors, "aligned"):
        vectors = _in_own_order(vectors) if graph is None else _by_id(vectors, graph, needed)
    x = as_numpy(vectors.float() if hasattr(vectors, "detach") else vectors)
    if x.ndim != 2 or x.dtype.kind not in "biuf" or not x.size:
        raise InputError(
            "vectors must hold numbers in the shape [num_nodes, embedding_dim], "
            f"not {x.dtype} in the shape {list(x.shape)}."
        )
    if graph is not None and len(x) != graph.num_nodes:
        raise InputError(f"vectors has {len(x):,} rows for a graph of {graph.num_nodes:,} nodes.")
    x = x.astype(np.float32, copy=False)
    finite = np.isfinite(x).all(axis=1)
    if not finite.all():
        raise InputError(f"vectors holds NaN or infinity in row {finite.argmin()}.")
    return x


def linked_vectors(vectors: Any, graph: Graph) -> np.ndarray:
    """As :func:`as_vectors`, but a node with no edge may lack a vector, and then gets zeros."""
    has_one = IdIndex(getattr(vectors, "ids", ())).find_all(graph.ids) >= 0
    return as_vectors(vectors, graph, needed=has_one | ~graph.isolated)


def is_method(vectors: Any) -> bool:
    """Whether this is a function that makes vectors from a graph. A torch module is not."""
    return callable(vectors) and not hasattr(vectors, "forward")


def metadata_of(vectors: Any) -> dict[str, Any]:
    """What the vectors say of their own making."""
    return dict(getattr(vectors, "metadata", None) or {})


def origin_notes(vectors: Any, graph: Graph | None, name: str = "The vectors") -> list[str]:
    """Warns of vectors from another graph, whose ids may match by chance, as row numbers do."""
    origin = metadata_of(vectors).get("graph")
    if origin is None or graph is None or not graph.num_edges or origin == graph.fingerprint:
        return []
    return [f"{name} were trained on a graph with other edges than this one."]


def check_unseen(vectors: Any, x: np.ndarray, labels: Labels, name: str = "The vectors") -> None:
    """Refuses vectors that had the labels among their features. ``x`` holds their rows."""
    metadata = metadata_of(vectors)
    refuse_blended(metadata, labels, name)
    if "features" in str(metadata.get("method")):
        rows = np.flatnonzero(x.any(axis=1))  # A node with no edge has zeros for its features too.
        if copies_of(labels, x[rows], rows):
            raise InputError(
                f"{name} have a copy of the labels blended in, which is what they should predict. "
                "Embed again, with feature_columns that leave it out."
            )


def as_labels(labels: Any, num_nodes: int) -> Labels:
    """Takes ``Labels`` or a bare ``y``, and numbers the classes that occur from 0."""
    column = labels.column if isinstance(labels, Labels) else getattr(labels, "name", None)
    column = column if isinstance(column, int | str) else None
    return replace(_checked_labels(labels, num_nodes), column=column, split=split_of(labels))


def _checked_labels(labels: Any, num_nodes: int) -> Labels:
    y, names = as_numpy(getattr(labels, "y", labels)), getattr(labels, "class_names", ())
    if y.ndim == 2 and y.shape[1] == 1:
        y = y[:, 0]
    if y.ndim not in (1, 2) or len(y) != num_nodes:
        raise InputError(
            f"labels has the shape {list(y.shape)}, but there are {num_nodes:,} nodes. "
            "Give one label for each node, with -1 (or NaN, for numbers) where it is unknown."
        )
    if y.ndim == 2:
        return _several_classes(y, names)
    if y.dtype.kind != "f":
        return _one_class(y, names)
    if np.isinf(y).any():
        raise InputError(f"labels holds infinity in row {np.isinf(y).argmax()}. Use NaN there.")
    values = np.unique(y[~np.isnan(y)])
    if len(values) < 2:
        raise InputError("labels must hold at least two different numbers.")
    if not isinstance(labels, Labels) and np.isin(values, range(-1, 100)).all():
        raise InputError(
            "labels holds floats that look like class numbers. Give integers for classes, or "
            "Labels(y) for regression."
        )
    return Labels(y.astype(np.float64))


def check_choices(name: str, values: Iterable[str], choices: Collection[str]) -> list[str]:
    """Returns one name, or several, as a list without repeats. ``all`` and ``none`` also serve."""
    values = [values] if isinstance(values, str) else list(values)
    if values in (["all"], ["none"]):
        return list(choices) if values == ["all"] else []
    return list(dict.fromkeys(check_choice(name, value, choices) for value in values))


def _in_own_order(embeddings: Any) -> np.ndarray:
    """Rows follow a graph if they were trained on one. Other tools sort them, often by degree."""
    numbered = all(str(node) == str(row) for row, node in enumerate(embeddings.ids))
    # Where the ids are the row numbers in another order, labels could follow either.
    shuffled = not numbered and set(embeddings.ids) == set(range(len(embeddings.ids)))
    if shuffled or (not numbered and "graph" not in metadata_of(embeddings)):
        raise InputError(
            "These vectors may be in another order than the labels. Give graph to line them up by "
            "id, or pass their .vectors to match row by row."
        )
    return embeddings.vectors


def _by_id(embeddings: Any, graph: Graph, needed: Any) -> np.ndarray:
    rows = np.arange(graph.num_nodes) if needed is None else np.flatnonzero(needed)
    found = embeddings.aligned([graph.ids[row] for row in rows.tolist()])
    x = np.zeros((graph.num_nodes, found.shape[1]), np.float32)
    x[rows] = found
    return x


def _one_class(y: np.ndarray, names: Any) -> Labels:
    import pandas as pd

    known = y >= 0 if y.dtype.kind in "biu" else ~pd.isna(y) & (y.astype(str) != "")
    codes = np.full(len(y), -1)
    codes[known], classes = pd.factorize(y[known], sort=True)
    return Labels(codes, _class_names(classes.tolist(), names))


def _several_classes(y: np.ndarray, names: Any) -> Labels:
    if not np.isin(y, (0, 1)).all():
        raise InputError("labels with a column for each class must hold only 0 and 1.")
    classes = np.flatnonzero(y.any(axis=0))
    return Labels(y[:, classes].astype(bool), _class_names(classes.tolist(), names))


def _class_names(classes: list[Any], names: Any) -> list[str]:
    if len(classes) < 2:
        raise InputError(f"labels must hold at least two classes, not {len(classes)}.")
    if not len(names) or isinstance(classes[-1], str):
        return [str(name) for name in classes]
    if classes[-1] >= len(names):
        raise InputError(f"labels holds the class {classes[-1]} but only {len(names)} names.")
    return [str(names[index]) for index in classes]
