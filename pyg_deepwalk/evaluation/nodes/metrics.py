"""Scores and tables from the predictions for test nodes."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn import metrics

# The confusion matrix grows with the square of this.
MAX_CONFUSION_CLASSES = 1000


def top_labels(scores: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Gives each node its k best classes, for its true count k. Ties go to the earlier class."""
    rank = np.argsort(np.argsort(-scores, axis=1, kind="stable"), axis=1)
    return rank < truth.sum(axis=1, keepdims=True)


def node_metrics(truth: np.ndarray, guess: np.ndarray) -> dict[str, float]:
    """Returns accuracy and F1 for classes, or the errors for numbers."""
    if truth.dtype.kind == "f":
        return {
            "r2": metrics.r2_score(truth, guess),
            "mae": metrics.mean_absolute_error(truth, guess),
            "rmse": metrics.root_mean_squared_error(truth, guess),
        }
    return {"accuracy": metrics.accuracy_score(truth, guess)} | {
        f"{average}_f1": metrics.f1_score(truth, guess, average=average, zero_division=0)
        for average in ("micro", "macro", "weighted")
    }


def class_tables(
    truth: np.ndarray, guess: np.ndarray, names: Sequence[str]
) -> dict[str, pd.DataFrame]:
    """Returns the scores of each class and the confusion matrix, whose rows are the truth."""
    classes = np.arange(len(names))
    columns = metrics.precision_recall_fscore_support(
        truth, guess, labels=classes, average=None, zero_division=0
    )
    per_class = dict(zip(("precision", "recall", "f1", "support"), columns, strict=True))
    tables = {"per_class": pd.DataFrame(per_class, index=list(names))}
    if truth.ndim == 1 and len(names) <= MAX_CONFUSION_CLASSES:
        counts = metrics.confusion_matrix(truth, guess, labels=classes)
        tables["confusion"] = pd.DataFrame(counts, index=list(names), columns=list(names))
    return tables
