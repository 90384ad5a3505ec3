"""Reading a graph to train on: the readers' work, and then the choice of a log's half-life."""

from __future__ import annotations

import logging
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from pyg_deepwalk.core.options import split_options, takes_options
from pyg_deepwalk.core.types import GraphSource, LabelSource
from pyg_deepwalk.readers.options import LabelOptions, ReadOptions
from pyg_deepwalk.readers.source import Source, load_source

if TYPE_CHECKING:
    from torch_geometric.data import Data

logger = logging.getLogger(__name__)


def load_training_source(
    source: GraphSource,
    options: ReadOptions,
    labels: LabelSource | None = None,
    label: LabelOptions | None = None,
) -> Source:
    """As ``load_source``, and chooses the half-life of a log that was given none."""
    return with_chosen_half_life(load_source(source, options, labels, label))


def with_chosen_half_life(source: Source) -> Source:
    """Chooses the half-life on the source's own rows, if that is due."""
    if not source.half_life_due or source.rows is None:
        return source
    from pyg_deepwalk.links.half_life import choose_half_life

    days = choose_half_life(source.rows, source.graph, source.schema.directed)
    source = source.with_half_life(days)
    note = f"A half-life of {days:g} days" if days else "No decay"
    logger.info("%s was chosen on the latest rows.", note)
    summary = f"{source.schema.summary} {note} was chosen on the latest rows."
    return replace(source, schema=replace(source.schema, summary=summary))


@takes_options(ReadOptions)
def read_graph(source: GraphSource, **options: Any) -> Data:
    """Reads a graph with its own ids, and logs one line on what was understood.

    Repeated edges are merged, self-loops are dropped, and an undirected edge is listed both ways.
    A ``Graph`` is taken as it is, unless an option says how to read it.

    Args:
        source: A file's path, a dataset's name, a PyG ``Data``, a networkx graph, a SciPy sparse
            matrix, a table of pandas, Arrow or Polars, a list of edges, an array, an
            ``edge_index`` or a ``Graph``. It is never changed.
        **options: Those of ``ReadOptions``.

    Returns:
        A ``Data`` with ``edge_index``, ``edge_weight`` if there are weights, ``num_nodes``, and
        ``node_ids``, the ids in row order. Several kinds of node add ``node_type`` and
        ``type_names``.

    Raises:
        InputError: If the source is faulty or ambiguous. The message names the remedy.

    Example:
        >>> import pandas as pd
        >>> data = read_graph(pd.DataFrame({"source": ["a", "b"], "target": ["b", "c"]}))
        >>> data.node_ids, data.edge_index.tolist()
        (['a', 'b', 'c'], [[0, 1, 1, 2], [1, 0, 2, 1]])
    """
    return load_training_source(source, *split_options(options, ReadOptions)).graph.to_data()
