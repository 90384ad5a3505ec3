"""Scores for pairs of nodes, from their vectors or from the training graph alone."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.embeddings.vectors import Embeddings
from pyg_deepwalk.evaluation.inputs import Vectors, as_vectors
from pyg_deepwalk.evaluation.links.splits import EdgeSplit, split_edges
from pyg_deepwalk.links.holdout import HELD_OUT
from pyg_deepwalk.links.keys import linked_pairs, pack
from pyg_deepwalk.links.models import MAX_EXAMPLES, PairClassifier
from pyg_deepwalk.links.operators import OPERATORS, Operator, cosine, dot, on_pairs
from pyg_deepwalk.links.pair_features import PairFeatures
from pyg_deepwalk.links.pair_walks import count_walks
from pyg_deepwalk.links.structure import Structure
from pyg_deepwalk.links.tables import LinkTables, WithTables

#: From pairs of rows ``[2, n]`` to a row of features for each.
type Describe = Callable[[np.ndarray], np.ndarray]

_SIMILARITIES = {"dot": dot, "cosine": cosine}
VECTOR_SCORES = (*_SIMILARITIES, *OPERATORS)
SCORES = ("blend", "link", *VECTOR_SCORES)
HEURISTICS = ("common_neighbors", "adamic_adar", "preferential_attachment")
BASELINES = ("blend_without_vectors", *HEURISTICS, "random")

# Of each kind. A linear model of a few hundred weights gains nothing from more.
MAX_FITTED_PAIRS = 50_000
#: The fewest pairs of each kind that a blend is fitted on.
MIN_BLEND_PAIRS = 30
_FOLDS = 5
_PAIRS_AT_A_TIME = 2**20


class Scored(NamedTuple):
    """One training in the rows of the training graph.

    Attributes:
        x: The final vectors.
        tables: The input and context rows.
        retrained: On a given split, the tables of a training without the blend's examples.
    """

    x: np.ndarray
    tables: LinkTables
    retrained: LinkTables | None = None

    @classmethod
    def of(cls, vectors: Vectors, graph: Graph) -> "Scored":
        """Vectors with no context table serve as both tables."""
        x = as_vectors(vectors, graph)
        if not isinstance(vectors, WithTables):
            return cls(x, LinkTables(x, x))
        tables = (as_vectors(Embeddings(vectors.ids, table), graph) for table in vectors.tables)
        return cls(x, LinkTables(*tables))


class PairScores:
    """Scores the pairs of one part of a split: its edges, and then its non-edges."""

    def __init__(self, split: EdgeSplit, part: str, seed: int) -> None:
        self.split, self.part, self.seed = split, part, seed
        self.pairs = np.hstack([split.positives[part], split.negatives[part].reshape(2, -1)])
        self.features = PairFeatures(split.train)

    @cached_property
    def examples(self) -> tuple[PairFeatures, list[np.ndarray]] | None:
        """The edges and non-edges to fit a blend on, and the features of a graph without them.

        Those are the validation pairs, but a benchmark may forbid fitting on them. So a given split
        holds edges out of its training graph. It keeps no forest, as the given one may have none.
        """
        split, part = self.split, "test" if self.split.is_given else "validation"
        if split.is_given:
            share = min(HELD_OUT, MAX_EXAMPLES / max(len(linked_pairs(split.train)), 1))
            how = {"validation": 0, "test": share, "forest": False, "seed": self.seed}
            try:
                split = split_edges(split.train, **how)
            except InputError:  # The graph is too small or too dense.
                return None
        rng, sides = np.random.default_rng(0), (split.positives[part], split.negatives[part])
        sample = [p[:, rng.choice(p.shape[1], min(p.shape[1], MAX_EXAMPLES), False)] for p in sides]
        features = self.features if split is self.split else PairFeatures(split.train)
        return (features, sample) if can_blend(split, part) else None

    def __call__(self, name: str, one: Scored) -> np.ndarray:
        """Gives one of ``SCORES``, or a baseline, which does not look at the training ``one``."""
        features, pairs = self.features, self.pairs
        if name in HEURISTICS:
            return heuristic_scores(name, features.structure, pairs)
        if name in VECTOR_SCORES:
            operator = _SIMILARITIES.get(name) or _fit(OPERATORS[name], one.x, self.split)
            return on_pairs(operator, one.x, one.x, pairs)
        if name == "link":
            return one.tables.own_score(features.structure.popularity, pairs)
        assert self.examples is not None
        reduced, sides = self.examples
        describe, learn = features.from_graph, reduced.from_graph
        if name == "blend":
            describe = partial(features, one.tables)
            learn = partial(reduced, one.retrained or one.tables)
        folds = _FOLDS if self.part == "validation" and not self.split.is_given else 1
        return blend_scores(describe, [(side, learn(side)) for side in sides], folds, pairs)


def heuristic_scores(name: str, graph: Structure, pairs: np.ndarray) -> np.ndarray:
    """Scores ``pairs`` from the neighbours in the graph, without weights."""
    if name == "preferential_attachment":
        return graph.degree[pairs].prod(axis=0, dtype=np.float64)
    sums = getattr(count_walks(graph, pairs, branches=0), name)
    return sums.round(9)  # Equal terms summed in another order are still a tie.


def can_blend(split: EdgeSplit, part: str = "validation") -> bool:
    """Whether a part of a split from ``split_edges`` has enough pairs to fit a blend on."""
    return min(split.positives[part].shape[1], split.negatives[part].shape[1]) >= MIN_BLEND_PAIRS


def blend_scores(
    describe: Describe, examples: list[tuple[np.ndarray, np.ndarray]], folds: int, pairs: np.ndarray
) -> np.ndarray:
    """Scores ``pairs`` by a blend that is fitted on edges and non-edges, with their features.

    With several ``folds`` it is cross-fitted: each pair is scored by a blend that did not see it.
    """
    fitted = [(x, _fold_of(side, folds)) for side, x in examples]
    scores, fold_of = np.empty(pairs.shape[1]), _fold_of(pairs, folds)
    for fold in range(folds):
        blend = PairClassifier.fit(*(x if folds == 1 else x[at != fold] for x, at in fitted))
        places = np.flatnonzero(fold_of == fold)
        for start in range(0, len(places), _PAIRS_AT_A_TIME):
            some = places[start : start + _PAIRS_AT_A_TIME]
            scores[some] = blend(describe(pairs[:, some]))
    return scores


def _fold_of(pairs: np.ndarray, folds: int) -> np.ndarray:
    """A hash of the two nodes, so that a pair shares its fold with its repeats and its reverse."""
    return (pack(*pairs).astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(40)) % folds


def _fit(operator: Operator, x: np.ndarray, split: EdgeSplit) -> Operator:
    sides = [side["train"][:, :MAX_FITTED_PAIRS] for side in (split.positives, split.negatives)]
    source, target = np.concatenate(sides, axis=1)
    model = make_pipeline(StandardScaler(copy=False), LogisticRegression(max_iter=1000))
    model.fit(operator(x[source], x[target]), np.arange(len(source)) < sides[0].shape[1])
    return lambda a, b: model.decision_function(operator(a, b))
