"""How a source of edges is read. It is decided at the first read, and saved with the model."""

import math
from dataclasses import dataclass, field, replace

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.readers.options import ReadOptions

#: A column's name or, if it has none, its position.
type Column = int | str


@dataclass(frozen=True)
class EdgeSchema:
    """How a source of edges is read. A later batch must fit it.

    It is plain data: ``EdgeSchema(**asdict(schema))`` restores it.

    Attributes:
        directed: Whether the edges are directed.
        weights: Where the weights come from: "none", "column" or "count".
        weight_column: The column or attribute that holds the weights.
        columns: The source and target columns of a table.
        unused: The columns or attributes that are left out.
        kinds: The types of the source and of the target, if each edge joins two kinds of node.
        prefixed: Whether the ids of the two kinds start with their type, as in ``user:7``.
        types: The columns that hold the types of a typed graph.
        relations: For a typed graph, each relation's source type, name and target type, and the
            name under which its reverse was listed, or "".
        sequences: Whether the source holds sequences of ids, whose steps are the edges.
        id_separator: The text that separates several ids in one cell.
        log: Whether the table is a log, in which words such as NULL stand for a missing id.
        skip_missing: Whether a row that lacks an id is skipped, as opposed to refused.
        time_column: The column that holds a log's times.
        quantity_column: The column in which a number of 0 or less marks a return.
        time_format: How the times are written.
        half_life: The days after which a row counts half, or ``None`` if rows do not fade.
        auto_half_life: Whether the user left the half-life to be chosen on the log.
        latest_time: The time at which the weights hold, in seconds since 1970: that of the latest
            row so far.
        summary: One line on the nodes, edges, direction, weights, and what was merged or dropped.
    """

    directed: bool = False
    weights: str = "none"
    weight_column: Column | None = None
    columns: list[Column] | None = None
    unused: list[Column] = field(default_factory=list)
    kinds: list[str] | None = None
    prefixed: bool = False
    types: list[Column] | None = None
    relations: list[list[str]] | None = None
    sequences: bool = False
    id_separator: str | None = None
    log: bool = False
    skip_missing: bool = False
    time_column: Column | None = None
    time_format: str | None = None
    half_life: float | None = None
    auto_half_life: bool = False
    latest_time: float | None = None
    summary: str = ""
    quantity_column: Column | None = None

    @property
    def prefixes(self) -> list[str] | None:
        """What the ids of the two kinds start with, such as ``["user:", "item:"]``."""
        return [f"{kind}:" for kind in self.kinds] if self.kinds and self.prefixed else None

    def settle(self, options: ReadOptions) -> ReadOptions:
        """Fills in the options of a later batch, and refuses those that contradict the schema.

        Args:
            options: What the user gave for the batch.

        Returns:
            The options with this schema's direction, kinds of node and source of weights.
        """
        for name, what, value in (
            ("directed", "the direction", self.directed),
            ("bipartite", "the kinds of node", bool(self.kinds)),
            ("half_life", "the half-life", self.half_life or math.inf),
        ):
            if getattr(options, name) not in (None, value):
                raise InputError(f"The earlier graph settles {what}. Drop {name}, or embed again.")
        if options.time is not None and self.time_column is None:
            raise InputError("The earlier graph has no times. Drop time, or embed again with it.")
        if options.weight == "auto" and self.weights != "column":
            options = replace(options, weight="count" if self.weights == "count" else None)
        return replace(options, directed=self.directed, bipartite=bool(self.kinds))
