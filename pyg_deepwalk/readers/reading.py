"""What a reader found in a source, and how the source was understood."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import InitVar, dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.readers.numbers import parse_numbers

WEIGHT_REMEDY = "Choose another column with --weight, or --weight none."


@dataclass(frozen=True, eq=False)
class EdgeRows:
    """Weighted edges in the order of their source, before repeats were merged.

    Iterating gives the arrays that it has.

    Attributes:
        source: The graph's row at which each edge starts.
        target: The row at which it ends.
        weight: float32, before any decay.
        time: For a log, float64 seconds since 1970 in UTC.
    """

    source: np.ndarray
    target: np.ndarray
    weight: np.ndarray
    time: np.ndarray | None = None

    def __iter__(self) -> Iterator[np.ndarray]:
        return (column for column in vars(self).values() if column is not None)

    def take(self, rows: np.ndarray) -> "EdgeRows":
        """Returns the rows of a mask, or those at some positions."""
        return EdgeRows(*(column[rows] for column in self))


@dataclass(frozen=True)
class Reading:
    """How a source was understood, as plain data: ``Reading(**asdict(reading))`` restores it.

    Attributes:
        summary: One line on the nodes, edges, direction, weights, and what was merged or dropped.
        directed: Whether the edges are directed.
        weights: Where the weights came from: "none", "column" or "count".
        prefixes: What the ids of the two kinds of node start with, such as ``["user:", "item:"]``,
            or ``None`` for one kind.
        columns: The source and target columns of a table, by name or else by position.
        weight_column: The column or attribute that held the weights.
        sequences: Whether the source held sequences of ids, whose steps became the edges.
        log: Whether rows that lack an id, and returns, were skipped.
        id_separator: The text that separated several ids in one cell.
        time_column: The column that held a log's times.
        time_format: How its dates were written, if that was given or the column proved it.
        half_life: The days after which a row counts half, or ``None`` if rows do not fade.
        latest_time: The time at which the weights hold, in seconds since 1970: that of the latest
            row, here or in the earlier source that this one was read like.
        relations: For a typed graph, each relation's source type, name and target type, and the
            name under which its reverse was listed, or "".
        types: The columns of a table that held the types.
        unused: The columns or attributes that were left out.
        rows: The rows of a weighted source, by which an update recognises them later. They
            are not part of the plain data.
    """

    summary: str = ""
    directed: bool = False
    weights: str = "none"
    prefixes: list[str] | None = None
    columns: list[int | str] | None = None
    weight_column: int | str | None = None
    sequences: bool = False
    log: bool = False
    id_separator: str | None = None
    time_column: int | str | None = None
    time_format: str | None = None
    half_life: float | None = None
    latest_time: float | None = None
    relations: list[list[str]] | None = None
    types: list[int | str] | None = None
    unused: list[int | str] = field(default_factory=list)
    if TYPE_CHECKING:
        rows: EdgeRows | None = None
    else:
        rows: InitVar[EdgeRows | None] = None

        def __post_init__(self, rows: EdgeRows | None) -> None:
            vars(self)["rows"] = rows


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
        prefixes: As in :class:`Reading`.
        columns: As in :class:`Reading`.
        unused: The columns or attributes that were left out and might have been weights.
        notes: What was skipped, for the summary.
        log: As in :class:`Reading`.
        id_separator: As in :class:`Reading`.
        time: The time of each edge.
        time_column: As in :class:`Reading`.
        time_format: As in :class:`Reading`.
        relations: As in :class:`Reading`.
        types: As in :class:`Reading`.
    """

    source: np.ndarray
    target: np.ndarray
    ids: Sequence[Hashable]
    weight: np.ndarray | None = None
    weight_column: int | str | None = None
    directed: bool = False
    two_way: np.ndarray | None = None
    prefixes: list[str] | None = None
    columns: list[int | str] | None = None
    unused: list[int | str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    log: bool = False
    id_separator: str | None = None
    time: np.ndarray | None = None
    time_column: int | str | None = None
    time_format: str | None = None
    relations: list[list[str]] | None = None
    types: list[int | str] | None = None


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


def join_kinds(
    sources: Sequence[Hashable], targets: Sequence[Hashable], prefixes: list[str]
) -> list[Hashable]:
    """Returns the ids of two kinds of node, each with its prefix, the sources first."""
    kinds = zip(prefixes, (sources, targets), strict=True)
    return [f"{prefix}{node}" for prefix, nodes in kinds for node in nodes]
