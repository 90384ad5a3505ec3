"""Link prediction on held-out edges."""

from collections.abc import Callable
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from pyg_deepwalk.core.errors import InputError, check_choice, check_int
from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.core.matching import IdIndex
from pyg_deepwalk.core.options import split_options, takes_options
from pyg_deepwalk.core.types import Matrix
from pyg_deepwalk.embeddings.leaks import read_record, seen_by
from pyg_deepwalk.embeddings.vectors import Embeddings
from pyg_deepwalk.evaluation.inputs import (
    PARTS,
    Trainings,
    as_vectors,
    check_choices,
    is_method,
    metadata_of,
)
from pyg_deepwalk.evaluation.links.metrics import link_metrics
from pyg_deepwalk.evaluation.links.scores import (
    HEURISTICS,
    SCORES,
    Scorer,
    heuristic_scores,
    vector_scores,
)
from pyg_deepwalk.evaluation.links.splits import EdgeSplit
from pyg_deepwalk.evaluation.options import LinkOptions
from pyg_deepwalk.evaluation.pairs import (
    among,
    distinct,
    linked_pairs,
    pack,
    simple_adjacency,
    unpack,
)
from pyg_deepwalk.evaluation.report import Report
from pyg_deepwalk.evaluation.rows import Row, wins
from pyg_deepwalk.evaluation.threads import map_threads

BASELINES = (*HEURISTICS, "random")


@takes_options(LinkOptions)
def evaluate_links(
    vectors: Embeddings | Matrix | Trainings | Callable, split: EdgeSplit, **options: Any
) -> Report:
    """Scores how well vectors that were trained on ``split.train`` find the held-out edges.

    Args:
        vectors: An array or tensor in the rows of ``split.train``, or ``Embeddings`` with its ids.
            Or ``Trainings``, with such vectors for each seed. Or a function from that graph to
            any of these, which is run once all else is checked.
        split: From :func:`split_edges`, or from a class method of :class:`EdgeSplit`.
        **options: Those of ``LinkOptions``.

    Returns:
        A report with AUC, AP, Hits@k and MRR for each score and each baseline.

    Raises:
        InputError: If the vectors say that they or their features were trained on another graph.

    Example:
        >>> import networkx as nx
        >>> from pyg_deepwalk import embed
        >>> graph = nx.karate_club_graph()
        >>> from pyg_deepwalk.evaluation import split_edges
        >>> split = split_edges(graph)
        >>> report = evaluate_links(embed(split.train, seed=0), split, scores=["cosine"])
        >>> report.rows[0].name
        'cosine'
    """
    (how,) = split_options(options, LinkOptions)
    if not isinstance(split, EdgeSplit):
        raise InputError(f"split must be an EdgeSplit (see split_edges), not {type(split)}.")
    part, seed = check_choice("part", how.part, PARTS), check_int("seed", how.seed, 0)
    scores = check_choices("scores", how.scores, SCORES)
    baselines = check_choices("baselines", how.baselines, BASELINES)
    hits = [check_int("hits", k) for k in np.ravel(how.hits).tolist()]
    if not scores:
        raise InputError(f"scores is empty. Name any of {', '.join(SCORES)}.")
    if not (count := split.positives[part].shape[1]):
        raise InputError(f"This split has no {part} edges. Split again with {part} above 0.")
    trained_here = is_method(vectors)
    vectors = vectors(split.train) if callable(vectors) and trained_here else vectors
    trainings = Trainings.of(vectors)
    notes = trainings.notes("Each score of the vectors")
    for one in trainings.vectors:
        _check_origin(metadata_of(one), split, "These vectors")
    if not trained_here and any("graph" not in metadata_of(one) for one in trainings.vectors):
        notes += [
            "The vectors do not name their graph. A held-out edge in it would inflate scores."
        ]
    xs = [_rows(one, split.train) for one in trainings.vectors]
    negatives = split.negatives[part]
    pairs = np.hstack([split.positives[part], negatives.reshape(2, -1)])

    def measure(scorer: Scorer) -> dict[str, float]:
        values = scorer(pairs)
        others = values[count:].reshape(negatives.shape[1:])
        return link_metrics(values[:count], others, hits, as_ogb=split.is_given)

    jobs: dict[str, list[Scorer]]
    jobs = {name: [partial(vector_scores, name, x, split) for x in xs] for name in scores}
    jobs |= {k: [job] for k, job in _baselines(baselines, scores, xs[0], split, seed).items()}
    runs = iter(map_threads(measure, chain(*jobs.values()), "Scoring links"))
    rows = [Row.of(name, [next(runs) for _ in scorers]) for name, scorers in jobs.items()]
    notes += [
        *_split_notes(split, part),
        *wins(rows[len(scores) :], rows[: len(scores)], rows[0].runs),
    ]
    settings = {"part": part, "scores": scores, "baselines": baselines, "seed": seed}
    settings |= {"split": split.settings, "embedding_dim": xs[0].shape[1]}
    return Report("Link prediction", rows, settings, notes, metadata=trainings.metadata)


def _rows(vectors: Any, graph: Graph) -> np.ndarray:
    """A node with no training edge may lack a vector, and then gets zeros."""
    has_one = IdIndex(getattr(vectors, "ids", ())).find_all(graph.ids) >= 0
    return as_vectors(vectors, graph, needed=has_one | ~graph.isolated)


def _split_notes(split: EdgeSplit, part: str) -> list[str]:
    """Says all about the split that makes its scores differ from those on another."""
    edges, others, settings = split.positives[part], split.negatives[part], split.settings
    if split.is_given:
        whose = "are drawn at random" if part in settings["drawn_negatives"] else "are given too"
        origin = (
            f"The split is given ({settings['given']}), and no spanning forest was added. Its "
            f"{part} negatives {whose}. Ties in Hits@k and MRR count as in OGB."
        )
    elif settings.get("forest", True):
        origin = (
            "The split is random, and keeps a spanning forest for training. On a sparse graph it "
            "gives much higher scores than PyG's RandomLinkSplit."
        )
    else:
        origin = "The split is random, and keeps no spanning forest for training."
    linked, isolated = linked_pairs(split.train), np.ones(split.train.num_nodes, bool)
    isolated[unpack(linked)] = False
    touching = [isolated[pairs].any(axis=0).sum() for pairs in (edges, others)]
    own = " of its own" * (others.ndim == 3)
    notes = [
        origin,
        f"Each of {edges.shape[1]:,} held-out edges is ranked against {others.shape[-1]:,} "
        f"non-edges{own}.",
        f"{touching[0]:,} of the {edges.shape[1]:,} {part} edges and {touching[1]:,} of the "
        f"{others[0].size:,} non-edges touch a node that is isolated in the training graph.",
    ]
    if wrong := among(pack(*others), distinct(np.concatenate([linked, pack(*edges)]))).sum():
        notes += [
            f"{wrong:,} of the given non-edges are training or {part} edges, in some direction."
        ]
    return notes


def _baselines(
    names: list[str], scores: list[str], x: np.ndarray, split: EdgeSplit, seed: int
) -> dict[str, Scorer]:
    jobs: dict[str, Scorer] = {}
    if heuristics := [name for name in names if name in HEURISTICS]:
        adjacency = simple_adjacency(split.train, weighted=False)
        jobs |= {name: partial(heuristic_scores, name, adjacency) for name in heuristics}
    if "random" in names:
        noise = np.random.default_rng(seed).standard_normal(x.shape, np.float32)
        jobs |= {f"random_{name}": partial(vector_scores, name, noise, split) for name in scores}
    return jobs


def check_features(features: Any, split: EdgeSplit) -> None:
    """Refuses, before any training, features that :func:`evaluate_links` would refuse after it."""
    _check_origin(read_record(features), split, "These features")


def _check_origin(metadata: dict[str, Any], split: EdgeSplit, what: str) -> None:
    """Refuses vectors that have seen any graph but the training graph."""
    for place, fingerprint in enumerate(seen_by(metadata)["graphs"]):
        if fingerprint == split.whole:
            cause = "the whole graph, held-out edges included"
        elif fingerprint == split.train.fingerprint or fingerprint in _as_read(split.train):
            continue
        else:
            cause = "another split or another graph, which may hold this split's held-out edges"
        how = "have features that were" if place else "were"
        raise InputError(f"{what} {how} trained on {cause}. Train on this split's training graph.")


def _as_read(graph: Graph) -> list[str]:
    """The fingerprints once a reader drops repeats and self-loops, with and without direction."""
    directed = unpack(distinct(graph.keys[graph.row != graph.col]))
    one_way = unpack(linked_pairs(graph))
    both_ways = np.concatenate([one_way, one_way[::-1]], axis=1)
    return [Graph.from_edge_index(e, ids=graph.ids).fingerprint for e in (directed, both_ways)]
