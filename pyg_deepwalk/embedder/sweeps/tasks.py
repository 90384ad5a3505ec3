"""What a sweep scores. Each task draws one test set, which no validation score touches."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from pyg_deepwalk.core.errors import InputError, check_choice
from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.core.labels import Labels
from pyg_deepwalk.embedder.sweeps.options import SweepOptions
from pyg_deepwalk.embeddings.vectors import Embeddings
from pyg_deepwalk.evaluation import EdgeSplit, Report, evaluate, evaluate_links, split_edges
from pyg_deepwalk.evaluation.inputs import Trainings, as_labels
from pyg_deepwalk.evaluation.links.scores import SCORES
from pyg_deepwalk.evaluation.nodes.classifiers import CLASSIFIERS, check_size
from pyg_deepwalk.evaluation.nodes.given import for_choosing
from pyg_deepwalk.evaluation.nodes.splits import Protocol
from pyg_deepwalk.readers.source import Source

_NUMBER_METRICS = ("r2", "mae", "rmse")
#: The built-in search draws no further splits once it has so many validation nodes.
_ENOUGH_NODES = 1500
_CLASS_METRICS = ("micro_f1", "macro_f1", "weighted_f1", "accuracy")
_LINK_METRICS = ("auc", "ap", "hits@10", "hits@100", "mrr")


class Task(NamedTuple):
    """A checked task.

    Attributes:
        graph: What each cell trains on.
        score: Takes vectors and ``"validation"`` or ``"test"``.
        metrics: What one can choose by, with the default first.
        settings: The choices that the scores depend on.
        truth: The answers that they depend on.
        held_out: What no feature may give away.
        notes: How the data was split.
        size: The number of validation nodes or edges, over all repeats.
        one_fit: Whether validation is a single fit of a classifier, and so uses a single thread.
    """

    graph: Graph
    score: Callable[[Embeddings | Trainings, str], Report]
    metrics: tuple[str, ...]
    settings: dict[str, Any]
    truth: Any
    held_out: Labels | EdgeSplit
    notes: list[str]
    size: int
    one_fit: bool = False


def node_task(data: Source, how: SweepOptions, search: bool) -> Task:
    """Classification or regression. The built-in ``search`` takes fewer repeats on many nodes."""
    if data.labels is None:
        raise InputError('There are no labels to predict. Give labels, or task="links".')
    graph, labels = data.graph, as_labels(data.labels, data.graph.num_nodes)
    classifier, seed = check_choice("scorer", how.scorer or "logistic", CLASSIFIERS), how.seed
    every = Protocol(split=how.split).given(labels)
    labels = for_choosing(replace(labels, split=every or None))
    given = Protocol().given(labels)
    usual = 1 if given and "validation" in given[0] else 3
    size = len(Protocol("validation", repeats=1, seed=seed).splits(labels)[None][0].test)
    usual = min(usual, -(-_ENOUGH_NODES // size)) if search else usual
    # Validation keeps only the first split's test nodes out, so the test must be that one split.
    counts = {"validation": usual if how.repeats is None else how.repeats, "test": 1}
    for part, count in counts.items():
        check_size(classifier, Protocol(part, repeats=count, seed=seed).splits(labels), labels)

    def score(vectors: Embeddings | Trainings, part: str) -> Report:
        which: dict[str, Any] = {"part": part, "repeats": counts[part], "seed": seed}
        return evaluate(vectors, labels, graph=graph, classifiers=[classifier], **which)

    numeric = labels.kind == "numeric"
    metrics = _NUMBER_METRICS if numeric else _CLASS_METRICS
    settings = {"scorer": classifier, "repeats": counts["validation"]}
    notes = ["A fifth of the labelled nodes is the test set. Each cell splits the others 80/20."]
    if given:
        several = len(given) < len(every)
        notes = ["Only the first given split is used: the others hold its test nodes."] * several
    settings["split"] = "given" if given else "random"
    fits, truth = counts["validation"] * max(len(given), 1), (labels.y, given)
    return Task(graph, score, metrics, settings, truth, labels, notes, size * fits, fits == 1)


def link_task(data: Source, how: SweepOptions, search: bool) -> Task:
    """Link prediction on the default split. The built-in ``search`` uses the model's own score."""
    for option in ("repeats", "split"):
        if getattr(how, option) is not None:
            raise InputError(f"Link prediction draws one split of the edges. Drop {option}.")
    name = check_choice("scorer", how.scorer or ("link" if search else "hadamard"), SCORES)
    seed = how.seed
    split = split_edges(data, seed=seed)

    def score(vectors: Embeddings | Trainings, part: str) -> Report:
        return evaluate_links(vectors, split, part=part, scores=[name], baselines=[], seed=seed)

    settings = {"scorer": name, "split": split.settings}
    notes = ["Each cell trains without the validation and test edges."]
    size = split.positives["validation"].shape[1]
    return Task(split.train, score, _LINK_METRICS, settings, split.whole, split, notes, size)


TASKS = {"nodes": node_task, "links": link_task}
