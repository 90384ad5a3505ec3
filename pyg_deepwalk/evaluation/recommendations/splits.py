"""A log of purchases, divided into what a method may learn from and what followed."""

import logging
import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.core.matching import IdIndex, NodeFinder
from pyg_deepwalk.core.messages import count, some
from pyg_deepwalk.core.types import GraphSource
from pyg_deepwalk.links.holdout import faded_graph, last_period, split_by_time
from pyg_deepwalk.links.keys import pack
from pyg_deepwalk.links.sources import load_training_source, with_chosen_half_life
from pyg_deepwalk.readers.dates import parse_time
from pyg_deepwalk.readers.ids import Coded, number_ids
from pyg_deepwalk.readers.logs import DAY, show_time, weights_of
from pyg_deepwalk.readers.options import ReadOptions
from pyg_deepwalk.readers.schema import EdgeSchema
from pyg_deepwalk.readers.source import Source, load_batch

logger = logging.getLogger(__name__)
# The default date moves back to midnight, unless more than this share of the rows then follows it.
_MOST_HELD_OUT = 0.2


@dataclass(frozen=True, eq=False)
class LogSplit:
    """Each matrix is ``[customers, products]``, for those that training knows.

    Attributes:
        train: What may be learned from.
        customers: The row of each customer in its graph.
        column: For each row of that graph, its position among the customers or among the products.
            One more entry, -1, maps the padding of a list to itself.
        past: The weight of each earlier purchase, after the decay.
        recent: For a log with times, each product's weight in the last period of training.
        new: The later purchases that are not in ``past``.
        repeat: Those that are.
        until: The first time that is not in training, if the log was divided by time.
        notes: What was divided, and what is left out.
    """

    train: Source
    customers: np.ndarray
    column: np.ndarray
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
        later = load_batch(test, untimed, data.schema, data.graph.ids)
        _refuse_overlap(data, later)
        return _joined(data, later.graph, None)
    if how.time is None:
        raise InputError("Name the log's column of dates with --time, or give a file as --test.")
    logger.info("Reading the whole log. Any decay is applied afterwards, to the earlier rows.")
    data = _read(log, replace(how, half_life=math.inf))
    assert data.rows is not None
    rows = data.rows.take(data.rows.weight > 0)
    early, late = split_by_time(rows, end := _end_of_training(rows.times, until, data.schema))
    # Each column is numbered as if the file held the early rows alone, so no later id moves a row.
    bare = list(map(NodeFinder.of(data.graph).bare, range(data.graph.num_nodes)))
    customers, (source,) = number_ids(Coded.of(bare, early.source))
    products, (target,) = number_ids(Coded.of(bare, early.target))
    old = np.empty(len(customers) + len(products), np.int64)
    old[source], old[target + len(customers)] = early.source, early.target
    early = replace(early, source=source, target=target + len(customers))
    ids = [data.graph.ids[row] for row in old.tolist()]
    nodes = Graph.from_edges(source[:0], target[:0], ids=ids)
    nodes = nodes.with_types(np.arange(len(old)) >= len(customers), data.graph.type_names)
    auto, latest = how.half_life is None, float(early.times.max())
    schema = replace(data.schema, summary="", latest_time=latest, auto_half_life=auto)
    train = Source(nodes, schema=schema, rows=early, options=data.options)
    train = with_chosen_half_life(replace(train.with_half_life(how.half_life), half_life_due=auto))
    return _joined(train, faded_graph(late, data.graph, False, None), _show(end, schema))


def _read(log: GraphSource, how: ReadOptions) -> Source:
    data = load_training_source(log, how)
    if not data.schema.kinds:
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


def _refuse_overlap(log: Source, test: Source) -> None:
    """Refuses test rows that the log holds or that precede its end, which training would see."""
    rows, end = IdIndex(log.graph.ids).find_all(test.graph.ids, exact=True), log.schema.latest_time
    if log.rows is None or end is None or test.rows is None or test.rows.time is None:
        shared = np.isin(rows[test.graph.row] << 32 | rows[test.graph.col], log.graph.keys).sum()
        if shared and shared == min(log.graph.num_edges, test.graph.num_edges):
            raise InputError(
                "One of the log and the test holds all the purchases of the other. Remove the test "
                "rows from the log, or give time to show that they came later."
            )
        return
    last, later = log.rows.take(log.rows.times == end), test.rows
    again = np.isin(pack(rows[later.source], rows[later.target]), pack(last.source, last.target))
    if seen := int(((later.times < end) | (again & (later.times == end))).sum()):
        raise InputError(
            f"The test has {count(seen, 'row')} that the log holds, or from before its end at "
            f"{_show(end, log.schema)}. Give only later rows, or divide one log with until."
        )


def _joined(train: Source, test: Graph, until: str | None) -> LogSplit:
    """Sets the later purchases beside the earlier ones."""
    graph, schema = train.graph, train.schema
    customers, products = (np.flatnonzero(graph.node_type == side) for side in (0, 1))
    past, column = graph.to_scipy()[customers][:, products], np.full(graph.num_nodes + 1, -1)
    column[customers], column[products] = range(len(customers)), range(len(products))
    buyer, item = (ends[np.asarray(test.node_type)[test.row] == 0] for ends in (test.row, test.col))
    rows = IdIndex(graph.ids).find_all(test.ids, exact=True)
    rows[graph.isolated[rows]] = -1
    customer, product = column[rows[buyer]], column[rows[item]]
    stranger, novelty = customer < 0, (customer >= 0) & (product < 0)
    kept = ~stranger & ~novelty
    if not kept.any():
        raise InputError(
            "No test row joins a customer and a product that training knows, so there is nothing "
            "to score. Check the columns, and the date or the ids of the test file."
        )
    later = csr_array((kept[kept], (customer[kept], product[kept])), past.shape)
    repeat = later.multiply(past > 0).tocsr()

    fading = f"a half-life of {schema.half_life:g} days" if schema.half_life else "no time decay"
    notes = [
        f"Training{f' before {until}' if until else ''} has {count(past.shape[0], 'customer')} and "
        f"{count(past.shape[1], 'product')} ({some(graph.type_names)}), with {fading} for every "
        "method."
    ]
    if not kept.all():
        notes.append(
            f"Of {count(len(buyer), 'test purchase')}, {stranger.sum():,} by "
            f"{count(len(np.unique(buyer[stranger])), 'customer')} and another "
            f"{novelty.sum():,} of {count(len(np.unique(item[novelty])), 'product')} are not "
            "scored, because training has not seen the customer or the product."
        )
    recent = None
    if train.rows is not None and train.rows.time is not None:
        _, latest = split_by_time(train.rows, start := last_period(train.rows.time))
        recent = np.bincount(column[latest.target], weights_of(latest, schema), past.shape[1])
        notes.append(f"Recent popularity counts the rows from {_show(start, schema)}.")
    return LogSplit(train, customers, column, past, recent, later > repeat, repeat, until, notes)
