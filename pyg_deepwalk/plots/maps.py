"""The map of the nodes, as a picture."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from pyg_deepwalk.core.options import split_options, takes_options
from pyg_deepwalk.core.types import GraphSource, LabelSource, StrPath
from pyg_deepwalk.evaluation.inputs import Vectors, as_vectors
from pyg_deepwalk.plots.colours import Colouring, colour_nodes
from pyg_deepwalk.plots.figures import add_caption, add_legend, check_picture, finish, new_figure
from pyg_deepwalk.plots.inputs import as_nodes
from pyg_deepwalk.plots.options import Captions, Projection
from pyg_deepwalk.plots.projection import project, sample
from pyg_deepwalk.plots.text import keep_literal, shorten

_SIDE = 5


@takes_options(Projection, Captions)
def node_map(
    vectors: Vectors,
    labels: LabelSource | None = None,
    path: StrPath | None = None,
    *,
    graph: GraphSource | None = None,
    before: Vectors | None = None,
    **options: Any,
) -> Figure:
    """Draws each node as a point, coloured by its label.

    The 16 largest classes each have a colour, and the others share one grey. The first six colours
    are colour-blind friendly. A node with several classes has the colour of its rarest class among
    those 16. For numbers, the colour scale runs from the 2nd to the 98th percentile. Unlabelled
    nodes are light grey. Nodes with a vector of zeros, which have no edge, are left out. A name of
    over 40 characters is shortened in the middle.

    Args:
        vectors: ``Embeddings``, or an array or a tensor with one row for each node.
        labels: Any that ``evaluate`` takes. By default, those of a dataset that is given by name.
        path: A ``.png``, ``.pdf`` or ``.svg`` file to write.
        graph: Any graph source, as for ``embed``. ``Embeddings`` are matched to it by id.
        before: The same nodes' vectors before training, for a second panel on the left.
        **options: Those of ``Projection`` and ``Captions``.

    Returns:
        The Matplotlib figure.
    """
    how, text = split_options(options, Projection, Captions)
    check_picture(path, labels, graph)
    x, data = as_nodes(vectors, labels, graph)
    colouring, (rows, caption) = colour_nodes(data.labels, len(x)), sample(x, how)
    panels = {"": x}
    if before is not None:
        untrained = as_vectors(before, data.graph, needed=np.asarray(x.any(axis=1)))
        panels = {"Before training": untrained, "After training": x}

    figure, grid = new_figure(_SIDE, _SIDE, len(panels), gap=0.4)
    order = colouring.greys_first(rows)
    colours = to_rgba_array(colouring.colours)[colouring.codes[rows[order]]]
    for axes, (name, each) in zip(grid, panels.items(), strict=True):
        _scatter(axes, project(each[rows], how)[order], colours, name)
        if how.method == "pca":
            axes.set(xlabel="First component", ylabel="Second component")
    _add_key(grid[-1], colouring, rows, colouring.title if text.label is None else text.label)
    add_caption(figure, caption, 0.35 if how.method == "pca" else 0.12)
    if title := text.title:
        keep_literal([figure.suptitle(title, y=1.02 if before is None else 1.08, va="bottom")])
    return finish(figure, path)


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
