"""Runs a predictor on each split, and gathers the scores into a row."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array
from sklearn.exceptions import ConvergenceWarning

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.types import LabelSource, is_data
from pyg_deepwalk.evaluation.inputs import Trainings, as_unseen
from pyg_deepwalk.evaluation.nodes.classifiers import Choice, Prediction, check_size, fit_predict
from pyg_deepwalk.evaluation.nodes.given import in_rows
from pyg_deepwalk.evaluation.nodes.metrics import node_metrics, top_labels
from pyg_deepwalk.evaluation.nodes.splits import NodeSplit, Protocol
from pyg_deepwalk.evaluation.nodes.twins import find_twins
from pyg_deepwalk.evaluation.rows import Row
from pyg_deepwalk.evaluation.threads import map_threads
from pyg_deepwalk.readers.convert import as_source

type Predictor = Callable[[NodeSplit], Prediction]

MAIN_METRIC = {"single": "accuracy", "multi": "micro_f1", "numeric": "r2"}


class Outcome(NamedTuple):
    """What one predictor made of one split."""

    truth: np.ndarray
    guess: np.ndarray
    metrics: dict[str, float]
    choice: Choice | None


class Scoring:
    """The splits of one graph's labels, on which every row of a report is scored.

    Attributes:
        graph: The ``Graph`` of the source that was given.
        labels: The checked labels, in its rows. A ``Data`` offers its ``y``.
        splits: The splits for each share of a curve, or under ``None`` if there is no curve.
        settings: How the nodes were split, and what the classifiers have chosen so far.
        notes: What a reader must know of the labels and the splits.
    """

    def __init__(
        self, graph: Any, labels: LabelSource | None, protocol: Protocol, classifiers: list[str]
    ) -> None:
        has_y = labels is None and is_data(graph) and "y" in graph
        data = as_source(graph, graph if has_y else labels)
        if data.labels is None:
            raise InputError("There are no labels. Give labels, or a graph that has its own.")
        labels = replace(data.labels, split=in_rows(data.labels.split, data.graph))
        protocol = replace(protocol, split=in_rows(protocol.split, data.graph))
        self.graph, self.labels, self.splits = data.graph, labels, protocol.splits(labels)
        for name in classifiers:
            check_size(name, self.splits, labels)
        settings, self.notes = protocol.describe(labels)
        self.settings: dict[str, Any] = {"chosen": None, **settings}
        self._twins, twin_notes = find_twins(data.graph, labels)
        self.notes += twin_notes

    def rows_of(self, trainings: Trainings, name: str = "The vectors") -> list[np.ndarray]:
        """Returns each training's vectors in the rows of the labels, which they must not hold."""
        known = self.labels.known
        return [as_unseen(z, self.graph, known, self.labels, name) for z in trainings.vectors]

    def predictor(self, classifier: str, x: np.ndarray | csr_array) -> Predictor:
        """Returns the predictor that fits ``classifier`` on a split's training rows of ``x``."""
        return partial(fit_predict, classifier, x, self.labels.y)

    def run(
        self, name: str, predictors: Sequence[Predictor], share: float | None
    ) -> tuple[Row, list[Outcome]]:
        """Scores each training's predictor on each split. Of several trainings, each is one run."""
        jobs = product(predictors, self.splits[share])
        with warnings.catch_warnings():
            # A fit that reaches its limit of iterations is scored as it is. Users cannot raise it.
            warnings.simplefilter("ignore", ConvergenceWarning)
            outcomes = map_threads(lambda job: self._run(*job), jobs, f"Fitting {name}")
        if choices := {str(outcome.choice) for outcome in outcomes if outcome.choice}:
            chosen = self.settings["chosen"] or {}
            self.settings["chosen"] = chosen | {name: sorted(choices.union(chosen.get(name, ())))}
        # A split whose test nodes nearly all have twins has no twin-free score.
        metrics = [key for key in outcomes[0].metrics if all(key in o.metrics for o in outcomes)]
        runs = {key: np.array([outcome.metrics[key] for outcome in outcomes]) for key in metrics}
        if len(predictors) > 1:
            runs = {key: run.reshape(len(predictors), -1).mean(axis=1) for key, run in runs.items()}
        return Row(name, {key: run.tolist() for key, run in runs.items()}, share), outcomes

    def _run(self, predictor: Predictor, split: NodeSplit) -> Outcome:
        start, labels, twins = perf_counter(), self.labels, self._twins
        (guess, choice), truth = predictor(split), labels.y[split.test]
        seconds = perf_counter() - start
        if labels.kind == "multi":
            guess = top_labels(guess, truth)
        metrics = node_metrics(truth, guess)
        if twins is not None and (new := ~np.isin(twins[split.test], twins[split.train])).sum() > 1:
            metric = MAIN_METRIC[labels.kind]
            metrics[f"twin_free_{metric}"] = node_metrics(truth[new], guess[new])[metric]
        return Outcome(truth, guess, metrics | {"fit_seconds": seconds}, choice)
