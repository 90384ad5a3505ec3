"""The options of the plots. Imports nothing heavy."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Projection:
    """Which nodes a map shows, and how it places them.

    Args:
        method: tsne, or pca, which is quick and keeps only the coarse structure.
        max_nodes: A larger graph is sampled uniformly to this size, and the caption says so.
        seed: The seed of the sample and of the layout.
    """

    method: str = "tsne"
    max_nodes: int = 50_000
    seed: int = 0


@dataclass(frozen=True)
class Captions:
    """The text of a map.

    Args:
        title: The title above the map.
        label: The heading of the legend or the colour bar.
    """

    title: str = ""
    label: str | None = None
