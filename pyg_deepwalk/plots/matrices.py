"""Tables as coloured grids."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from pyg_deepwalk.core.errors import InputError, check_choice
from pyg_deepwalk.core.types import StrPath
from pyg_deepwalk.evaluation.layout import Grid
from pyg_deepwalk.evaluation.report import Report
from pyg_deepwalk.plots.figures import check_picture, finish, new_figure
from pyg_deepwalk.plots.inputs import as_report
from pyg_deepwalk.plots.text import keep_literal, shorten

MAX_CLASSES = 40
MAX_SIDE = 100
_MAX_ANNOTATED = 16


def heatmap(
    table: pd.DataFrame, path: StrPath | None = None, *, title: str = "", label: str = ""
) -> Figure:
    """Draws a table of numbers, such as a sweep's scores. Missing cells stay empty.

    Args:
        table: The numbers. The names of its index and columns label the axes.
        path: A ``.png``, ``.pdf`` or ``.svg`` file to write.
        title: The title above the picture.
        label: What the numbers are.

    Returns:
        The Matplotlib figure.
    """
    check_picture(path)
    if not table.size or max(table.shape) > MAX_SIDE:
        raise InputError(f"table must have 1 to {MAX_SIDE} rows and columns, not {table.shape}.")
    values = table.to_numpy(float, na_value=np.nan)
    largest = np.abs(values[np.isfinite(values)]).max(initial=0)
    style = ",.0f" if largest >= 1000 else ".2f" if largest > 1 else ".3f"
    cells = [[format(v, style) if np.isfinite(v) else "" for v in row] for row in values]
    return finish(_grid(table, cells, title, label, cmap="viridis"), path)


def confusion_matrix(
    report: Report | StrPath, path: StrPath | None = None, *, classifier: str | None = None
) -> Figure:
    """Draws what each class was taken for, as shares of its test nodes and as counts.

    It shows the 40 largest classes, pooled over the splits.

    Args:
        report: A result of ``evaluate`` or its JSON file, on nodes with one class each.
        path: A ``.png``, ``.pdf`` or ``.svg`` file to write.
        classifier: One of the report's classifiers. By default, its first.

    Returns:
        The Matplotlib figure.
    """
    check_picture(path, report)
    report = as_report(report)
    if not (names := confusions_in(report)):
        raise InputError("This report has no confusion matrix. Run evaluate on single labels.")
    classifier = check_choice("classifier", names[0] if classifier is None else classifier, names)
    table = report.tables[f"{classifier}/confusion"]
    totals = table.to_numpy().sum(axis=1)
    kept = np.sort(np.argsort(-totals, kind="stable")[:MAX_CLASSES])
    title = f"Confusion matrix: {classifier}"
    if share := max((row.share or 0 for row in report.rows), default=0):
        title += f", {100 * share:g}% labelled"
    title += f"\n{totals.sum():,} test predictions over all splits"
    if len(kept) < len(table):
        title += f"; the {len(kept)} largest of {len(table):,} classes"
    table = table.iloc[kept, kept].rename_axis(index="True class", columns="Predicted class")
    shares = 100 * table.div(totals[kept], axis=0)  # A class that was never tested has none.
    cells = [
        [f"{share:.1f}%\n{count:,}" if count else "" for share, count in zip(*row, strict=True)]
        for row in zip(shares.to_numpy(), table.to_numpy(), strict=True)
    ]
    label = "Share of the true class (%)"
    return finish(_grid(shares, cells, title, label, cmap="Blues", vmin=0, vmax=100), path)


def confusions_in(report: Report) -> list[str]:
    """Returns the classifiers whose confusion matrix a report holds."""
    return [name.rpartition("/")[0] for name in report.tables if name.endswith("/confusion")]


def _grid(table: pd.DataFrame, cells: Grid, title: str, label: str, **colours: Any) -> Figure:
    values = table.to_numpy(float, na_value=np.nan)
    annotated = max(values.shape) <= _MAX_ANNOTATED
    height, width = np.maximum(np.multiply(values.shape, (0.6, 0.75) if annotated else 0.18), 2)
    figure, (axes,) = new_figure(width, height)
    image = axes.imshow(values, aspect="auto", interpolation="nearest", **colours)
    bar = figure.colorbar(image, figure.add_axes((1 + 0.15 / width, 0, 0.15 / width, 1)))
    bar.set_label(label)
    bar.outline.set_visible(False)
    texts = [axes.set_title(title, fontsize=11), bar.ax.yaxis.label]
    for axis, index in ((axes.xaxis, table.columns), (axes.yaxis, table.index)):
        names = [shorten(", ".join(map(str, i)) if isinstance(i, tuple) else i) for i in index]
        axis.set_ticks(range(len(names)), names, fontsize=9)
        axis.set_label_text(", ".join(str(name) for name in index.names if name is not None))
        texts += [axis.label, *axis.get_ticklabels()]
    if max(len(text.get_text()) for text in axes.get_xticklabels()) > (8 if annotated else 1):
        for text in axes.get_xticklabels():
            text.set(rotation=45, ha="right", rotation_mode="anchor")
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    keep_literal(texts)
    brightness = image.to_rgba(values)[..., :3] @ (0.299, 0.587, 0.114)
    for (row, column), light in np.ndenumerate(brightness > 0.5) if annotated else ():
        colour = "black" if light else "white"
        axes.text(column, row, cells[row][column], c=colour, ha="center", va="center", size=9)
    return figure
