"""Fits the scores of pairs and of lists for a model that has no held-out edges of its own."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.core.memory import NotEnoughMemoryError
from pyg_deepwalk.links.holdout import HELD_OUT, faded_graph, split_at_random, split_by_time
from pyg_deepwalk.links.keys import linked_pairs, unpack
from pyg_deepwalk.links.list_walks import BUDGET, Allowed
from pyg_deepwalk.links.lists import Lister, Task
from pyg_deepwalk.links.models import MAX_EXAMPLES, ListRanker, PairClassifier
from pyg_deepwalk.links.non_edges import draw_non_edges, orient_non_edges
from pyg_deepwalk.links.pair_features import PairFeatures
from pyg_deepwalk.links.structure import Structure
from pyg_deepwalk.links.tables import LinkTables, Retrain
from pyg_deepwalk.nn.model import DeepWalk
from pyg_deepwalk.nn.settings import Settings
from pyg_deepwalk.readers.logs import EdgeRows

logger = logging.getLogger(__name__)
#: With fewer edges, those that can be held out teach less than the own score already knows.
MIN_EDGES = 5_000
# The second training takes at most so many walks, unless that leaves a node fewer than the minimum.
_MAX_WALKS, _MIN_WALKS_PER_NODE = 10**6, 5
_MAX_QUERIES, _MAX_BASKET, _MAX_DRAWN = 5000, 50, 2**20
# One step of a list's walks follows so many edges, summed over a query for each node. A small graph
# can thus afford nearly exact walks, and the time for all lists grows more slowly.
_EDGES_FOR_ALL, _MIN_BUDGET, _MAX_BUDGET = 2**30, 2**13, 2**17
# A graph without some edges, and those edges and as many non-edges as pairs of rows.
_Split = tuple[Graph, np.ndarray, np.ndarray]


@dataclass(frozen=True, eq=False)
class Ranking:
    """What ``score`` and ``recommend`` have learned. It is empty if the graph could teach nothing.

    Attributes:
        blend: The scorer of pairs.
        mixes: The rankers of the lists for ``nodes`` and for ``baskets``.
        budget: The most edges that one step of their walks follows.
    """

    blend: PairClassifier | None = None
    mixes: dict[str, ListRanker] = field(default_factory=dict)
    budget: int = BUDGET


class Log(NamedTuple):
    """The rows with times that make up a graph, and how they became its edges."""

    rows: EdgeRows
    directed: bool
    half_life: float | None


def can_rank(model: DeepWalk) -> bool:
    """Whether a model is trained, at least in part, on a graph with enough edges."""
    return not model.is_untouched and _num_edges(model.graph) >= MIN_EDGES


def fit_ranking(model: DeepWalk, epochs: int, log: Log | None = None) -> Ranking:
    """Holds out some edges, trains a second model like ``model`` without them, and learns from it.

    The edges are those of a log's last period if it adds enough, and otherwise random ones.
    """
    try:
        return _fit(model, epochs, log, np.random.default_rng(model.seed))
    except NotEnoughMemoryError:
        raise
    except InputError as error:  # The graph is dense or nearly a tree, or a metapath has no edges.
        reason = str(error).partition(". ")[0]
        logger.info("Link scores and recommendations are not fitted to this graph. %s.", reason)
        return Ranking()


def _fit(model: DeepWalk, epochs: int, log: Log | None, rng: np.random.Generator) -> Ranking:
    latest = None if log is None else _hold_out_latest(model.graph, log, rng)
    train, *sides = latest or _hold_out_at_random(model.graph, model.seed)
    features = PairFeatures(train)
    # A split keeps the components whole, so it could only teach that no edge ever joins two.
    sides = [pairs[:, features.connected(pairs)] for pairs in sides]
    if min(pairs.shape[1] for pairs in sides) < HELD_OUT * MIN_EDGES / 2:
        return Ranking()
    graph, held, lists = features.structure, model.graph.without(train), {}
    budget = min(max(_EDGES_FOR_ALL // train.num_nodes, _MIN_BUDGET), _MAX_BUDGET)
    # Both rankers learn from the held-out edges of the first type of node.
    nodes = rng.permutation(np.flatnonzero((graph.node_type == 0) & (held.degree > 0)))
    pool = Allowed.of(graph.partners[0][graph.node_type] & graph.live, graph.share)
    # Where rows fade, a random split would teach that faded products come next.
    if latest or log is None or log.half_life is None:
        asking = nodes[graph.live[nodes]][:_MAX_QUERIES, None]
        wanted = [(query, _targets(held, query[0])) for query in asking]
        lists["nodes"] = Lister(graph, pool, train, alike=False, budget=budget).examples(
            wanted, rng
        )
    if graph.is_two_sided:
        wanted = list(_baskets(graph, held, nodes[:_MAX_QUERIES], rng, latest is not None))
        lists["baskets"] = Lister(graph, pool, train, alike=True, budget=budget).examples(
            wanted, rng
        )
    vars(graph).pop("walks", None)  # The walks, the second model and the fits take turns in memory.
    tables = second_training(model, epochs)(train)
    sides = [features(tables, pairs) for pairs in sides]
    data = {k: (x.features(graph, tables), x.worth, x.rows >= 0) for k, x in lists.items() if x}
    del tables
    rankers = {name: ListRanker.fit(*x) for name, x in data.items()}
    return Ranking(PairClassifier.fit(*sides), rankers, budget)


def second_training(model: DeepWalk, epochs: int) -> Retrain:
    """Returns what trains the same settings on a part of the graph. It does not keep the model."""
    settings, device = replace(model.requested, seed=model.seed), model.input_state.device
    walks = max(_MAX_WALKS // model.num_nodes, _MIN_WALKS_PER_NODE)
    if walks < (model.settings.walks_per_node or 0):
        settings = replace(settings, walks_per_node=walks)
    return partial(_train, settings, epochs, str(device))


def _train(settings: Settings, epochs: int, device: str, graph: Graph) -> LinkTables:
    logger.info("Training once more without some edges, to fit link scores and recommendations.")
    return LinkTables.of(DeepWalk.from_settings(graph, settings).to(device).fit(epochs))


def _num_edges(graph: Graph) -> int:
    return graph.num_edges // (1 + graph.is_undirected)


def _hold_out_at_random(graph: Graph, seed: int) -> _Split:
    linked = linked_pairs(graph)
    count = round(min(HELD_OUT, MAX_EXAMPLES / _num_edges(graph)) * len(linked))
    train, edges, absent = split_at_random(graph, linked, count, seed, True, _MAX_DRAWN)
    return train, edges[:, :count].copy(), absent[:, :count].copy()


def _hold_out_latest(graph: Graph, log: Log, rng: np.random.Generator) -> _Split | None:
    """Holds out a log's last period, if that adds enough edges between the earlier nodes."""
    train = faded_graph(split_by_time(log.rows)[0], graph, log.directed, log.half_life)
    train = train.without(train.without(graph))  # The rows include any that a split held out.
    new, live = graph.without(train), ~train.isolated
    edges = np.stack([new.row, new.col], dtype=np.int64)
    edges = edges[:, live[edges].all(axis=0) & (log.directed | (new.row < new.col))]
    if edges.shape[1] < HELD_OUT * MIN_EDGES:
        return None
    edges = rng.permutation(edges, axis=1)[:, :MAX_EXAMPLES]
    absent = draw_non_edges(linked_pairs(graph), len(edges.T), rng, _MAX_DRAWN)[: len(edges.T)]
    return train, edges, orient_non_edges(unpack(absent), graph, rng)


def _baskets(
    train: Structure, held: Graph, nodes: np.ndarray, rng: np.random.Generator, by_time: bool
) -> Iterator[Task]:
    """Yields some of each customer's products, and held-out ones that complete them."""
    for node in nodes:
        basket, rest = _targets(train.graph, node), _targets(held, node)
        if by_time:  # These were bought together, unlike the earlier ones.
            rest, basket = np.array_split(rng.permutation(rest[train.live[rest]]), 2)
        if 0 < len(basket) <= _MAX_BASKET:
            yield basket, rest


def _targets(graph: Graph, node: int) -> np.ndarray:
    return np.unique(graph.col[graph.rowptr[node] : graph.rowptr[node + 1]])
