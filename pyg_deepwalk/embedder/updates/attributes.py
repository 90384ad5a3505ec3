"""The features of new and changed nodes, also of those that have no edge yet."""

import logging
from collections.abc import Hashable, Sequence
from dataclasses import replace
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.core.matching import NodeFinder, as_text
from pyg_deepwalk.core.messages import count, key, some
from pyg_deepwalk.embedder.state import ModelView
from pyg_deepwalk.embedder.updates.batches import Batch, number_nodes
from pyg_deepwalk.embedder.updates.changes import Change
from pyg_deepwalk.embeddings.features import Features
from pyg_deepwalk.embeddings.neighbours import fill_outwards

logger = logging.getLogger(__name__)


class Given(NamedTuple):
    """The projected ``values`` that ``source`` lists for some ``rows``, before any removal."""

    source: Any
    rows: np.ndarray
    values: np.ndarray


def read_given(
    model: ModelView, batch: Batch, source: Any, encoding: str
) -> tuple[Batch, Given | None]:
    """Reads a table of features. The ids that only the table has join the batch's new nodes."""
    if source is None:
        return batch, None
    if model.features is None:
        raise InputError("The model was made without features. Drop them, or embed again.")
    ids, unlinked = [*model.model.graph.ids, *batch.new_ids], list[Hashable]()
    described = list(compress(ids, model.features.listed))

    def locate(nodes: list[Any], column: str) -> tuple[np.ndarray, list[Hashable]]:
        nodes = _spell_out(nodes, column, ids, described)
        rows, unlinked[:] = number_nodes(nodes, ids, matched=False)
        return rows, [*ids, *unlinked]

    given = Given(source, *model.features.read_more(source, ids, encoding, locate))
    if unlinked:
        what = count(len(unlinked), "new node")
        logger.info(
            "Placed by their features, as they have no edge: %s (%s).", what, some(unlinked)
        )
    return replace(batch, new_ids=[*batch.new_ids, *unlinked]), given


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
    nodes: list[Any], column: str, ids: Sequence[Hashable], described: list[Hashable]
) -> list[Any]:
    """Adds the prefix of the kind that the column names, or else of the kind that has features."""
    finder = NodeFinder(ids)
    if not (prefixes := tuple(finder.prefixes)):
        return nodes
    kinds = [p for p in prefixes if key(p) == key(column)]
    kinds = kinds or [p for p in prefixes if any(str(node).startswith(p) for node in described)]
    rows = finder.match(nodes, kinds[0] if len(kinds) == 1 else None, "The features")

    def new_id(text: str) -> str:
        if text.startswith(prefixes):
            return text
        if len(kinds) != 1:
            raise InputError(f"The features list the new id {text!r} of no kind. Add its prefix.")
        return kinds[0] + text

    return [ids[r] if r >= 0 else new_id(as_text(n)) for n, r in zip(nodes, rows, strict=True)]
