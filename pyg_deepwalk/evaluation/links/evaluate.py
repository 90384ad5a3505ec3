"""Link prediction on held-out edges."""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any, Protocol, runtime_checkable

import numpy as np

from pyg_deepwalk.core.errors import InputError, check_int
from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.core.merge import clean_graph
from pyg_deepwalk.core.options import split_options, takes_options
from pyg_deepwalk.core.types import FeatureSource
from pyg_deepwalk.embeddings.leaks import read_record, seen_by
from pyg_deepwalk.evaluation import inputs
from pyg_deepwalk.evaluation.inputs import Trainings, Vectors, check_choices
from pyg_deepwalk.evaluation.links.given import check_trained_on
from pyg_deepwalk.evaluation.links.metrics import link_metrics
from pyg_deepwalk.evaluation.links.scores import (
    BASELINES,
    MIN_BLEND_PAIRS,
    SCORES,
    VECTOR_SCORES,
    PairScores,
    Scored,
)
from pyg_deepwalk.evaluation.links.splits import EdgeSplit
from pyg_deepwalk.evaluation.options import LinkOptions
from pyg_deepwalk.evaluation.report import Report
from pyg_deepwalk.evaluation.rows import Row, wins
from pyg_deepwalk.evaluation.threads import map_threads
from pyg_deepwalk.links import keys
from pyg_deepwalk.links.tables import LinkTables, WithTables

_FEW_PAIRS = f"A blend needs at least {MIN_BLEND_PAIRS} validation edges, and as many non-edges."
_FEW_EDGES = "A blend needs a larger training graph, to hold edges out of."
_NO_TRAINING = "On a given split, the blend needs a second training, by a model or a function."
_BLEND_NOTES = {
    "given": "A blend is fitted on edges that are held out of the training graph.",
    "test": "A blend is fitted on the validation pairs.",
    "validation": "A blend is cross-fitted, so no validation pair is scored by a fit that saw it.",
}
_NO_RECORD = "The vectors do not name their graph. A held-out edge in it would inflate scores."
_NO_TABLES = "The link score needs a model's input and context tables, but only vectors are given."


@runtime_checkable
class HasTables(Protocol):
    """An ``Embedder``."""

    def with_tables(self) -> WithTables: ...


#: Trained vectors or models, or a function that trains them on a graph.
type Method = Vectors | Trainings | HasTables | Callable


@takes_options(LinkOptions)
def evaluate_links(vectors: Method, split: EdgeSplit, **options: Any) -> Report:
    """Scores how well vectors that were trained on ``split.train`` find the held-out edges.

    The regressions are fitted on up to 50,000 training edges. On a split from :func:`split_edges`,
    a blend is fitted on 30 to 10,000 validation edges, and cross-fitted with ``part="validation"``.
    There, Hits@k and MRR average over all orders of tied pairs.

    Args:
        vectors: An ``Embedder``, which alone has the model's own score. Or an array or tensor in
            the rows of ``split.train``, or ``Embeddings`` with its ids. Or ``Trainings``, with
            such vectors for each seed. Or a function from that graph to any of these, which is
            run once all else is checked, and on a given split once more for the blend.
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
    part, seed = how.part, how.seed
    scores = check_choices("scores", how.scores, SCORES, required=True)
    baselines = check_choices("baselines", how.baselines, BASELINES)
    hits = [check_int("hits", k) for k in np.ravel(how.hits).tolist()]
    if not (count := split.positives[part].shape[1]):
        raise InputError(f"This split has no {part} edges. Split again with {part} above 0.")
    notes = []

    def leave_out(name: str, reason: str) -> None:
        """Removes a row that cannot be made, and notes why. It is refused if it was named."""
        if name in (*np.ravel(how.scores), *np.ravel(how.baselines)):
            raise InputError(f"{reason} Give that, or leave {name} out.")
        if name in (names := scores if name in SCORES else baselines):
            names.remove(name)
            notes.extend([reason] * (reason not in notes))

    pair_scores, blends = PairScores(split, part, seed), {"blend", "blend_without_vectors"}
    if blends & {*scores, *baselines} and pair_scores.examples is None:
        for name in sorted(blends):
            leave_out(name, _FEW_EDGES if split.is_given else _FEW_PAIRS)
    trainings = _trainings(vectors, split.train)
    if not all(isinstance(one, WithTables) for one in trainings.vectors):
        leave_out("link", _NO_TABLES)
    notes[:0] = trainings.notes("Each score of the vectors")
    known = [_check_vectors(one, split) for one in trainings.vectors]
    notes += [_NO_RECORD] * (not all(known) and not inputs.is_method(vectors))

    ours = [Scored.of(one, split.train) for one in trainings.vectors]
    if split.is_given and "blend" in scores and pair_scores.examples:
        again = _retrain(vectors, trainings, pair_scores.examples[0].structure.graph)
        ours = [one._replace(retrained=tables) for one, tables in zip(ours, again, strict=True)]
        if not all(again):
            leave_out("blend", _NO_TRAINING)
    jobs = {name: [(name, one) for one in ours] for name in scores}
    jobs |= {name: [(name, ours[0])] for name in baselines if name != "random"}
    if "random" in baselines:
        noise = np.random.default_rng(seed).standard_normal(ours[0].x.shape, np.float32)
        control = ours[0]._replace(x=noise)
        jobs |= {f"random_{name}": [(name, control)] for name in scores if name in VECTOR_SCORES}

    def measure(job: tuple[str, Scored]) -> dict[str, float]:
        values = pair_scores(*job)
        others = values[count:].reshape(split.negatives[part].shape[1:])
        return link_metrics(values[:count], others, hits, as_ogb=split.is_given)

    runs = iter(map_threads(measure, chain(*jobs.values()), "Scoring links"))
    rows = [Row.of(name, [next(runs) for _ in each]) for name, each in jobs.items()]
    notes += _split_notes(split, part, hits)
    notes += [_BLEND_NOTES["given" if split.is_given else part]] * bool(blends & {*jobs})
    notes += wins(rows[len(scores) :], rows[: len(scores)], rows[0].runs)
    settings = {"part": part, "scores": scores, "baselines": baselines, "seed": seed}
    settings |= {"split": split.settings, "embedding_dim": ours[0].x.shape[1]}
    return Report("Link prediction", rows, settings, notes, metadata=trainings.metadata)


def _trainings(vectors: Method, graph: Graph) -> Trainings:
    given = Trainings.of(vectors(graph) if inputs.is_method(vectors) else vectors).vectors
    return Trainings([x.with_tables() if isinstance(x, HasTables) else x for x in given])


def _retrain(vectors: Method, trainings: Trainings, graph: Graph) -> list[LinkTables | None]:
    """Repeats each training on a part of its graph, if it is known how."""
    if inputs.is_method(vectors):
        return [Scored.of(one, graph).tables for one in _trainings(vectors, graph).vectors]
    return [z.retrain(graph) if isinstance(z, WithTables) else None for z in trainings.vectors]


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
    linked, isolated = keys.linked_pairs(split.train), np.ones(split.train.num_nodes, bool)
    isolated[keys.unpack(linked)] = False
    touching = [isolated[pairs].any(axis=0).sum() for pairs in (edges, others)]
    own = " of its own" * (others.ndim == 3)
    notes = [
        origin,
        f"Each of {edges.shape[1]:,} held-out edges is ranked against {others.shape[-1]:,} "
        f"non-edges{own}.",
        f"{touching[0]:,} of the {edges.shape[1]:,} {part} edges and {touching[1]:,} of the "
        f"{others[0].size:,} non-edges touch a node that is isolated in the training graph.",
    ]
    if "repeats" in settings:
        count = settings["repeats"][part]
        notes += [f"With allow_repeats, {count:,} of the {part} edges are in an earlier part too."]
    if easy := [k for k in hits if k > others.shape[-1]]:
        notes += [f"With so few non-edges, any score gets 1 in Hits@{min(easy)}."]
    true = keys.distinct(np.r_[linked, keys.pack(*edges)])
    if wrong := keys.among(keys.pack(*others), true).sum():
        notes += [f"{wrong:,} of the given non-edges are training or {part} edges, either way."]
    return notes


def check_features(features: FeatureSource | None, split: EdgeSplit, init: object = None) -> None:
    """Refuses, before any training, inputs that :func:`evaluate_links` would refuse after it."""
    _check_origin(read_record(features), split, "These features")
    if init is not None:
        _check_origin({"graph": "unknown"} | read_record(init), split, "The vectors of init")


def _check_vectors(vectors: Vectors, split: EdgeSplit) -> bool:
    """Refuses vectors that have seen held-out edges. Returns whether their graph is known."""
    _check_origin(metadata := inputs.metadata_of(vectors), split, "These vectors")
    record = getattr(vectors, keys.TRAINED_ON, "")
    if split.record and keys.digest_rows(inputs.as_vectors(vectors, split.train)) in split.record:
        record = split.record  # A copy of a tensor has no record of its own.
    check_trained_on(record, split.train)
    return bool(record) or "graph" in metadata


def _check_origin(metadata: dict[str, Any], split: EdgeSplit, what: str) -> None:
    """Refuses vectors that have seen any graph but the training graph."""
    for place, fingerprint in enumerate(seen_by(metadata)["graphs"]):
        if fingerprint == split.whole:
            cause = "the whole graph, held-out edges included"
        elif fingerprint in _names_of(split.train):
            continue
        else:
            cause = "another split or another graph, which may hold this split's held-out edges"
        inputs = "features or starting vectors" if "init" in metadata else "features"
        how = f"have {inputs} that were" if place else "were"
        raise InputError(f"{what} {how} trained on {cause}. Train on this split's training graph.")


def _names_of(graph: Graph) -> Iterator[str]:
    """Its fingerprint, and those after a reader has dropped its repeats and self-loops."""
    yield graph.fingerprint
    for directed in (True, False):
        yield clean_graph(graph.row, graph.col, ids=graph.ids, directed=directed).fingerprint
