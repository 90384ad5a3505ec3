"""What a sweep scores. Each task draws one test set, which no validation score touches."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pyg_deepwalk.core.errors import InputError, check_choice
from pyg_deepwalk.core.labels import Labels, as_labels
from pyg_deepwalk.core.messages import count
from pyg_deepwalk.evaluation import EdgeSplit, Report, evaluate, evaluate_links, split_edges
from pyg_deepwalk.evaluation.inputs import Trainings
from pyg_deepwalk.evaluation.links.scores import SCORES, can_blend
from pyg_deepwalk.evaluation.nodes.classifiers import CLASSIFIERS, check_size
from pyg_deepwalk.evaluation.nodes.given import for_choosing, in_rows
from pyg_deepwalk.evaluation.nodes.splits import NodeSplit, Protocol, cut_folds, strata_of
from pyg_deepwalk.experiments.options import SweepOptions
from pyg_deepwalk.readers.source import Source

_NUMBER_METRICS = ("r2", "mae", "rmse")
_FOLDS = 3
#: The built-in search scores no further folds once they hold so many nodes.
_ENOUGH_NODES = 5000
_CLASS_METRICS = ("micro_f1", "macro_f1", "weighted_f1", "accuracy")
_LINK_METRICS = ("auc", "ap", "hits@10", "hits@100", "mrr")


class Task(NamedTuple):
    """A checked task.

    Attributes:
        score: Takes vectors and ``"validation"`` or ``"test"``.
        metrics: What one can choose by, with the default first.
        settings: The choices that the scores depend on.
        truth: The answers that they depend on.
        held_out: What no feature may give away.
        notes: How the data was split.
        size: The number of validation nodes or edges, over all repeats.
        one_fit: Whether validation is a single fit of a classifier, and so uses a single thread.
    """

    score: Callable[[Trainings, str], Report]
    metrics: tuple[str, ...]
    settings: Mapping[str, object]
    truth: object
    held_out: Labels | EdgeSplit
    notes: list[str]
    size: int
    one_fit: bool = False


def node_task(data: Source, how: SweepOptions, search: bool) -> Task:
    """Classification or regression. The built-in ``search`` cross-validates."""
    if data.labels is None:
        raise InputError('There are no labels to predict. Give labels, or task="links".')
    graph, labels = data.graph, as_labels(data.labels, data.graph.num_nodes)
    classifier, seed = check_choice("scorer", how.scorer or "logistic", CLASSIFIERS), how.seed
    labels = replace(labels, split=in_rows(labels.split, graph))
    every = Protocol(split=in_rows(how.split, graph)).given(labels)
    labels = for_choosing(replace(labels, split=every or None))
    given = Protocol().given(labels)
    usual = 1 if given and "validation" in given[0] else 3
    # Validation keeps only the first split's test nodes out, so the test must be that one split.
    repeats = usual if how.repeats is None else how.repeats
    protocols = {
        "validation": Protocol("validation", repeats=repeats, seed=seed),
        "test": Protocol(repeats=1, seed=seed),
    }
    splits = {part: protocol.splits(labels)[None] for part, protocol in protocols.items()}
    check_size(classifier, splits, labels)
    settings = {"scorer": classifier, "repeats": repeats, "split": "given" if given else "random"}
    inside = "Each trial splits the others 80/20."
    if search and how.repeats is None and splits["test"][0].validation is None and not given[1:]:
        folds = _first_folds(splits["test"][0], labels)
        protocols["validation"] = Protocol(split=folds, seed=seed)
        splits["validation"] = protocols["validation"].splits(labels)[None]
        settings |= {"repeats": 1, "folds": len(folds)}
        inside = (
            f"Each trial is cross-validated on the others, with {count(len(folds), 'fold')} scored."
        )
    notes = [f"A fifth of the labelled nodes is the test set. {inside}"]
    if given:
        several = len(given) < len(every)
        notes = ["Only the first given split is used: the others hold its test nodes."] * several

    def score(vectors: Trainings, part: str) -> Report:
        which = vars(protocols[part])
        return evaluate(vectors, labels, graph=graph, classifiers=[classifier], **which)

    metrics = _NUMBER_METRICS if labels.kind == "numeric" else _CLASS_METRICS
    sizes, truth = [len(split.test) for split in splits["validation"]], (labels.y, given)
    return Task(score, metrics, settings, truth, labels, notes, sum(sizes), len(sizes) == 1)


def _first_folds(split: NodeSplit, labels: Labels) -> list[dict[str, np.ndarray]]:
    """Divides a split's training nodes into folds, and returns as many as hold enough nodes."""
    rng, size = np.random.default_rng(split.seed), len(split.train)
    folds = cut_folds(split.train, strata_of(labels), min(_FOLDS, size // 2), rng)
    needed = -(-_ENOUGH_NODES * len(folds) // size)
    return [{"train": outside, "test": inside} for outside, inside in folds[:needed]]


def link_task(data: Source, how: SweepOptions, search: bool) -> Task:
    """Link prediction on the default split. The built-in ``search`` uses the blend, if it can."""
    for option in ("repeats", "split"):
        if getattr(how, option) is not None:
            raise InputError(f"Link prediction draws one split of the edges. Drop {option}.")
    split = split_edges(data, seed=(seed := how.seed))
    ranking = "blend" if can_blend(split) else "link"
    name = check_choice("scorer", how.scorer or (ranking if search else "hadamard"), SCORES)

    def score(vectors: Trainings, part: str) -> Report:
        return evaluate_links(vectors, split, part=part, scores=[name], baselines=[], seed=seed)

    settings = {"scorer": name, "split": split.settings}
    notes = ["Each trial trains without the validation and test edges."]
    size = split.positives["validation"].shape[1]
    return Task(score, _LINK_METRICS, settings, split.whole, split, notes, size)


TASKS = {"nodes": node_task, "links": link_task}
