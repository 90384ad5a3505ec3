"""A graph together with what is known about its nodes."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.core.labels import Labels


@dataclass(frozen=True, eq=False)
class LabelledGraph:
    """A dataset. Every attribute follows the graph's row order.

    Attributes:
        graph: The edges and ids.
        labels: The classes of the nodes.
        names: A display name for each node, where the data has them.
        traffic: Monthly visits of each page as numbers, for the Wikipedia graphs.
    """

    graph: Graph
    labels: Labels | None = field(default=None, repr=False)
    names: Sequence[str] | None = field(default=None, repr=False)
    traffic: Labels | None = field(default=None, repr=False)
