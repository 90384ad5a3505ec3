"""Rows with times as a graph in which older rows count less.

Times are seconds since 1970 in UTC, and half-lives are days. A graph's weights are those at its
reading's ``latest_time``. They add up, so ``age_graph`` of an old graph plus a later batch is the
graph of the whole log.
"""

import math
from collections.abc import Hashable, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import numpy as np

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.core.merge import clean_graph
from pyg_deepwalk.readers.reading import EdgeRows, Reading

DAY = 86_400
#: No row fades further than this, so that an old edge is still an edge.
LEAST_WEIGHT = 2.0**-50
# After so many half-lives, a row has a thousandth of its weight.
_MAX_GAP = 10
_HELD_OUT_SHARE, _TOP, _FEWEST_NODES, _BLOCK = 0.1, 10, 30, 128


def decay(weight: np.ndarray, age: np.ndarray | float, half_life: float | None) -> np.ndarray:
    """Returns float32 weights as they are ``age`` seconds later. Only a weight of 0 gives 0."""
    if half_life is None:
        return weight
    faded = weight * np.exp2(-np.maximum(age, 0) / (half_life * DAY))
    return np.asarray(np.maximum(faded, np.minimum(weight, LEAST_WEIGHT)), np.float32)


def weights_of(rows: EdgeRows, reading: Reading) -> np.ndarray:
    """Returns what each row adds to its edge at the reading's latest time."""
    if rows.time is None or reading.latest_time is None:
        return rows.weight
    return decay(rows.weight, reading.latest_time - rows.time, reading.half_life)


def graph_of(rows: EdgeRows, ids: Sequence[Hashable], reading: Reading) -> Graph:
    """Returns the graph of some rows, with their weights at the reading's latest time."""
    weight = weights_of(rows, reading)
    return clean_graph(rows.source, rows.target, weight, ids=ids, directed=reading.directed)


def age_graph(graph: Graph, earlier: Reading, later: Reading) -> Graph:
    """Returns an earlier graph with the weights that it has at a later batch's latest time."""
    if graph.weight is None or earlier.latest_time is None or later.latest_time is None:
        return graph
    age = later.latest_time - earlier.latest_time
    return replace(graph, weight=decay(graph.weight, age, later.half_life))


def log_before(reading: Reading, ids: Sequence[Hashable], end: float) -> Graph:
    """Returns the graph of a log's rows before the time ``end``. Every node keeps its row."""
    assert reading.rows is not None
    assert reading.rows.time is not None
    early = reading.rows.time < end
    latest = float(reading.rows.time[early].max(initial=-math.inf))
    return graph_of(reading.rows.take(early), ids, replace(reading, latest_time=latest))


def with_times(
    reading: Reading, rows: EdgeRows, num_nodes: int, half_life: float | None
) -> Reading:
    """Returns a reading with these rows, their latest time if it is later, and a half-life."""
    assert rows.time is not None
    latest = rows.time.max(
        initial=-math.inf if reading.latest_time is None else reading.latest_time
    )
    half_life = half_life or choose_half_life(rows, num_nodes, reading)
    _refuse_stray_times(rows.time, reading.latest_time, half_life)
    return replace(
        reading,
        half_life=None if half_life == math.inf else float(half_life),
        latest_time=None if latest == -math.inf else float(latest),
        rows=rows,
    )


def _refuse_stray_times(time: np.ndarray, earlier: float | None, half_life: float) -> None:
    """Refuses a few rows far in the future, beside which all the others would fade to nothing."""
    times = np.sort(time if earlier is None else np.maximum(time, earlier))
    few = min(max(3, len(times) // 10), (len(times) - 1) // 2)
    others, latest = times[: len(times) - few], times[len(times) - few - 1 :]
    usual = max(half_life * DAY, np.diff(others).max(initial=0))
    if (gaps := np.diff(latest) > _MAX_GAP * usual).any():
        before, after = map(show_time, latest[gaps.argmax() :][:2])
        raise InputError(
            f"A few rows are from {after} or later, and the others end at {before}. With a "
            f"half-life of {half_life:g} days, only those few would count. Correct their dates."
        )


def last_period(time: np.ndarray, share: float = _HELD_OUT_SHARE) -> float:
    """Returns the time at which the latest ``share`` of the rows begins."""
    return float(np.quantile(time, 1 - share, method="higher"))


def choose_half_life(rows: EdgeRows, num_nodes: int, reading: Reading) -> float:
    """Returns the half-life with which short walks best foresee the new edges of the last period.

    Of those within a standard error of the best, it is the longest. It is infinite if the log is
    too small to tell.
    """
    assert rows.time is not None
    if not len(rows.time):
        return math.inf
    end, ids = last_period(rows.time), range(num_nodes)
    early, late = rows.take(rows.time < end), rows.take(rows.time >= end)
    reading = replace(reading, half_life=None, latest_time=end)
    known = graph_of(early, ids, reading)
    new = graph_of(late, ids, reading).without(known)
    nodes = np.unique(late.source)
    nodes = nodes[(new.degree[nodes] > 0) & (known.degree[nodes] > 0)]
    if len(nodes) < _FEWEST_NODES:
        return math.inf
    size = int(np.clip(5e8 / known.num_edges, _FEWEST_NODES, 1000))
    nodes = np.random.default_rng(0).permutation(nodes)[:size]
    span = (end - np.quantile(rows.time, 0.01)) / DAY
    candidates = [math.inf, *(float(f"{span / 2**k:.2g}") for k in range(1, 7) if span > 0)]
    graphs = (graph_of(early, ids, replace(reading, half_life=days)) for days in candidates)
    recalls = np.stack([walk_recall(g, new, nodes, bool(reading.prefixes)) for g in graphs])
    gaps = recalls[recalls.mean(axis=1).argmax()] - recalls
    return candidates[(gaps.mean(axis=1) <= gaps.std(axis=1) / len(nodes) ** 0.5).argmax()]


def walk_recall(graph: Graph, new: Graph, nodes: np.ndarray, two_kinds: bool) -> np.ndarray:
    """Returns each node's Recall@10 of its ``new`` edges, ranked by exact short walks."""
    chance = (graph.weight / graph.strength[graph.row]).astype(np.float32)
    step, wanted = replace(graph, weight=chance).to_scipy(), new.to_scipy()
    recalls = []
    size = int(np.clip(2**24 // graph.num_nodes, 1, _BLOCK))
    for block in np.split(nodes, range(size, len(nodes), size)):
        one = step[block]
        two = (one @ step).toarray()
        scores = np.ascontiguousarray(two @ step if two_kinds else two + two @ step)
        scores[one.nonzero()] = scores[np.arange(len(block)), block] = 0
        top = np.argpartition(-scores, min(_TOP, graph.num_nodes - 1), axis=1)[:, :_TOP]
        hits = np.take_along_axis((wanted[block].toarray() > 0) & (scores > 0), top, axis=1)
        recalls.append(hits.sum(axis=1) / new.degree[block])
    return np.concatenate(recalls)


def show_time(seconds: float) -> str:
    """Returns a time as messages show it."""
    moment = datetime.fromtimestamp(0, UTC) + timedelta(seconds=seconds)
    return f"{moment:%Y-%m-%d %H:%M}".removesuffix(" 00:00")
