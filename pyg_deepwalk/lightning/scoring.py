"""What ``validate`` and ``test`` measure. Scikit-learn loads only when something is scored."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from pyg_deepwalk.core.errors import InputError, check_int
from pyg_deepwalk.embeddings.vectors import Embeddings
from pyg_deepwalk.evaluation.inputs import check_choices
from pyg_deepwalk.lightning.data import GraphDataModule

if TYPE_CHECKING:
    from pyg_deepwalk.evaluation import Report


def check_scoring(classifiers: Sequence[str], repeats: int) -> tuple[list[str], int]:
    """Refuses before training what :func:`score` would refuse after it."""
    from pyg_deepwalk.evaluation.nodes.classifiers import CLASSIFIERS

    if not (names := check_choices("classifiers", classifiers, CLASSIFIERS)):
        raise InputError(f"classifiers is empty. Name any of {', '.join(CLASSIFIERS)}.")
    return names, check_int("repeats", repeats)


def score(
    vectors: Embeddings, data: GraphDataModule, part: str, classifiers: list[str], repeats: int
) -> list["Report"]:
    """Scores the labels if there are any, and the held-out edges if there are any."""
    from pyg_deepwalk.evaluation import evaluate, evaluate_links

    reports, seed = [], data.split_seed
    if (labels := data.data.labels) is not None:
        reports.append(
            evaluate(
                vectors, labels, classifiers=classifiers, part=part, repeats=repeats, seed=seed
            )
        )
        if data.split is not None:
            reports[0].notes.append("The vectors were trained without the held-out edges.")
    if data.split is not None:
        baselines = ["adamic_adar", "random"] if part == "test" else []
        reports.append(
            evaluate_links(
                vectors, data.split, part=part, scores=["hadamard"], baselines=baselines, seed=seed
            )
        )
    return reports
