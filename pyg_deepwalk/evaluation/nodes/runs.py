"""Runs a predictor on each split, and gathers the scores into a row."""

import warnings
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from pyg_deepwalk.core.labels import Labels
from pyg_deepwalk.evaluation.nodes.classifiers import Choice, Prediction, fit_predict
from pyg_deepwalk.evaluation.nodes.metrics import node_metrics, top_labels
from pyg_deepwalk.evaluation.nodes.splits import NodeSplit
from pyg_deepwalk.evaluation.rows import Row
from pyg_deepwalk.evaluation.threads import map_threads

Predictor = Callable[[NodeSplit], Prediction]

_TWIN_FREE_METRIC = {"single": "accuracy", "multi": "micro_f1", "numeric": "r2"}


class Outcome(NamedTuple):
    """What one predictor made of one split."""

    truth: np.ndarray
    guess: np.ndarray
    metrics: dict[str, float]
    choice: Choice | None


def vector_predictor(classifier: str, x: Any, labels: Labels) -> Predictor:
    """Returns the predictor that fits ``classifier`` on a split's training rows of ``x``."""
    return partial(fit_predict, classifier, x, labels.y)


def run_splits(
    name: str,
    predictors: Sequence[Predictor],
    labels: Labels,
    splits: list[NodeSplit],
    share: float | None,
    twins: np.ndarray | None,
) -> tuple[Row, list[Outcome]]:
    """Scores each training's predictor on each split. Of several trainings, each is one run."""
    jobs, title = product(predictors, splits), f"Fitting {name}"
    with warnings.catch_warnings():
        # A fit that reaches its limit of iterations is scored as it is. Users cannot raise it.
        warnings.simplefilter("ignore", ConvergenceWarning)
        outcomes = map_threads(lambda job: _run(job[0], job[1], labels, twins), jobs, title)
    # A split whose test nodes nearly all have twins has no twin-free score.
    metrics = [key for key in outcomes[0].metrics if all(key in o.metrics for o in outcomes)]
    runs = {key: np.array([outcome.metrics[key] for outcome in outcomes]) for key in metrics}
    if len(predictors) > 1:
        runs = {key: run.reshape(len(predictors), -1).mean(axis=1) for key, run in runs.items()}
    return Row(name, {key: run.tolist() for key, run in runs.items()}, share), outcomes


def record_choices(chosen: dict[str, list[str]], name: str, outcomes: list[Outcome]) -> None:
    """Adds what was chosen for a row to the choices under its name."""
    if values := {str(outcome.choice) for outcome in outcomes if outcome.choice}:
        chosen[name] = sorted(values.union(chosen.get(name, ())))


def _run(
    predictor: Predictor, split: NodeSplit, labels: Labels, twins: np.ndarray | None
) -> Outcome:
    start = perf_counter()
    (guess, choice), truth = predictor(split), labels.y[split.test]
    seconds = perf_counter() - start
    if labels.kind == "multi":
        guess = top_labels(guess, truth)
    metrics = node_metrics(truth, guess)
    if twins is not None and (new := ~np.isin(twins[split.test], twins[split.train])).sum() > 1:
        metric = _TWIN_FREE_METRIC[labels.kind]
        metrics[f"twin_free_{metric}"] = node_metrics(truth[new], guess[new])[metric]
    return Outcome(truth, guess, metrics | {"fit_seconds": seconds}, choice)
