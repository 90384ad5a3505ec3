"""Link prediction on held-out edges."""

from collections.abc import Callable
from functools import partial
from itertools import chain
from typing import Any, Protocol, runtime_checkable

import numpy as np

from pyg_deepwalk.core.errors import InputError, check_choice, check_int
from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.core.options import split_options, takes_options
from pyg_deepwalk.core.types import Matrix
from pyg_deepwalk.embeddings.leaks import read_record, seen_by
from pyg_deepwalk.embeddings.vectors import Embeddings
from pyg_deepwalk.evaluation.inputs import (
    PARTS,
    Trainings,
    check_choices,
    is_method,
    linked_vectors,
    metadata_of,
)
from pyg_deepwalk.evaluation.links.metrics import link_metrics
from pyg_deepwalk.evaluation.links.scores import (
    HEURISTICS,
    MIN_BLEND_PAIRS,
    SCORES,
    VECTOR_SCORES,
    Scorer,
    blend_scores,
    can_blend,
    heuristic_scores,
    vector_scores,
)
from pyg_deepwalk.evaluation.links.splits import EdgeSplit
from pyg_deepwalk.evaluation.options import LinkOptions
from pyg_deepwalk.evaluation.report import Report
from pyg_deepwalk.evaluation.rows import Row, wins
from pyg_deepwalk.evaluation.threads import map_threads
from pyg_deepwalk.links.keys import among, distinct, linked_pairs, pack, unpack
from pyg_deepwalk.links.pair_features import PairFeatures
from pyg_deepwalk.links.tables import LinkTables, WithTables

BASELINES = ("blend_without_vectors", *HEURISTICS, "random")
_NO_BLEND = f"A blend needs at least {MIN_BLEND_PAIRS} validation edges, and as many non-edges."
_BLEND_NOTES = {
    "test": "A blend is fitted on the validation pairs.",
    "validation": "A blend is cross-fitted, so no validation pair is scored by a fit that saw it.",
}
_NO_TABLES = "The link score needs a model's input and context tables, but only vectors are given."


@runtime_checkable
class HasTables(Protocol):
    """An ``Embedder``."""

    def with_tables(self) -> WithTables: ...


@takes_options(LinkOptions)
def evaluate_links(
    vectors: Embeddings | Matrix | Trainings | Callable | HasTables,
    split: EdgeSplit,
    **options: Any,
) -> Report:
    """Scores how well vectors that were trained on ``split.train`` find the held-out edges.

    Args:
        vectors: An ``Embedder``, which alone has the model's own score. Or an array or tensor in
            the rows of ``split.train``, or ``Embeddings`` with its ids. Or ``Trainings``, with
            such vectors for each seed. Or a function from that graph to any of these, which is
            run once all else is checked.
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
    notes = []
    if not can_blend(split):
        remedy = "Hold out more edges for validation"
        notes += _leave_out("blend", scores, how.scores, _NO_BLEND, remedy)
        notes += _leave_out("blend_without_vectors", baselines, how.baselines, _NO_BLEND, remedy)
    trained_here = is_method(vectors)
    vectors = vectors(split.train) if callable(vectors) and trained_here else vectors
    given = Trainings.of(vectors).vectors
    trainings = Trainings([x.with_tables() if isinstance(x, HasTables) else x for x in given])
    if not all(isinstance(one, WithTables) for one in trainings.vectors):
        notes += _leave_out("link", scores, how.scores, _NO_TABLES, "Give the model")
    notes = [*trainings.notes("Each score of the vectors"), *dict.fromkeys(notes)]
    for one in trainings.vectors:
        _check_origin(metadata_of(one), split, "These vectors")
    if not trained_here and any("graph" not in metadata_of(one) for one in trainings.vectors):
        notes += [
            "The vectors do not name their graph. A held-out edge in it would inflate scores."
        ]
    xs = [linked_vectors(one, split.train) for one in trainings.vectors]
    negatives = split.negatives[part]
    pairs = np.hstack([split.positives[part], negatives.reshape(2, -1)])

    def measure(scorer: Scorer) -> dict[str, float]:
        values = scorer(pairs)
        others = values[count:].reshape(negatives.shape[1:])
        return link_metrics(values[:count], others, hits, as_ogb=split.is_given)

    features = PairFeatures(split.train)
    ours = [
        _scorers(*one, features, split, part) for one in zip(trainings.vectors, xs, strict=True)
    ]
    theirs = _baselines(baselines, scores, xs[0], features, split, part, seed)
    jobs = {name: [scorers[name] for scorers in ours] for name in scores}
    jobs |= {name: [scorer] for name, scorer in theirs.items()}
    runs = iter(map_threads(measure, chain(*jobs.values()), "Scoring links"))
    rows = [Row.of(name, [next(runs) for _ in scorers]) for name, scorers in jobs.items()]
    notes += [
        *_split_notes(split, part, hits),
        *[_BLEND_NOTES[part]] * ("blend" in jobs or "blend_without_vectors" in jobs),
        *wins(rows[len(scores) :], rows[: len(scores)], rows[0].runs),
    ]
    settings = {"part": part, "scores": scores, "baselines": baselines, "seed": seed}
    settings |= {"split": split.settings, "embedding_dim": xs[0].shape[1]}
    return Report("Link prediction", rows, settings, notes, metadata=trainings.metadata)


def _leave_out(name: str, names: list[str], given: Any, reason: str, remedy: str) -> list[str]:
    """Removes a row that cannot be made, and returns why. It is refused if it was named."""
    if name not in names:
        return []
    if name in np.ravel(given).tolist():
        raise InputError(f"{reason} {remedy}, or leave {name} out.")
    names.remove(name)
    return [reason]


def _split_notes(split: EdgeSplit, part: str, hits: list[int]) -> list[str]:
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
    if easy := [k for k in hits if k > others.shape[-1]]:
        notes += [f"With so few non-edges, any score gets 1 in Hits@{min(easy)}."]
    if wrong := among(pack(*others), distinct(np.concatenate([linked, pack(*edges)]))).sum():
        notes += [
            f"{wrong:,} of the given non-edges are training or {part} edges, in some direction."
        ]
    return notes


def _scorers(
    vectors: Any, x: np.ndarray, features: PairFeatures, split: EdgeSplit, part: str
) -> dict[str, Scorer]:
    """The scorers of one training. Vectors with no context table serve the blend as both tables."""
    tables = LinkTables(x, x)
    if isinstance(vectors, WithTables):
        tables = LinkTables(
            *(linked_vectors(Embeddings(vectors.ids, t), split.train) for t in vectors.tables)
        )
    return {
        "blend": partial(blend_scores, partial(features, tables), split, part),
        "link": partial(tables.own_score, features.structure.popularity),
        **{name: partial(vector_scores, name, x, split) for name in VECTOR_SCORES},
    }


def _baselines(
    names: list[str],
    scores: list[str],
    x: np.ndarray,
    features: PairFeatures,
    split: EdgeSplit,
    part: str,
    seed: int,
) -> dict[str, Scorer]:
    jobs: dict[str, Scorer] = {}
    if "blend_without_vectors" in names:
        jobs["blend_without_vectors"] = partial(blend_scores, features.from_graph, split, part)
    jobs |= {k: partial(heuristic_scores, k, features.structure) for k in names if k in HEURISTICS}
    if "random" in names:
        noise = np.random.default_rng(seed).standard_normal(x.shape, np.float32)
        plain = [name for name in scores if name in VECTOR_SCORES]
        jobs |= {f"random_{name}": partial(vector_scores, name, noise, split) for name in plain}
    return jobs


def check_features(features: Any, split: EdgeSplit, init: Any = None) -> None:
    """Refuses, before any training, inputs that :func:`evaluate_links` would refuse after it."""
    _check_origin(read_record(features), split, "These features")
    if init is not None:
        _check_origin({"graph": "unknown"} | read_record(init), split, "The vectors of init")


def _check_origin(metadata: dict[str, Any], split: EdgeSplit, what: str) -> None:
    """Refuses vectors that have seen any graph but the training graph."""
    for place, fingerprint in enumerate(seen_by(metadata)["graphs"]):
        if fingerprint == split.whole:
            cause = "the whole graph, held-out edges included"
        elif fingerprint == split.train.fingerprint or fingerprint in _as_read(split.train):
            continue
        else:
            cause = "another split or another graph, which may hold this split's held-out edges"
        inputs = "features or starting vectors" if "init" in metadata else "features"
        how = f"have {inputs} that were" if place else "were"
        raise InputError(f"{what} {how} trained on {cause}. Train on this split's training graph.")


def _as_read(graph: Graph) -> list[str]:
    """The fingerprints once a reader drops repeats and self-loops, with and without direction."""
    directed = unpack(distinct(graph.keys[graph.row != graph.col]))
    one_way = unpack(linked_pairs(graph))
    both_ways = np.concatenate([one_way, one_way[::-1]], axis=1)
    return [Graph.from_edge_index(e, ids=graph.ids).fingerprint for e in (directed, both_ways)]
