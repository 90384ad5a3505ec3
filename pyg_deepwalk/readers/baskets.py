"""Cells that hold several ids, such as an order's products."""

import re
from itertools import chain
from typing import Any

import numpy as np

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.messages import key, quote
from pyg_deepwalk.readers.ids import Coded, number_as_met
from pyg_deepwalk.readers.table import Rows, Table

_LIST_NAMES = r".*(items|products|skus|ids|list|neighbou?rs|targets|tags)|basket|cart"


def refuse_baskets(table: Table, column: int) -> None:
    """Asks about cells that are lists: in brackets, under a plural name, or of varying length."""
    cells = {cell for cell in table.cells(column) if cell[:1] not in ("", "(")}  # A tuple is an id.
    plural = re.fullmatch(_LIST_NAMES, key(table.names[column]))
    for mark in ",|; ":
        lists = [_split(cell, mark) for cell in cells]
        sizes, parts = set(map(len, lists)), list(chain(*lists))
        several = [cell for cell, ids in zip(cells, lists, strict=True) if len(ids) > 1]
        # "New York" and "Smith, John" are single ids, unlike the codes in "17 4 250".
        codes = all(re.fullmatch(r"[\w.-]*\d[\w.-]*", part) for part in parts)
        if not several or 4 * len(several) < len(cells) or (mark == " " and not codes):
            continue
        shared = len(set(parts)) < len(parts) and (mark != "," or max(sizes) > 2)
        listed = len(several) > 1 and len(sizes) > 1 and (codes or shared)
        if plural or listed or all(re.fullmatch(r"\[.*\]", cell) for cell in cells):
            raise InputError(
                f"{table.name}: {quote(min(several))} may be several ids. Give --id_separator "
                f'"{mark}" to split it, or --id_separator "" to keep it whole.'
            )


def unfold(rows: Rows, column: int, mark: str) -> Rows:
    """Repeats each row for each id in its cell of a coded column."""
    lists = [_split(value, mark) or [""] for value in rows.coded[column].value_list()]
    ids, numbers = number_as_met([part for parts in lists for part in parts])
    sizes, codes = np.array([len(parts) for parts in lists], int), rows.coded[column].codes
    repeats = sizes[codes]
    starts = (np.cumsum(sizes) - sizes)[codes] - (np.cumsum(repeats) - repeats)
    rows = rows.take(np.repeat(np.arange(len(codes)), repeats))
    positions = np.repeat(starts, repeats) + np.arange(repeats.sum())
    rows.coded[column] = Coded.of(ids, numbers[positions])
    return rows


def _split(cell: Any, mark: str) -> list[Any]:
    if not isinstance(cell, str):
        return list(cell) if isinstance(cell, tuple) else [cell]
    if not re.fullmatch(r"\[.*\]", cell):
        return [part for part in map(str.strip, cell.split(mark)) if part]
    return [part for text in cell[1:-1].split(mark) if (part := text.strip(" '\""))]
