"""Turns what users hand to an evaluation into checked arrays."""

from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any, TypeGuard, cast

import numpy as np

from pyg_deepwalk.core.errors import InputError, check_choice
from pyg_deepwalk.core.graph import Graph, as_numpy
from pyg_deepwalk.core.labels import Labels
from pyg_deepwalk.core.matching import in_row_order
from pyg_deepwalk.core.types import GraphSource, LabelSource, Matrix, is_instance
from pyg_deepwalk.embeddings.leaks import refuse_blended, refuse_class_nodes, refuse_target_column
from pyg_deepwalk.embeddings.vectors import Embeddings, checked_vectors
from pyg_deepwalk.io.ids import id_text
from pyg_deepwalk.readers.convert import has_ids, holds_graph
from pyg_deepwalk.readers.relations import NO_PAIRS

#: One vector for each node: with ids, or in the rows of the graph.
type Vectors = Embeddings | Matrix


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

    vectors: Sequence[Vectors]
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
        return vectors if isinstance(vectors, Trainings) else cls([vectors])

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


def graph_for(
    vectors: Vectors, labels: LabelSource | None, graph: GraphSource | None
) -> GraphSource:
    """Returns the graph whose rows the labels follow. If none is given, it has no edges."""
    if graph is not None or holds_graph(labels):
        return cast(GraphSource, labels if graph is None else graph)
    if has_ids(labels):
        return without_edges(vectors)
    if labels is not None and isinstance(vectors, Embeddings):
        _check_order(vectors)
    return Graph.from_edge_index(NO_PAIRS, ids=_ids(vectors))


def without_edges(vectors: Vectors) -> Graph:
    """Returns a graph that has the ids of the vectors, sorted, and no edges."""
    # Splits go by row, and two methods' files must get the same splits in whatever order they are.
    ids = sorted(_ids(vectors), key=lambda node: (len(text := id_text(node)), text))
    return Graph.from_edge_index(NO_PAIRS, ids=ids)


def as_vectors(vectors: Vectors, graph: Graph, needed: np.ndarray | None = None) -> np.ndarray:
    """Returns finite float32 vectors in the graph's rows.

    Args:
        vectors: ``Embeddings``, which are matched by id, or an array or a tensor.
        graph: The graph whose rows the result has.
        needed: A mask of the nodes that must have a vector, by default those with an edge. The
            others may get zeros.
    """
    if isinstance(vectors, Embeddings):
        needed = ~graph.isolated if needed is None else needed
        vectors.rows(list(compress(graph.ids, needed)))  # It names an id that has no vector.
        return vectors.aligned(graph.ids, fill=0)
    return checked_vectors(in_row_order(vectors, graph.ids, "vectors"), graph.ids)


def as_unseen(
    vectors: Vectors, graph: Graph, needed: np.ndarray, labels: Labels | None, name: str
) -> np.ndarray:
    """As :func:`as_vectors`, and refuses vectors that have seen the labels."""
    x = as_vectors(vectors, graph, needed)
    if labels is not None:
        refuse_blended(metadata_of(vectors), labels, graph.ids, name, x)
        refuse_target_column(vectors, labels, x, name)
        refuse_class_nodes(vectors, labels, graph)
    return x


def is_method(vectors: object) -> TypeGuard[Callable[[Graph], Vectors | Trainings]]:
    """Whether this is a function that makes vectors from a graph. A torch module is not."""
    return callable(vectors) and not is_instance(vectors, "torch.nn", "Module")


def metadata_of(vectors: Vectors) -> dict[str, Any]:
    """What the vectors say of their own making."""
    return dict(vectors.metadata) if isinstance(vectors, Embeddings) else {}


def origin_notes(trainings: Trainings, graph: Graph, name: str = "The vectors") -> list[str]:
    """Warns of vectors from another graph, whose ids may match by chance, as row numbers do."""
    origin = trainings.metadata.get("graph")
    if origin is None or not graph.num_edges or origin == graph.fingerprint:
        return []
    return [f"{name} were trained on a graph with other edges than this one."]


def check_choices(
    name: str, values: Iterable[str], choices: Collection[str], required: bool = False
) -> list[str]:
    """Returns one name, or several, as a list without repeats. ``all`` and ``none`` also serve."""
    values = [values] if isinstance(values, str) else list(values)
    if values in (["all"], ["none"]):
        values = list(choices) if values == ["all"] else []
    if required and not values:
        raise InputError(f"{name} is empty. Name any of {', '.join(choices)}.")
    return list(dict.fromkeys(check_choice(name, value, choices) for value in values))


def _ids(vectors: Vectors) -> Sequence[Hashable]:
    if isinstance(vectors, Embeddings):
        return vectors.ids
    return range(len(np.atleast_1d(as_numpy(vectors))))


def _check_order(embeddings: Embeddings) -> None:
    """Rows follow a graph if they were trained on one. Other tools sort them, often by degree."""
    numbered = all(str(node) == str(row) for row, node in enumerate(embeddings.ids))
    # Where the ids are the row numbers in another order, labels could follow either.
    shuffled = not numbered and set(embeddings.ids) == set(range(len(embeddings.ids)))
    if shuffled or (not numbered and "graph" not in embeddings.metadata):
        raise InputError(
            "These vectors may be in another order than the labels. Give graph to line them up by "
            "id, or pass their .vectors to match row by row."
        )
