"""Display names and features, joined to a graph on the node's id."""

import logging
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.graph import as_numpy
from pyg_deepwalk.core.messages import count
from pyg_deepwalk.core.types import NodeTable
from pyg_deepwalk.io.arrow import take
from pyg_deepwalk.readers.nodes.keyed import KeyedTable
from pyg_deepwalk.readers.numbers import parse_numbers

logger = logging.getLogger(__name__)


def read_names(
    source: NodeTable,
    ids: Sequence[Hashable],
    *,
    column: int | str | None = None,
    id_column: int | str | None = None,
    header: bool | None = None,
    encoding: str = "utf-8",
) -> list[str]:
    """Reads a display name for each node, joined on the id in any order.

    Args:
        source: A text or Parquet file, a DataFrame, a Series, or a mapping from id to name.
        ids: The graph's ids, in row order.
        column: The column of names, by name or by position from 0.
        id_column: The column of ids.
        header: Whether a text file's first row names its columns.
        encoding: A text file's encoding.

    Returns:
        For each of ``ids``, the first name listed, or else the id as text.

    Example:
        >>> read_names({7: "Teapot"}, [7, 8])
        ['Teapot', '8']
    """
    keyed = KeyedTable(source, ids, id_column, header, encoding, [column])
    joined = keyed.join([keyed.choose(column, ("name|title", ".*(name|title)", "label"), "names")])
    values, codes = joined.rows.coded[0].value_list(), joined.rows.coded[0].codes
    names = [str(node) for node in keyed.index.ids]
    for node, code in zip(joined.nodes[::-1], codes[::-1], strict=True):
        if node >= 0 and values[code] not in (None, ""):
            names[node] = str(values[code])
    return names


def read_features(
    source: NodeTable,
    ids: Sequence[Hashable],
    *,
    columns: Sequence[int | str] | None = None,
    id_column: int | str | None = None,
    header: bool | None = None,
    encoding: str = "utf-8",
) -> np.ndarray:
    """Reads numeric features for each node, joined on the id in any order.

    Args:
        source: A text or Parquet file, a DataFrame, or a mapping from id to vector.
        ids: The graph's ids, in row order.
        columns: The columns of numbers, by name or position. By default all but the ids.
        id_column: The column of ids.
        header: Whether a text file's first row names its columns.
        encoding: A text file's encoding.

    Returns:
        float32 ``[num_nodes, num_features]``. Nodes that are not listed get zeros and a warning.

    Example:
        >>> read_features({"b": [3, 4], "a": [1, 2]}, ["a", "b"]).tolist()
        [[1.0, 2.0], [3.0, 4.0]]
    """
    listed = read_listed_features(source, ids, columns, id_column, header, encoding)
    features = np.zeros((len(ids), listed.values.shape[1]), np.float32)
    features[listed.rows] = listed.values
    if absent := len(ids) - len(listed.rows):
        logger.warning(
            "%s: no row for %s, whose features are 0.", listed.source, count(absent, "node")
        )
    return features


class ListedFeatures(NamedTuple):
    """The features of those nodes that a table lists.

    Attributes:
        rows: Each such node's row in the graph, once, in the order of the table.
        values: float32 ``[len(rows), num_features]``.
        columns: The features' names, if they have any.
        source: What messages call the table.
        positions: Where each feature stands in the table.
        skipped: The names of the columns that were left out.
    """

    rows: np.ndarray
    values: np.ndarray
    columns: list[str] | None
    source: str
    positions: list[int]
    skipped: list[str]


def read_listed_features(
    source: Any,
    ids: Sequence[Hashable],
    columns: Sequence[int | str] | None = None,
    id_column: int | str | None = None,
    header: bool | None = None,
    encoding: str = "utf-8",
    *,
    earlier: Sequence[str] | None = None,
    option: str = "columns",
    skip: Callable[[str], bool] = lambda name: False,
) -> ListedFeatures:
    """As :func:`read_features`, but leaves absent nodes out.

    ``earlier`` names the columns of an earlier table, which this one may have in another order.
    ``option`` is what messages call ``columns``. A column whose name ``skip`` accepts is not read.
    """
    if is_mapping := isinstance(source, Mapping):
        source, id_column = _spread(source), 0
    keyed = KeyedTable(source, ids, id_column, header, encoding, columns or earlier or ())
    keyed.set_aside([i for i in keyed.others if keyed.names_parts(i)])
    table = keyed.table
    named = any(table.names) and not is_mapping
    columns = columns or (earlier if named else None)
    positions = [table.require(c, option) for c in columns] if columns else keyed.others
    skipped = [table.names[i] for i in positions if named and skip(table.names[i])]
    positions = [i for i in positions if table.names[i] not in skipped]
    joined = keyed.join(plain=positions)
    rows = np.flatnonzero(joined.nodes >= 0)
    matched = joined.only(rows)
    values = np.empty((len(rows), len(positions)), np.float32)
    remedy = f"Fix it, or name the features with the option {option}."
    for i, (position, cells) in enumerate(zip(positions, joined.rows.plain, strict=True)):
        what = f"feature {table.label(position)}"
        values[:, i] = parse_numbers(
            take(cells, rows), matched.rows.place, what, remedy, table.delimiter
        )
    keyed.refuse_conflicts(matched, values, "row of features")
    first = np.sort(np.unique(matched.nodes, return_index=True)[1])
    names = [table.names[position] for position in positions] if named else None
    return ListedFeatures(
        matched.nodes[first], values[first], names, table.name, positions, skipped
    )


def _spread(vectors: Mapping[Hashable, Any]) -> Any:
    """Returns a mapping from id to vector as a DataFrame with the ids first."""
    import pandas as pd

    rows = [as_numpy(vector).ravel() for vector in vectors.values()]
    if len({len(row) for row in rows}) > 1:
        raise InputError("The features have unequal lengths. Give each node as many numbers.")
    frame = pd.DataFrame(np.array(rows))
    frame.insert(0, "id", pd.Series(list(vectors), dtype=object))
    return frame
