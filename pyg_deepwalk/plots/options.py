"""The options of the plots. Imports nothing heavy."""

from dataclasses import dataclass

from pyg_deepwalk.core.errors import check_choice, check_int
from pyg_deepwalk.core.options import Checked, option

METHODS = {"tsne": "t-SNE", "pca": "PCA"}


@dataclass(frozen=True)
class Projection(Checked):
    """Which nodes a map shows, and how it places them.

    Args:
        method: tsne, or pca, which is quick and keeps only the coarse structure.
        max_nodes: A larger graph is sampled uniformly to this size, and the caption says so.
        seed: The seed of the sample and of the layout.
    """

    method: str = option("tsne", check_choice, METHODS)
    # The exact search for neighbours grows with the square of the nodes.
    max_nodes: int = option(50_000, check_int, 4, 200_000)
    seed: int = option(0, check_int, 0, 2**32 - 1)


@dataclass(frozen=True)
class Captions:
    """The text of a map.

    Args:
        title: The title above the map.
        label: The heading of the legend or the colour bar.
    """

    title: str = ""
    label: str | None = None
