"""Scores over the training steps, and over the share of labelled nodes."""

from collections.abc import Iterable, Sequence
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.types import StrPath
from pyg_deepwalk.evaluation.inputs import check_choices
from pyg_deepwalk.evaluation.layout import heading, scale_of
from pyg_deepwalk.evaluation.report import Report
from pyg_deepwalk.io.output import user_path
from pyg_deepwalk.plots.colours import PALETTE
from pyg_deepwalk.plots.figures import add_caption, add_legend, check_picture, finish, new_figure
from pyg_deepwalk.plots.inputs import as_report
from pyg_deepwalk.plots.text import keep_literal, shorten

_SIZE = (4, 3)
_USUAL_METRICS = ("micro_f1", "macro_f1", "r2", "rmse")


def loss_curve(run: StrPath | pd.DataFrame, path: StrPath | None = None) -> Figure:
    """Draws the training loss by step, beside any validation scores other than MAE and RMSE.

    Args:
        run: A Lightning run's folder, its ``metrics.csv``, or that file as a DataFrame.
        path: A ``.png``, ``.pdf`` or ``.svg`` file to write.

    Returns:
        The Matplotlib figure.
    """
    check_picture(path, run)
    log = _read_log(run)
    # Errors are in the target's units and would flatten the scores, which are at most 1.
    scores = log.filter(regex=r"^val/(?!.*/(mae|rmse)$)").dropna(how="all")
    figure, panels = new_figure(*_SIZE, panels=1 if scores.empty else 2, gap=1)
    loss = log["train/loss"].dropna()
    panels[0].plot(loss, c=PALETTE[0], marker="o" if len(loss) <= 30 else "", ms=4)
    _style(panels[0], "Step", "Training loss")
    if not scores.empty:
        panels[1].sharex(panels[0])
        _draw_scores(panels[1], scores)
    panels[0].xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    return finish(figure, path)


def share_curves(
    report: Report | StrPath, path: StrPath | None = None, *, metrics: Sequence[str] | None = None
) -> Figure:
    """Draws each row's score against the train ratio.

    Args:
        report: A result of ``evaluate`` or ``compare`` with ``shares``, or its JSON file.
        path: A ``.png``, ``.pdf`` or ``.svg`` file to write.
        metrics: One metric for each panel. By default micro_f1 and macro_f1, or r2 and rmse.

    Returns:
        The Matplotlib figure.
    """
    check_picture(path, report)
    rows = sorted((r for r in as_report(report).rows if r.share), key=lambda r: r.share or 0)
    if not rows:
        raise InputError("This report has no curve. Run evaluate or compare with shares.")
    known = [metric for metric in rows[0].runs if all(metric in row.runs for row in rows)]
    usual = [metric for metric in _USUAL_METRICS if metric in known]
    chosen = check_choices("metrics", metrics or usual or known[:1], known)
    names = list(dict.fromkeys(row.name for row in rows))
    figure, panels = new_figure(*_SIZE, panels=len(chosen), gap=0.9)
    for axes, metric in zip(panels, chosen, strict=True):
        scale, lines = scale_of(metric), []
        for name, look in zip(names, _looks(), strict=False):
            points = [
                (r.share, r.mean[metric], r.std.get(metric, 0)) for r in rows if r.name == name
            ]
            share, mean, std = np.array(points).T
            lines.append(axes.errorbar(100 * share, scale * mean, scale * std, **look)[0])
        _style(axes, "Labelled nodes (%)", heading(metric).replace("%", "(%)"))
    add_legend(panels[-1], lines, [shorten(name) for name in names])
    runs = len(rows[0].runs[chosen[0]])
    caption = f"Mean ± standard deviation of {runs} runs." if runs > 1 else "One run."
    add_caption(figure, caption, 0.6)
    return finish(figure, path)


def _read_log(run: StrPath | pd.DataFrame) -> pd.DataFrame:
    """Returns the columns that hold numbers, by step."""
    name = "The table"
    if not isinstance(run, pd.DataFrame):
        name = str(Path(run, "metrics.csv") if user_path(run).is_dir() else run)
    try:
        log = run if isinstance(run, pd.DataFrame) else pd.read_csv(user_path(name))
    except (ValueError, FileNotFoundError):
        log = pd.DataFrame()
    log = log.rename(columns=str).select_dtypes("number").dropna(axis=1, how="all")
    if "step" not in log or "train/loss" not in log:
        raise InputError(
            f"{name} is no log with the columns step and train/loss. "
            "Name the folder of a run of fit, such as lightning_logs/version_0."
        )
    return log.groupby("step").last()


def _draw_scores(axes: Axes, scores: pd.DataFrame) -> None:
    lines, names = [], []
    for column, look in zip(scores, _looks(), strict=False):
        scorer, _, metric = column.removeprefix("val/").rpartition("/")
        lines += axes.plot(scores[column].dropna(), **look)
        names.append(shorten(heading(metric).removesuffix(" %") + f" ({scorer})" * bool(scorer)))
    _style(axes, "Step", "Validation score")
    add_legend(axes, lines, names)


def _looks() -> Iterable[dict[str, Any]]:
    """Markers keep the lines apart in greyscale."""
    for colour, marker in zip(cycle(PALETTE), cycle("os^DvPX"), strict=False):
        yield {"c": colour, "marker": marker, "ms": 4.5, "lw": 1.3}


def _style(axes: Axes, xlabel: str, ylabel: str) -> None:
    keep_literal([axes.set_xlabel(xlabel), axes.set_ylabel(ylabel)])
    axes.grid(color="0.92")
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)
