"""Rows with times as a graph in which older rows count less.

Times are seconds since 1970 in UTC, and half-lives are days. A graph's weights are those at its
schema's ``latest_time``. They add up, so ``age_graph`` of an old graph plus a later batch is the
graph of the whole log.
"""

import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

import numpy as np

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.core.merge import clean_graph
from pyg_deepwalk.readers.schema import EdgeSchema

DAY = 86_400
#: No row fades further than this, so that an old edge is still an edge.
LEAST_WEIGHT = 2.0**-50
# After so many half-lives, a row has a thousandth of its weight.
_MAX_GAP = 10
# Where no decay was chosen, a later training may still choose one.
_LONG_HALF_LIFE = 365


@dataclass(frozen=True, eq=False)
class EdgeRows:
    """Weighted edges in the order of their source, before repeats were merged.

    Iterating gives the arrays that it has.

    Attributes:
        source: The graph's row at which each edge starts.
        target: The row at which it ends.
        weight: float32, before any decay.
        time: For a log, float64 seconds since 1970 in UTC.
    """

    source: np.ndarray
    target: np.ndarray
    weight: np.ndarray
    time: np.ndarray | None = None

    def __iter__(self) -> Iterator[np.ndarray]:
        return (column for column in vars(self).values() if column is not None)

    @property
    def times(self) -> np.ndarray:
        """The times of rows that are known to have some."""
        assert self.time is not None
        return self.time

    def take(self, rows: np.ndarray) -> "EdgeRows":
        """Returns the rows of a mask, or those at some positions."""
        return EdgeRows(*(column[rows] for column in self))


def decay(weight: np.ndarray, age: np.ndarray | float, half_life: float | None) -> np.ndarray:
    """Returns float32 weights as they are ``age`` seconds later. Only a weight of 0 gives 0."""
    if half_life is None:
        return weight
    faded = weight * np.exp2(-np.maximum(age, 0) / (half_life * DAY))
    return np.asarray(np.maximum(faded, np.minimum(weight, LEAST_WEIGHT)), np.float32)


def weights_of(rows: EdgeRows, schema: EdgeSchema) -> np.ndarray:
    """Returns what each row adds to its edge at the schema's latest time."""
    if rows.time is None or schema.latest_time is None:
        return rows.weight
    return decay(rows.weight, schema.latest_time - rows.time, schema.half_life)


def graph_of(rows: EdgeRows, ids: Sequence[Hashable], schema: EdgeSchema) -> Graph:
    """Returns the graph of some rows, with their weights at the schema's latest time."""
    edges = rows.source, rows.target, weights_of(rows, schema)
    events = schema.sequences or rows.time is not None
    return clean_graph(*edges, ids=ids, directed=schema.directed, events=events)


def age_graph(graph: Graph, earlier: EdgeSchema, later: EdgeSchema) -> Graph:
    """Returns an earlier graph with the weights that it has at a later batch's latest time."""
    if graph.weight is None or earlier.latest_time is None or later.latest_time is None:
        return graph
    age = later.latest_time - earlier.latest_time
    return replace(graph, weight=decay(graph.weight, age, later.half_life))


def with_latest(schema: EdgeSchema, time: np.ndarray) -> EdgeSchema:
    """Returns the schema with the latest of these times, if that is later than its own."""
    latest = time.max(initial=-math.inf if schema.latest_time is None else schema.latest_time)
    return replace(schema, latest_time=None if latest == -math.inf else float(latest))


def with_half_life(schema: EdgeSchema, time: np.ndarray, days: float | None) -> EdgeSchema:
    """Sets the half-life, unless a few rows lie so far ahead that all others would fade away."""
    schema = replace(schema, half_life=None if days in (None, math.inf) else float(days or 0))
    if days == math.inf:
        return schema
    times = np.sort(time)
    few = min(max(3, len(times) // 10), (len(times) - 1) // 2)
    others, latest = times[: len(times) - few], times[len(times) - few - 1 :]
    usual = max((days or _LONG_HALF_LIFE) * DAY, np.diff(others).max(initial=0))
    if (gaps := np.diff(latest) > _MAX_GAP * usual).any():
        before, after = map(show_time, latest[gaps.argmax() :][:2])
        raise InputError(
            f"A few rows are from {after} or later, and the others end at {before}. With a "
            "half-life, only those few would count. Correct their dates, or give --half_life 0."
        )
    return schema


def show_time(seconds: float) -> str:
    """Returns a time as messages show it."""
    moment = datetime.fromtimestamp(0, UTC) + timedelta(seconds=seconds)
    return f"{moment:%Y-%m-%d %H:%M}".removesuffix(" 00:00")
