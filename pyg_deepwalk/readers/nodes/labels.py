"""Labels joined to a graph on the node's id."""

import ast
import logging
import re
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from pyg_deepwalk.core.errors import InputError, check_switch
from pyg_deepwalk.core.labels import PART_NAMES, Labels
from pyg_deepwalk.core.matching import as_text
from pyg_deepwalk.core.messages import count, key, quote, some
from pyg_deepwalk.core.options import split_options, takes_options
from pyg_deepwalk.core.types import NodeTable, is_instance
from pyg_deepwalk.readers.nodes.keyed import Joined, KeyedTable
from pyg_deepwalk.readers.numbers import is_number, parse_numbers
from pyg_deepwalk.readers.options import LabelOptions

logger = logging.getLogger(__name__)
_CLASS_NAMES = r".*(class|category|group|community|cluster|type)(id)?"
_LABEL_NAMES = (r"labels?|y|target", rf"{_CLASS_NAMES}|.*(labels?|target)")
_MISSING = {"", "nan", "n/a", "#n/a", "<na>"}
# Among words these may be classes, such as NA for North America.
_MISSING_NUMBER = {"na", "null", "none", "?", "-"}
_SPLIT_NAMES = r".*split.*|(sub|data)?set|part(ition)?|mask|fold\d*|stage|phase"
_NO_PART = {*_MISSING, *_MISSING_NUMBER, "unused", "unlabeled", "unlabelled"}
_PARTS = PART_NAMES | dict.fromkeys(_NO_PART, "")
_MASKS = {f"{name}mask": part for name, part in PART_NAMES.items()}
_MARKS = {word: word in ("true", "1") for word in ("true", "1", "false", "0", "", "none")}
_WITH_UNIT = re.compile(r"-?[$€£¥] ?[\d.,]+|-?[\d.,]+( ?[%€]| \w{1,3})")
_FEW_CLASSES = 20


@takes_options(LabelOptions)
def read_labels(source: NodeTable, ids: Sequence[Hashable], **options: Any) -> Labels:
    """Reads a label for each node, joined on the id in any order.

    A node may have no label, or several: in repeated rows or as a list in one cell. Ids that match
    no node are counted in a warning.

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
    check_switch("numeric", numeric := how.numeric)
    keyed = KeyedTable(source, ids, how, [how.column, how.split_column])
    splits, masks = _split_columns(keyed, how.split_column)
    keyed.set_aside([*splits, *masks.values()])
    position, name = keyed.choose(how.column, _LABEL_NAMES, "labels"), keyed.table.name
    splits = [i for i in splits if i != position and how.split_column != ""]
    if splits or how.split_column is not None or position in masks.values():
        masks = {}
    listed = keyed.join([position, *splits, *masks.values()])
    joined, texts = _one_label_per_row(listed, how.separator, name)
    if not texts:
        raise InputError(f"{name}: no node has a label in {keyed.table.label(position)!r}.")
    if numeric is None:
        numeric = _is_numeric(joined, texts, keyed.table.names[position], name)
    labels = _quantities(keyed, joined, texts) if numeric else _classes(joined, texts, len(ids))
    given = [_parts(name, listed, i + 1) for i in range(len(splits))]
    if masks:
        given = [{part: _marked(listed, i) for i, part in enumerate(masks, 1)}]
    classes = f"{len(labels.class_names):,} classes ({some(labels.class_names, 5)})"
    logger.info(
        "%s: %s of %s labelled by %r, with %s%s.",
        *(name, f"{labels.known.sum():,}", count(len(ids), "node"), keyed.table.label(position)),
        *("numbers" if numeric else classes, ", several to a node" * (labels.kind == "multi")),
    )
    column: int | str | None = keyed.table.label(position)
    if isinstance(source, Mapping) or is_instance(source, "pandas", "Series"):
        column = title if isinstance(title := getattr(source, "name", None), str) else None
    return replace(labels, column=column, split=given or None)


def _split_columns(keyed: KeyedTable, given: int | str | None) -> tuple[list[int], dict[str, int]]:
    """Returns the columns that name each node's part, and those of ``train_mask`` and its like."""
    names = {i: key(keyed.table.names[i]) for i in keyed.others}
    masks = {_MASKS[name]: i for i, name in names.items() if name in _MASKS}
    if given is not None and given != "":
        return [keyed.table.require(given, "split_column")], masks
    found = [i for i, name in names.items() if re.fullmatch(_SPLIT_NAMES, name)]
    blank = [i for i in found if "split" in names[i] and not any(keyed.table.cells(i))]
    return [i for i in found if i in blank or keyed.names_parts(i)], masks


def _meanings(joined: Joined, index: int, meanings: Mapping[str, object], usual: str) -> np.ndarray:
    """Looks up each cell of a column that says something about the split."""
    column = joined.rows.coded[index]
    words = ["" if value is None else as_text(value).lower() for value in column.value_list()]
    if (unknown := ~np.isin(words, list(meanings))[column.codes]).any():
        row = int(unknown.argmax())
        raise InputError(
            f"{joined.rows.place(row)}: {quote(words[column.codes[row]])} is not part of a split. "
            f'Write {usual} or nothing, or give split_column="".'
        )
    return np.array([meanings.get(word, meanings[""]) for word in words])[column.codes]


def _parts(name: str, joined: Joined, index: int) -> dict[str, np.ndarray]:
    """Returns the rows of each part that a split column names."""
    parts = _meanings(joined, index, _PARTS, "train, valid, test")
    rows = np.flatnonzero((joined.nodes >= 0) & (parts != ""))
    if not len(rows):
        raise InputError(f'{name}: the split is empty. Fill it, or give split_column="".')
    joined.only(rows).refuse_conflicts(parts[rows], "part of the split")
    return {str(part): joined.nodes[rows[parts[rows] == part]] for part in np.unique(parts[rows])}


def _marked(joined: Joined, index: int) -> np.ndarray:
    marked = _meanings(joined, index, _MARKS, "true, false")
    return np.unique(joined.nodes[marked & (joined.nodes >= 0)])


def _one_label_per_row(
    joined: Joined, separator: str | None, name: str
) -> tuple[Joined, list[str]]:
    """Unfolds lists, and drops the rows without a node or a label."""
    column = joined.rows.coded[0]
    matched = np.flatnonzero(joined.nodes >= 0)
    values = column.value_list()
    cells = {code: _labels_in(values[code], separator) for code in np.unique(column.codes[matched])}
    distinct = {text for cell in cells.values() for text in cell}
    if separator is None:
        _refuse_joined_labels(distinct, name)
    words = {text for text in distinct if not is_number(text) and text.lower() not in _MISSING}
    numbers_only = all(w.lower() in _MISSING_NUMBER for w in words) and any(
        map(is_number, distinct)
    )
    missing = _MISSING | _MISSING_NUMBER if numbers_only else _MISSING
    pairs = [(r, t) for r in matched for t in cells[column.codes[r]] if t.lower() not in missing]
    rows = np.array([row for row, _ in pairs], np.int64)
    return joined.only(rows), [text for _, text in pairs]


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
                raise InputError(
                    f"{name}: {quote(label)} may be several labels. "
                    f'Give separator="{mark}" if so, or separator="" if it is one.'
                )
            if mark != "," or mark not in label:  # "Paris, France" and "Lyon, France" are whole.
                seen |= parts


def _is_numeric(joined: Joined, texts: list[str], column: str, name: str) -> bool:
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
    is_coding = -1 <= min(distinct) <= 1 and max(distinct) < 2 * len(distinct)
    several = len(np.unique(joined.nodes)) < len(texts)
    few = len(distinct) <= _FEW_CLASSES
    repeated = 2 * len(distinct) <= len(numbers)
    if (few and (is_coding or repeated)) or (is_coding and repeated) or (several and repeated):
        return False
    if (
        not few
        and max(distinct) - min(distinct) > 10 * len(distinct)
        and 10 * len(distinct) > len(numbers)
    ):
        return True
    raise InputError(
        f"{name}: the labels {some(sorted(set(texts)))} may be classes or quantities. "
        "Give the option numeric (--label.numeric) as false for classes, or true for quantities."
    )


def _quantities(keyed: KeyedTable, joined: Joined, texts: list[str]) -> Labels:
    remedy = "Fix it or, if the labels are classes, give the option numeric as false."
    values = parse_numbers(
        pa.array(texts), joined.rows.place, "label", remedy, keyed.table.delimiter
    )
    joined.refuse_conflicts(values, "number")
    y = np.full(len(keyed.index.ids), np.nan)
    y[joined.nodes] = values
    return Labels(y)


def _classes(joined: Joined, texts: list[str], num_nodes: int) -> Labels:
    names = sorted(set(texts))
    if all(map(is_number, names)):
        names.sort(key=lambda text: float(text.replace(",", ".")))
    code = {text: i for i, text in enumerate(names)}
    classes = np.array([code[text] for text in texts])
    single = np.full(num_nodes, -1)
    single[joined.nodes] = classes
    if (single[joined.nodes] == classes).all():
        return Labels(single, names)
    several = np.zeros((num_nodes, len(names)), bool)
    several[joined.nodes, classes] = True
    return Labels(several, names)
