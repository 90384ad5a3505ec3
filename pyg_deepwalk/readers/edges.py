"""The edges that a reader found in a source, before they are merged into a graph."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.readers.ids import number_as_met
from pyg_deepwalk.readers.numbers import parse_numbers

WEIGHT_REMEDY = "Choose another column with --weight, or --weight none."


@dataclass
class RawEdges:
    """A source's edges as it lists them.

    Attributes:
        source: Row numbers in ``ids``.
        target: The same.
        ids: Every node.
        weight: A checked weight for each edge.
        weight_column: Where the weights stood.
        directed: What the source itself says of its direction.
        two_way: A mask of the edges that the source marks as undirected.
        time: The time of each edge.
        node_type: Each node's position in ``type_names``.
        type_names: The names of the types, or none for one kind of node.
        two_kinds: Whether each source is of type 0 and each target of type 1.
        relations: As in :class:`EdgeSchema`.
        binary: Whether it is a matrix of ones, which can serve as weighted or as unweighted.
        unused: The columns or attributes that were left out and might have been weights.
        notes: What was skipped, for the summary.
        node_data: The labels, features and masks of a PyG object, as fields of a ``Source``.
    """

    source: np.ndarray
    target: np.ndarray
    ids: Sequence[Hashable]
    weight: np.ndarray | None = None
    weight_column: int | str | None = None
    directed: bool = False
    two_way: np.ndarray | None = None
    time: np.ndarray | None = None
    node_type: np.ndarray | None = None
    type_names: Sequence[str] = ()
    two_kinds: bool = False
    relations: list[list[str]] | None = None
    binary: bool = False
    unused: list[int | str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    node_data: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of_two_kinds(
        cls,
        source: np.ndarray,
        target: np.ndarray,
        sources: Sequence[Hashable],
        targets: Sequence[Hashable],
    ) -> Self:
        """Returns edges whose ends are positions in two lists of ids, which have no prefixes."""
        edges = cls(source, target + len(sources), [*sources, *targets], two_kinds=True)
        edges.node_type = np.repeat(np.arange(2, dtype=np.int32), [len(sources), len(targets)])
        return edges

    def take(self, rows: np.ndarray) -> Self:
        """Returns the edges of a mask, or those at some positions."""
        names = ("source", "target", "weight", "time", "two_way")
        arrays = {name: getattr(self, name) for name in names}
        return replace(self, **{name: a[rows] for name, a in arrays.items() if a is not None})

    def rename(self, ids: list[Hashable]) -> None:
        """Gives each node a new id. Nodes that get the same one become one node."""
        self.ids, rows = number_as_met(ids)
        if len(self.ids) < len(ids):
            self.source, self.target = rows[self.source], rows[self.target]
            if self.node_type is not None:
                self.node_type = self.node_type[np.unique(rows, return_index=True)[1]]


def parse_weights(
    column: Any, place: Callable[[int], str], delimiter: str | None = None
) -> np.ndarray:
    """Returns an Arrow column of weights as float32."""
    values = parse_numbers(column, place, "weight", WEIGHT_REMEDY, delimiter)
    single = values.astype(np.float32)
    for bad, cause in ((values < 0, "negative"), ((single == 0) & (values > 0), "too small")):
        if bad.any():
            row = int(bad.argmax())
            raise InputError(f'{place(row)}: weight "{values[row]:g}" is {cause}. {WEIGHT_REMEDY}')
    return single
