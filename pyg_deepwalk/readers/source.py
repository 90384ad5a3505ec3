"""The one function that resolves a graph source: a dataset's name, a file or an object."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import Any, cast

import numpy as np

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.core.labels import Labels, with_split
from pyg_deepwalk.core.types import GraphSource, LabelSource, NodeTable, is_instance, is_path
from pyg_deepwalk.datasets.labelled import LabelledGraph
from pyg_deepwalk.datasets.load import NAMES, load_dataset, load_features
from pyg_deepwalk.io.output import user_path
from pyg_deepwalk.readers.load import load_edges
from pyg_deepwalk.readers.logs import EdgeRows, graph_of, with_half_life
from pyg_deepwalk.readers.nodes.labels import read_labels
from pyg_deepwalk.readers.objects import check_one_graph
from pyg_deepwalk.readers.options import LabelOptions, ReadOptions
from pyg_deepwalk.readers.schema import EdgeSchema
from pyg_deepwalk.readers.sequences import load_sequences

_DEFAULTS = ReadOptions()


@dataclass(frozen=True, eq=False)
class Source(LabelledGraph):
    """A graph with all that came with it.

    Attributes:
        schema: How it was read.
        rows: The rows of a weighted source, before they were merged.
        half_life_due: Whether the half-life of its log is yet to be chosen.
        sequences: If it came from sequences, their rows, with -1 after each sequence.
        features: Returns the features of a dataset or of a ``Data``.
        options: The options that it was read with.
        target: The labels that its vectors will be scored on, which features must not give away.
        labels_by_type: The labels of each node type of a ``HeteroData`` that has some.
        split: The masks of a ``Data``, which also serve labels from elsewhere.
    """

    schema: EdgeSchema = field(default_factory=EdgeSchema)
    rows: EdgeRows | None = field(default=None, repr=False)
    half_life_due: bool = field(default=False, repr=False)
    sequences: np.ndarray | None = field(default=None, repr=False)
    features: Callable[[], Any] | None = field(default=None, repr=False)
    options: ReadOptions = _DEFAULTS
    target: Labels | None = field(default=None, repr=False)
    labels_by_type: dict[str, Labels] = field(default_factory=dict, repr=False)
    split: Any = field(default=None, repr=False)

    @property
    def encoding(self) -> str:
        """The encoding of the user's text files."""
        return self.options.encoding

    def with_graph(self, graph: Graph) -> Source:
        """Returns the source with only some of its edges, such as those of a training split."""
        if graph is self.graph:
            return self
        if self.sequences is not None:
            raise InputError("Edges cannot be held out of sequences. Give a graph of edges.")
        return replace(self, graph=graph, half_life_due=False)

    def with_half_life(self, days: float | None) -> Source:
        """Returns a log whose rows fade with this half-life, or not at all."""
        assert self.rows is not None
        assert self.rows.time is not None
        schema = with_half_life(self.schema, self.rows.time, days)
        graph = graph_of(self.rows, self.graph.ids, schema)
        graph = graph.with_types(self.graph.node_type, self.graph.type_names)
        return replace(self, graph=graph, schema=schema, half_life_due=False)


def load_source(
    source: GraphSource,
    options: ReadOptions = _DEFAULTS,
    labels: LabelSource | None = None,
    label: LabelOptions | None = None,
) -> Source:
    """Resolves any graph source, and joins ``labels`` to it, read as ``label`` says."""
    data = load_batch(source, options, None, ())
    if options != _DEFAULTS:
        data = replace(data, options=options)
    if isinstance(labels, str) and labels in data.labels_by_type:
        labels = data.labels_by_type[labels]
    if labels is not None and not isinstance(labels, Labels):
        how = asdict(label or LabelOptions())
        how["encoding"] = how["encoding"] or data.encoding
        labels = read_labels(cast(NodeTable, labels), data.graph.ids, **how)
    if labels is None:
        return data
    return replace(data, labels=with_split(labels, data.split, data.labels and data.labels.split))


def load_graph(
    source: GraphSource,
    options: ReadOptions = _DEFAULTS,
    *,
    like: EdgeSchema | None = None,
    known_ids: Sequence[Hashable] = (),
) -> tuple[Graph, EdgeSchema]:
    """Reads a graph as :func:`pyg_deepwalk.read_graph` does, without loading torch.

    The rows of a log fade only if the options give a half-life.

    Args:
        source: Anything that :func:`pyg_deepwalk.read_graph` takes.
        options: How to read it.
        like: An earlier source's schema. The source is read in the same way or refused, and
            it may have no edges.
        known_ids: The earlier graph's ids. An id with the text of one of them becomes that id,
            so that a file's "7" is the earlier 7.

    Returns:
        The graph, and how the source was understood.

    Example:
        >>> import networkx as nx
        >>> graph, schema = load_graph(nx.path_graph(3))
        >>> schema.summary
        'The graph: 3 nodes, 2 undirected edges, unweighted.'
    """
    data = load_batch(source, options, like, known_ids)
    return data.graph, data.schema


def is_dataset(source: Any) -> bool:
    """Whether this is a dataset's name. A file of that name comes first."""
    return isinstance(source, str) and source in NAMES and not user_path(source).is_file()


def load_batch(
    source: Any, options: ReadOptions, like: EdgeSchema | None, known_ids: Sequence[Hashable]
) -> Source:
    """Reads a source that must fit the schema ``like``, or else a first one. See ``load_graph``."""
    if _holds_sequences(source, options, like):
        if options.describe_edges:
            raise InputError("Of the options for reading, sequences take only encoding.")
        graph, steps, nodes = load_sequences(source, options.encoding)
        if not graph.num_edges and like is None:
            raise InputError("No sequence has two different ids, so there is nothing to train on.")
        schema = EdgeSchema(weights="count", sequences=True)
        return Source(graph, schema=schema, rows=steps, sequences=nodes)
    if is_dataset(source):
        if options.describe_edges:
            raise InputError(f"{source} is a dataset, which takes no options for reading.")
        features = partial(load_features, source, options.root)
        source = Source(**vars(load_dataset(source, options.root)), features=features)
    elif isinstance(source, str) and source.isalpha() and not user_path(source).exists():
        raise InputError(f"{source} is neither a file nor a dataset ({', '.join(NAMES)}).")
    elif is_instance(source, "torch_geometric.data", "Dataset"):
        check_one_graph(len(source), "The dataset")
        source = source[0]
    elif isinstance(source, Graph | LabelledGraph) and not isinstance(source, Source):
        parts = vars(source) if isinstance(source, LabelledGraph) else {"graph": source}
        weights = "none" if parts["graph"].weight is None else "column"
        source = Source(**parts, schema=EdgeSchema(not parts["graph"].is_undirected, weights))
    if isinstance(source, Source):
        if like is None and not len(known_ids) and not options.describe_edges:
            return source
        graph, schema, rows, _ = load_edges(source.graph.to_data(), options, like, known_ids)
        schema = replace(schema, relations=schema.relations or source.schema.relations)
        return replace(source, graph=graph, schema=schema, rows=rows, half_life_due=False)
    graph, schema, rows, own = load_edges(source, options, like, known_ids)
    due = schema.auto_half_life and like is None
    return Source(graph, schema=schema, rows=rows, half_life_due=due, **own)


def _holds_sequences(source: Any, options: ReadOptions, like: EdgeSchema | None) -> bool:
    if options.sequences is not None or like is None or not like.sequences:
        return bool(options.sequences)
    listed = is_path(source) or isinstance(source, list | tuple | Iterator)
    return listed and not options.describe_edges
