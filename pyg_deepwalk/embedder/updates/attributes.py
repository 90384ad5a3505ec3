"""The features of new and changed nodes, also of those that have no edge yet."""

import logging
from collections.abc import Hashable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.core.matching import NodeFinder, as_text, kind_name
from pyg_deepwalk.core.messages import count, key, some
from pyg_deepwalk.core.types import FeatureSource
from pyg_deepwalk.embedder.state import ModelView
from pyg_deepwalk.embedder.updates.batches import Batch, add_nodes
from pyg_deepwalk.embedder.updates.changes import Change
from pyg_deepwalk.embeddings.features import Features
from pyg_deepwalk.embeddings.neighbours import fill_outwards

logger = logging.getLogger(__name__)


class Given(NamedTuple):
    """The projected ``values`` that ``source`` lists for some ``rows``, before any removal."""

    source: FeatureSource
    rows: np.ndarray
    values: np.ndarray


def read_given(
    model: ModelView, batch: Batch, source: FeatureSource | None, encoding: str
) -> tuple[Batch, Given | None]:
    """Reads a table of features. The ids that only the table has join the batch's new nodes."""
    if source is None:
        return batch, None
    if model.features is None:
        raise InputError("The model was made without features. Drop them, or embed again.")
    graph, described = batch.graph, np.flatnonzero(model.features.listed)

    def locate(nodes: list[Hashable], column: str) -> tuple[np.ndarray, list[Hashable]]:
        nonlocal graph
        graph, rows = add_nodes(batch.graph, *_spell_out(nodes, column, batch.graph, described))
        return rows, list(graph.ids)

    given = Given(source, *model.features.read_more(source, graph.ids, encoding, locate))
    if unlinked := graph.ids[batch.graph.num_nodes :]:
        what = count(len(unlinked), "new node")
        logger.info(
            "Placed by their features, as they have no edge: %s (%s).", what, some(unlinked)
        )
    return batch._replace(graph=graph), given


def grow_features(
    old: Features | None, given: Given | None, change: Change, around: Graph
) -> Features | None:
    """Returns the features of a changed graph. A new node with none takes its neighbours' mean.

    Args:
        old: The features before the change.
        given: New or changed ones.
        change: The change.
        around: The changed graph, without direction.
    """
    if old is None:
        return None
    origin, known = change.origin, change.origin >= 0
    values, listed, unlinked = old.values[origin], old.listed[origin], old.unlinked[origin]
    for array in (values, listed, unlinked):
        array[~known] = 0
    if given is not None:
        stays, old = change.stays[given.rows], old.having_seen(given.source)
        rows = (np.cumsum(change.stays) - 1)[given.rows[stays]]
        values[rows] = given.values[stays]
        known[rows] = listed[rows] = unlinked[rows] = True
    if not known.all():
        lacking = count(int((~known).sum()), "new node")
        logger.warning("No features for %s, so the neighbours' mean is used.", lacking)
        fill_outwards(around, known, values)
    return replace(old, values=values, listed=listed, unlinked=unlinked & around.isolated)


def _spell_out(
    nodes: list[Hashable], column: str, graph: Graph, described: np.ndarray
) -> tuple[list[Hashable], np.ndarray]:
    """Returns a table's ids as the graph spells them, and the type of each new one or -1.

    An id without a prefix is of the type that its column names, or else of that with features.
    """
    finder = NodeFinder.of(graph)
    named = [t for t, name in enumerate(graph.type_names) if key(name) == key(kind_name(column))]
    kinds = named or np.unique(finder.node_type[described]).tolist()
    own = kinds[0] if len(kinds) == 1 and graph.type_names else -1
    prefix = finder.prefixes[own] if finder.prefixes and own >= 0 else ""
    rows, types = finder.match(nodes, prefix or None, "The features"), np.full(len(nodes), -1)
    spelled = [node if row < 0 else graph.ids[row] for node, row in zip(nodes, rows, strict=True)]
    for i in np.flatnonzero(rows < 0).tolist():
        if finder.named_type(nodes[i]) < 0:
            spelled[i], types[i] = prefix + as_text(nodes[i]) if prefix else nodes[i], own
    return spelled, types
