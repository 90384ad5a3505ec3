"""Making and saving figures, without pyplot and its global state."""

from io import BytesIO
from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.transforms import BboxTransformFrom, BboxTransformTo

from pyg_deepwalk.core.types import StrPath
from pyg_deepwalk.io.output import atomic_path, check_outputs, check_suffix
from pyg_deepwalk.plots.text import keep_literal, quiet_glyphs

DPI = 200
# With no date in it, a file is the same on every run.
_METADATA = {".png": None, ".pdf": {"CreationDate": None}, ".svg": {"Date": None}}


def check_picture(path: StrPath | None, *sources: object) -> None:
    """Refuses, before any work, a picture that cannot be written or would replace an input."""
    if path is not None:
        check_suffix(path, "a picture", *_METADATA)
    check_outputs(path, inputs=sources)


def new_figure(
    width: float, height: float, panels: int = 1, gap: float = 0.8
) -> tuple[Figure, list[Axes]]:
    """Returns a figure and its row of panels, each of that size in inches."""
    figure = Figure((panels * (width + gap) - gap, height))
    figure.set_layout_engine("none")
    FigureCanvasAgg(figure)
    edges = {"left": 0, "right": 1, "bottom": 0, "top": 1, "wspace": gap / width}
    return figure, list(figure.subplots(1, panels, squeeze=False, gridspec_kw=edges)[0])


def add_legend(axes: Axes, marks: list[Any], names: list[str], **how: Any) -> None:
    """Lists the names to the right of a panel."""
    how = {"loc": "upper left", "bbox_to_anchor": (1.01, 1), "alignment": "left"} | how
    # The names go in afterwards, as matplotlib may drop one that starts with an underscore.
    legend = axes.legend(marks, ["-"] * len(marks), frameon=False, fontsize=9, **how)
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set_text(name)
    keep_literal([legend.get_title(), *legend.get_texts()])


def add_caption(figure: Figure, caption: str, inches_below: float) -> None:
    """Writes a line under the panels."""
    y = -inches_below / figure.get_figheight()
    keep_literal([figure.text(0.5, y, caption, ha="center", va="top", size=9, color="0.3")])


def finish(figure: Figure, path: StrPath | None) -> Figure:
    """Returns the figure, grown to hold its text, and saves it atomically if there is a path."""
    _fit_to_content(figure)
    if path is not None:
        content = render(figure, Path(path).suffix.lower())
        with atomic_path(path) as scratch:
            scratch.write_bytes(content)
    return figure


def render(figure: Figure, suffix: str) -> bytes:
    """Returns the content of the figure's file."""
    buffer = BytesIO()
    with quiet_glyphs(), rc_context({"svg.hashsalt": "pyg-deepwalk", "pdf.fonttype": 42}):
        figure.savefig(buffer, format=suffix[1:], dpi=DPI, metadata=_METADATA[suffix])
    return buffer.getvalue()


def _fit_to_content(figure: Figure) -> None:
    """Panels keep their size, which matplotlib's layouts would give up for long names."""
    with quiet_glyphs():
        box = figure.get_tightbbox().padded(0.15)
    move = BboxTransformTo(figure.bbox_inches.frozen()) + BboxTransformFrom(box)
    for axes in figure.axes:
        axes.set_position(axes.get_position().transformed(move))
    for text in figure.texts:
        text.set_position(tuple(move.transform(text.get_position())))
    figure.set_size_inches(box.width, box.height)
