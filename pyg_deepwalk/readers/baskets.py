"""Cells that hold several ids, such as an order's products."""

import re
from collections import Counter
from typing import Any

import numpy as np

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.messages import key, quote
from pyg_deepwalk.readers.ids import Coded, number_as_met
from pyg_deepwalk.readers.table import Rows, Table

_LIST_NAMES = r".*(items|products|skus|ids|list|neighbou?rs|targets|tags)|basket|cart"


def refuse_baskets(table: Table, column: int) -> None:
    """Refuses cells that are lists, or that split into ids which also stand in other cells."""
    cells = {cell for cell in table.cells(column) if cell[:1] not in ("", "(")}  # A tuple is an id.
    plural = re.fullmatch(_LIST_NAMES, key(table.names[column]))
    for mark in ",|; ":
        lists = {cell: parts for cell in cells if len(parts := _split(cell, mark)) > 1}
        if not lists or 4 * len(lists) < len(cells):
            continue
        places = {(part, i) for cell in cells for i, part in enumerate(_split(cell, mark))}
        seen, sizes = Counter(part for part, _ in places), set(map(len, lists.values()))
        alone = cells - set(lists)
        moving = {part for part, i in places if seen[part] > 1 or (i == 0 and part in alone)}
        moving &= {part for parts in lists.values() for part in parts}
        numbered = all(re.fullmatch(r"[\w.-]*\d[\w.-]*", part) for part in seen)
        # "Smith, John" and "New York" are single ids, and so is a key of so many fixed parts.
        wordy = mark == " " or (mark == "," and sizes == {2})
        likely = (numbered and (alone or len(sizes) > 1)) or (
            len(moving) > wordy * len(seen) / 3 and (numbered or mark != " ")
        )
        bracketed = all(re.fullmatch(r"\[.*\]", cell) for cell in cells)
        if bracketed or (plural and (moving or mark != " ")) or (likely and len(lists) > 1):
            answers = [f'--id_separator "{mark}" to split it', '--id_separator "" to keep it whole']
            if wordy and not (bracketed or plural or numbered):
                answers.reverse()
            raise InputError(
                f"{table.name}: {quote(min(lists))} may be several ids. "
                f"Give {', or '.join(answers)}."
            )


def unfold(rows: Rows, column: int, mark: str) -> Rows:
    """Repeats each row for each id in its cell of a coded column."""
    lists = [_split(value, mark) or [""] for value in rows.coded[column].value_list()]
    ids, numbers = number_as_met([part for parts in lists for part in parts])
    sizes, codes = np.array([len(parts) for parts in lists], int), rows.coded[column].codes
    repeats = sizes[codes]
    starts = (np.cumsum(sizes) - sizes)[codes] - (np.cumsum(repeats) - repeats)
    rows = rows.take(np.repeat(np.arange(len(codes)), repeats))
    rows.coded[column] = Coded.of(
        ids, numbers[np.repeat(starts, repeats) + np.arange(repeats.sum())]
    )
    return rows


def _split(cell: Any, mark: str) -> list[Any]:
    if not isinstance(cell, str):
        return list(cell) if isinstance(cell, tuple) else [cell]
    if not re.fullmatch(r"\[.*\]", cell):
        return [part for part in map(str.strip, cell.split(mark)) if part]
    return [part for text in cell[1:-1].split(mark) if (part := text.strip(" '\""))]
