"""Turns what users hand to an evaluation into checked arrays."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pyg_deepwalk.core.errors import InputError, check_choice
from pyg_deepwalk.core.graph import Graph, as_numpy
from pyg_deepwalk.core.labels import Labels
from pyg_deepwalk.core.matching import IdIndex
from pyg_deepwalk.core.types import is_data
from pyg_deepwalk.embeddings.leaks import refuse_blended
from pyg_deepwalk.io.ids import id_text
from pyg_deepwalk.readers.convert import as_source, has_ids, holds_graph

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


def labelled_source(graph: Any, labels: Any) -> tuple[Graph, Labels]:
    """As ``as_source``, for a task that needs labels. A ``Data`` offers its ``y``."""
    data = as_source(graph, graph if labels is None and is_data(graph) and "y" in graph else labels)
    if data.labels is None:
        raise InputError("There are no labels. Give labels, or a graph that has its own.")
    return data.graph, data.labels


def graph_for(vectors: Any, labels: Any, graph: Any) -> Any:
    """Returns the graph whose rows the labels follow, or ``None`` if they follow the vectors."""
    if graph is not None or holds_graph(labels):
        return labels if graph is None else graph
    return without_edges(vectors) if has_ids(labels) else None


def without_edges(vectors: Any) -> Graph:
    """Returns a graph that has the ids of the vectors and no edges."""
    # Splits go by row, and two methods' files must get the same splits in whatever order they are.
    ids = vectors.ids if hasattr(vectors, "ids") else range(len(vectors))
    ids = sorted(ids, key=lambda node: (len(text := id_text(node)), text))
    return Graph.from_edge_index(np.empty((2, 0), np.int64), ids=ids)


def as_vectors(vectors: Any, graph: Graph | None = None, needed: Any = None) -> np.ndarray:
    """Returns finite float32 rows: by id in the graph's order if ``vectors`` has ids, else as is.

    Args:
        vectors: An array, a tensor or ``Embeddings``.
        graph: The graph whose rows the result must have.
        needed: A mask of the graph's nodes that must have a vector. By default, all of them.
    """
    if hasattr(vectors, "aligned"):
        vectors = _in_own_order(vectors) if graph is None else _by_id(vectors, graph, needed)
    x = as_numpy(vectors)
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


def check_unseen(
    vectors: Any, x: np.ndarray, labels: Labels, graph: Graph | None, name: str = "The vectors"
) -> None:
    """Refuses vectors that had the labels among their features.

    ``x`` holds their rows. It and the labels follow ``graph``, or else the vectors' own order.
    """
    ids = getattr(vectors if graph is None else graph, "ids", ())
    refuse_blended(metadata_of(vectors), labels, ids, name, x)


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
