"""A colour for each node, and the key that explains it."""

from typing import NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, to_hex

from pyg_deepwalk.core.labels import Labels

# Okabe and Ito's colours, which colour-blind readers can tell apart, come first.
PALETTE = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#000000", "#e3d326"),
    *("#7b3294", "#8c564b", "#8fd14f", "#b2123c", "#1b2a80", "#ff9896", "#17dbcf", "#66700f"),
)
OTHER, UNKNOWN = "#a0a0a0", "#d9d9d9"
_SHADES = 64


class Colouring(NamedTuple):
    """How the nodes are coloured.

    Attributes:
        codes: For each node, its place in ``colours``.
        colours: As ``#rrggbb``.
        legend: The name of each place that a legend lists.
        title: The heading of the legend or the colour bar.
        scale: The colour bar, for numbers.
    """

    codes: np.ndarray
    colours: list[str]
    legend: dict[int, str]
    title: str = ""
    scale: ScalarMappable | None = None

    def greys_first(self, rows: np.ndarray) -> np.ndarray:
        """Returns an order of ``rows`` in which no grey point is drawn over a coloured one."""
        coloured = ~np.isin(self.colours, (OTHER, UNKNOWN))
        return np.argsort(coloured[self.codes[rows]], kind="stable")

    def entries(self, rows: np.ndarray) -> list[tuple[int, str, int]]:
        """Returns each place of the legend that occurs in ``rows``, with its name and count."""
        counts = np.bincount(self.codes[rows], minlength=len(self.colours)).tolist()
        return [(code, name, counts[code]) for code, name in self.legend.items() if counts[code]]


def colour_nodes(labels: Labels | None, num_nodes: int) -> Colouring:
    """Colours by class or by number, or all alike if there are no labels."""
    if labels is None:
        return Colouring(np.zeros(num_nodes, int), [PALETTE[0]], {})
    return _by_number(labels) if labels.kind == "numeric" else _by_class(labels)


def _by_class(labels: Labels) -> Colouring:
    y, several = labels.y, labels.kind == "multi"
    sizes = y.sum(axis=0) if several else np.bincount(y[labels.known])
    largest = np.argsort(-sizes, kind="stable")[: len(PALETTE)].tolist()
    shown = sorted(largest)
    codes = np.where(labels.known, len(shown), len(shown) + 1)
    for index in largest:  # A smaller class paints over a larger one.
        codes[y[:, index] if several else y == index] = shown.index(index)
    rest = len(sizes) - len(shown)
    others = "1 other class" if rest == 1 else f"{rest:,} other classes"
    names = [*(labels.class_names[index] for index in shown), others, "no label"]
    title = "Rarest listed class (nodes)" if several else "Class (nodes)"
    return Colouring(codes, [*PALETTE[: len(shown)], OTHER, UNKNOWN], dict(enumerate(names)), title)


def _by_number(labels: Labels) -> Colouring:
    values = labels.y[labels.known]
    low, high = np.quantile(values, (0.02, 0.98))  # A few outliers would leave the rest one shade.
    norm = Normalize(low, high) if low < high else Normalize(values.min(), values.max())
    shades = colormaps["viridis"].resampled(_SHADES)
    codes = np.full(len(labels.y), _SHADES)
    codes[labels.known] = np.clip(norm(values) * _SHADES, 0, _SHADES - 1)
    colours = [*(to_hex(shades(i)) for i in range(_SHADES)), UNKNOWN]
    return Colouring(codes, colours, {_SHADES: "no value"}, "Value", ScalarMappable(norm, shades))
