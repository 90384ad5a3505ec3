"""The map of the nodes, as a picture."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.io.output import StrPath
from pyg_deepwalk.plots.colours import Colouring, colour_nodes
from pyg_deepwalk.plots.figures import add_caption, add_legend, check_picture, finish, new_figure
from pyg_deepwalk.plots.inputs import as_nodes
from pyg_deepwalk.plots.projection import MAX_NODES, Projector
from pyg_deepwalk.plots.text import keep_literal, shorten

_SIDE = 5


def node_map(
    vectors: Any,
    labels: Any = None,
    path: StrPath | None = None,
    *,
    graph: Any = None,
    before: Any = None,
    method: str = "tsne",
    max_nodes: int = MAX_NODES,
    seed: int = 0,
    title: str = "",
    label: str | None = None,
) -> Figure:
    """Draws each node as a point, coloured by its label.

    Args:
        vectors: An array, a tensor or ``Embeddings``.
        labels: Any that ``evaluate`` takes.
        path: A ``.png``, ``.pdf`` or ``.svg`` file to write.
        graph: The graph whose rows the labels follow. ``Embeddings`` line up with it by id.
        before: The same nodes' vectors before training, for a second panel on the left.
        method: ``tsne``, or ``pca``, which is quick.
        max_nodes: A larger graph is sampled uniformly to this size, and the caption says so.
        seed: Fixes the sample and the layout.
        title: What stands above the picture.
        label: The heading of the legend or the colour bar.
    """
    projector = Projector(method, max_nodes, seed)
    check_picture(path)
    nodes = as_nodes(vectors, labels, graph)
    colouring = colour_nodes(nodes.labels, len(nodes.x))
    rows, caption = projector.sample(nodes.x)
    panels = {"" if before is None else "After training": nodes.x[rows]}
    if before is not None:
        panels = {"Before training": _same_rows(before, nodes.ids, rows), **panels}
    points = {name: projector.project(x) for name, x in panels.items()}

    figure, grid = new_figure(_SIDE, _SIDE, len(panels), gap=0.4)
    order = colouring.greys_first(rows)
    colours = to_rgba_array(colouring.colours)[colouring.codes[rows[order]]]
    for axes, (name, xy) in zip(grid, points.items(), strict=True):
        _scatter(axes, xy[order], colours, name)
        if method == "pca":
            axes.set(xlabel="First component", ylabel="Second component")
    _add_key(grid[-1], colouring, rows, colouring.title if label is None else label)
    add_caption(figure, caption, 0.35 if method == "pca" else 0.12)
    if title:
        keep_literal([figure.suptitle(title, y=1.02 if before is None else 1.08, va="bottom")])
    return finish(figure, path)


def _same_rows(before: Any, ids: Any, rows: np.ndarray) -> np.ndarray:
    if hasattr(before, "aligned"):
        return before.aligned([ids[row] for row in rows.tolist()])
    x = as_nodes(before, None, None).x
    if len(x) != len(ids):
        raise InputError(f"before has {len(x):,} rows, but there are {len(ids):,} nodes.")
    return x[rows]


def _scatter(axes: Axes, points: np.ndarray, colours: np.ndarray, title: str) -> None:
    size = np.clip(40_000 / len(points), 1, 40)
    x, y = points.T
    # As pixels, many points leave a PDF small and quick to open.
    axes.scatter(x, y, s=size, c=colours, alpha=0.85, lw=0, rasterized=len(points) > 5000)
    axes.set(xticks=[], yticks=[], title=title)
    axes.set_aspect("equal", adjustable="datalim")
    axes.spines[:].set_color("0.8")


def _add_key(axes: Axes, colouring: Colouring, rows: np.ndarray, title: str) -> None:
    how: dict[str, Any] = {"title": title}
    if colouring.scale is not None:
        place = axes.inset_axes((1.04, 0.12, 0.04, 0.88))
        bar = axes.figure.colorbar(colouring.scale, place, extend="both", label=title)
        keep_literal([bar.ax.yaxis.label])
        how = {"loc": "lower left", "bbox_to_anchor": (1.01, 0)}
    if entries := colouring.entries(rows):
        marks = [Line2D([], [], ls="", marker="o", c=colouring.colours[i]) for i, *_ in entries]
        names = [f"{shorten(name)} ({count:,})" for _, name, count in entries]
        add_legend(axes, marks, names, handletextpad=0.2, **how)
