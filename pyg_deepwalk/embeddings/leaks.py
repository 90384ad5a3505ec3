"""What vectors have seen, and whether their features or their graph give the labels away."""

from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.graph import Graph, as_numpy
from pyg_deepwalk.core.labels import Labels
from pyg_deepwalk.core.messages import key, some
from pyg_deepwalk.core.types import is_path
from pyg_deepwalk.embeddings.digests import copies_of, find_recorded, has_class_nodes
from pyg_deepwalk.embeddings.vectors import Embeddings
from pyg_deepwalk.io.vectors import MODEL_SUFFIXES
from pyg_deepwalk.io.vectors.common import HEADER_KEY, read_header
from pyg_deepwalk.readers.files import File


def read_record(source: object) -> dict[str, Any]:
    """Returns the metadata of features that are themselves vectors, and nothing for others."""
    if (vectors := as_embeddings(source)) is not None:
        return vectors.metadata
    if not is_path(source) or Path(source).suffix.lower() not in (".parquet", ".pq"):
        return {}
    import pyarrow.parquet as pq

    file = File.at(source, "utf-8")
    with file.parsed_as("Parquet"):
        return read_header((pq.read_schema(file.path).metadata or {}).get(HEADER_KEY.encode()))[1]


def as_embeddings(source: object) -> Embeddings | None:
    """Returns features that are vectors and no table, or else ``None``."""
    if is_path(source) and Path(source).suffix.lower() in (".npz", *MODEL_SUFFIXES):
        return Embeddings.load(source)
    return source if isinstance(source, Embeddings) else None


def seen_by(metadata: dict[str, Any]) -> dict[str, list[str]]:
    """The feature ``columns``, their ``digests`` and the ``graphs`` that went into vectors."""
    graphs = [metadata["graph"]] if "graph" in metadata else []
    seen = {"columns": [], "digests": [], "graphs": graphs}
    for inherited in map(metadata.get, ("features", "init")):
        if isinstance(inherited, dict):
            seen = {name: own + inherited.get(name, []) for name, own in seen.items()}
    return seen


def is_named(labels: Labels | None, column: str) -> bool:
    """Whether a column has the name of the one that the labels came from."""
    name = labels and labels.column
    return isinstance(name, str) and (key(name) or name) == (key(column) or column)


def refuse_blended(
    metadata: dict[str, Any],
    labels: Labels,
    ids: Sequence[Hashable],
    what: str,
    vectors: np.ndarray | None = None,
) -> None:
    """Refuses vectors that record the labels, or a copy, among their features.

    Args:
        metadata: The vectors' metadata.
        labels: The labels to predict.
        ids: The node of each label.
        what: What the message calls the vectors.
        vectors: Their rows. A copy that no step has changed is found there without a digest, as
            in files that have none, or for labels that cover only a part of the copy's nodes.
    """
    seen = seen_by(metadata)
    named = [column for column in seen["columns"] if is_named(labels, column)]
    columns = named or find_recorded(seen["digests"], labels, ids, vectors)
    found = bool(columns)
    if not found and vectors is not None and "features" in str(metadata.get("method")):
        rows = np.flatnonzero(vectors.any(axis=1))  # A node with no edge has only zeros.
        found = bool(copies_of(labels, vectors[rows], rows))
    if found:
        where = f", in the column {some(columns)}" if any(columns) else ""
        raise InputError(
            f"{what} have the labels to predict among their features{where}. "
            "Embed again, with feature_columns that leave them out."
        )


def refuse_target_column(vectors: object, labels: Labels, x: np.ndarray, what: str) -> None:
    """Refuses another program's vectors if a dimension is the numeric target.

    The reader of vectors refuses a column of classes, but a target can look like any dimension.
    """
    foreign = isinstance(vectors, Embeddings) and "method" not in vectors.metadata
    if foreign and labels.kind == "numeric" and (found := copies_of(labels, x, np.arange(len(x)))):
        raise InputError(
            f"{what} have the target to predict as dimension {found[0]}, counting from 0. "
            "Drop that column."
        )


def refuse_class_nodes(vectors: object, labels: Labels, graph: Graph) -> None:
    """Refuses a typed graph in which the classes to predict are nodes, joined to their members.

    A node whose vector is all zeros does not count, because no walk has visited it.
    """
    if graph.type_names:
        x = vectors.aligned(graph.ids, 1) if isinstance(vectors, Embeddings) else as_numpy(vectors)
        if has_class_nodes(labels, graph, np.count_nonzero(x, axis=1) > 0):
            raise InputError(
                "The classes to predict are nodes of the graph, each joined to exactly its "
                "members. Remove those edges from the graph, both to embed and to evaluate."
            )
    types = vectors.type_names if isinstance(vectors, Embeddings) else ()
    if not graph.num_edges and any(is_named(labels, name) for name in types):
        raise InputError(
            f"{labels.column!r} is also a type of node, so the vectors may have seen the labels. "
            "Embed again without that type, or give graph, whose edges show whether they have."
        )
