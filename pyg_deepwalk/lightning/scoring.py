"""What ``validate`` and ``test`` measure. Scikit-learn loads only when something is scored."""

from dataclasses import replace
from typing import Any

import pyg_deepwalk.evaluation as evaluation
from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.embeddings.vectors import Embeddings
from pyg_deepwalk.evaluation.inputs import check_choices
from pyg_deepwalk.evaluation.nodes.given import for_choosing
from pyg_deepwalk.lightning.data import GraphDataModule
from pyg_deepwalk.lightning.options import Scoring


def checked(options: Scoring) -> Scoring:
    """Refuses before training what :func:`score` would refuse after it."""
    from pyg_deepwalk.evaluation.nodes.classifiers import CLASSIFIERS

    if not (names := check_choices("classifiers", options.classifiers, CLASSIFIERS)):
        raise InputError(f"classifiers is empty. Name any of {', '.join(CLASSIFIERS)}.")
    return replace(options, classifiers=names)


def score(
    vectors: Embeddings, data: GraphDataModule, part: str, options: Scoring
) -> list["evaluation.Report"]:
    """Scores the labels if there are any, and the held-out edges if there are any."""
    how: dict[str, Any] = {"part": part, "seed": data.split_seed}
    reports, classifiers, repeats = [], options.classifiers, options.repeats
    if data.data.labels is not None:
        # One repeat asks for test nodes that validation never saw.
        labels = for_choosing(data.data.labels) if repeats == 1 else data.data.labels
        nodes = how | {"classifiers": classifiers, "repeats": 1 if labels.split else repeats}
        reports.append(evaluation.evaluate(vectors, labels, graph=data.train_graph, **nodes))
        if data.split is not None:
            reports[0].notes.append("The vectors were trained without the held-out edges.")
    if data.split is not None:
        from pyg_deepwalk.evaluation.links.scores import can_blend

        blend = part == "test" and can_blend(data.split)
        how["scores"] = ["blend"] * blend + ["link", "hadamard"]
        baselines = ["blend_without_vectors"] * blend + ["adamic_adar", "random"]
        how["baselines"] = baselines if part == "test" else []
        reports.append(evaluation.evaluate_links(vectors, data.split, **how))
    return reports
