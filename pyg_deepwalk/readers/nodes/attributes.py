"""Display names and features, joined to a graph on the node's id."""

import logging
import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.graph import as_numpy
from pyg_deepwalk.core.matching import IdIndex, as_text
from pyg_deepwalk.core.messages import count
from pyg_deepwalk.core.options import split_options, takes_options
from pyg_deepwalk.core.types import NodeTable
from pyg_deepwalk.io.arrow import is_text
from pyg_deepwalk.readers.nodes.keyed import KeyedTable, Locate, refuse_conflicts
from pyg_deepwalk.readers.numbers import parse_numbers
from pyg_deepwalk.readers.options import TableOptions

logger = logging.getLogger(__name__)
_REMEDY = "Fix it, or give the option feature_columns (in read_features, columns)."
type Columns = Sequence[int | str]
# Also amounts such as $1,200.50, which must be refused as numbers and not pass as categories.
_AMOUNT, _SAMPLE = re.compile(r"\W*\d[\d.,]*([eE][+-]?\d+)?\W*"), 1000


@takes_options(TableOptions)
def read_names(
    source: NodeTable, ids: Sequence[Hashable], *, column: int | str | None = None, **options: Any
) -> list[str]:
    """Reads a display name for each node, joined on the id in any order.

    Args:
        source: A text or Parquet file, a DataFrame, a Series, or a mapping from id to name.
        ids: The graph's ids, in row order.
        column: The column of names, by name or by position from 0.
        **options: Those of ``TableOptions``.

    Returns:
        For each of ``ids``, the first name listed, or else the id as text.

    Example:
        >>> read_names({7: "Teapot"}, [7, 8])
        ['Teapot', '8']
    """
    (how,) = split_options(options, TableOptions)
    keyed = KeyedTable(source, ids, how, [column])
    chosen = keyed.choose(column, ("name|title", ".*(name|title)", "label"), "names")
    # A catalogue also lists what never sold.
    nodes, names = keyed.join([chosen], [], partial(keyed.match, warn=False)).coded
    values, pairs = names.value_list(), zip(nodes.codes[::-1], names.codes[::-1], strict=True)
    found = {node: values[code] for node, code in pairs if values[code] not in (None, "")}
    return [str(found.get(row, node)) for row, node in enumerate(nodes.values)]


@takes_options(TableOptions)
def read_features(
    source: NodeTable, ids: Sequence[Hashable], *, columns: Columns | None = None, **options: Any
) -> np.ndarray:
    """Reads numeric features for each node, joined on the id in any order.

    Args:
        source: A text or Parquet file, a DataFrame, or a mapping from id to vector.
        ids: The graph's ids, in row order.
        columns: The columns of numbers, by name or position. By default all but the ids.
        **options: Those of ``TableOptions``.

    Returns:
        float32 ``[num_nodes, num_features]``. Nodes that are not listed get zeros and a warning.

    Example:
        >>> read_features({"b": [3, 4], "a": [1, 2]}, ["a", "b"]).tolist()
        [[1.0, 2.0], [3.0, 4.0]]
    """
    listed = read_listed_features(source, ids, columns, *split_options(options, TableOptions))
    features = np.zeros((len(ids), listed.values.shape[1]), np.float32)
    features[listed.rows] = listed.values
    if absent := len(ids) - len(listed.rows):
        logger.warning("The features have no row for %s, so they are 0.", count(absent, "node"))
    return features


class ListedFeatures(NamedTuple):
    """The features of those nodes that a table lists.

    Attributes:
        rows: Each such node's row in the graph, once, in the order of the table.
        values: float32 ``[len(rows), num_features]``.
        columns: The features' names, if they have any.
        positions: Where each feature stands in the table.
        skipped: The names of the columns that were left out.
        categories: For each feature that is text, the values that occur. ``values`` holds positions
            in this list, and -1 for an empty cell.
    """

    rows: np.ndarray
    values: np.ndarray
    columns: list[str] | None
    positions: list[int]
    skipped: list[str]
    categories: list[list[str] | None]


def read_listed_features(
    source: NodeTable,
    ids: Sequence[Hashable],
    columns: Columns | None,
    how: TableOptions,
    *,
    earlier: Sequence[str] | None = None,
    skip: Callable[[str], bool] = lambda name: False,
    is_category: Callable[[int, Any], bool] = lambda number, cells: False,
    locate: Locate | None = None,
) -> ListedFeatures:
    """As :func:`read_features`, but leaves absent nodes out.

    ``earlier`` names the columns of an earlier table, which this one may have in another order.
    A column whose name ``skip`` accepts is not read.
    ``is_category`` gets each feature's number and its Arrow array. ``locate`` replaces the usual
    matching of ids, for a table that may list new nodes.
    """
    listed = _spread(source) if isinstance(source, Mapping) else source
    keyed = KeyedTable(listed, ids, how, columns or earlier or ())
    keyed.set_aside([i for i in keyed.others if keyed.names_parts(i)])
    table, named = keyed.table, any(keyed.table.names) and listed is source
    columns = columns or (earlier if named else None)
    positions = [table.require(c, "the features") for c in columns] if columns else keyed.others
    skipped = [table.names[i] for i in positions if named and skip(table.names[i])]
    positions = [i for i in positions if table.names[i] not in skipped]
    rows = keyed.join([], positions, locate)
    values = np.empty((len(nodes := rows.coded[0].codes), len(positions)), np.float32)
    categories: list[list[str] | None] = [None] * len(positions)
    for i, (position, cells) in enumerate(zip(positions, rows.plain, strict=True)):
        if is_category(i, cells):
            texts = ["" if cell is None else as_text(cell) for cell in cells.to_pylist()]
            categories[i] = distinct = sorted(set(texts) - {""})
            values[:, i] = IdIndex(distinct).find_all(texts, exact=True)
        else:
            what = f"feature {table.label(position)}"
            values[:, i] = parse_numbers(cells, rows.place, what, _REMEDY, table.delimiter)
    refuse_conflicts(rows, values, "row of features")
    first = np.sort(np.unique(nodes, return_index=True)[1])
    names = [table.names[position] for position in positions] if named else None
    return ListedFeatures(nodes[first], values[first], names, positions, skipped, categories)


def mostly_words(cells: Any) -> bool:
    """Whether most of the different cells of an Arrow array are text that is no number."""
    texts = {text.strip() for text in cells[:_SAMPLE].to_pylist() if text and is_text(cells)}
    return 2 * sum(not _AMOUNT.fullmatch(text) for text in texts) > len(texts)


def _spread(vectors: Mapping[Hashable, Any]) -> Any:
    """Returns a mapping from id to vector as a DataFrame with the ids first."""
    import pandas as pd

    rows = [as_numpy(vector).ravel() for vector in vectors.values()]
    if len({len(row) for row in rows}) > 1:
        raise InputError("The features have unequal lengths. Give each node as many numbers.")
    frame = pd.DataFrame(np.array(rows))
    frame.insert(0, "id", pd.Series(list(vectors), dtype=object))
    return frame
