"""The rows of a report."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Row:
    """The scores of one classifier, method or baseline.

    Attributes:
        name: What was scored.
        runs: For each metric, its value on each split, or for each of several trainings.
        share: The share of the labelled nodes that trained it, in a curve over that share.
    """

    name: str
    runs: dict[str, list[float]]
    share: float | None = None

    @classmethod
    def of(cls, name: str, splits: list[dict[str, float]], share: float | None = None) -> "Row":
        """Gathers one ``{metric: value}`` for each split."""
        return cls(name, {key: [float(run[key]) for run in splits] for key in splits[0]}, share)

    @property
    def mean(self) -> dict[str, float]:
        return {metric: float(np.mean(runs)) for metric, runs in self.runs.items()}

    @property
    def std(self) -> dict[str, float]:
        """The sample standard deviation of each metric that has more than one value."""
        return {key: float(np.std(runs, ddof=1)) for key, runs in self.runs.items() if runs[1:]}


def wins(baselines: list[Row], others: list[Row], metrics: Iterable[str]) -> list[str]:
    """Returns a note for each baseline that is best in a metric, ahead of all the other rows."""
    won: dict[str, list[str]] = {}
    for metric in metrics:
        best = max([*others, *baselines], key=lambda row: round(row.mean[metric], 6))
        if best.name not in (row.name for row in others):
            where = f" with {100 * best.share:g}% labelled" if best.share else ""
            won.setdefault(f"{best.name} beats the vectors{where}", []).append(metric)
    return [f"{who} in {', '.join(names)}." for who, names in won.items()]
