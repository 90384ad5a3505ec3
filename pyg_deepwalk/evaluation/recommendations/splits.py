"""A log of purchases, divided into what a method may learn from and what followed."""

import logging
import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.core.matching import IdIndex
from pyg_deepwalk.core.messages import count, some
from pyg_deepwalk.core.types import GraphSource
from pyg_deepwalk.links.holdout import last_period
from pyg_deepwalk.links.sources import load_training_source, with_chosen_half_life
from pyg_deepwalk.readers.dates import parse_time
from pyg_deepwalk.readers.ids import Coded, number_ids
from pyg_deepwalk.readers.logs import (
    DAY,
    graph_of,
    show_time,
    weights_of,
    with_half_life,
    with_latest,
)
from pyg_deepwalk.readers.options import ReadOptions
from pyg_deepwalk.readers.schema import EdgeSchema
from pyg_deepwalk.readers.source import Source, load_graph

logger = logging.getLogger(__name__)
# The default date moves back to midnight, unless more than this share of the rows then follows it.
_MOST_HELD_OUT = 0.2


@dataclass(frozen=True, eq=False)
class LogSplit:
    """Each matrix is ``[customers, products]``, for those that training knows.

    Attributes:
        train: What may be learned from. Its rows are the customers and then the products.
        past: The weight of each earlier purchase, after the decay.
        recent: For a log with times, each product's weight in the last period of training.
        new: The later purchases that are not in ``past``.
        repeat: Those that are.
        until: The first time that is not in training, if the log was divided by time.
        notes: What was divided, and what is left out.
    """

    train: Source
    past: csr_array
    recent: np.ndarray | None
    new: csr_array
    repeat: csr_array
    until: str | None
    notes: list[str]


def split_log(
    log: GraphSource, how: ReadOptions, until: Any = None, test: GraphSource | None = None
) -> LogSplit:
    """Divides a log at the time ``until``, or takes all of it and a separate ``test`` source."""
    if test is not None:
        data = _read(log, how)
        untimed = replace(how, time=None, half_life=None, time_format=None)
        later, _ = load_graph(test, untimed, like=data.schema, known_ids=data.graph.ids)
        first = _is_customer(later.ids, data.schema)[later.row]
        return _joined(data, later.ids, later.row[first], later.col[first], None)
    if how.time is None:
        raise InputError("Name the log's column of dates with --time, or give a file as --test.")
    logger.info("Reading the whole log. Any decay is applied afterwards, to the earlier rows.")
    data = _read(log, replace(how, half_life=math.inf))
    schema, ids = data.schema, data.graph.ids
    assert data.rows is not None
    rows = data.rows.take(data.rows.weight > 0)
    assert rows.time is not None
    end = _end_of_training(rows.time, until, schema)
    early, late = rows.take(rows.time < end), rows.take(rows.time >= end)

    assert schema.prefixes is not None
    customers, source = _renumbered(early.source, ids, schema.prefixes[0])
    products, target = _renumbered(early.target, ids, schema.prefixes[1])
    early = replace(early, source=source, target=target + len(customers))
    kinds = zip(schema.prefixes, (customers, products), strict=True)
    known = [f"{prefix}{node}" for prefix, nodes in kinds for node in nodes]
    assert early.time is not None
    auto = how.half_life is None
    schema = replace(schema, summary="", latest_time=None, auto_half_life=auto)
    schema = with_half_life(with_latest(schema, early.time), early.time, how.half_life)
    node_type = np.repeat([0, 1], [len(customers), len(products)])
    graph = graph_of(early, known, schema).with_types(node_type, data.graph.type_names)
    train = Source(graph, schema=schema, rows=early, half_life_due=auto, encoding=data.encoding)
    train = with_chosen_half_life(train)
    return _joined(train, ids, late.source, late.target, _show(end, schema))


def _read(log: GraphSource, how: ReadOptions) -> Source:
    data = load_training_source(log, how)
    if not data.schema.prefixes:
        raise InputError(
            "A backtest needs two kinds of node. Give --bipartite if the columns hold customers "
            "and products. For a graph with one kind, use links."
        )
    if data.schema.directed:
        raise InputError("Walks must lead from products back to customers. Give --directed false.")
    return data


def _end_of_training(time: np.ndarray, until: Any, schema: EdgeSchema) -> float:
    if until is not None:
        end = parse_time(until, schema.time_format, "until")
    else:
        midnight = (end := last_period(time)) // DAY * DAY
        end = midnight if (time >= midnight).mean() <= _MOST_HELD_OUT else end
    if not time.min() < end <= time.max():
        first, last, shown = (_show(t, schema) for t in (time.min(), time.max(), end))
        raise InputError(
            f"The log runs from {first} to {last}, so {shown} does not divide it. Give --until a "
            "time between those."
        )
    return end


def _show(seconds: float, schema: EdgeSchema) -> str:
    unit = {"days": DAY, "seconds": 1}.get(schema.time_format or "")
    return f"{seconds / unit:.12g}" if unit else show_time(seconds)


def _renumbered(
    nodes: np.ndarray, ids: Sequence[Hashable], prefix: str
) -> tuple[list[Hashable], np.ndarray]:
    """Numbers a column as if its file held these rows alone, so that no later id moves a row."""
    own = [str(node).removeprefix(prefix) for node in ids]
    used, (rows,) = number_ids(Coded.of(own, nodes))
    return used, rows


def _is_customer(ids: Sequence[Hashable], schema: EdgeSchema) -> np.ndarray:
    assert schema.prefixes is not None
    return np.array([str(node).startswith(schema.prefixes[0]) for node in ids], bool)


def _joined(
    train: Source, ids: Sequence[Hashable], buyer: np.ndarray, item: np.ndarray, until: str | None
) -> LogSplit:
    """Sets the later purchases, whose ends are rows of ``ids``, beside the earlier ones."""
    graph, schema = train.graph, train.schema
    size = int(_is_customer(graph.ids, schema).sum())
    past = graph.to_scipy()[:size, size:]
    pairs = Graph.from_edges(buyer, item, ids=ids).to_scipy().tocoo()  # Each pair once.
    rows = IdIndex(graph.ids).find_all(ids, exact=True)
    rows[graph.isolated[rows]] = -1
    customer, product = rows[pairs.row], rows[pairs.col]
    stranger, novelty = customer < 0, (customer >= 0) & (product < 0)
    kept = ~stranger & ~novelty
    if not kept.any():
        raise InputError(
            "No test row joins a customer and a product that training knows, so there is nothing "
            "to score. Check the columns, and the date or the ids of the test file."
        )
    later = csr_array((kept[kept], (customer[kept], product[kept] - size)), past.shape)
    repeat = later.multiply(past > 0).tocsr()

    assert schema.prefixes is not None
    fading = f"a half-life of {schema.half_life:g} days" if schema.half_life else "no time decay"
    notes = [
        f"Training{f' before {until}' if until else ''} has {count(size, 'customer')} and "
        f"{count(past.shape[1], 'product')} ({some(schema.prefixes)}), with {fading} for every "
        "method."
    ]
    if not kept.all():
        notes.append(
            f"Of {count(pairs.nnz, 'test purchase')}, {stranger.sum():,} by "
            f"{count(len(np.unique(pairs.row[stranger])), 'customer')} and another "
            f"{novelty.sum():,} of {count(len(np.unique(pairs.col[novelty])), 'product')} are not "
            "scored, because training has not seen the customer or the product."
        )
    recent = None
    if train.rows is not None and train.rows.time is not None:
        start = last_period(train.rows.time)
        latest = train.rows.take(train.rows.time >= start)
        recent = np.bincount(latest.target - size, weights_of(latest, schema), past.shape[1])
        notes.append(f"Recent popularity counts the rows from {_show(start, schema)}.")
    return LogSplit(train, past, recent, later > repeat, repeat, until, notes)
