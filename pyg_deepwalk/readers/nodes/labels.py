"""Labels joined to a graph on the node's id."""

import ast
import logging
import re
from collections import ChainMap
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.labels import PART_NAMES, Labels
from pyg_deepwalk.core.matching import IdIndex, as_text
from pyg_deepwalk.core.messages import count, key, quote, some
from pyg_deepwalk.core.options import split_options, takes_options
from pyg_deepwalk.core.types import NodeTable, is_instance
from pyg_deepwalk.readers.nodes.keyed import KeyedTable, refuse_conflicts
from pyg_deepwalk.readers.nodes.lines import several_labels
from pyg_deepwalk.readers.numbers import is_number, parse_numbers
from pyg_deepwalk.readers.options import LabelOptions
from pyg_deepwalk.readers.table import Rows

logger = logging.getLogger(__name__)
_CLASS_NAMES = r".*(class|category|group|community|cluster|type)(id)?"
_LABEL_NAMES = (r"labels?|y|target", rf"{_CLASS_NAMES}|.*(labels?|target)")
_MISSING = {"", "nan", "n/a", "#n/a", "<na>"}
# Among words these may be classes, such as NA for North America.
_MISSING_NUMBER = {"na", "null", "none", "?", "-"}
_SPLIT_NAMES = r".*split.*|(sub|data)?set|part(ition)?|mask|fold\d*|stage|phase"
_NO_PART = dict.fromkeys([*_MISSING, *_MISSING_NUMBER, "unused", "unlabeled", "unlabelled"], "")
_MASKS = {f"{name}mask": part for name, part in PART_NAMES.items()}
_WITH_UNIT = re.compile(r"-?[$€£¥] ?[\d.,]+|-?[\d.,]+( ?[%€]| \w{1,3})")
_FEW_CLASSES = 20


@takes_options(LabelOptions)
def read_labels(source: NodeTable, ids: Sequence[Hashable], **options: Any) -> Labels:
    """Reads a label for each node, joined on the id in any order.

    - The ids are in a column named ``id`` or ``node``, or else in the one that matches most nodes.
      With two kinds of node, name it as in the edge list, or write the prefixes. Ids that match no
      node are counted in a warning.
    - The labels are in the only other column, or else in one with a name such as ``label`` or
      ``class``. In a ``.mat`` file they are in a variable such as ``group``.
    - A node has no label if it has no row, an empty cell, ``NaN`` or ``N/A``. ``NA``, ``null`` and
      ``None`` are missing values only among numbers. ``-1`` is a class.
    - Several labels may stand in several rows, in a list in one cell, in further cells of the
      line, or in a text that ``separator`` splits.
    - Words and repeating integers are classes. Fractions and widely spread integers are numeric
      targets. In doubt, an error asks for ``numeric``.

    Args:
        source: A text or Parquet file, a DataFrame, a Series, or a mapping from id to label.
        ids: The graph's ids, in row order.
        **options: Those of ``LabelOptions``.

    Returns:
        The labels in the order of ``ids``.

    Raises:
        InputError: If no id matches a node, or the source is faulty or ambiguous.

    Example:
        >>> labels = read_labels({"b": "pot", "a": "cup"}, ["a", "b", "c"])
        >>> labels.y.tolist(), labels.class_names
        ([0, 1, -1], ['cup', 'pot'])
    """
    (how,) = split_options(options, LabelOptions)
    keyed = KeyedTable(source, ids, how, [how.column, how.split_column])
    splits, masks = _split_columns(keyed, how.split_column)
    keyed.set_aside([*splits, *masks])
    position, table = keyed.choose(how.column, _LABEL_NAMES, "labels"), keyed.table
    splits = [i for i in splits if i != position and how.split_column != ""]
    if splits or how.split_column is not None or position in masks:
        masks = {}
    listed, column = keyed.join([position, *splits, *masks], []), table.label(position)
    rows, texts = _one_label_per_row(listed, how.separator, table.name)
    if not texts:
        raise InputError(f"{table.name}: no node has a label in {column!r}.")
    if (numeric := how.numeric) is None:
        numeric = _is_numeric(rows.coded[0].codes, texts, table.names[position], table.name)
    y = _quantities(rows, texts, table.delimiter) if numeric else _classes(rows, texts)
    what = "numbers" if numeric else f"{len(y.class_names):,} classes ({some(y.class_names, 5)})"
    what += ", several to a node" * (y.kind == "multi")
    known = f"{y.known.sum():,} of {count(len(ids), 'node')}"
    logger.info("%s: %s labelled by %r, with %s.", table.name, known, column, what)
    given = [_parts(listed, i + 2, PART_NAMES) for i in range(len(splits))]
    if masks:
        marks = ({"true": part, "1": part, "false": "", "0": ""} for part in masks.values())
        given = [dict(ChainMap(*(_parts(listed, i, words) for i, words in enumerate(marks, 2))))]
    if not all(given):
        raise InputError(f'{table.name}: the split is empty. Fill it, or give split_column="".')
    if isinstance(source, Mapping) or is_instance(source, "pandas", "Series"):
        title = getattr(source, "name", None)
        return replace(y, column=title if isinstance(title, str) else None)
    return replace(y, column=column, split=given or None)


def _split_columns(keyed: KeyedTable, given: int | str | None) -> tuple[list[int], dict[int, str]]:
    """Returns the columns that name each node's part, and those of ``train_mask`` and its like."""
    names = {i: key(keyed.table.names[i]) for i in keyed.others}
    masks = {i: _MASKS[name] for i, name in names.items() if name in _MASKS}
    if given is not None and given != "":
        return [keyed.table.require(given, "split_column")], masks
    found = [i for i, name in names.items() if re.fullmatch(_SPLIT_NAMES, name)]
    blank = [i for i in found if "split" in names[i] and not any(keyed.table.cells(i))]
    return [i for i in found if i in blank or keyed.names_parts(i)], masks


def _parts(rows: Rows, index: int, meanings: dict[str, str]) -> dict[str, np.ndarray]:
    """Returns the nodes of each part of a split, where ``meanings`` gives the part of a word."""
    column, known = rows.coded[index], _NO_PART | meanings
    words = ["" if value is None else as_text(value).lower() for value in column.value_list()]
    parts = np.array([known.get(word, "?") for word in words])[column.codes]
    if len(unknown := np.flatnonzero(parts == "?")):
        raise InputError(
            f"{rows.place(unknown[0])}: {quote(words[column.codes[unknown[0]]])} is not part of a "
            f'split. Write one of {some([*meanings], 8)} or nothing, or give split_column="".'
        )
    rows, parts = rows.take(parts != ""), parts[parts != ""]
    refuse_conflicts(rows, parts, "part of the split")
    return {str(part): rows.coded[0].codes[parts == part] for part in np.unique(parts)}


def _one_label_per_row(rows: Rows, separator: str | None, name: str) -> tuple[Rows, list[str]]:
    """Unfolds lists, and drops the rows without a label."""
    values, codes = rows.coded[1].value_list(), rows.coded[1].codes
    cells = {code: _labels_in(values[code], separator) for code in np.unique(codes)}
    distinct = {text for cell in cells.values() for text in cell}
    if separator is None:
        _refuse_joined_labels(distinct, name)
    present = [text for text in distinct if text.lower() not in _MISSING | _MISSING_NUMBER]
    missing = _MISSING | _MISSING_NUMBER if present and all(map(is_number, present)) else _MISSING
    pairs = [(i, t) for i, c in enumerate(codes) for t in cells[c] if t.lower() not in missing]
    return rows.take(np.array([i for i, _ in pairs], np.int64)), [text for _, text in pairs]


def _labels_in(cell: Any, separator: str | None) -> list[str]:
    if isinstance(cell, str) and separator:
        cell = tuple(cell.split(separator))
    elif isinstance(cell, str) and separator is None and re.fullmatch(r"\[.*\]", cell):
        try:
            cell = tuple(ast.literal_eval(cell))  # As pandas saves a list.
        except (ValueError, SyntaxError):
            return [as_text(cell)]
    several = cell if isinstance(cell, tuple | frozenset) else [cell]
    return [as_text(label) for label in several if label is not None]


def _refuse_joined_labels(labels: set[str], name: str) -> None:
    """Refuses a cell such as "a|b" as ambiguous if one of its parts occurs in another cell."""
    for mark in "|;, ":
        seen: set[str] = set()
        for label in sorted(labels, key=lambda text: (mark in text, text)):
            parts = {part.strip() for part in label.split(mark)}
            if mark == " " and not all(map(str.isdecimal, parts)):
                continue
            if len(parts) > 1 and parts & seen and not (mark == "," and is_number(label)):
                raise several_labels(name, label, mark)
            if mark != "," or mark not in label:  # "Paris, France" and "Lyon, France" are whole.
                seen |= parts


def _is_numeric(nodes: np.ndarray, texts: list[str], column: str, name: str) -> bool:
    """Returns whether labels are quantities, not class codes. Raises an error if it is unclear."""
    numbers = [float(text.replace(",", ".")) for text in texts if is_number(text)]
    if re.fullmatch(_CLASS_NAMES, key(column)):
        return False
    if 2 * len(numbers) <= len(texts):
        # Parsing these as numbers then names the unit and the remedy.
        return all(map(_WITH_UNIT.fullmatch, texts)) and 2 * len(set(texts)) > len(texts)
    distinct = set(numbers)
    if not all(number.is_integer() for number in distinct):
        return True
    counts_up = -1 <= min(distinct) <= 1 and max(distinct) < 2 * len(distinct)
    few, repeated = len(distinct) <= _FEW_CLASSES, 2 * len(distinct) <= len(numbers)
    if few + counts_up + repeated >= 2 or (repeated and len(np.unique(nodes)) < len(nodes)):
        return False
    if not few and max(distinct) - min(distinct) > 10 * len(distinct) > len(numbers):
        return True
    raise InputError(
        f"{name}: the labels {some(sorted(set(texts)))} may be classes or quantities. "
        "Give the option numeric (--label.numeric) as false for classes, or true for quantities."
    )


def _quantities(rows: Rows, texts: list[str], delimiter: str | None) -> Labels:
    remedy = "Fix it or, if the labels are classes, give the option numeric as false."
    values = parse_numbers(pa.array(texts), rows.place, "label", remedy, delimiter)
    refuse_conflicts(rows, values, "number")
    y = np.full(len(rows.coded[0].values), np.nan)
    y[rows.coded[0].codes] = values
    return Labels(y)


def _classes(rows: Rows, texts: list[str]) -> Labels:
    names, nodes = sorted(set(texts)), rows.coded[0].codes
    if all(map(is_number, names)):
        names.sort(key=lambda text: float(text.replace(",", ".")))
    classes = IdIndex(names).find_all(texts, exact=True)
    y = np.full(len(rows.coded[0].values), -1)
    y[nodes] = classes
    if (y[nodes] != classes).any():
        y = np.zeros((len(y), len(names)), bool)
        y[nodes, classes] = True
    return Labels(y, names)
