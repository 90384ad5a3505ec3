"""What a command's GRAPH stands for: a dataset's name, a file, or an object, with its labels."""

from __future__ import annotations

import os
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.readers.options import LabelOptions, ReadOptions

if TYPE_CHECKING:
    from pyg_deepwalk.datasets import LabelledGraph
    from pyg_deepwalk.readers import Reading


def load_source(
    source: Any,
    options: ReadOptions | None = None,
    labels: Any = None,
    label: LabelOptions | None = None,
    root: str = "datasets",
) -> tuple[LabelledGraph, Reading]:
    """Returns the graph with its labels, and how it was understood.

    Args:
        source: A dataset's name, unless a file has that name, or anything ``read_graph`` takes.
        options: How to read the graph.
        labels: Anything ``read_labels`` takes. By default, a dataset's own or a ``Data``'s ``y``.
        label: How to read the labels.
        root: Where datasets are kept.
    """
    from pyg_deepwalk.core.graph import Graph, as_numpy
    from pyg_deepwalk.core.labels import Labels
    from pyg_deepwalk.datasets import NAMES, LabelledGraph, load_dataset
    from pyg_deepwalk.readers import Reading, load_graph, read_labels

    options, label = options or ReadOptions(), label or LabelOptions()
    if isinstance(source, str) and source in NAMES and not Path(source).is_file():
        if options != ReadOptions(encoding=options.encoding):
            raise InputError(
                f"{source} is a dataset, which takes no options for reading. Drop them."
            )
        data, reading = load_dataset(source, root), Reading()
    elif isinstance(source, Graph) and options == ReadOptions(encoding=options.encoding):
        weights = "none" if source.weight is None else "column"
        data = LabelledGraph(source)
        reading = Reading(directed=not source.is_undirected, weights=weights)
    else:
        source = source.to_data() if isinstance(source, Graph) else source
        if isinstance(source, str) and source.isalpha() and not Path(source).exists():
            raise InputError(f"{source} is neither a file nor a dataset ({', '.join(NAMES)}).")
        graph, reading = load_graph(source, options)
        y = getattr(source, "y", None) if hasattr(source, "edge_index") else None
        by_node = y is not None and as_numpy(y).shape[:1] == (graph.num_nodes,)
        data = LabelledGraph(graph, Labels(as_numpy(y)) if by_node else None)
    if labels is not None and not isinstance(labels, Labels):
        how = asdict(replace(label, encoding=label.encoding or options.encoding))
        labels = read_labels(labels, data.graph.ids, **how)
    return data if labels is None else replace(data, labels=labels), reading


def paths_among(*sources: Any) -> list[str | os.PathLike[str]]:
    """Returns the sources that are paths, which an output must not replace."""
    return [source for source in sources if isinstance(source, str | os.PathLike)]
