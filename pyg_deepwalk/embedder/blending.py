"""Fits the blend and the mixes of a whole model, which has no held-out edges of its own."""

import logging
from dataclasses import asdict, dataclass, field, replace
from typing import NamedTuple

import numpy as np

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.core.matching import NodeFinder
from pyg_deepwalk.core.memory import NotEnoughMemoryError
from pyg_deepwalk.embeddings.links.blend import MAX_EXAMPLES, Blend
from pyg_deepwalk.embeddings.links.features import PairFeatures
from pyg_deepwalk.embeddings.links.kinds import Kinds, is_two_sided
from pyg_deepwalk.embeddings.links.own import LinkTables
from pyg_deepwalk.embeddings.links.ranking import Ranker
from pyg_deepwalk.nn.model import DeepWalk
from pyg_deepwalk.readers import Reading
from pyg_deepwalk.readers.logs import last_period, log_before

logger = logging.getLogger(__name__)
#: With fewer edges, those that can be held out teach less than the own score already knows.
MIN_EDGES = 5_000
_HELD_OUT = 0.1
# The inner training takes at most so many walks, unless that leaves a node fewer than the minimum.
_MAX_WALKS, _MIN_WALKS_PER_NODE = 10**6, 5
_MAX_QUERIES, _MAX_BASKET = 5000, 50


@dataclass(frozen=True, eq=False)
class Ranking:
    """What ``score`` and ``recommend`` have learned. It is empty if the graph could teach nothing.

    Attributes:
        blend: The scorer of pairs.
        mixes: The rankers of the lists for ``nodes`` and for ``baskets``.
    """

    blend: Blend | None = None
    mixes: dict[str, Blend] = field(default_factory=dict)


class _Split(NamedTuple):
    """A graph without some edges, and those edges and as many non-edges as pairs of rows."""

    train: Graph
    edges: np.ndarray
    non_edges: np.ndarray
    by_time: bool


def can_rank(model: DeepWalk, reading: Reading) -> bool:
    """Whether a model was trained on its own random walks, on a graph with enough edges."""
    edges = model.graph.num_edges // (1 + model.graph.is_undirected)
    return model.epochs_trained > 0 and not reading.sequences and edges >= MIN_EDGES


def fit_blends(model: DeepWalk, epochs: int, graph: Graph, reading: Reading) -> Ranking:
    """Holds out some edges, trains a second model like ``model`` without them, and learns from it.

    Returns:
        The ranking. It is empty if the graph is in many small pieces, or has no edges to spare.
    """
    edges = graph.num_edges // (1 + graph.is_undirected)
    settings = replace(model.requested, seed=model.seed)
    walks = max(_MAX_WALKS // graph.num_nodes, _MIN_WALKS_PER_NODE)
    if walks < (model.settings.walks_per_node or 0):
        settings = replace(settings, walks_per_node=walks)
    rng, share = np.random.default_rng(model.seed), min(_HELD_OUT, MAX_EXAMPLES / edges)
    try:
        split = _latest(graph, reading, rng) or _at_random(graph, share, model.seed)
        inner = DeepWalk(split.train, **asdict(settings)).to(model.input_state.device)
    except NotEnoughMemoryError:
        raise
    except InputError as error:
        reason = str(error).partition(". ")[0]
        logger.info("Link scores and recommendations are not fitted to this graph. %s.", reason)
        return Ranking()
    # A split keeps the components whole, so it could only teach that no edge ever joins two.
    features, parts = PairFeatures(split.train), (split.edges, split.non_edges)
    examples = [pairs[:, features.connected(pairs)] for pairs in parts]
    if min(pairs.shape[1] for pairs in examples) < _HELD_OUT * MIN_EDGES / 2:
        return Ranking()
    logger.info("Training once more without some edges, to fit link scores and recommendations.")
    tables = LinkTables.of(inner.fit(epochs))
    blend = Blend.fit(*(features(tables, pairs) for pairs in examples))
    return Ranking(blend, _fit_mixes(graph, split, tables, reading, rng))


def _at_random(graph: Graph, share: float, seed: int) -> _Split:
    from pyg_deepwalk.evaluation.links.splits import split_edges

    split = split_edges(graph, validation=0, test=share, seed=seed)
    return _Split(split.train, split.positives["test"], split.negatives["test"], by_time=False)


def _latest(graph: Graph, reading: Reading, rng: np.random.Generator) -> _Split | None:
    """Holds out a log's last period, if that adds enough edges between the earlier nodes."""
    from pyg_deepwalk.evaluation.links.non_edges import draw_non_edges, orient_non_edges
    from pyg_deepwalk.evaluation.pairs import linked_pairs, unpack

    if reading.rows is None or reading.rows.time is None:
        return None
    train = log_before(reading, graph.ids, last_period(reading.rows.time))
    train = train.without(train.without(graph))  # The rows include any that a split held out.
    new, live = graph.without(train), ~train.isolated
    edges = np.stack([new.row, new.col], dtype=np.int64)
    edges = edges[:, live[edges].all(axis=0) & (reading.directed | (new.row < new.col))]
    if edges.shape[1] < _HELD_OUT * MIN_EDGES:
        return None
    edges = rng.permutation(edges, axis=1)[:, :MAX_EXAMPLES]
    absent = draw_non_edges(linked_pairs(graph), edges.shape[1], rng)[: edges.shape[1]]
    return _Split(train, edges, orient_non_edges(unpack(absent), graph, rng), by_time=True)


def _fit_mixes(
    graph: Graph, split: _Split, tables: LinkTables, reading: Reading, rng: np.random.Generator
) -> dict[str, Blend]:
    """Both mixes learn from the held-out edges of the first kind of node."""
    train, held = split.train, graph.without(split.train)
    kinds = Kinds(NodeFinder(graph.ids), reading.relations)
    ranker, partners, live = Ranker(train), kinds.partners(graph), ~train.isolated
    nodes = rng.permutation(np.flatnonzero((kinds.of == 0) & (held.degree > 0)))
    allowed, mixes = partners[0][kinds.of], {}
    # Where rows fade, a random split would teach that faded products come next.
    if split.by_time or reading.half_life is None:
        asking = nodes[live[nodes]][:_MAX_QUERIES]
        wanted = [_targets(held, node) for node in asking]
        mixes["nodes"] = ranker.fit(tables, list(asking[:, None]), wanted, allowed, rng)
    if is_two_sided(partners):
        given, wanted = [], []
        for node in nodes[:_MAX_QUERIES]:
            basket, rest = _targets(train, node), _targets(held, node)
            if split.by_time:  # These were bought together, unlike the earlier ones.
                rest, basket = np.array_split(rng.permutation(rest[live[rest]]), 2)
            if 0 < len(basket) <= _MAX_BASKET:
                given.append(basket)
                wanted.append(rest)
        mixes["baskets"] = ranker.fit(tables, given, wanted, allowed, rng, alike=True)
    return {name: mix for name, mix in mixes.items() if mix is not None}


def _targets(graph: Graph, node: int) -> np.ndarray:
    return np.unique(graph.col[graph.rowptr[node] : graph.rowptr[node + 1]])
